//! A bot that visits all the ground it can reach. It leaves for last the places that it cannot
//! return from, and the goals, which end the level.

use std::collections::BTreeMap;

use playcrew_guest::policy::follower::{RouteFollower, Status, around, flat};
use playcrew_guest::policy::routes::{self, Footing, Place, Prospect};
use playcrew_guest::policy::{Description, Persona, Policy, links, run, senses};
use playcrew_guest::{Bounds, Value, Vec3, export_policy, random};

const CELL: f32 = 2.0;
/// Metres that it keeps from a goal.
const GOAL_MARGIN: f32 = 2.0;
/// How many places one route query considers.
const TARGETS_PER_QUERY: usize = 24;

/// The x and z of a 2 m cell, and its height in metres.
type Cell = [i32; 3];

struct Explorer {
    persona: Persona,
    follower: RouteFollower,
    unvisited: BTreeMap<Cell, Place>,
    visited: Vec<Cell>,
    target: Option<Cell>,
    next_decision: f32,
    needs_refresh: bool,
}

fn cell(point: Vec3) -> Cell {
    let flat = (flat(point) / CELL).floor().as_ivec2();
    [flat.x, flat.y, point.y.round() as i32]
}

impl Explorer {
    fn unvisited_near(&self, [x, z, y]: Cell) -> impl Iterator<Item = Cell> {
        self.unvisited.range([x, z, y - 1]..=[x, z, y + 1]).map(|(cell, _)| *cell)
    }

    fn mark_visited(&mut self, at: Cell) {
        for cell in Vec::from_iter(self.unvisited_near(at)) {
            self.unvisited.remove(&cell);
            self.visited.push(cell);
        }
    }

    fn refresh_places(&mut self) {
        self.unvisited = links::places().into_iter().map(|it| (cell(it.point), it)).collect();
        let all = self.unvisited.clone();
        std::mem::take(&mut self.visited).into_iter().for_each(|it| self.mark_visited(it));
        if self.unvisited.is_empty() {
            (self.unvisited, self.visited) = (all, Vec::new());
        }
    }

    fn choose(&mut self, at: &Footing) {
        if std::mem::take(&mut self.needs_refresh) || self.unvisited.is_empty() {
            self.refresh_places();
        }
        let goals = run::goals().into_iter().filter_map(senses::look).map(|it| it.bounds);
        let goals = Vec::from_iter(
            goals.map(|it| Bounds { min: it.min - GOAL_MARGIN, max: it.max + GOAL_MARGIN }),
        );
        let mut near = Vec::from_iter(self.unvisited.iter().map(|(cell, it)| {
            let offset = it.point - at.feet;
            let is_deferred =
                !it.returns || goals.iter().any(|goal| goal.nearest(it.point) == it.point);
            (
                flat(offset).length() + 3.0 * offset.y.abs() + if is_deferred { 1e4 } else { 0.0 },
                *cell,
            )
        }));
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        near.truncate(TARGETS_PER_QUERY);
        // Prefer cells with few unvisited neighbours, so that no isolated cells are left to come
        // back for.
        for (score, [x, z, y]) in &mut near {
            let unvisited_neighbours = [(1, 0), (-1, 0), (0, 1), (0, -1)]
                .into_iter()
                .filter(|(dx, dz)| self.unvisited_near([*x + dx, *z + dz, *y]).next().is_some());
            *score += 0.7 * unvisited_neighbours.count() as f32
                + random::between(0.0, 0.5 * self.persona.curiosity);
        }
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(least, best)) = near.first() else { return };
        let plan_to = |cells: &[(f32, Cell)]| {
            let boxes = Vec::from_iter(
                cells.iter().map(|it| around(self.unvisited[&it.1].point + Vec3::Y * 0.2, 0.05)),
            );
            self.follower.find(&boxes, 0.2, &goals).map(|plan| (cells[plan.target].1, plan))
        };
        let is_direct = |(_, plan): &(Cell, links::Route)| {
            plan.prospect == Prospect::Sure
                && plan.legs.iter().map(|it| it.plain.start.distance(it.plain.end)).sum::<f32>()
                    < 1.5 * least + 1.0
        };
        near.retain(|it| it.0 < least + 1e3);
        match plan_to(&near[..1]).filter(is_direct).or_else(|| plan_to(&near)) {
            Some((cell, plan)) if plan.prospect == Prospect::Sure => {
                self.target = Some(cell);
                self.follower.follow(plan);
            }
            Some(_) => self.needs_refresh = true,
            None => self.mark_visited(best),
        }
        if self.needs_refresh {
            self.mark_visited(best);
        }
    }
}

impl Policy for Explorer {
    fn describe() -> Description {
        Description::new("explorer", "Goes to all the ground that it can reach, nearest first.")
    }

    fn start(persona: Persona, _options: &Value) -> Self {
        Self {
            persona,
            follower: RouteFollower::new(persona, true),
            unvisited: BTreeMap::new(),
            visited: Vec::new(),
            target: None,
            next_decision: 0.0,
            needs_refresh: true,
        }
    }

    fn decide(&mut self, time: f32) {
        let Some(at) = routes::footing() else { return };
        if at.grounded {
            self.mark_visited(cell(at.feet));
        }
        if time >= self.next_decision && self.follower.can_replan(&at) {
            self.next_decision = time + self.persona.reaction_time;
            self.needs_refresh |= routes::changed();
            if self.needs_refresh || self.target.is_some_and(|it| !self.unvisited.contains_key(&it))
            {
                self.choose(&at);
            }
        }
        match self.follower.play(&at, time) {
            Status::Arrived | Status::Blocked => {
                if let Some(target) = self.target.take() {
                    self.mark_visited(target);
                }
            }
            Status::Lost if at.grounded => self.choose(&at),
            _ => {}
        }
    }
}

export_policy!(Explorer);

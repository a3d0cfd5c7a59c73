//! A bot that goes to all the ground it can reach, and leaves for last what it cannot come back
//! from, and the goals, which end the level.

use std::collections::BTreeMap;

use playcrew_guest::policy::routes::{self, Footing, Place, Prospect};
use playcrew_guest::policy::{Description, Persona, Policy, run, senses};
use playcrew_guest::{Bounds, Value, Vec3, export_policy, random};
use steering::{Status, Walker, around, flat};

const CELL: f32 = 2.0;
/// Metres that it keeps from a goal.
const BERTH: f32 = 2.0;
/// How many places it asks the way to at once.
const CHOICES: usize = 6;

/// A 2 m cell, and a floor of it.
type Cell = [i32; 3];

struct Explorer {
    persona: Persona,
    walker: Walker,
    unseen: BTreeMap<Cell, Place>,
    seen: Vec<Cell>,
    aim: Option<Cell>,
    next_decision: f32,
    must_look_round: bool,
}

fn cell(point: Vec3) -> Cell {
    let flat = (flat(point) / CELL).floor().as_ivec2();
    [flat.x, flat.y, point.y.round() as i32]
}

impl Explorer {
    fn beside(&self, [x, z, y]: Cell) -> impl Iterator<Item = Cell> {
        self.unseen.range([x, z, y - 1]..=[x, z, y + 1]).map(|(cell, _)| *cell)
    }

    fn see(&mut self, at: Cell) {
        for cell in Vec::from_iter(self.beside(at)) {
            self.unseen.remove(&cell);
            self.seen.push(cell);
        }
    }

    fn look_round(&mut self) {
        self.unseen = routes::places().into_iter().map(|it| (cell(it.point), it)).collect();
        let all = self.unseen.clone();
        std::mem::take(&mut self.seen).into_iter().for_each(|it| self.see(it));
        if self.unseen.is_empty() {
            (self.unseen, self.seen) = (all, Vec::new());
        }
    }

    fn choose(&mut self, at: &Footing) {
        if std::mem::take(&mut self.must_look_round) || self.unseen.is_empty() {
            self.look_round();
        }
        let goals = run::goals().into_iter().filter_map(senses::look).map(|it| it.bounds);
        let goals =
            Vec::from_iter(goals.map(|it| Bounds { min: it.min - BERTH, max: it.max + BERTH }));
        let mut near = Vec::from_iter(self.unseen.iter().map(|(cell, it)| {
            let offset = it.point - at.feet;
            let is_last =
                !it.returns || goals.iter().any(|goal| goal.nearest(it.point) == it.point);
            (flat(offset).length() + 3.0 * offset.y.abs() + if is_last { 1e4 } else { 0.0 }, *cell)
        }));
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        near.truncate(4 * CHOICES);
        // One with few unseen neighbours goes first, or it would be left as a hole to come back for.
        for (score, [x, z, y]) in &mut near {
            let company = [(1, 0), (-1, 0), (0, 1), (0, -1)]
                .into_iter()
                .filter(|(dx, dz)| self.beside([*x + dx, *z + dz, *y]).next().is_some());
            *score +=
                0.7 * company.count() as f32 + random::between(0.0, 0.5 * self.persona.curiosity);
        }
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(least, best)) = near.first() else { return };
        let way_to = |cells: &[(f32, Cell)]| {
            let boxes = Vec::from_iter(
                cells.iter().map(|it| around(self.unseen[&it.1].point + Vec3::Y * 0.2, 0.05)),
            );
            self.walker.find(&boxes, 0.2, &goals).map(|plan| (cells[plan.target].1, plan))
        };
        let is_direct = |(_, plan): &(Cell, routes::Plan)| {
            plan.prospect == Prospect::Sure
                && plan.legs.iter().map(|it| it.start.distance(it.end)).sum::<f32>()
                    < 1.5 * least + 1.0
        };
        near.retain(|it| it.0 < least + 1e3);
        match way_to(&near[..1]).filter(is_direct).or_else(|| way_to(&near)) {
            Some((cell, plan)) if plan.prospect == Prospect::Sure => {
                self.aim = Some(cell);
                self.walker.follow(plan);
            }
            Some(_) => self.must_look_round = true,
            None => self.see(best),
        }
        if self.must_look_round {
            self.see(best);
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
            walker: Walker::new(persona, true),
            unseen: BTreeMap::new(),
            seen: Vec::new(),
            aim: None,
            next_decision: 0.0,
            must_look_round: true,
        }
    }

    fn decide(&mut self, time: f32) {
        let Some(at) = routes::footing() else { return };
        if at.grounded {
            self.see(cell(at.feet));
        }
        if time >= self.next_decision && self.walker.is_at_ease(&at) {
            self.next_decision = time + self.persona.reaction_time;
            self.must_look_round |= routes::changed();
            if self.must_look_round || self.aim.is_some_and(|it| !self.unseen.contains_key(&it)) {
                self.choose(&at);
            }
        }
        match self.walker.play(&at, time) {
            Status::Arrived | Status::Blocked => {
                self.aim.take().into_iter().for_each(|it| self.see(it))
            }
            Status::Lost if at.grounded => self.choose(&at),
            _ => {}
        }
    }
}

export_policy!(Explorer);

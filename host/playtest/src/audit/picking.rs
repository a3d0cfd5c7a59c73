//! What an audit tries next, and from where.

use std::collections::VecDeque;

use glam::Vec3;
use playcrew_scene::EntityId;
use playcrew_sim::Random;
use rustc_hash::FxHashMap;

use super::Audit;
use super::archive::{Archive, Key, Mishap, Node};
use crate::bot::routes::curiosities;

/// Of this many layouts every place, edge and trigger is visited on purpose.
const MAX_SURVEYS: usize = 12;
/// A state is not given up before this many tries for the goal, and this many of flailing.
pub const DUE_TRIES: [u32; 2] = [3, 2];

pub enum Task {
    Finish,
    Skip(EntityId),
    Visit(Vec3),
    /// With the seconds between changes of mind, and the seconds in all.
    Flail(f32, u32),
}

pub struct Errand {
    pub from: usize,
    pub task: Task,
    pub seed: u64,
}

pub struct Picker {
    random: Random,
    turn: usize,
    surveyed: Vec<u64>,
    /// How many states have been looked at for a new layout.
    looked_at: usize,
    /// Each with its layout, and whether it is worth a visit though its cell is known.
    sights: VecDeque<(Vec3, u64, bool)>,
}

impl Picker {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::guest(seed),
            turn: 0,
            surveyed: Vec::new(),
            looked_at: 0,
            sights: VecDeque::new(),
        }
    }

    fn unit(&mut self) -> f32 {
        (self.random.draw() >> 8) as f32 / (1 << 24) as f32
    }

    /// The state with the least score, give or take a little.
    fn least(&mut self, archive: &Archive, score: impl Fn(&Node) -> Option<f32>) -> Option<usize> {
        let scored = archive
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, it)| it.moment.is_some())
            .filter_map(|(at, it)| Some((score(it)? + self.unit(), at)));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }

    fn survey(&mut self, audit: &Audit, archive: &Archive) {
        for node in &archive.nodes[std::mem::replace(&mut self.looked_at, archive.nodes.len())..] {
            let is_new =
                self.surveyed.len() < MAX_SURVEYS && !self.surveyed.contains(&node.key.layout);
            let Some(stage) = node.moment.as_ref().filter(|_| is_new).map(|it| it.stage()) else {
                continue;
            };
            self.surveyed.push(node.key.layout);
            let atlas = audit.scout.atlas(stage);
            let places = atlas.places(node.feet, stage.physics.ground(audit.scout.kit.player));
            let things = curiosities(audit.scout, &audit.course.yardstick, stage)
                .into_iter()
                .map(|id| stage.bounds(id))
                .map(|it| it.centre().with_y(it.min.y));
            let brinks = atlas.brinks(&places).into_iter().map(|(at, way)| at + way * 1.2);
            let mut sights = Vec::from_iter(
                things
                    .chain(brinks)
                    .map(|it| (it, true))
                    .chain(places.iter().map(|it| (it.point, !it.returns))),
            );
            sights.sort_by_cached_key(|_| self.random.draw());
            self.sights.extend(
                sights.into_iter().map(|(point, is_special)| (point, node.key.layout, is_special)),
            );
        }
    }

    fn visit(&mut self, audit: &Audit, archive: &Archive) -> Option<(usize, Task)> {
        self.survey(audit, archive);
        for _ in 0..self.sights.len().min(64) {
            let sight @ (point, layout, is_special) = self.sights.pop_front()?;
            let is_known = archive
                .nodes
                .iter()
                .any(|it| it.key.layout == layout && it.feet.distance(point) < 1.5);
            if is_special || !is_known {
                self.sights.push_back(sight);
                // Not always from the nearest, which may be behind a wall or in a pit.
                let near = |it: &Node| {
                    Some(
                        (it.feet.distance(point)
                            + if it.key.layout == layout { 0.0 } else { 30.0 }
                            + if it.finishes { 0.0 } else { 6.0 })
                            / 4.0,
                    )
                };
                return self.least(archive, near).map(|from| (from, Task::Visit(point)));
            }
        }
        None
    }

    fn finish(&mut self, archive: &Archive) -> Option<(usize, Task)> {
        let kin = |key: &Key| (key.island, key.layout, key.progress, key.touched);
        let mut tried = FxHashMap::<_, u32>::default();
        archive
            .nodes
            .iter()
            .filter(|it| !it.finishes)
            .for_each(|it| *tried.entry(kin(&it.key)).or_default() += it.tries[0]);
        // The first of its kind is tried until it is given up, and the others after that.
        let due = |it: &Node| {
            if it.tries[0] < DUE_TRIES[0] { -(it.tries[0] as f32) } else { it.tries[0] as f32 }
        };
        let from = self.least(archive, |it| {
            (!it.finishes).then(|| 2.0 * due(it) + tried[&kin(&it.key)] as f32)
        })?;
        let flails = archive.nodes[from].tries[1] < DUE_TRIES[1].min(archive.nodes[from].tries[0]);
        Some((from, if flails { Task::Flail(0.3, 20) } else { Task::Finish }))
    }

    fn skip(&mut self, audit: &Audit, archive: &Archive) -> Option<(usize, Task)> {
        let open = Vec::from_iter(
            (0..)
                .zip(&audit.required)
                .filter(|(_, id)| !archive.mishaps.contains_key(&Mishap::Skip(**id))),
        );
        let (bit, id) = *open.get((self.unit() * open.len() as f32) as usize)?;
        let (stage, pull) = (&audit.course.yardstick.opening, self.unit().powi(2));
        let goal = audit
            .course
            .yardstick
            .goals
            .first()
            .map_or(Vec3::ZERO, |it| stage.bounds(*it).centre());
        self.least(archive, |it| {
            (it.key.touched >> bit & 1 == 0).then(|| pull * it.feet.distance(goal))
        })
        .map(|from| (from, Task::Skip(*id)))
    }

    pub fn next(&mut self, audit: &Audit, archive: &mut Archive) -> Errand {
        self.turn += 1;
        let chosen = match self.turn % 8 {
            1 | 5 if !audit.course.yardstick.goals.is_empty() => self.finish(archive),
            2 | 4 | 6 => self.visit(audit, archive),
            7 => self.skip(audit, archive),
            _ => None,
        };
        let (from, task) = chosen.unwrap_or_else(|| {
            (
                self.least(archive, |it| Some(it.tries[1] as f32)).unwrap_or(0),
                Task::Flail(0.1 + 0.8 * self.unit(), 6),
            )
        });
        match task {
            Task::Finish => archive.nodes[from].tries[0] += 1,
            Task::Flail(..) => archive.nodes[from].tries[1] += 1,
            _ => {}
        }
        Errand { from, task, seed: self.random.draw().into() }
    }
}

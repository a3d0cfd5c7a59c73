//! Chooses which of some things to go for next, and when to give one up.

use std::collections::BTreeMap;

use crate::policy::follower::RouteFollower;
use crate::policy::links::{self, Route};
use crate::policy::routes::{Gait, Place, Prospect};
use crate::policy::run;
use crate::policy::senses::{self, Sighting};
use crate::{Bounds, Entity};

const REACH: f32 = 0.6;
const MAX_TRIES: u32 = 4;
/// It keeps this many metres from a goal, which would end the level.
const GOAL_MARGIN: f32 = 1.3;
/// One route query considers only the nearest things.
const MAX_TARGETS: usize = 64;

#[derive(Default)]
pub struct Collecting {
    /// What is wanted, less what has been given up.
    things: Vec<Entity>,
    tries: BTreeMap<Entity, u32>,
    pub target: Option<Entity>,
}

/// The space round the goals that have not been reached.
pub fn goal_areas() -> Vec<Bounds> {
    let goals = run::goals().into_iter().filter_map(senses::look).map(|it| it.bounds);
    goals.map(|it| Bounds { min: it.min - GOAL_MARGIN, max: it.max + GOAL_MARGIN }).collect()
}

fn can_come_back_from(thing: &Sighting, places: &[Place]) -> bool {
    let distance = |it: &&Place| it.point.distance(thing.bounds.centre());
    places.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).is_some_and(|it| it.returns)
}

impl Collecting {
    /// Returns whether any of them is left to try.
    pub fn want(&mut self, things: &[Entity]) -> bool {
        let is_open = |id: &Entity| self.tries_of(*id) < MAX_TRIES;
        self.things = things.iter().copied().filter(is_open).collect();
        self.things.iter().any(|id| senses::position(*id).is_some())
    }

    /// The box of the thing that it is after, while that is still wanted.
    pub fn target_bounds(&self) -> Option<Bounds> {
        self.target.filter(|id| self.things.contains(id)).and_then(senses::look).map(|it| it.bounds)
    }

    pub fn tries_of(&self, id: Entity) -> u32 {
        self.tries.get(&id).copied().unwrap_or(0)
    }

    pub fn note_failure(&mut self) {
        if let Some(id) = self.target.filter(|id| self.things.contains(id)) {
            *self.tries.entry(id).or_default() += 1;
        }
    }

    /// The best thing to go for, and the route to it, if there is one.
    pub fn choose(
        &self,
        follower: &RouteFollower,
        avoided: &[Bounds],
    ) -> Option<(Entity, Option<Route>)> {
        let (here, goals) = (senses::position(run::player()?)?, goal_areas());
        let mut all = Vec::from_iter(self.things.iter().copied().filter_map(senses::look));
        let is_at_a_goal = |it: &Sighting| {
            goals.iter().any(|goal| goal.nearest(it.bounds.centre()) == it.bounds.centre())
        };
        if !all.iter().all(is_at_a_goal) {
            all.retain(|it| !is_at_a_goal(it));
        }
        let distance = |it: &Sighting| it.bounds.centre().distance(here);
        all.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        all.truncate(MAX_TARGETS);
        let route_to = |things: &[Sighting]| {
            let boxes = Vec::from_iter(things.iter().map(|it| it.bounds));
            follower.find(&boxes, REACH, avoided).map(|it| (things[it.target].id, it))
        };
        let is_sure = |it: &(Entity, Route)| it.1.prospect == Prospect::Sure;
        let Some(mut best) = route_to(&all) else { return all.first().map(|it| (it.id, None)) };
        if !is_sure(&best) || self.tries_of(best.0) % 2 == 1 {
            let through = |link: u32| {
                let id =
                    links::get(link)?.touches.filter(|id| all.iter().any(|it| it.id == *id))?;
                Some((id, follower.find_through(link, avoided)?)).filter(is_sure)
            };
            best = (0..links::count()).find_map(through).unwrap_or(best);
        } else if all.len() > 1 && best.1.legs.iter().any(|it| it.plain.gait != Gait::Walk) {
            // What lies past a one-way drop is left until the rest has been taken.
            let places = links::places();
            all.retain(|it| can_come_back_from(it, &places));
            if all.iter().all(|it| it.id != best.0) {
                best = route_to(&all).filter(is_sure).unwrap_or(best);
            }
        }
        Some((best.0, Some(best.1)))
    }
}

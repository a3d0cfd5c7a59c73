//! Chooses what to try when the route to the goal is blocked, and the host knows of no way.

use crate::policy::follower::{RouteFollower, tap};
use crate::policy::links::Route;
use crate::policy::routes::{self, Prospect};
use crate::policy::steering::buttons;
use crate::policy::{input, senses};
use crate::{Bounds, Entity};

pub const REACH: f32 = 0.7;
/// How far from its feet the bot uses an object. A click works from any distance, but a real player
/// could not rely on that.
pub const USE_DISTANCE: f32 = 3.5;
/// How many times each object is tried, since a door may need a key that was found later.
const ROUNDS: u32 = 3;
/// The buttons are shared among this many turns, since one may undo what another does.
const MAX_TURNS: usize = 3;
const MAX_TARGETS: usize = 256;

#[derive(Default)]
pub struct Interactions {
    tried: Vec<Entity>,
    round: u32,
}

impl Interactions {
    /// The nearest untried object that is not `spared`, and the route to it.
    pub fn next(
        &mut self,
        follower: &RouteFollower,
        avoided_areas: &[Bounds],
        spared: &[Entity],
    ) -> Option<(Entity, Route)> {
        while self.round < ROUNDS {
            let all = Vec::from_iter(
                routes::curiosities()
                    .into_iter()
                    .filter(|it| !self.tried.contains(it) && !spared.contains(it))
                    .filter_map(senses::look),
            );
            let boxes = Vec::from_iter(all.iter().map(|it| it.bounds).take(MAX_TARGETS));
            let plan = follower.find(&boxes, REACH, avoided_areas);
            if let Some(plan) = plan.filter(|it| it.prospect == Prospect::Sure) {
                return Some((all[plan.target].id, plan));
            }
            // With at most one object, another round would change nothing.
            self.round = if self.tried.len() > 1 { self.round + 1 } else { return None };
            self.tried.clear();
        }
        None
    }

    pub fn is_first_round(&self) -> bool {
        self.round == 0
    }

    pub fn mark_tried(&mut self, id: Entity) {
        self.tried.push(id);
    }

    /// The level has changed, so what did nothing may now do something.
    pub fn restart_rounds(&mut self) {
        self.round = 0;
    }
}

/// Clicks an object, and taps the game's buttons in turn.
pub fn use_object(id: Entity, turn: usize) {
    let all = buttons();
    all.iter().skip(turn % MAX_TURNS).step_by(MAX_TURNS).for_each(tap);
    if senses::position(id).is_some() {
        input::click(id);
    }
}

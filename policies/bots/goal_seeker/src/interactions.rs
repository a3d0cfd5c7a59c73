//! Chooses what to try when the route to the goal is blocked: pickups, switches and doors.

use playcrew_guest::policy::input;
use playcrew_guest::policy::routes::{self, Plan, Prospect};
use playcrew_guest::policy::senses::{self, ActionKind, Sighting};
use playcrew_guest::{Bounds, Entity};
use steering::RouteFollower;

pub const REACH: f32 = 0.7;
/// How far from its feet the bot uses an object. A click works from any distance, but a real player
/// could not rely on that.
pub const USE_DISTANCE: f32 = 3.5;
/// How many times each object is tried, since a door may need a key that was found later.
const ROUNDS: u32 = 3;
const LIKELY_WORDS: [&str; 8] =
    ["key", "switch", "lever", "button", "plate", "door", "gate", "lift"];

#[derive(Default)]
pub struct Interactions {
    tried: Vec<Entity>,
    round: u32,
}

fn priority(it: &Sighting) -> usize {
    let words = format!("{} {}", it.name, it.tags.join(" ")).to_lowercase();
    LIKELY_WORDS.iter().position(|word| words.contains(word)).map_or(2, |at| at / 5)
}

impl Interactions {
    /// The nearest untried object of the most likely kind, and the route to it.
    pub fn next(
        &mut self,
        follower: &RouteFollower,
        avoided_areas: &[Bounds],
    ) -> Option<(Entity, Plan)> {
        while self.round < ROUNDS {
            let all = Vec::from_iter(
                routes::curiosities()
                    .into_iter()
                    .filter(|it| !self.tried.contains(it))
                    .filter_map(senses::look),
            );
            for rank in 0..=2 {
                let objects = Vec::from_iter(all.iter().filter(|it| priority(it) == rank).take(64));
                let boxes = Vec::from_iter(objects.iter().map(|it| it.bounds));
                let plan = (!boxes.is_empty())
                    .then(|| follower.find(&boxes, REACH, avoided_areas))
                    .flatten();
                if let Some(plan) = plan.filter(|it| it.prospect == Prospect::Sure) {
                    return Some((objects[plan.target].id, plan));
                }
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

/// Tries every common way to use an object: an action, the E key and a click.
pub fn use_object(id: Entity) {
    let is_for_using =
        |name: &str| ["interact", "use", "activate", "action", "open", "pickup"].contains(&name);
    let actions = Vec::from_iter(
        senses::actions()
            .into_iter()
            .filter(|it| it.kind == ActionKind::Button && is_for_using(&it.name)),
    );
    actions.iter().for_each(|it| input::set_action(&it.name, 1.0, 0.0, 1));
    // Many scripts read the E key directly instead of an action.
    input::press_key("e");
    if senses::position(id).is_some() {
        input::click(id);
    }
}

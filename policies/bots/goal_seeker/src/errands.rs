//! What to try when the way to the goal is shut: pickups, switches and doors.

use playcrew_guest::policy::input;
use playcrew_guest::policy::routes::{self, Plan, Prospect};
use playcrew_guest::policy::senses::{self, ActionKind, Sighting};
use playcrew_guest::{Bounds, Entity};
use steering::Walker;

pub const REACH: f32 = 0.7;
/// From the feet. A click works from any distance, which a player could not count on.
pub const ARMS_REACH: f32 = 3.5;
/// A door may want the key that was found after it was tried.
const ROUNDS: u32 = 3;
const PROMISING: [&str; 8] = ["key", "switch", "lever", "button", "plate", "door", "gate", "lift"];

#[derive(Default)]
pub struct Errands {
    tried: Vec<Entity>,
    round: u32,
}

fn promise(it: &Sighting) -> usize {
    let words = format!("{} {}", it.name, it.tags.join(" ")).to_lowercase();
    PROMISING.iter().position(|word| words.contains(word)).map_or(2, |at| at / 5)
}

impl Errands {
    /// The nearest thing of the most promising kind that has not been tried, and the way there.
    pub fn next(&mut self, walker: &Walker, shunned: &[Bounds]) -> Option<(Entity, Plan)> {
        while self.round < ROUNDS {
            let all = Vec::from_iter(
                routes::curiosities()
                    .into_iter()
                    .filter(|it| !self.tried.contains(it))
                    .filter_map(senses::look),
            );
            for rank in 0..=2 {
                let things = Vec::from_iter(all.iter().filter(|it| promise(it) == rank).take(64));
                let boxes = Vec::from_iter(things.iter().map(|it| it.bounds));
                let plan =
                    (!boxes.is_empty()).then(|| walker.find(&boxes, REACH, shunned)).flatten();
                if let Some(plan) = plan.filter(|it| it.prospect == Prospect::Sure) {
                    return Some((things[plan.target].id, plan));
                }
            }
            // With one thing or none, a second round would change nothing.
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
    pub fn take_heart(&mut self) {
        self.round = 0;
    }
}

/// Uses a thing in each of the usual ways.
pub fn operate(id: Entity) {
    let is_for_using =
        |name: &str| ["interact", "use", "activate", "action", "open", "pickup"].contains(&name);
    let actions = Vec::from_iter(
        senses::actions()
            .into_iter()
            .filter(|it| it.kind == ActionKind::Button && is_for_using(&it.name)),
    );
    actions.iter().for_each(|it| input::set_action(&it.name, 1.0, 0.0, 1));
    // Scripts often read that key, and no action.
    input::press_key("e");
    if senses::position(id).is_some() {
        input::click(id);
    }
}

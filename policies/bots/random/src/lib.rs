//! A bot that gives random input, to find what careful play never would.

use playcrew_guest::policy::follower::Button;
use playcrew_guest::policy::{
    Description, Persona, Policy, routes, steering::buttons, steering::steer,
};
use playcrew_guest::{Value, Vec2, export_policy, random};

const TURN_CHANCE: f32 = 0.55;
const JUMP_CHANCE: f32 = 0.12;
/// The chance of pressing or releasing one of the other buttons.
const BUTTON_CHANCE: f32 = 0.3;

struct RandomBot {
    reaction_time: f32,
    jump: Button,
    others: Vec<Button>,
    heading: Vec2,
    next_decision: f32,
}

impl Policy for RandomBot {
    fn describe() -> Description {
        Description::new(
            "random",
            "Walks, jumps and presses buttons at random, heedless of goals and hazards.",
        )
    }

    fn start(persona: Persona, _options: &Value) -> Self {
        Self {
            reaction_time: persona.reaction_time,
            jump: Button::new(routes::abilities().jump),
            others: buttons().into_iter().map(Some).map(Button::new).collect(),
            heading: Vec2::ZERO,
            next_decision: 0.0,
        }
    }

    fn decide(&mut self, time: f32) {
        if routes::footing().is_some_and(|it| it.velocity.y <= 0.0) {
            self.jump.release();
        }
        if time >= self.next_decision {
            self.next_decision = time + self.reaction_time;
            if self.heading == Vec2::ZERO || random::chance(TURN_CHANCE) {
                let [x, z] = [(); 2].map(|()| random::between(-1.0, 2.0).floor());
                self.heading = Vec2::new(x, z).normalize_or_zero();
            }
            if random::chance(JUMP_CHANCE) {
                self.jump.press();
            }
            if !self.others.is_empty() && random::chance(BUTTON_CHANCE) {
                let at = (random::unit() * self.others.len() as f32) as usize;
                self.others[at].press();
            }
        }
        steer(self.heading);
    }
}

export_policy!(RandomBot);

//! Turns a heading into keys. Up is -Z and right is +X.

use playcrew_guest::Vec2;
use playcrew_guest::policy::input;
use playcrew_guest::policy::run::Keys;

/// A key is held when the heading leans its way by more than this.
const LEAN: f32 = 0.38;

pub struct Hands {
    keys: Keys,
    heading: Vec2,
    /// How far the keys' eight directions have strayed from the heading. Tapping makes it up.
    owed: Vec2,
    held: [bool; 4],
    jump_time: Option<f32>,
}

impl Hands {
    pub fn on(keys: Keys) -> Self {
        Self { keys, heading: Vec2::ZERO, owed: Vec2::ZERO, held: [false; 4], jump_time: None }
    }

    pub fn heading(&self) -> Vec2 {
        self.heading
    }

    /// Calls off a jump, since that was timed for the old heading.
    pub fn steer(&mut self, heading: Vec2) {
        (self.heading, self.owed, self.jump_time) = (heading, Vec2::ZERO, None);
    }

    pub fn jump_at(&mut self, time: f32) {
        self.jump_time = Some(time);
    }

    /// Gives this tick's input.
    pub fn act(&mut self, time: f32) {
        let aim = (self.heading + self.owed).normalize_or_zero();
        let wanted = [aim.x > LEAN, aim.x < -LEAN, aim.y > LEAN, aim.y < -LEAN];
        let [right, left, down, up] = wanted.map(f32::from);
        let taken = Vec2::new(right - left, down - up).normalize_or_zero();
        self.owed = if taken == Vec2::ZERO {
            Vec2::ZERO
        } else {
            (self.owed - taken).reject_from(self.heading)
        };

        let keys = [&self.keys.right, &self.keys.left, &self.keys.down, &self.keys.up];
        for ((key, wanted), held) in keys.into_iter().zip(wanted).zip(&mut self.held) {
            match (std::mem::replace(held, wanted), wanted) {
                (false, true) => input::hold_key(key),
                (true, false) => input::release_key(key),
                _ => {}
            }
        }
        if self.jump_time.take_if(|due| time >= *due).is_some() {
            input::press_key(&self.keys.jump);
        }
    }
}

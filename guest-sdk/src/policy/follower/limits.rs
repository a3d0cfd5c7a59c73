//! How fast the player runs, and how high and far it jumps.

use crate::policy::routes::Skills;
use crate::policy::steering;

#[derive(Clone, Copy)]
pub struct Limits {
    pub speed: f32,
    pub air_control: f32,
    pub gravity: f32,
    pub jump_speed: f32,
    pub air_jumps: u32,
    /// The metres that all its jumps together rise.
    pub height: f32,
}

impl Limits {
    pub fn of(it: &Skills) -> Self {
        let squared = it.jump_speed.powi(2) + it.air_jumps as f32 * it.air_jump_speed.powi(2);
        Self {
            speed: it.speed,
            air_control: it.air_control,
            gravity: it.gravity,
            jump_speed: it.jump_speed,
            air_jumps: it.air_jumps,
            height: squared / (2.0 * it.gravity.max(0.01)),
        }
    }

    /// How far a jump goes that ends `rise` higher.
    pub fn reach(&self, rise: f32) -> Option<f32> {
        steering::airtime(rise, self.air_jumps).map(|seconds| seconds * self.speed)
    }
}

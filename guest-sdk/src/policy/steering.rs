//! The rules of movement that the host plans by. The WIT says what each item means.

use glam::Vec3Swizzles;

use super::bindings::playcrew::guest::steering as wit;
use crate::{Vec2, Vec3};

pub use wit::{airtime, buttons, grip};

/// Gives this tick's movement input, for a direction in X and Z.
pub fn steer(direction: Vec2) {
    wit::steer(Vec3::new(direction.x, 0.0, direction.y).into());
}

/// The direction to steer in for a landing at `offset`, and whether to jump again now.
pub fn fly(offset: Vec3, velocity: Vec3, jumps_left: u32, grounded: bool) -> (Vec2, bool) {
    let it = wit::fly(offset.into(), velocity.into(), jumps_left, grounded);
    (Vec3::from(it.direction).xz(), it.jumps)
}

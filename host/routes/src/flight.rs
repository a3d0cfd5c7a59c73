//! How to steer through the air to a landing. A jump is proved by this rule, and bots are offered
//! the same one.

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::DT;

/// With less air control than this, the speed at take-off decides the landing.
const WEAK_CONTROL: f32 = 0.1;
/// How hard a player that coasts steers against the error in its velocity.
const COASTING_GAIN: f32 = 10.0;
/// Metres by which a jump should pass over its landing.
const CLEARANCE: f32 = 0.15;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    pub speed: f32,
    /// The share of a change of velocity that one tick in the air allows.
    pub air_control: f32,
    /// With no input the player keeps its speed in the air, so it has to steer against it to slow down.
    pub coasts: bool,
    pub gravity: f32,
    /// Zero for a player that cannot jump.
    pub jump_speed: f32,
    pub air_jumps: u32,
    pub air_jump_speed: f32,
}

pub struct Steering {
    /// The movement input in X and Z, as a fraction of the top speed.
    pub wish: Vec2,
    pub jumps: bool,
}

impl Limits {
    /// The longest flight that ends `rise` higher, and the speed at which each of its arcs ends.
    /// That speed is the same for all of them.
    fn longest(&self, rise: f32, upward: f32, jumps: u32) -> Option<(f32, f32)> {
        // Gravity acts on the tick of a jump too.
        let (gravity, count) = (self.gravity.max(0.01), jumps as f32);
        let [first, later] = [upward, self.air_jump_speed].map(|it| it - gravity * DT / 2.0);
        let squared =
            (first * first + count * later * later - 2.0 * gravity * rise) / (count + 1.0);
        let end_speed = (squared >= 0.0).then(|| squared.sqrt())?;
        match jumps {
            _ if end_speed >= -first => {
                Some(((first + count * later + (count + 1.0) * end_speed) / gravity, end_speed))
            }
            0 => None,
            _ => self
                .longest(rise, self.air_jump_speed, jumps - 1)
                .map(|(seconds, _)| (seconds, 0.0)),
        }
    }

    /// Seconds from a jump to a landing `rise` higher, with this many more jumps in the air.
    pub fn airtime(&self, rise: f32, air_jumps: u32) -> Option<f32> {
        self.longest(rise, self.jump_speed, air_jumps).map(|it| it.0)
    }

    /// How far a jump goes that ends `rise` higher.
    pub fn reach(&self, rise: f32) -> Option<f32> {
        self.airtime(rise, self.air_jumps).map(|seconds| seconds * self.speed)
    }

    pub fn height(&self) -> f32 {
        (self.jump_speed.powi(2) + self.air_jumps as f32 * self.air_jump_speed.powi(2))
            / (2.0 * self.gravity.max(0.01))
    }

    /// `offset` leads to the landing. On the tick of a jump, `velocity` is that jump's alone.
    pub fn steer(
        &self,
        offset: Vec3,
        velocity: Vec3,
        jumps_left: u32,
        is_grounded: bool,
    ) -> Steering {
        let distance = offset.xz().length();
        let clears =
            velocity.y <= 0.0 || self.longest(offset.y + CLEARANCE, velocity.y, 0).is_some();
        let without_air_jump = self
            .longest(offset.y, velocity.y, 0)
            .filter(|it| clears && distance <= 0.9 * self.speed * it.0 + 0.15);
        let flight = without_air_jump.or_else(|| self.longest(offset.y, velocity.y, jumps_left));
        let may_jump =
            without_air_jump.is_none() && !is_grounded && jumps_left > 0 && velocity.y <= 0.0;
        let is_enough = || {
            self.longest(offset.y + CLEARANCE, self.air_jump_speed, jumps_left - 1)
                .is_some_and(|it| distance <= 0.85 * self.speed * it.0)
        };
        // Jump a little before the last possible moment, since the player may be crossing an
        // obstacle rather than a pit.
        let is_due = || {
            -velocity.y
                >= self
                    .longest(offset.y + 4.0 * CLEARANCE, velocity.y, jumps_left)
                    .map_or(0.0, |it| it.1)
        };
        let jumps = may_jump && (is_enough() || is_due());
        // With enough air control, aim to arrive early and wait above the landing point.
        let time_share = if self.air_control < WEAK_CONTROL { 1.0 } else { 0.7 };
        let wanted = offset.xz() / (flight.map_or(0.0, |it| it.0) * time_share).max(4.0 * DT);
        let corrected = if is_grounded {
            wanted
        } else if self.coasts {
            let wanted = wanted.clamp_length_max(self.speed);
            wanted + COASTING_GAIN * (wanted - velocity.xz())
        } else if wanted.length() > self.speed {
            wanted
        } else {
            2.0 * wanted - velocity.xz()
        };
        Steering { wish: (corrected / self.speed.max(0.01)).clamp_length_max(1.0), jumps }
    }
}

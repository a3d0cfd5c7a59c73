//! The parts that levels with mechanics share, and bounds on how far their player can get.

use glam::Vec3;
use serde_json::{Value as Json, json};

use super::builder::{Builder, Move};
use crate::game::{scripted, with};

/// Shows other scripts the steering, and lets them stop air control for `coast` seconds.
const STEERING_SCRIPT: &str = "
  var stick = (0, 0, 0)
  var facing = lane
  var coast = 0
  on tick
    stick = WISH
    if stick.length > 1 then stick = normalize(stick) end
    if stick.length > 0.1 then facing = normalize(stick) end
    if grounded(self) then coast = 0 end
    if coast > 0 then
      coast -= dt
      self.character.velocity = self.character.velocity
    end
  end";

/// Keeps `visitor` set while the player is inside a trigger.
pub const VISITOR_SCRIPT: &str = "
  var visitor = none
  on trigger_enter \"player\" visitor = other end
  on trigger_exit \"player\" visitor = none end";

/// A box that stands on `base`.
pub fn standing(name: &str, base: Vec3, size: Vec3) -> Json {
    Builder::solid(name, base - size.with_y(0.0) / 2.0, base + (size / 2.0).with_y(size.y))
}

/// A trigger with no tag, which stands on `base`.
pub fn zone(base: Vec3, size: Vec3) -> Json {
    with(standing("Zone", base, size), json!({"components": {"collider": {"isTrigger": true}}}))
}

/// A Wander literal.
pub fn vector(it: Vec3) -> String {
    format!("({:.4}, {:.4}, {:.4})", it.x, it.y, it.z)
}

impl Builder {
    /// Gives the player the vars `stick`, `facing` and `coast`, which the mechanics' scripts use.
    pub fn add_steering(&mut self) {
        self.player_scripts.push(STEERING_SCRIPT.into());
    }

    /// Lays the first floor.
    pub fn begin(&mut self) {
        self.add_steering();
        self.at.x = -1.5;
        self.floor(3.0, 3.0);
    }

    /// Lays the last floor, with the goal.
    pub fn finish(&mut self) {
        let middle = self.floor(4.0, 3.0);
        self.goal(middle + Vec3::X);
    }

    /// Extends the floor, and walks the solution to its middle.
    pub fn walkway(&mut self, length: f32, width: f32) -> Vec3 {
        let middle = self.floor(length, width);
        self.solution.push(Move::Go(middle));
        middle
    }

    /// Leaves a gap before the next floor, which is up to `aside` off to one side.
    pub fn gap(&mut self, length: f32, rise: f32, aside: f32) {
        let shift = self.aside(aside);
        self.at += Vec3::new(length, rise, shift);
    }

    /// Raises the floor by a ramp.
    pub fn slope(&mut self, rise: f32) {
        let (foot, length) = (self.at, rise / self.between(0.35, 0.6));
        self.at += Vec3::new(length, rise, 0.0);
        self.ramp(foot, self.at, 3.0);
    }

    /// A name that no other entity has.
    pub fn new_name(&self) -> String {
        format!("Part {}", self.entities.len())
    }

    /// The longest time in the air from a jump to ground `rise` higher. A dash can break a fall.
    pub fn air_time(&self, rise: f32) -> f32 {
        let arcs = (1 + self.air_jumps) as f32;
        let falls = arcs + f32::from(self.dash.is_some());
        let drop = (self.jump_height() - rise).max(0.0);
        arcs * self.jump_speed / self.gravity + (2.0 * falls * drop / self.gravity).sqrt()
    }

    /// A gap to ground `rise` higher that is clearly too wide, even with a dash.
    pub fn too_far(&self, rise: f32) -> f32 {
        let dash = self.dash.map_or(0.0, |it| it.distance);
        1.1 * (self.speed * self.air_time(rise - self.radius) + dash) + 2.0 * self.radius + 0.5
    }

    /// A ledge that is clearly too high.
    pub fn too_high(&self) -> f32 {
        self.jump_height() + self.radius + 0.6
    }

    /// Raises the floor by a sheer face.
    pub fn cliff(&mut self, height: f32, length: f32, width: f32) {
        let base = self.at + Vec3::new(length / 2.0, -0.5, 0.0);
        self.add(standing("Block", base, Vec3::new(length, height + 0.5, width)));
        self.at += Vec3::new(length, height, 0.0);
    }

    /// A floor so long that a leap from `height` above its start is no help beyond its end.
    pub fn run_out(&mut self, height: f32) {
        self.walkway(self.too_far(self.jump_height() - height), 3.0);
    }

    /// Builds a wall across a floor of this width, which cannot be passed over, under or round
    /// from `perch` above the floor. Returns a door that fills its doorway, for the caller to add.
    pub fn wall_with_door(&mut self, width: f32, perch: f32) -> Json {
        let (at, half) = (self.at, (width + self.too_far(-perch)) / 2.0 + 1.0);
        let (doorway, depth) = (self.height + 0.8, self.too_high());
        let top = (perch + self.too_high()).max(2.0 * doorway);
        for side in [-1.0, 1.0] {
            self.block(at + Vec3::new(0.0, -depth, side), at + Vec3::new(0.6, top, side * half));
        }
        self.block(at + Vec3::new(0.0, doorway, -1.0), at + Vec3::new(0.6, top, 1.0));
        self.block(at + Vec3::new(0.0, -depth, -1.0), at + Vec3::new(0.6, 0.0, 1.0));
        self.at.x += 0.6;
        standing(&self.new_name(), at + Vec3::X * 0.3, Vec3::new(0.4, doorway, 2.0))
    }

    /// Extends the floor with a place that the player comes back to after a death.
    pub fn respawn_point(&mut self) {
        let middle = self.walkway(3.0, 3.0);
        let home = vector(self.turn() * middle + Vec3::Y * self.height / 2.0);
        let script = format!("on trigger_enter \"player\"\n other.home = {home}\nend\n");
        self.add(scripted(zone(middle, Vec3::new(2.0, 6.0, 3.0)), &script));
    }
}

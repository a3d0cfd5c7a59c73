//! Notices a script moving the player in a way that routes know nothing of, as a pad or a dash
//! does.

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::{DT, Observation};
use playcrew_routes::Abilities;

/// A move counts once it exceeds a known limit times this factor, plus the margin.
const LIMIT_FACTOR: f32 = 1.15;
/// The margin is in metres for a height, and in metres a second for a speed.
const LIMIT_MARGIN: f32 = 0.35;
/// A player in free air whose fall hardly speeds up for more ticks than this is being held up.
const MAX_FLOATING_TICKS: u32 = 20;
const NEAR_TOP_FALL_SPEED: f32 = 50.0;
/// A script may slide a character this many metres by writing its position before it counts.
const MAX_SLIDE_DISTANCE: f32 = 1.0;

#[derive(Clone, Copy)]
pub struct Motion {
    pub feet: Vec3,
    /// What a script does to the player there.
    pub description: &'static str,
}

#[derive(Default)]
pub struct MotionDetector {
    /// Where the player last stood.
    take_off: Option<Vec3>,
    velocity: Vec3,
    was_carried: bool,
    floating_ticks: u32,
    slide_distance: f32,
}

impl MotionDetector {
    /// Called after each tick of a player that is alive and has not been teleported.
    pub fn observe(&mut self, abilities: &Abilities, state: &dyn Observation) -> Option<Motion> {
        if !abilities.has_gravity {
            return None;
        }
        let (feet, is_on_ground) = (abilities.feet(state), abilities.is_grounded(state));
        let from = *self.take_off.get_or_insert(feet);
        if is_on_ground {
            self.take_off = Some(feet);
        } else if feet.y - from.y
            > LIMIT_FACTOR * abilities.limits_as_of(state).height() + LIMIT_MARGIN
        {
            return Some(Motion {
                feet: from,
                description: "lifts the player higher than it jumps",
            });
        }
        let velocity = state.scene().get(abilities.player)?.components.character.as_ref()?.velocity;
        let before = std::mem::replace(&mut self.velocity, velocity);
        let is_carried = state.ground(abilities.player).is_some_and(|id| !state.is_at_rest(id));
        let is_carried = std::mem::replace(&mut self.was_carried, is_carried) || is_carried;
        // A steep slope turns a fall aside, and slows it.
        let is_solid = |id| state.colliders().obstacle(id, abilities.body.layer).is_some();
        let is_in_free_air =
            !is_on_ground && !state.touched_by(abilities.player).into_iter().any(is_solid);

        let move_inputs = abilities.move_inputs.iter().map(|it| it.velocity.length());
        let top_speed =
            LIMIT_FACTOR * move_inputs.fold(abilities.limits.speed, f32::max) + LIMIT_MARGIN;
        let speed = velocity.xz().length();
        let is_boosted = speed > top_speed && speed > before.xz().length() + 0.01;
        let slows = velocity.y > before.y - 0.3 * abilities.limits.gravity * DT;
        let floats = is_in_free_air && slows && velocity.y > -NEAR_TOP_FALL_SPEED;
        self.floating_ticks = if floats { self.floating_ticks + 1 } else { 0 };
        let written = state
            .relocations()
            .longest_move(abilities.player)
            .filter(|_| !abilities.is_moved_by_script);
        self.slide_distance += written.unwrap_or(0.0);
        let description = if is_boosted && (is_on_ground || is_in_free_air) && !is_carried {
            "moves the player faster than it runs"
        } else if self.floating_ticks > MAX_FLOATING_TICKS {
            "holds the player up in the air"
        } else if self.slide_distance > MAX_SLIDE_DISTANCE {
            "slides the player along"
        } else {
            return None;
        };
        Some(Motion { feet, description })
    }
}

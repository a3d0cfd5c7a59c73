//! Notices a script moving the player in a way that routes know nothing of, as a pad or a dash does.

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::{DT, Observation};
use playcrew_routes::Abilities;

/// How far past the known limits a move has to go: a share, and then metres or metres a second.
const SLACK: [f32; 2] = [1.15, 0.35];
/// Ticks of falling no faster, with nothing to lean on.
const FLOATING: u32 = 20;
const NEAR_TOP_FALL_SPEED: f32 = 50.0;
/// Metres that a script may slide a character by writing its position.
const SLID: f32 = 1.0;

#[derive(Clone, Copy)]
pub struct Motion {
    pub feet: Vec3,
    /// What a script does to the player there.
    pub words: &'static str,
}

#[derive(Default)]
pub struct MotionWatch {
    /// Where it last stood.
    take_off: Option<Vec3>,
    velocity: Vec3,
    was_carried: bool,
    floating: u32,
    slid: f32,
}

impl MotionWatch {
    /// Called after each tick of a player that is alive and has not been teleported.
    pub fn observe(&mut self, abilities: &Abilities, state: &dyn Observation) -> Option<Motion> {
        if !abilities.has_weight {
            return None;
        }
        let (feet, is_on_ground) = (abilities.feet(state), abilities.is_grounded(state));
        let from = *self.take_off.get_or_insert(feet);
        if is_on_ground {
            self.take_off = Some(feet);
        } else if feet.y - from.y > SLACK[0] * abilities.limits_as_of(state).height() + SLACK[1] {
            return Some(Motion { feet: from, words: "lifts the player higher than it jumps" });
        }
        let velocity = state.scene().get(abilities.player)?.components.character.as_ref()?.velocity;
        let before = std::mem::replace(&mut self.velocity, velocity);
        let is_carried = state.ground(abilities.player).is_some_and(|id| !state.is_at_rest(id));
        let is_carried = std::mem::replace(&mut self.was_carried, is_carried) || is_carried;
        // A steep slope turns a fall aside, and slows it.
        let is_solid = |id| state.colliders().obstacle(id, abilities.body.layer).is_some();
        let is_free =
            !is_on_ground && !state.touched_by(abilities.player).into_iter().any(is_solid);

        let strides = abilities.strides.iter().map(|it| it.velocity.length());
        let top = SLACK[0] * strides.fold(abilities.limits.speed, f32::max) + SLACK[1];
        let speed = velocity.xz().length();
        let is_hurried = speed > top && speed > before.xz().length() + 0.01;
        let slows = velocity.y > before.y - 0.3 * abilities.limits.gravity * DT;
        let floats = is_free && slows && velocity.y > -NEAR_TOP_FALL_SPEED;
        self.floating = if floats { self.floating + 1 } else { 0 };
        let written = state
            .relocations()
            .longest_move(abilities.player)
            .filter(|_| !abilities.is_moved_by_writes);
        self.slid += written.unwrap_or(0.0);
        let words = if is_hurried && (is_on_ground || is_free) && !is_carried {
            "moves the player faster than it runs"
        } else if self.floating > FLOATING {
            "holds the player up in the air"
        } else if self.slid > SLID {
            "slides the player along"
        } else {
            return None;
        };
        Some(Motion { feet, words })
    }
}

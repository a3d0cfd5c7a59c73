//! The character controller: walking, sliding, stepping, jumping and riding.
//!
//! It needs only colliders, so a planner can try a move with it in any game's geometry.

mod capsule;
mod stepping;

use glam::Vec3;
use parry3d::math::Pose;
use playcrew_scene::EntityId;
use playcrew_scene::components::Character;

use crate::collision::{Colliders, Surroundings};
use crate::time::DT;
pub use capsule::{CapsuleQuery, StoppedMover};
use stepping::{CONTACT_DISTANCE, Contacts, MovingCapsule};

/// A collider that moves further than this in one tick, in metres, has teleported. It carries and
/// pushes nothing.
pub const MAX_CARRY: f32 = 2.0;
const MAX_FALL_SPEED: f32 = 55.0;
const MAX_SPEED: f32 = 300.0;

/// What a character stands on.
#[derive(Clone, Copy)]
pub struct Ground {
    pub entity: EntityId,
    /// Its pose when it was last stood on.
    pose: Pose,
    /// The height of the contact point that supports the character.
    height: f32,
}

/// The controller's state for one character, beyond what its component holds.
#[derive(Clone, Default)]
pub struct CharacterState {
    /// The direction to walk in, with a length of at most 1.
    pub wish: Vec3,
    /// The upward speed of a jump that starts on this tick.
    pub jump: Option<f32>,
    /// A script set the velocity on this tick.
    pub keeps_velocity: bool,
    pub ground: Option<Ground>,
    /// The moving colliders that are held back for this character, so that they do not crush it.
    pub stopped: Vec<StoppedMover>,
    pub surroundings: Surroundings,
}

/// Where a tick leaves a character.
pub struct CharacterMove {
    /// The centre of the character's capsule.
    pub centre: Vec3,
    pub velocity: Vec3,
    pub ground: Option<Ground>,
}

#[derive(Clone, Copy)]
pub struct Touch {
    pub point: Vec3,
    /// Points toward the entity that receives the contact.
    pub normal: Vec3,
    pub speed: f32,
}

/// Moves a capsule whose centre is at `start` by one tick. `on_touch` gets the owner of each
/// collider that it ends up against.
pub fn advance(
    colliders: &Colliders,
    (id, character): (EntityId, &Character),
    state: &mut CharacterState,
    start: Vec3,
    dt: f32,
    on_touch: &mut dyn FnMut(EntityId, Touch),
) -> CharacterMove {
    let is_free = |it: &Ground| state.stopped.iter().all(|mover| mover.entity != it.entity);
    // How far the ground has moved under the character since the last tick.
    let carry = state.ground.filter(is_free).and_then(|ground| {
        let now = colliders.get((ground.entity, false)).filter(|it| it.pose != ground.pose)?;
        Some(now.pose * (ground.pose.inverse() * start) - start)
            .filter(|it| it.length() <= MAX_CARRY)
    });
    let carry = carry.unwrap_or_default();
    let (wanted, mut velocity) = (state.wish * character.move_speed, character.velocity);
    if state.ground.is_none() {
        velocity += (wanted - velocity).with_y(0.0)
            * if state.keeps_velocity { 0.0 } else { character.air_control };
    } else if !state.keeps_velocity {
        velocity = wanted;
    }
    velocity.y = state.jump.unwrap_or(velocity.y);
    let stays_on = state.ground.filter(|_| velocity.y <= 0.0);
    velocity.y = (velocity.y - character.gravity * dt).max(-MAX_FALL_SPEED);
    velocity = velocity.clamp_length_max(MAX_SPEED);

    let reach = velocity.length() * dt + character.step_height + character.radius / 2.0;
    let level = (colliders, &mut state.surroundings);
    let mut body = MovingCapsule {
        query: CapsuleQuery::new(level, id, character, start + carry, reach, &state.stopped),
        contacts: Contacts::default(),
        centre: start + carry,
        velocity,
        min_ground_normal_y: libm::cosf(character.max_slope.to_radians()) - 1e-4,
        step_height: character.step_height,
        ground_height: stays_on.map(|ground| ground.height + carry.y),
    };
    body.slide(velocity.with_y(0.0) * dt);
    let support = body
        .ground_height
        .and_then(|_| body.snap_to_ground(character.step_height + CONTACT_DISTANCE))
        .or_else(|| body.fall(dt));

    for near in body.touches() {
        let touch = Touch {
            point: near.point,
            normal: near.normal,
            speed: (-velocity.dot(near.normal)).max(0.0),
        };
        on_touch(near.collider.owner, touch);
    }
    let ground = support.map(|it| Ground {
        entity: it.collider.entity,
        pose: it.collider.pose,
        height: it.point.y,
    });
    let velocity = if ground.is_some() { body.velocity.with_y(0.0) } else { body.velocity };
    let leaves_platform = ground.is_none() || !state.keeps_velocity;
    let inherited = if leaves_platform { carry.with_y(0.0) / dt } else { Vec3::ZERO };
    CharacterMove { centre: body.centre, velocity: velocity + inherited, ground }
}

/// A character that is in no scene, for trying moves.
#[derive(Clone)]
pub struct CharacterProbe {
    pub body: Character,
    pub feet: Vec3,
    state: CharacterState,
}

impl CharacterProbe {
    pub fn new(body: Character, feet: Vec3) -> Self {
        Self {
            body: Character { velocity: Vec3::ZERO, ..body },
            feet,
            state: CharacterState::default(),
        }
    }

    pub fn is_grounded(&self) -> bool {
        self.state.ground.is_some()
    }

    /// Advances one tick. `jump` is an upward speed, and applies on the ground or in the air.
    pub fn step(&mut self, colliders: &Colliders, wish: Vec3, jump: Option<f32>) {
        let (half, state) =
            (Vec3::Y * (self.body.height / 2.0).max(self.body.radius), &mut self.state);
        (state.wish, state.jump) = (wish, jump);
        // A script jumps in the air by writing the velocity, which then stands for that tick.
        state.keeps_velocity = jump.is_some() && state.ground.is_none();
        let moved =
            advance(colliders, (0, &self.body), state, self.feet + half, DT, &mut |_, _| {});
        (self.feet, self.body.velocity, state.ground) =
            (moved.centre - half, moved.velocity, moved.ground);
    }
}

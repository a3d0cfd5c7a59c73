//! What a bot can see. Everything is in world space.

use super::bindings::playcrew::guest::senses as wit;
use crate::{Bounds, Entity, Hit, Pose, Value, Vec3};

pub use wit::{ActionInfo, ActionKind, actions, named, tagged};

#[derive(Clone, Debug)]
pub struct Sighting {
    pub id: Entity,
    pub name: String,
    pub tags: Vec<String>,
    pub pose: Pose,
    /// Metres a second over the last tick.
    pub velocity: Vec3,
    /// The box around the entity and its descendants.
    pub bounds: Bounds,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub sender: Option<Entity>,
    pub payload: Value,
}

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub position: Vec3,
    pub forward: Vec3,
    pub up: Vec3,
    /// Vertical, in degrees.
    pub fov: f32,
}

/// A character's capsule, and how it moves.
#[derive(Clone, Copy, Debug)]
pub struct Character {
    pub feet: Vec3,
    pub height: f32,
    pub radius: f32,
    pub grounded: bool,
    pub move_speed: f32,
    pub jump_speed: f32,
    pub gravity: f32,
    pub step_height: f32,
    /// In degrees.
    pub max_slope: f32,
}

/// `None` when the entity is gone or inactive.
pub fn look(id: Entity) -> Option<Sighting> {
    wit::look(id).map(|seen| Sighting {
        id,
        name: seen.name,
        tags: seen.tags,
        pose: seen.pose.into(),
        velocity: seen.velocity.into(),
        bounds: seen.bounds.into(),
    })
}

/// The position alone, which costs far less than [`look`].
pub fn position(id: Entity) -> Option<Vec3> {
    wit::position(id).map(Into::into)
}

pub fn character(id: Entity) -> Option<Character> {
    wit::character(id).map(|it| Character {
        feet: it.feet.into(),
        height: it.height,
        radius: it.radius,
        grounded: it.grounded,
        move_speed: it.move_speed,
        jump_speed: it.jump_speed,
        gravity: it.gravity,
        step_height: it.step_height,
        max_slope: it.max_slope,
    })
}

/// Active entities whose origin is within `radius`.
pub fn within(centre: Vec3, radius: f32) -> Vec<Entity> {
    wit::within(centre.into(), radius)
}

/// A map of the entity's vars.
pub fn vars(id: Entity) -> Value {
    Value::from_atoms(wit::vars(id))
}

/// The events emitted on the last tick.
pub fn events() -> Vec<Event> {
    let convert = |event: wit::Event| Event {
        name: event.name,
        sender: event.sender,
        payload: Value::from_atoms(event.payload),
    };
    wit::events().into_iter().map(convert).collect()
}

pub fn camera() -> Option<Camera> {
    wit::camera().map(|view| Camera {
        position: view.position.into(),
        forward: view.forward.into(),
        up: view.up.into(),
        fov: view.fov,
    })
}

/// The first solid collider on the ray, other than the player's.
pub fn raycast(origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
    wit::raycast(origin.into(), direction.into(), reach).map(Into::into)
}

/// Entities whose colliders, triggers included, touch the sphere.
pub fn overlap(centre: Vec3, radius: f32) -> Vec<Entity> {
    wit::overlap(centre.into(), radius)
}

/// The corners of a walk over the level's fixed geometry, if there is one.
pub fn route(start: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
    wit::route(start.into(), to.into()).map(|corners| corners.into_iter().map(Into::into).collect())
}

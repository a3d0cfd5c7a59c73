//! Keeps control on ground where the player takes time to start, to turn and to stop.

use crate::Vec2;
use crate::policy::links::Leg;
use crate::policy::routes::{Footing, Gait};

use super::{DT, flat};

/// The share of its grip that the player counts on for braking.
const BRAKING_SHARE: f32 = 0.6;
/// How hard it steers against the difference between its velocity and the one that it wants.
const CORRECTION: f32 = 3.0;
/// The share of the room beside a walk that a slide after a corner may take.
const ROOM_SHARE: f32 = 0.4;

/// The greatest speed from which the player can slow to `end_speed` within `distance`.
pub fn braking_speed(grip: f32, distance: f32, end_speed: f32) -> f32 {
    (end_speed * end_speed + 2.0 * BRAKING_SHARE * grip * distance).sqrt()
}

/// The greatest speed at which the corners and the stop that lie ahead can still be made.
pub fn safe_speed(grip: f32, at: &Footing, legs: &[Leg]) -> f32 {
    let way = |it: &Leg| flat(it.plain.end - it.plain.start).normalize_or_zero();
    let (mut limit, mut distance, mut from) = (f32::MAX, 0.0, at.feet);
    for (index, leg) in legs.iter().enumerate().take_while(|it| it.1.plain.gait == Gait::Walk) {
        distance += flat(leg.plain.end - std::mem::replace(&mut from, leg.plain.end)).length();
        let next = legs.get(index + 1).filter(|it| it.plain.gait != Gait::Transfer);
        let corner_speed = next.map_or(0.0, |next| {
            let (a, b) = (way(leg), way(next));
            let sideways = if a.dot(b) > 0.0 { a.perp_dot(b).abs() } else { 1.0 };
            (2.0 * grip * ROOM_SHARE * next.plain.room.clamp(0.2, 2.0)).sqrt() / sideways.max(0.01)
        });
        limit = limit.min(braking_speed(grip, distance, corner_speed));
    }
    limit
}

/// The input that brings the player's velocity to `wanted`, a fraction of its top speed.
pub fn corrected(wanted: Vec2, at: &Footing, speed: f32, grip: f32) -> Vec2 {
    let error = wanted.clamp_length_max(1.0) - flat(at.velocity - at.carry) / speed;
    // Braking by less than one tick of a key would only rock the player, which looks like being stuck.
    let has_stopped = wanted == Vec2::ZERO && error.length() < (grip * DT / speed).max(0.01);
    if has_stopped { wanted } else { wanted + CORRECTION * error }
}

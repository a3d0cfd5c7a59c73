//! Player input for the coming tick.

use super::bindings::playcrew::guest::input as wit;
use crate::{Entity, Value};

pub use wit::{
    Pad, Stick, click, hold_key, move_mouse, place_mouse, press_key, release_action, release_key,
    set_action, set_gamepad, set_mouse_button,
};

/// Sends a game event. Refused unless the policy is `scripted`.
pub fn inject_event(name: &str, payload: &Value, target: Option<Entity>) {
    wit::inject_event(name, &payload.to_atoms(), target);
}

//! One thing that a player does with a device, as data, so that it can be stored and replayed.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::{EntityId, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gamepad {
    /// The left stick, then the right.
    pub sticks: [Vec2; 2],
    pub triggers: [f32; 2],
    pub buttons: Vec<String>,
}

/// Replays store these, so a case may be added and none may change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputEvent {
    Press(String),
    Hold(String),
    Release(String),
    /// The action's name, its value and how many ticks it lasts.
    Action(String, Vec2, u32),
    ReleaseAction(String),
    Gamepad(usize, Gamepad),
    PlaceMouse(Vec2),
    /// The distance in pixels, and the turn of the wheel.
    MoveMouse(Vec2, f32),
    MouseButton(String, bool),
    Click(EntityId),
    /// A game event: its name, its payload and its target.
    Event(String, Value, Option<EntityId>),
}

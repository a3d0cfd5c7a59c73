//! One thing that a player does, as data, so that it can be kept and done again.

use glam::Vec2;
use playcrew_sandbox::behavior::{Answer, Event};
use playcrew_scene::{EntityId, Value};
use serde::{Deserialize, Serialize};

use crate::{Gamepad, Stage};

/// Replays store these, so a case may be added and none may change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gesture {
    Press(String),
    Hold(String),
    Release(String),
    /// Its name, its value and how many ticks it lasts.
    Action(String, Vec2, u32),
    ReleaseAction(String),
    Gamepad(usize, Gamepad),
    PlaceMouse(Vec2),
    /// In pixels, and then the scroll.
    MoveMouse(Vec2, f32),
    MouseButton(String, bool),
    Click(EntityId),
    Event(String, Value, Option<EntityId>),
}

impl Stage {
    /// It is felt on the next tick.
    pub fn apply(&mut self, gesture: &Gesture) -> Answer<()> {
        let input = &mut self.input;
        match gesture {
            Gesture::Press(key) => input.press_key(key)?,
            Gesture::Hold(key) => input.hold_key(key)?,
            Gesture::Release(key) => input.release_key(key),
            Gesture::Action(name, value, ticks) => input.set_action(name, *value, *ticks)?,
            Gesture::ReleaseAction(name) => input.release_action(name)?,
            Gesture::Gamepad(index, pad) => input.set_gamepad(*index, pad.clone())?,
            Gesture::PlaceMouse(place) => input.place_mouse(*place)?,
            Gesture::MoveMouse(delta, scroll) => input.move_mouse(*delta, *scroll)?,
            Gesture::MouseButton(name, is_down) => input.set_mouse_button(name, *is_down)?,
            Gesture::Click(id) if self.scene.is_active(*id) => input.click(*id),
            Gesture::Click(id) => return Err(format!("there is no active entity #{id} to click")),
            Gesture::Event(name, payload, target) => self.emit(
                Event { name: name.clone(), sender: None, payload: payload.clone() },
                *target,
            )?,
        }
        Ok(())
    }
}

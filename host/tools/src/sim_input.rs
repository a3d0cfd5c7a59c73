//! The input that a caller gives to its running game.

use glam::Vec2;
use playcrew_project::{Code, Error, Result};
use playcrew_scene::input_map::ActionKind;
use playcrew_scene::{EntityRef, Event, Gamepad, Value};
use playcrew_sim::WorldState;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SimInput {
    /// Keys that are down for one tick.
    pub press: Vec<String>,
    /// Keys that are down until released.
    pub hold: Vec<String>,
    pub release: Vec<String>,
    pub actions: Vec<ActionInput>,
    /// As `actions`, for axes only. y is forward.
    pub axes: Vec<Push>,
    pub release_actions: Vec<String>,
    pub gamepad: Option<Pad>,
    pub mouse: Option<Mouse>,
    pub click: Option<EntityRef>,
    /// An event's name. It carries `data`, and goes to `target` or to everyone.
    pub event: Option<String>,
    pub data: Json,
    pub target: Option<EntityRef>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an action's name, or {name, ticks, x, y, value}")]
pub enum ActionInput {
    Tap(String),
    Push(Push),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Push {
    name: String,
    /// The same as `name`.
    action: Option<String>,
    /// Default 1.
    ticks: Option<u32>,
    x: Option<f32>,
    y: Option<f32>,
    value: Option<f32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected [x, y] or {x, y}")]
enum Stick {
    Pair([f32; 2]),
    Named { x: Option<f32>, y: Option<f32> },
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Pad {
    index: usize,
    connected: Option<bool>,
    left_stick: Option<Stick>,
    right_stick: Option<Stick>,
    left_trigger: Option<f32>,
    right_trigger: Option<f32>,
    /// All that are held.
    buttons: Option<Vec<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Mouse {
    /// 0 to 1 from the top left, as is `y`.
    x: Option<f32>,
    y: Option<f32>,
    dx: f32,
    dy: f32,
    scroll: f32,
    /// `left`, `right` or `middle`. It stays down until released.
    press: Vec<String>,
    hold: Vec<String>,
    release: Vec<String>,
}

pub fn invalid(why: String) -> Error {
    Code::InvalidArguments.error(why)
}

impl Push {
    fn apply(&self, state: &mut WorldState, needs_axis: bool) -> Result<()> {
        let (name, known) = (self.action.as_ref().unwrap_or(&self.name), &state.input.map.actions);
        let action =
            known.get(name).ok_or_else(|| Error::unknown("input action", name, known.keys()))?;
        if needs_axis && action.kind == ActionKind::Button {
            return Err(invalid(format!("`{name}` is a button")).hint("give it under `actions`"));
        }
        let x = self.x.unwrap_or(if self.y.is_some() { 0.0 } else { self.value.unwrap_or(1.0) });
        state
            .input
            .set_action(name, Vec2::new(x, self.y.unwrap_or(0.0)), self.ticks.unwrap_or(1))
            .map_err(invalid)
    }
}

impl Pad {
    fn applied_to(&self, old: Gamepad) -> Gamepad {
        let stick = |given: Option<Stick>, old| match given {
            Some(Stick::Pair(pair)) => pair.into(),
            Some(Stick::Named { x, y }) => Vec2::new(x.unwrap_or(0.0), y.unwrap_or(0.0)),
            None => old,
        };
        Gamepad {
            sticks: [stick(self.left_stick, old.sticks[0]), stick(self.right_stick, old.sticks[1])],
            triggers: [
                self.left_trigger.unwrap_or(old.triggers[0]),
                self.right_trigger.unwrap_or(old.triggers[1]),
            ],
            buttons: self.buttons.clone().unwrap_or(old.buttons),
        }
    }
}

impl SimInput {
    pub fn apply(&self, state: &mut WorldState) -> Result<()> {
        self.apply_devices(&mut state.input).map_err(invalid)?;
        for act in &self.actions {
            match act {
                ActionInput::Tap(name) => {
                    Push { name: name.clone(), ..Push::default() }.apply(state, false)?
                }
                ActionInput::Push(push) => push.apply(state, false)?,
            }
        }
        self.axes.iter().try_for_each(|push| push.apply(state, true))?;
        self.release_actions
            .iter()
            .try_for_each(|name| state.input.release_action(name))
            .map_err(|why| Code::NotFound.error(why))?;
        let id = |named: &Option<EntityRef>| {
            named.as_ref().map(|it| state.scene.resolve(it).map(|it| it.id)).transpose()
        };
        let (clicked, target) = (id(&self.click)?, id(&self.target)?);
        if let Some(id) = clicked {
            state.input.click(id);
        }
        let event = self.event.clone().map(|name| Event {
            name,
            sender: None,
            payload: Value::from_json(&self.data),
        });
        event.into_iter().try_for_each(|event| state.emit(event, target)).map_err(invalid)
    }

    fn apply_devices(&self, input: &mut playcrew_game::InputState) -> Result<(), String> {
        self.press.iter().try_for_each(|key| input.press_key(key))?;
        self.hold.iter().try_for_each(|key| input.hold_key(key))?;
        for key in &self.release {
            input.release_key(key);
        }
        if let Some(pad) = &self.gamepad {
            input.set_gamepad(
                pad.index,
                if pad.connected == Some(false) {
                    Gamepad::default()
                } else {
                    pad.applied_to(input.gamepad(pad.index))
                },
            )?;
        }
        let Some(mouse) = &self.mouse else { return Ok(()) };
        let old = input.mouse_position();
        input.place_mouse(Vec2::new(mouse.x.unwrap_or(old.x), mouse.y.unwrap_or(old.y)))?;
        input.move_mouse(Vec2::new(mouse.dx, mouse.dy), mouse.scroll)?;
        mouse
            .press
            .iter()
            .chain(&mouse.hold)
            .try_for_each(|button| input.set_mouse_button(button, true))?;
        mouse.release.iter().try_for_each(|button| input.set_mouse_button(button, false))
    }
}

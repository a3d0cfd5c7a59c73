//! The state of keys, mouse and gamepads, and the actions that they drive.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec2;
use playcrew_project::suggest;
use playcrew_scene::input_map::{
    Action, ActionKind, Binding, Control, InputMap, MOUSE_BUTTONS, PAD_BUTTONS, Source, Sources,
    key_name,
};
use playcrew_scene::{EntityId, Gamepad, InputEvent};

const MAX_KEYS_DOWN: usize = 256;
const MAX_ACTION_TICKS: u32 = 360_000;

/// With the letters, digits and punctuation, these are the keys that games commonly read.
pub const NAMED_KEYS: [&str; 9] =
    ["up", "down", "left", "right", "space", "shift", "ctrl", "enter", "tab"];

pub fn is_a_common_key(text: &str) -> bool {
    let name = key_name(text);
    NAMED_KEYS.contains(&name.as_str()) || name.len() == 1 && name != " "
}

#[derive(Clone, Copy)]
pub struct ActionState {
    pub held: bool,
    /// Whether it was first held on this tick.
    pub pressed: bool,
    pub released: bool,
    pub two_axes: bool,
    pub x: f32,
    pub y: f32,
}

/// Input that begins on a tick.
pub enum Press<'a> {
    Key(&'a str),
    Action(&'a str),
    Click(EntityId),
}

#[derive(Clone)]
pub struct InputState {
    pub map: Arc<InputMap>,
    held: BTreeSet<String>,
    pressed: BTreeSet<String>,
    clicked: BTreeSet<EntityId>,
    mouse_buttons: BTreeSet<String>,
    mouse_position: Vec2,
    mouse_delta: Vec2,
    scroll: f32,
    pads: [Gamepad; 4],
    /// For each action that is set directly: its value, and the ticks left.
    injected: Vec<Option<(Vec2, u32)>>,
    /// Each action's value from its bindings. It is a cache, emptied when any device changes.
    bound: Vec<Vec2>,
    actions: Vec<ActionState>,
    /// No action has just been pressed or released, and `injected` has not changed since.
    is_settled: bool,
}

fn finite(value: Vec2) -> Result<Vec2, String> {
    if value.is_finite() {
        Ok(value)
    } else {
        Err(format!("{value} is not a pair of finite numbers"))
    }
}

fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    let name = playcrew_project::shorten(name, 80);
    format!("there is no {what} `{name}`; {}", suggest(name, known).unwrap_or_default())
}

fn add_key(keys: &mut BTreeSet<String>, key: &str) -> Result<(), String> {
    if keys.len() >= MAX_KEYS_DOWN || key.len() > 32 {
        return Err(format!(
            "at most {MAX_KEYS_DOWN} keys, with names of up to 32 bytes, can be down"
        ));
    }
    keys.insert(key_name(key));
    Ok(())
}

impl Default for InputState {
    fn default() -> Self {
        Self::new(InputMap::standard())
    }
}

impl InputState {
    pub fn new(map: InputMap) -> Self {
        let idle = |action: &Action| ActionState {
            held: false,
            pressed: false,
            released: false,
            two_axes: action.kind == ActionKind::Axis2d,
            x: 0.0,
            y: 0.0,
        };
        Self {
            actions: map.actions.values().map(idle).collect(),
            injected: vec![None; map.actions.len()],
            bound: Vec::new(),
            is_settled: false,
            map: Arc::new(map),
            held: BTreeSet::new(),
            pressed: BTreeSet::new(),
            clicked: BTreeSet::new(),
            mouse_buttons: BTreeSet::new(),
            mouse_position: Vec2::ZERO,
            mouse_delta: Vec2::ZERO,
            scroll: 0.0,
            pads: Default::default(),
        }
    }

    /// Applies an input event, which takes effect on the next tick.
    pub fn apply(&mut self, input: &InputEvent) -> Result<(), String> {
        match input {
            InputEvent::Press(key) => self.press_key(key)?,
            InputEvent::Hold(key) => self.hold_key(key)?,
            InputEvent::Release(key) => self.release_key(key),
            InputEvent::Action(name, value, ticks) => self.set_action(name, *value, *ticks)?,
            InputEvent::ReleaseAction(name) => self.release_action(name)?,
            InputEvent::Gamepad(index, pad) => self.set_gamepad(*index, pad.clone())?,
            InputEvent::PlaceMouse(place) => self.place_mouse(*place)?,
            InputEvent::MoveMouse(delta, scroll) => self.move_mouse(*delta, *scroll)?,
            InputEvent::MouseButton(name, is_down) => self.set_mouse_button(name, *is_down)?,
            InputEvent::Click(id) => self.click(*id),
            InputEvent::Event(name, ..) => {
                return Err(format!("this game cannot be sent `{name}`"));
            }
        }
        Ok(())
    }

    pub fn press_key(&mut self, key: &str) -> Result<(), String> {
        self.bound.clear();
        add_key(&mut self.pressed, key)
    }

    pub fn hold_key(&mut self, key: &str) -> Result<(), String> {
        self.bound.clear();
        add_key(&mut self.held, key)
    }

    pub fn release_key(&mut self, key: &str) {
        self.bound.clear();
        self.held.remove(&key_name(key));
    }

    fn action_index(&self, name: &str) -> Result<usize, String> {
        let known = || self.map.actions.keys().map(String::as_str).collect::<Vec<_>>();
        self.map.actions.get_index_of(name).ok_or_else(|| unknown("input action", name, &known()))
    }

    pub fn set_action(&mut self, name: &str, value: Vec2, ticks: u32) -> Result<(), String> {
        if !(1..=MAX_ACTION_TICKS).contains(&ticks) {
            return Err(format!("an action lasts 1 to {MAX_ACTION_TICKS} ticks"));
        }
        let index = self.action_index(name)?;
        (self.injected[index], self.is_settled) = (Some((finite(value)?, ticks)), false);
        Ok(())
    }

    pub fn release_action(&mut self, name: &str) -> Result<(), String> {
        let index = self.action_index(name)?;
        (self.injected[index], self.is_settled) = (None, false);
        Ok(())
    }

    pub fn set_gamepad(&mut self, index: usize, mut pad: Gamepad) -> Result<(), String> {
        self.bound.clear();
        if let Some(button) = pad.buttons.iter().find(|it| !PAD_BUTTONS.contains(&it.as_str())) {
            return Err(unknown("gamepad button", button, PAD_BUTTONS));
        }
        for stick in &mut pad.sticks {
            *stick = finite(*stick)?.clamp(Vec2::NEG_ONE, Vec2::ONE);
        }
        pad.triggers = finite(pad.triggers.into())?.clamp(Vec2::ZERO, Vec2::ONE).into();
        *self.pads.get_mut(index).ok_or("a gamepad's index is 0 to 3")? = pad;
        Ok(())
    }

    pub fn gamepad(&self, index: usize) -> Gamepad {
        self.pads.get(index).cloned().unwrap_or_default()
    }

    pub fn mouse_position(&self) -> Vec2 {
        self.mouse_position
    }

    /// How far the mouse has moved on this tick.
    pub fn mouse_delta(&self) -> Vec2 {
        self.mouse_delta
    }

    pub fn place_mouse(&mut self, position: Vec2) -> Result<(), String> {
        self.bound.clear();
        self.mouse_position = finite(position)?.clamp(Vec2::ZERO, Vec2::ONE);
        Ok(())
    }

    pub fn move_mouse(&mut self, delta: Vec2, scroll: f32) -> Result<(), String> {
        self.bound.clear();
        self.mouse_delta = finite(self.mouse_delta + delta)?;
        self.scroll = finite(Vec2::splat(self.scroll + scroll))?.x;
        Ok(())
    }

    pub fn set_mouse_button(&mut self, button: &str, down: bool) -> Result<(), String> {
        self.bound.clear();
        if !MOUSE_BUTTONS.contains(&button) {
            return Err(unknown("mouse button", button, MOUSE_BUTTONS));
        }
        if down {
            self.mouse_buttons.insert(button.into());
        } else {
            self.mouse_buttons.remove(button);
        }
        Ok(())
    }

    pub fn click(&mut self, target: EntityId) {
        self.clicked.insert(target);
    }

    /// The input that lets go of every key and action.
    pub fn releases(&self) -> Vec<InputEvent> {
        let actions = self.map.actions.keys().zip(&self.injected).filter(|it| it.1.is_some());
        let actions = actions.map(|(name, _)| InputEvent::ReleaseAction(name.clone()));
        self.held.iter().cloned().map(InputEvent::Release).chain(actions).collect()
    }

    pub fn is_down(&self, key: &str) -> bool {
        self.held.contains(key) || self.pressed.contains(key)
    }

    #[inline]
    pub fn is_any_down(&self, keys: &[String]) -> bool {
        self.held.len() + self.pressed.len() > 0 && keys.iter().any(|it| self.is_down(it))
    }

    pub fn was_pressed(&self, key: &str) -> bool {
        self.pressed.contains(key)
    }

    pub fn action(&self, name: &str) -> Result<ActionState, String> {
        self.action_index(name).map(|index| self.actions[index])
    }

    /// The state of each action, in the order of the input map.
    pub fn states(&self) -> &[ActionState] {
        &self.actions
    }

    /// Whether an axis that is not for looking or pointing is held.
    pub fn is_steering(&self) -> bool {
        let mut held = self.actions.iter().zip(&self.map.actions).filter(|it| it.0.held);
        held.any(|(_, (name, it))| {
            it.kind != ActionKind::Button && !["look", "cursor"].contains(&name.as_str())
        })
    }

    /// Works out the state of each action, and calls `on_press` with what begins on this tick.
    pub fn begin_tick(&mut self, mut on_press: impl FnMut(Press)) {
        if self.bound.is_empty() {
            let strongest = |action: &Action| {
                let bound = action.bindings.iter().map(|binding| self.binding(binding, action));
                bound.fold(Vec2::ZERO, |best, it| {
                    if it.length_squared() > best.length_squared() { it } else { best }
                })
            };
            self.bound = self.map.actions.values().map(strongest).collect();
        } else if self.is_settled && self.pressed.is_empty() && self.clicked.is_empty() {
            return;
        }
        let mut started = Vec::new();
        self.is_settled = true;
        for (index, (name, action)) in self.map.actions.iter().enumerate() {
            let value = self.injected[index].map_or(self.bound[index], |(value, _)| value);
            let held = value != Vec2::ZERO
                && (action.kind != ActionKind::Button || value.length() >= action.threshold);
            let before = self.actions[index];
            let (pressed, released) = (held && !before.held, before.held && !held);
            self.actions[index] =
                ActionState { held, pressed, released, x: value.x, y: value.y, ..before };
            self.is_settled &= !pressed && !released;
            if pressed {
                started.push(name);
            }
        }
        started.sort_unstable();
        self.pressed.iter().for_each(|key| on_press(Press::Key(key)));
        started.into_iter().for_each(|name| on_press(Press::Action(name)));
        self.clicked.iter().for_each(|id| on_press(Press::Click(*id)));
    }

    pub fn end_tick(&mut self) {
        if !self.pressed.is_empty() || self.mouse_delta != Vec2::ZERO || self.scroll != 0.0 {
            self.pressed.clear();
            self.bound.clear();
        }
        if !self.clicked.is_empty() {
            self.clicked.clear();
        }
        (self.mouse_delta, self.scroll) = (Vec2::ZERO, 0.0);
        for injected in &mut self.injected {
            let has_ended = |(_, ticks): &mut (Vec2, u32)| {
                *ticks -= 1;
                *ticks == 0
            };
            self.is_settled &= injected.take_if(has_ended).is_none();
        }
    }

    fn binding(&self, binding: &Binding, action: &Action) -> Vec2 {
        let deadzone = binding.deadzone.unwrap_or(action.deadzone).clamp(0.0, 0.99);
        let value = match &binding.sources {
            Sources::One(source) => self.source(source, deadzone),
            Sources::Composite(parts) => parts
                .iter()
                .map(|(source, direction)| self.source(source, deadzone).x * direction)
                .sum::<Vec2>()
                .clamp_length_max(1.0),
        };
        value * binding.scale
    }

    fn source(&self, source: &Source, deadzone: f32) -> Vec2 {
        let button = |down: bool| Vec2::new(down.into(), 0.0);
        let analog = |read: &dyn Fn(&Gamepad) -> Vec2| {
            let strongest = self
                .pads
                .iter()
                .map(read)
                .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
            let (direction, amount) = strongest.unwrap_or_default().normalize_and_length();
            direction * ((amount - deadzone) / (1.0 - deadzone)).clamp(0.0, 1.0)
        };
        let value = match &source.control {
            Control::Key(key) => button(self.is_down(key)),
            Control::MouseButton(name) => button(self.mouse_buttons.contains(name)),
            Control::MouseDelta => self.mouse_delta,
            Control::MouseScroll => Vec2::splat(self.scroll),
            Control::MousePosition => self.mouse_position,
            Control::PadButton(name) => {
                button(self.pads.iter().any(|pad| pad.buttons.contains(name)))
            }
            Control::PadStick(side) => analog(&|pad| pad.sticks[*side]),
            Control::PadTrigger(side) => analog(&|pad| Vec2::new(pad.triggers[*side], 0.0)),
        };
        source.axis.map_or(value, |axis| Vec2::new(value[axis], 0.0))
    }
}

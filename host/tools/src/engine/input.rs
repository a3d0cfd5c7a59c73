//! Tools for giving input, and for the map from controls to actions.

use glam::Vec2;
use playcrew_project::{Code, Error, ProjectPath, Result, json};
use playcrew_scene::input_map::{ActionKind, InputMap, MOUSE_BUTTONS, PAD_BUTTONS};
use playcrew_scene::{EntityRef, Value};
use playcrew_sim::{Event, Gamepad, Stage};
use playcrew_studio::Object;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Draft, settings};
use crate::bench::{Call, locked};
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("sim_input", ToolCategory::Sim, Reach::Mutating, give, "Sets input for the next tick of the caller's play. It runs no ticks, and may come before play.").core(),
        Tool::new("input_map", ToolCategory::Sim, Reach::Mutating, map, "Reads or changes `input.json`, which binds keys, mouse and gamepad to actions."),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SimInput {
    /// Keys that are down for one tick.
    pub press: Vec<String>,
    /// Keys that are down until released.
    pub hold: Vec<String>,
    pub release: Vec<String>,
    pub actions: Vec<Act>,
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
pub enum Act {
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

fn invalid(why: String) -> Error {
    Code::InvalidArguments.error(why)
}

impl Push {
    fn apply(&self, stage: &mut Stage, needs_axis: bool) -> Result<()> {
        let (name, known) = (self.action.as_ref().unwrap_or(&self.name), &stage.input.map.actions);
        let action =
            known.get(name).ok_or_else(|| Error::unknown("input action", name, known.keys()))?;
        if needs_axis && action.kind == ActionKind::Button {
            return Err(invalid(format!("`{name}` is a button")).hint("give it under `actions`"));
        }
        let x = self.x.unwrap_or(if self.y.is_some() { 0.0 } else { self.value.unwrap_or(1.0) });
        stage
            .input
            .set_action(name, Vec2::new(x, self.y.unwrap_or(0.0)), self.ticks.unwrap_or(1))
            .map_err(invalid)
    }
}

impl Pad {
    fn over(&self, old: Gamepad) -> Gamepad {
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
    pub fn apply(&self, stage: &mut Stage) -> Result<()> {
        self.controls(&mut stage.input).map_err(invalid)?;
        for act in &self.actions {
            match act {
                Act::Tap(name) => {
                    Push { name: name.clone(), ..Push::default() }.apply(stage, false)?
                }
                Act::Push(push) => push.apply(stage, false)?,
            }
        }
        self.axes.iter().try_for_each(|push| push.apply(stage, true))?;
        self.release_actions
            .iter()
            .try_for_each(|name| stage.input.release_action(name))
            .map_err(|why| Code::NotFound.error(why))?;
        let id = |named: &Option<EntityRef>| {
            named.as_ref().map(|it| stage.scene.resolve(it).map(|it| it.id)).transpose()
        };
        let (clicked, target) = (id(&self.click)?, id(&self.target)?);
        clicked.into_iter().for_each(|id| stage.input.click(id));
        let event = self.event.clone().map(|name| Event {
            name,
            sender: None,
            payload: Value::from_json(&self.data),
        });
        event.into_iter().try_for_each(|event| stage.emit(event, target)).map_err(invalid)
    }

    fn controls(&self, input: &mut playcrew_sim::Input) -> Result<(), String> {
        self.press.iter().try_for_each(|key| input.press_key(key))?;
        self.hold.iter().try_for_each(|key| input.hold_key(key))?;
        self.release.iter().for_each(|key| input.release_key(key));
        if let Some(pad) = &self.gamepad {
            input.set_gamepad(
                pad.index,
                if pad.connected == Some(false) {
                    Gamepad::default()
                } else {
                    pad.over(input.gamepad(pad.index))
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

fn give(call: &Call, input: SimInput) -> Result<Reply> {
    let play = call.play();
    let mut play = locked(&play);
    match play.world() {
        Some(world) => input.apply(&mut world.stage)?,
        None => input.apply(&mut call.bench.level()?.stage).map(|()| play.waiting.push(input))?,
    }
    Ok(Reply::text_only("The input is set for the next tick."))
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Operation {
    #[default]
    Get,
    SetAction,
    RemoveAction,
    Reset,
    Set,
    AddPreset,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MapEdit {
    /// Default `get`.
    operation: Operation,
    /// The action to set or remove.
    name: String,
    /// `button`, `axis` or `axis2d`.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Such as `key:e`, `pad:south` or `wasd`.
    bindings: Option<Vec<Json>>,
    deadzone: Option<f64>,
    threshold: Option<f64>,
    description: Option<String>,
    /// For `set`: the whole file.
    map: Object,
    /// For `add_preset`: `drive`.
    preset: Option<String>,
    /// Adds the names of the mouse and gamepad buttons.
    catalog: bool,
}

fn edit_map(draft: &mut Draft, edit: MapEdit) -> Result<Reply> {
    let mut map = settings::stored(&mut draft.inputs, InputMap::FILE)?
        .unwrap_or_else(InputMap::standard_json);
    let old = map.clone();
    let patch = match edit.operation {
        Operation::Get => json!({}),
        Operation::SetAction if edit.name.is_empty() => {
            return Err(invalid("`set_action` needs a `name`".into()));
        }
        Operation::SetAction => {
            let mut action = old["actions"][&edit.name].clone();
            let given = json!({"type": edit.kind, "bindings": edit.bindings, "deadzone": edit.deadzone, "threshold": edit.threshold, "description": edit.description});
            json::merge(
                &mut action,
                given
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(_, it)| !it.is_null())
                    .map(|(key, it)| (key, it.clone()))
                    .collect(),
            );
            json!({"actions": {&edit.name: action}})
        }
        Operation::RemoveAction if old["actions"].get(&edit.name).is_none() => {
            return Err(Error::unknown(
                "input action",
                &edit.name,
                InputMap::load(&mut draft.inputs)?.actions.keys(),
            ));
        }
        Operation::RemoveAction => json!({"actions": {&edit.name: null}}),
        Operation::Reset | Operation::Set => {
            map = json!({});
            if edit.operation == Operation::Set {
                edit.map.into()
            } else {
                InputMap::standard_json()
            }
        }
        Operation::AddPreset if edit.preset.as_deref() != Some("drive") => {
            return Err(Error::unknown("preset", &edit.preset.unwrap_or_default(), ["drive"]));
        }
        Operation::AddPreset => json!({"actions": {
            "throttle": {"type": "axis", "bindings": ["key:w", "key:up", "pad:rightTrigger"]},
            "brake": {"type": "axis", "bindings": ["key:s", "key:down", "pad:leftTrigger"]},
            "steer": {"type": "axis", "bindings": ["ad", "leftright", "pad:leftStick.x"]},
            "handbrake": {"bindings": ["key:space", "pad:south"]},
        }}),
    };
    json::merge(&mut map, patch);
    let mut reply = json!({"path": InputMap::FILE, "map": map, "state": {}});
    if edit.operation != Operation::Get {
        draft.write(ProjectPath::new(InputMap::FILE)?, json::tidy(&map));
        reply["changed"] = (map != old).into();
    }
    if edit.catalog {
        reply["catalog"] = json!({"mouse": MOUSE_BUTTONS, "pad": PAD_BUTTONS});
    }
    Ok(Reply::new(format!("Actions: {}.", InputMap::load(&mut draft.inputs)?.actions.len()), reply))
}

fn map(call: &Call, edit: MapEdit) -> Result<Reply> {
    let mut reply = Draft::commit(call, "input_map", |draft| edit_map(draft, edit.clone()))?;
    if let Some((world, data)) = locked(&call.play()).world().zip(reply.data.as_mut()) {
        let input = &world.stage.input;
        for (name, it) in
            input.map.actions.keys().filter_map(|name| Some((name, input.action(name).ok()?)))
        {
            let value = if it.two_axes { json!([it.x, it.y]) } else { json!(it.x) };
            data["state"][name] = json!({"held": it.held, "pressed": it.pressed, "released": it.released, "value": value});
        }
    }
    Ok(reply)
}

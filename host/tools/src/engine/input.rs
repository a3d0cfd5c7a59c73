//! Tools for giving input, and for the map from controls to actions.

use playcrew_project::{Error, ProjectPath, Result, json};
use playcrew_scene::input_map::{InputMap, MOUSE_BUTTONS, PAD_BUTTONS};
use playcrew_studio::Object;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::settings;
use crate::call::Call;
use crate::draft::Draft;
use crate::sim_input::{SimInput, invalid};
use crate::workbench::locked;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "sim_input",
            ToolCategory::Sim,
            Reach::Mutating,
            set_input,
            "Sets input for the next tick of the caller's play. It runs no ticks, and may come before play.",
        ),
        Tool::new(
            "input_map",
            ToolCategory::Sim,
            Reach::Mutating,
            map,
            "Reads or changes `input.json`, which binds keys, mouse and gamepad to actions.",
        ),
    ]
}

fn set_input(call: &Call, input: SimInput) -> Result<Reply> {
    let game = call.live_game();
    let mut game = locked(&game);
    match game.world() {
        Some(world) => input.apply(&mut world.state)?,
        None => input.apply(&mut call.bench.level()?.state).map(|()| game.waiting.push(input))?,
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
    if let Some((world, data)) = locked(&call.live_game()).world().zip(reply.data.as_mut()) {
        let input = &world.state.input;
        for (name, it) in
            input.map.actions.keys().filter_map(|name| Some((name, input.action(name).ok()?)))
        {
            let value = if it.two_axes { json!([it.x, it.y]) } else { json!(it.x) };
            data["state"][name] = json!({"held": it.held, "pressed": it.pressed, "released": it.released, "value": value});
        }
    }
    Ok(reply)
}

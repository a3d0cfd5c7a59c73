//! `input.json`: which keys, mouse and gamepad controls drive which actions.

use glam::Vec2;
use indexmap::IndexMap;
use playcrew_project::{Code, Result};
use serde::Deserialize;

use crate::Inputs;

const DEFAULTS: &str = r#"{"actions": {
  "move": {"type": "axis2d", "bindings": ["wasd", "arrows", "pad:leftStick"]},
  "look": {"type": "axis2d", "bindings": [{"source": "mouse:delta", "scale": 0.1}, {"source": "pad:rightStick", "scale": 3}]},
  "cursor": {"type": "axis2d", "bindings": ["mouse:position"]},
  "jump": {"bindings": ["key:space", "pad:south"]},
  "fire": {"bindings": ["mouse:left", "pad:rightTrigger"]},
  "aim": {"bindings": ["mouse:right", "pad:leftTrigger"]},
  "interact": {"bindings": ["key:e", "pad:west"]},
  "sprint": {"bindings": ["key:shift", "pad:leftStickButton"]},
  "pause": {"bindings": ["key:escape", "pad:start"]}
}}"#;

pub const MOUSE_BUTTONS: &[&str] = &["left", "right", "middle"];
pub const PAD_BUTTONS: &[&str] = &[
    "south",
    "east",
    "west",
    "north",
    "select",
    "start",
    "guide",
    "dpadUp",
    "dpadDown",
    "dpadLeft",
    "dpadRight",
    "leftShoulder",
    "rightShoulder",
    "leftStickButton",
    "rightStickButton",
];

/// A key's canonical name: lower case, with aliases resolved.
pub fn key_name(key: &str) -> String {
    let key = key.to_lowercase();
    match key.as_str() {
        "esc" => "escape",
        "return" => "enter",
        "spacebar" | " " => "space",
        "control" => "ctrl",
        other => other.strip_prefix("arrow").unwrap_or(other),
    }
    .into()
}

#[derive(Clone, Debug, Deserialize)]
pub struct InputMap {
    pub actions: IndexMap<String, Action>,
}

impl InputMap {
    pub const FILE: &str = "input.json";

    pub fn standard_json() -> serde_json::Value {
        serde_json::from_str(DEFAULTS).expect("the default input map is JSON")
    }

    pub fn load(inputs: &mut Inputs) -> Result<Self> {
        inputs.optional_text(Self::FILE)?.map_or_else(|| Ok(Self::standard()), |file| file.parse())
    }

    pub fn standard() -> Self {
        serde_json::from_str(DEFAULTS).expect("the default input map is valid")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActionKind {
    #[default]
    Button,
    Axis,
    Axis2d,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Action {
    #[serde(rename = "type")]
    pub kind: ActionKind,
    pub bindings: Vec<Binding>,
    pub deadzone: f32,
    pub threshold: f32,
}

impl Default for Action {
    fn default() -> Self {
        Self { kind: ActionKind::Button, bindings: Vec::new(), deadzone: 0.15, threshold: 0.5 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Key(String),
    MouseButton(String),
    MouseDelta,
    MouseScroll,
    MousePosition,
    PadButton(String),
    /// 0 is left, 1 right.
    PadStick(usize),
    PadTrigger(usize),
}

/// A control, optionally limited to one of its axes.
#[derive(Clone, Debug)]
pub struct Source {
    pub control: Control,
    pub axis: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Sources {
    One(Source),
    /// Each source adds its own direction. The sum is capped at length 1.
    Composite(Vec<(Source, Vec2)>),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "BindingSyntax")]
pub struct Binding {
    pub sources: Sources,
    pub scale: Vec2,
    pub deadzone: Option<f32>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a binding such as \"key:e\", \"wasd\" or {\"source\": …}")]
enum BindingSyntax {
    Short(String),
    Long(Box<LongBinding>),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LongBinding {
    #[serde(alias = "composite")]
    source: Option<String>,
    up: Option<String>,
    down: Option<String>,
    #[serde(alias = "negative")]
    left: Option<String>,
    #[serde(alias = "positive")]
    right: Option<String>,
    scale: Option<f32>,
    invert_x: bool,
    invert_y: bool,
    deadzone: Option<f32>,
}

/// Right, left, up and down.
const DIRECTIONS: [Vec2; 4] = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y];

impl TryFrom<BindingSyntax> for Binding {
    type Error = String;

    fn try_from(written: BindingSyntax) -> Result<Self, String> {
        let long = match written {
            BindingSyntax::Short(source) => {
                LongBinding { source: Some(source), ..Default::default() }
            }
            BindingSyntax::Long(long) => *long,
        };
        let sources = match &long.source {
            Some(name) => match composite(name) {
                Some(parts) => combine(parts.split(' ').map(Some)),
                None => source(name).map(Sources::One),
            },
            None => combine([&long.right, &long.left, &long.up, &long.down].map(Option::as_deref)),
        };
        let sign = |inverted| if inverted { -1.0 } else { 1.0 };
        let scale = Vec2::new(sign(long.invert_x), sign(long.invert_y)) * long.scale.unwrap_or(1.0);
        Ok(Self {
            sources: sources.map_err(|error| error.message)?,
            scale,
            deadzone: long.deadzone,
        })
    }
}

fn combine<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> Result<Sources> {
    let given = parts.into_iter().zip(DIRECTIONS).filter_map(|(part, way)| Some((part?, way)));
    given.map(|(part, way)| Ok((source(part)?, way))).collect::<Result<_>>().map(Sources::Composite)
}

/// A named composite's sources, in the order of [`DIRECTIONS`].
fn composite(name: &str) -> Option<&'static str> {
    Some(match name {
        "wasd" => "key:d key:a key:w key:s",
        "arrows" => "key:right key:left key:up key:down",
        "ijkl" => "key:l key:j key:i key:k",
        "dpad" => "pad:dpadRight pad:dpadLeft pad:dpadUp pad:dpadDown",
        "ad" => "key:d key:a",
        "ws" => "key:w key:s",
        "qe" => "key:e key:q",
        "leftright" => "key:right key:left",
        "updown" => "key:up key:down",
        "dpad_x" => "pad:dpadRight pad:dpadLeft",
        "dpad_y" => "pad:dpadUp pad:dpadDown",
        _ => return None,
    })
}

fn source(text: &str) -> Result<Source> {
    let picked = [".x", ".y"].iter().position(|suffix| text.ends_with(suffix));
    let whole = if picked.is_some() { &text[..text.len() - 2] } else { text };
    let control = match whole.split_once(':').unwrap_or_default() {
        ("key", key) if !key.is_empty() => Control::Key(key_name(key)),
        ("mouse", "delta") => Control::MouseDelta,
        ("mouse", "scroll") => Control::MouseScroll,
        ("mouse", "position") => Control::MousePosition,
        ("mouse", button) if MOUSE_BUTTONS.contains(&button) => Control::MouseButton(button.into()),
        ("pad", "leftStick") => Control::PadStick(0),
        ("pad", "rightStick") => Control::PadStick(1),
        ("pad", "leftTrigger") => Control::PadTrigger(0),
        ("pad", "rightTrigger") => Control::PadTrigger(1),
        ("pad", button) if PAD_BUTTONS.contains(&button) => Control::PadButton(button.into()),
        _ => {
            let examples = "such as key:e, mouse:left, pad:south or wasd";
            return Err(Code::InvalidFile.error(format!("`{text}` is not a source, {examples}")));
        }
    };
    Ok(Source { control, axis: picked })
}

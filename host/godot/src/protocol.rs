//! What Playcrew and the bridge say to each other. docs/bridge.md describes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use playcrew_scene::EntityId;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub const PROTOCOL: u32 = 1;
/// A key is named by this prefix and its name, to tell it from an action.
pub const KEY_PREFIX: &str = "key:";

/// How to start the level, and what its nodes are for.
#[derive(Clone, Default, Serialize)]
pub struct Launch {
    pub scene: String,
    pub menu: Vec<String>,
    pub player: String,
    pub goals: Vec<String>,
    pub hazards: Vec<String>,
    pub checkpoints: Vec<String>,
    pub pickups: Vec<String>,
    pub portals: Vec<String>,
    /// The scene that the overrides are made in, each time that it is loaded.
    pub level: String,
    pub overrides: Vec<Edit>,
}

/// A node is named by its path from the level's root.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Edit {
    /// Applies `by` to the node's global transform.
    Transform {
        node: String,
        by: Affine3A,
    },
    Halt {
        node: String,
    },
    Enable {
        node: String,
        on: bool,
    },
    Var {
        node: String,
        name: String,
        value: Json,
    },
    /// Adds a solid cube of one metre.
    Box {
        name: String,
        transform: Affine3A,
        layer: u32,
    },
}

#[derive(Clone, Default, Serialize)]
pub struct Step {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// The actions and keys that go down or up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<(Arc<str>, bool)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    pub ticks: u32,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request<'a> {
    Reset { settings: &'a Launch, seed: u32 },
    Step { steps: &'a [Step] },
    Save,
    Restore { settings: &'a Launch, state: &'a str },
    Describe,
    Vars,
    Transform { node: &'a str },
}

/// Points, as Base64 of three little-endian `f32` each.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Hull(String),
    Triangles(String),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Static,
    Kinematic,
    Dynamic,
    Trigger,
}

#[derive(Clone, Deserialize)]
pub struct Script {
    pub node: String,
    pub file: String,
    /// The numbers that it exports.
    pub params: BTreeMap<String, f64>,
}

#[derive(Clone, Deserialize)]
pub struct Piece {
    pub id: EntityId,
    pub name: String,
    pub kind: Kind,
    pub shape: String,
    pub transform: Affine3A,
    pub on: bool,
    pub tags: Vec<String>,
    /// The node of the shape, that of its body, and the one to move it by.
    pub node: String,
    pub body: String,
    pub anchor: String,
    pub script: Option<Script>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Body {
    pub name: String,
    pub node: String,
    pub class: String,
    pub radius: f32,
    pub height: f32,
    /// How far its middle is above its origin.
    pub centre: f32,
    pub is_round: bool,
    pub max_slope: f32,
    pub mask: u32,
    pub script: Option<Script>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Motion {
    pub transform: Affine3A,
    pub velocity: Vec3,
    pub grounded: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    PickedUp(EntityId),
    /// `sender` is empty if the signal is the player's, the level's or an autoload's.
    Signal {
        name: String,
        sender: String,
    },
}

#[derive(Deserialize)]
pub struct ScriptError {
    pub file: String,
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    NoScene,
    NoPlayer,
    TwoDimensional,
}

#[derive(Clone, Deserialize)]
pub struct Input {
    pub name: Arc<str>,
    /// A key that it is bound to, or empty.
    pub key: String,
}

#[derive(Clone, Default, Deserialize)]
pub struct Description {
    pub scene: String,
    pub inputs: Vec<Input>,
    pub signals: Vec<String>,
    /// The path of each 3D node that the level's own file has.
    pub nodes: Vec<String>,
    pub node_count: u32,
    pub physics_rate: u32,
}

pub type Vars = BTreeMap<String, BTreeMap<String, Json>>;

/// Each request gets the fields that bear on it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub protocol: Option<u32>,
    pub reports_errors: bool,
    pub error: Option<Refusal>,
    /// The shapes that this process has not sent before, by their hash.
    pub shapes: BTreeMap<String, Shape>,
    /// The level has just been loaded, and `added` has all its pieces.
    pub is_whole: bool,
    pub added: Vec<Piece>,
    pub moved: Vec<(EntityId, Affine3A)>,
    pub switched: Vec<(EntityId, bool)>,
    /// Present when the player's node is a new one.
    pub body: Option<Body>,
    pub player: Option<Motion>,
    pub camera: Option<Affine3A>,
    pub other_scene: Option<String>,
    pub paused: bool,
    pub events: Vec<Happening>,
    pub errors: Vec<ScriptError>,
    pub state: Option<Arc<str>>,
    pub faithful: bool,
    pub restored: bool,
    pub description: Option<Description>,
    pub vars: Vars,
    pub transform: Option<String>,
}

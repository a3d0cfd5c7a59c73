//! What Playcrew and the bridge say to each other. docs/bridge.md describes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Mat3, Vec2, Vec3};
use playcrew_scene::EntityId;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub const PROTOCOL: u32 = 1;
/// A key is named by this prefix and its name, to tell it from an action.
pub const KEY_PREFIX: &str = "key:";
/// An id, and a transform of twelve numbers.
const POSE_BYTES: usize = 52;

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
    /// How far the mouse moves, in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mouse: Option<Vec2>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    pub ticks: u32,
}

impl Step {
    pub fn only_waits(&self) -> bool {
        self.edits.is_empty()
            && self.inputs.is_empty()
            && self.mouse.is_none()
            && self.seed.is_none()
    }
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

impl Request<'_> {
    /// The commonest request, one tick with nothing new, is empty.
    pub fn encode(&self) -> serde_json::Result<Vec<u8>> {
        match self {
            Self::Step { steps: [only] } if only.only_waits() && only.ticks == 1 => Ok(Vec::new()),
            _ => serde_json::to_vec(self),
        }
    }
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

#[derive(Clone, Copy)]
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
    /// The camera, and the pieces that have moved.
    #[serde(skip)]
    pub moved: Vec<(EntityId, Affine3A)>,
    pub switched: Vec<(EntityId, bool)>,
    /// Present when the player's node is a new one.
    pub body: Option<Body>,
    #[serde(skip)]
    pub player: Option<Motion>,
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

fn numbers<const N: usize>(bytes: &[u8]) -> [f32; N] {
    let words = bytes.as_chunks().0;
    std::array::from_fn(|at| f32::from_le_bytes(words[at]))
}

fn pose(bytes: &[u8; POSE_BYTES]) -> (EntityId, Affine3A) {
    let ([id, ..], it) = (numbers::<1>(bytes), numbers::<12>(&bytes[4..]));
    let basis = Mat3::from_cols_slice(&it).transpose();
    (id.to_bits(), Affine3A::from_mat3_translation(basis, Vec3::from_slice(&it[9..])))
}

impl Reply {
    /// Either part may be empty.
    pub fn decode(text: &[u8], poses: &[u8]) -> serde_json::Result<Self> {
        let mut it = if text.is_empty() { Self::default() } else { serde_json::from_slice(text)? };
        if let Some((motion, poses)) = poses.split_first_chunk::<16>() {
            let ([x, y, z, ground], mut poses) = (numbers(motion), poses.as_chunks().0.iter());
            let (velocity, grounded) = (Vec3::new(x, y, z), ground != 0.0);
            it.player = poses.next().map(|it| Motion { transform: pose(it).1, velocity, grounded });
            it.moved = poses.map(pose).collect();
        }
        Ok(it)
    }
}

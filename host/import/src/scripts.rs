//! The Wander scripts that an import gives to entities, and the vars that it sets for them.

use glam::Vec3;
use playcrew_project::json;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

const FOLDER: &str = "scripts/imported";

macro_rules! texts {
    ($($name:literal)+) => { &[$(($name, include_str!(concat!("scripts/", $name, ".wander")))),+] };
}

const TEXTS: &[(&str, &str)] = texts!(
    "acceleration" "checkpoint" "coyotetime" "dash" "falling" "goal" "hazard" "hurt" "ice" "jumppad"
    "key" "keyframes" "ladder" "momentum" "monster" "motion" "mover" "patrol" "pickup" "push" "relay"
    "respawn" "sight" "signal" "sprint" "teleporter" "touch" "use" "variablejump" "walk" "walljump"
    "water"
);

/// Hashes of the scripts that earlier releases generated. An import replaces these.
const SUPERSEDED: [&str; 2] = [
    "21ef184a9d137f88120941f82f1fab74ccdbbc2146dead56b73301d33a6e7c0d",
    "4af88296bd4e1c55c6b0016af01fea8e67d649f5aadff606f9f0b73a6414667c",
];

/// Whether a script of ours is as an earlier release wrote it, with no edit of the user's.
pub fn is_superseded(script: &str) -> bool {
    SUPERSEDED.contains(&playcrew_project::content_hash(script).as_str())
}

/// One key of `motion.wander`. Its offset is in the space of the entity's parent.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Pose {
    pub t: f32,
    pub offset: Vec3,
    pub rotation: Option<Vec3>,
    pub scale: Option<Vec3>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Mover {
    pub speed: f32,
    pub stay_seconds: f32,
    pub rest_seconds: Option<f32>,
    pub keys: Vec<Pose>,
    pub metres: f32,
    pub toggles: Option<bool>,
    pub can_be_held: Option<bool>,
    pub starts_away: Option<bool>,
    pub is_harmless: Option<bool>,
}

impl Mover {
    /// One that slides along these legs. Each is given in its parent's space, with its metres.
    pub fn sliding(legs: &[(Vec3, f32)], speed: f32) -> Self {
        let metres = legs.iter().map(|it| it.1).sum::<f32>();
        let mut keys = vec![Pose::default()];
        for (leg, length) in legs {
            let Pose { t, offset, .. } = keys[keys.len() - 1];
            keys.push(Pose {
                t: t + length / metres.max(1e-3),
                offset: offset + *leg,
                ..Pose::default()
            });
        }
        Self { speed, keys, metres: metres.max(1e-3), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Stop {
    pub offset: Vec3,
    pub pauses: f32,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Patrol {
    pub speed: Option<f32>,
    pub pause: Option<f32>,
    pub stops: Vec<Stop>,
    pub loops_to: Option<i32>,
    pub unit: Option<f32>,
    pub waits_for_signal: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Signal {
    pub targets: Vec<String>,
    pub removes: Option<Vec<String>>,
    pub delay: Option<f32>,
    pub reset_seconds: Option<f32>,
    pub is_once: Option<bool>,
    pub lock: Option<String>,
    pub keys_needed: Option<f32>,
    pub takes_keys: Option<bool>,
}

impl Signal {
    pub fn to(targets: Vec<String>) -> Self {
        Self { targets, ..Self::default() }
    }
}

/// A variant is named as its behavior is, and its fields are that behavior's vars. A field that is
/// `None` leaves the script's own value.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "script")]
pub enum Script {
    Walk { air_jumps: u32 },
    Respawn { abyss: f64 },
    Acceleration { acceleration: f32 },
    CoyoteTime { coyote_time: f32 },
    Dash { dash_distance: f32 },
    Momentum {},
    Sprint { sprint_speed: f32 },
    VariableJump {},
    WallJump {},

    Checkpoint { to_ground: Vec3 },
    Goal {},
    Hazard {},
    Hurt { seconds: f32 },
    Key { kind: String },
    Pickup {},

    Falling { delay: Option<f32>, return_seconds: Option<f32>, down: Vec3 },
    Keyframes { seconds: f32, keys: Vec<Pose>, r#loop: String },
    Mover(Mover),
    Patrol(Patrol),

    Ice { grip: Option<f32> },
    JumpPad { height: Option<f32>, reach: Option<Vec3> },
    Ladder { speed: Option<f32> },
    Push { speed: f32, heading: Vec3, is_once: Option<bool> },
    Teleporter { destination: String, to_feet: Vec3, waits_for_signal: Option<bool> },
    Water { surface: f32 },

    Monster { points: Vec<Vec3>, arrival: Option<Vec3> },
    Relay { count_left: f32 },
    Signal(Signal),
    Touch { repeat_seconds: Option<f32> },
    Use { reach: Option<f32>, points: Vec<Vec3> },
}

/// Rounds every number, and drops every null.
fn tidy(json: Json) -> Json {
    match json {
        Json::Number(it) => {
            playcrew_scene::Value::Number(json::round(it.as_f64().unwrap_or(0.0), 5)).to_json()
        }
        Json::Array(items) => items.into_iter().map(tidy).collect(),
        Json::Object(fields) => fields
            .into_iter()
            .filter(|it| !it.1.is_null())
            .map(|(key, it)| (key, tidy(it)))
            .collect(),
        other => other,
    }
}

fn path(name: &str) -> String {
    format!("{FOLDER}/{}.wander", name.to_lowercase())
}

impl Script {
    pub fn name(&self) -> String {
        json::to_value(self)["script"].as_str().unwrap_or_default().into()
    }

    pub fn vars(&self) -> Map<String, Json> {
        let Json::Object(mut vars) = tidy(json::to_value(self)) else { return Map::new() };
        vars.shift_remove("script");
        vars
    }

    /// Its entry among an entity's `behaviors`.
    pub fn behavior(&self) -> Json {
        let name = self.name();
        json!({"name": name, "file": path(&name)})
    }

    /// Whether it needs the player to have `Momentum`.
    pub fn throws_the_player(&self) -> bool {
        matches!(self, Self::JumpPad { .. } | Self::Push { .. } | Self::WallJump {})
    }
}

/// The files of these behaviors and of the modules that they use, each with its path.
pub fn files(behaviors: &[String]) -> impl Iterator<Item = (String, &'static str)> {
    let is_wanted = |name: &str| behaviors.iter().any(|it| it.eq_ignore_ascii_case(name));
    let is_used = move |name: &str| {
        let import = format!("use \"{FOLDER}/{name}\"");
        TEXTS.iter().any(|(user, text)| is_wanted(user) && text.contains(&import))
    };
    let needed = TEXTS.iter().filter(move |(name, _)| is_wanted(name) || is_used(name));
    needed.map(|(name, text)| (path(name), *text))
}

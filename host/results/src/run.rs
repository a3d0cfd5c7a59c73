//! What happened in one run.

use glam::Vec3;
use playcrew_project::json::round;
use playcrew_scene::MessageKind;
use serde::{Deserialize, Serialize};

use crate::metrics::{Metrics, Number};

/// A position as reports give it: in metres, to the centimetre.
pub type Point = [Number; 3];

pub fn point(position: Vec3) -> Point {
    position.to_array().map(|part| Number(round(part, 2)))
}

pub fn position(point: &Point) -> Vec3 {
    Vec3::from_array(point.map(|part| part.0 as f32))
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub seed: u64,
    pub completed: bool,
    pub time_to_goal: Option<Number>,
    pub time_to_first_goal: Option<Number>,
    pub duration: Number,
    pub deaths: Vec<Death>,
    /// The teleports that no death event explains.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub teleports: Vec<Teleport>,
    pub fails: u32,
    pub damage: u32,
    pub pickups: u32,
    pub checkpoints: u32,
    pub objectives: Vec<Objective>,
    pub stuck: Vec<Stuck>,
    pub stuck_seconds: Number,
    pub quit: bool,
    pub player_lost: bool,
    /// It was still trying when its time was up.
    #[serde(default)]
    pub timed_out: bool,
    pub distance: Number,
    pub coverage: Number,
    pub script_errors: u32,
    pub errors: Vec<String>,
    pub end_position: Point,
    /// The metrics that the policy itself recorded.
    #[serde(default, skip_serializing_if = "Metrics::is_empty")]
    pub metrics: Metrics,
    pub events: Vec<Entry>,
    /// Time, x, y and z.
    pub trajectory: Vec<[Number; 4]>,
}

impl Run {
    /// This run's value of a metric that is averaged over runs.
    pub fn figure(&self, metric: &str) -> Option<f64> {
        Some(match metric {
            "completion_rate" => self.completed.into(),
            "deaths" => self.deaths.len() as f64,
            "fails" => self.fails.into(),
            "damage" => self.damage.into(),
            "time_to_goal" => self.time_to_goal?.0,
            "objectives" => self.objectives.len() as f64,
            "stuck_seconds" => self.stuck_seconds.0,
            "coverage" => self.coverage.0,
            "distance" => self.distance.0,
            "quit_rate" => self.quit.into(),
            custom => self.metrics.get(custom)?,
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Death {
    pub t: Number,
    pub position: Point,
    pub cause: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Teleport {
    pub t: Number,
    pub from: Point,
    pub to: Point,
    pub class: TeleportClass,
    pub reason: TeleportReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TeleportClass {
    Death,
    Travel,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TeleportReason {
    /// The teleport followed contact with a hazard.
    Hazard,
    Fall,
    /// The teleport returned the player to the start.
    Start,
    Checkpoint,
    /// The teleport happened at a trigger tagged `portal`.
    Portal,
    Elsewhere,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Objective {
    pub t: Number,
    pub what: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stuck {
    pub start: Number,
    pub end: Number,
    pub position: Point,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Entry {
    Event {
        t: Number,
        event: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        source: Option<String>,
    },
    Log {
        t: Number,
        log: String,
        kind: MessageKind,
    },
}

//! Where a loop has got to, and what happened on the way.

use indexmap::IndexMap;
use playcrew_results::{Metrics, Number};
use serde::{Deserialize, Serialize};

use super::stage::{Stage, StageKind};
use crate::{EffectStatus, FeedbackId, Object, PlaytestId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoopStatus {
    #[default]
    Idle,
    Running,
    AwaitingApproval,
    Done,
    Stopped,
}

impl LoopStatus {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Running | Self::AwaitingApproval)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, remote = "Self")]
pub struct State {
    pub status: LoopStatus,
    pub run: u32,
    pub runs: u32,
    pub goal: String,
    pub started_at: String,
    pub started_epoch: Number,
    pub started_by: String,
    pub iteration: u32,
    pub max_iterations: u32,
    pub stage_index: usize,
    pub stage: String,
    pub pending: Vec<String>,
    pub tokens_at_start: u64,
    pub trends: IndexMap<String, Vec<Option<Number>>>,
    pub iterations: Vec<Iteration>,
    pub previous_runs: Vec<PreviousRun>,
    #[serde(skip_serializing_if = "Metrics::is_empty")]
    pub metrics: Metrics,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stop_reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ended_at: String,
    /// What the template put in the current stage's place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_stage: Option<Stage>,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

impl Serialize for State {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::default() {
            serde_json::json!({"status": self.status, "runs": 0}).serialize(serializer)
        } else {
            Self::serialize(self, serializer)
        }
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer)
    }
}

impl State {
    /// The record of the stage that is waiting for something.
    pub(crate) fn open_record(&self) -> Option<&StageRecord> {
        self.iterations.last()?.stages.last().filter(|record| record.is_open())
    }

    pub(crate) fn open_record_mut(&mut self) -> Option<&mut StageRecord> {
        self.iterations.last_mut()?.stages.last_mut().filter(|record| record.is_open())
    }

    pub(crate) fn this_iteration(&mut self) -> &mut Iteration {
        if self.iterations.is_empty() {
            self.iterations.push(Iteration { n: self.iteration, ..Iteration::default() });
        }
        self.iterations.last_mut().expect("one was just added")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PreviousRun {
    pub run: u32,
    pub ended_at: String,
    pub status: LoopStatus,
    pub stop_reason: String,
    pub iterations: u32,
    pub metrics: Metrics,
    /// The iterations themselves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Iteration>,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Iteration {
    pub n: u32,
    pub started_at: String,
    pub stages: Vec<StageRecord>,
    pub signoffs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<Confirmation>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ended_at: String,
    #[serde(skip_serializing_if = "Metrics::is_empty")]
    pub metrics: Metrics,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StageStatus {
    #[default]
    Running,
    AwaitingApproval,
    Skipped,
    Failed,
    Done,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StageRecord {
    pub id: String,
    pub title: String,
    pub kind: StageKind,
    pub started_at: String,
    pub status: StageStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assignments: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reports: Vec<StoredReport>,
    /// Reports from members whom the stage was not waiting for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<StoredReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playtest: Option<PlaytestId>,
    #[serde(skip_serializing_if = "Metrics::is_empty")]
    pub metrics: Metrics,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verified: Vec<Verified>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filed: Vec<Filed>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ended_at: String,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

/// The longer playtest that checks whether an iteration really met the loop's targets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Confirmation {
    pub playtest: Option<PlaytestId>,
    pub summary: String,
    /// Why the targets do not count as met.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub miss: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filed: Vec<Filed>,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

impl Iteration {
    pub(crate) fn last_measured(&self) -> Option<&StageRecord> {
        self.stages.iter().rev().find(|record| !record.metrics.is_empty())
    }
}

impl StageRecord {
    pub fn is_open(&self) -> bool {
        matches!(self.status, StageStatus::Running | StageStatus::AwaitingApproval)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredReport {
    pub agent: String,
    pub report: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub signoff: bool,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verified {
    pub feedback: FeedbackId,
    pub effect: EffectStatus,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filed {
    pub id: FeedbackId,
    pub merged: bool,
    pub summary: String,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

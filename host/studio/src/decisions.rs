//! Rulings on feedback.

use playcrew_results::{Metrics, Targets};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::board::NewTask;
use crate::{DecisionId, Effect, FeedbackId, Object, PlaytestId, TaskId, or_blank};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Act,
    Drop,
    Defer,
    MergeInto,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub id: DecisionId,
    pub feedback: FeedbackId,
    pub verdict: Ruling,
    #[serde(default)]
    pub rationale: String,
    #[serde(default)]
    pub by: String,
    #[serde(default)]
    pub at: String,
    #[serde(default)]
    pub tasks: Vec<TaskId>,
    #[serde(default)]
    pub metrics_before: Metrics,
    #[serde(default)]
    pub targets: Targets,
    #[serde(default)]
    pub effect: Effect,
    #[serde(default, with = "or_blank", skip_serializing_if = "Option::is_none")]
    pub merge_into: Option<FeedbackId>,
    #[serde(default, with = "or_blank", skip_serializing_if = "Option::is_none")]
    pub playtest_before: Option<PlaytestId>,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct NewDecision {
    pub feedback: FeedbackId,
    pub verdict: Ruling,
    /// Shown to everyone.
    pub rationale: String,
    /// For `act`: tasks to create.
    #[serde(default)]
    pub tasks: Vec<NewTask>,
    /// For `act`: tasks that exist.
    #[serde(default)]
    pub task_ids: Vec<TaskId>,
    /// For `merge_into`: the item that stays.
    pub merge_into: Option<FeedbackId>,
    /// By metric: `{min, max}`, or a number that is a maximum if lower is better. Default: those
    /// of the item's last decision.
    pub targets: Option<Targets>,
    /// Default: those of the playtest in the item's evidence, else of the latest.
    pub metrics_before: Option<Metrics>,
    /// Rules again on an item that has a decision.
    #[serde(default)]
    pub redecide: bool,
}

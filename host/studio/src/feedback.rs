//! What players, bots and critics found, and what has become of it.

use indexmap::IndexMap;
use playcrew_results::{Category, FindingRecord, Fingerprint, Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::effect::StoredFigures;
use crate::{DecisionId, FeedbackId, Note, Object, PlaytestId, TaskId, or_blank};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackStatus {
    #[default]
    Open,
    Accepted,
    InProgress,
    Fixed,
    Verified,
    Dropped,
    Deferred,
    Regressed,
}

impl FeedbackStatus {
    pub fn needs_decision(self) -> bool {
        matches!(self, Self::Open | Self::Regressed)
    }

    pub(crate) fn is_set_aside(self) -> bool {
        matches!(self, Self::Dropped | Self::Deferred)
    }

    pub fn is_active(self) -> bool {
        matches!(self, Self::Accepted | Self::InProgress | Self::Fixed)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    pub id: FeedbackId,
    #[serde(default)]
    pub by: String,
    pub category: Category,
    #[serde(default)]
    pub severity: Severity,
    pub summary: String,
    #[serde(default)]
    pub details: String,
    #[serde(default)]
    pub target: String,
    #[serde(default)]
    pub status: FeedbackStatus,
    #[serde(default)]
    pub evidence: Object,
    #[serde(default = "once")]
    pub occurrences: u64,
    #[serde(default, with = "or_blank")]
    pub decision: Option<DecisionId>,
    #[serde(default)]
    pub tasks: Vec<TaskId>,
    #[serde(default)]
    pub created_at: String,
    #[serde(default)]
    pub updated_at: String,
    #[serde(default)]
    pub history: Vec<Note>,
    #[serde(default, skip_serializing_if = "Fingerprint::is_empty")]
    pub fingerprint: Fingerprint,
    #[serde(default, with = "or_blank", skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<FeedbackId>,
    /// The severity when it was last seen, if that was lower. A decision to drop or defer applies
    /// up to this severity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) latest_severity: Option<Severity>,
    /// Measurements of its fix, by the hash of the level's files. Each version is played only once,
    /// so that retrying cannot win by luck.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) played: IndexMap<String, StoredFigures>,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

fn once() -> u64 {
    1
}

impl Feedback {
    /// The playtest in its evidence.
    pub fn playtest(&self) -> Option<PlaytestId> {
        PlaytestId::deserialize(self.evidence.get("playtest")?).ok()
    }

    pub fn headline(&self) -> String {
        format!("{} [{}, {}] {}", self.id, self.category, self.severity, self.summary)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct NewFeedback {
    pub category: Category,
    pub summary: String,
    /// Default `medium`.
    pub severity: Option<Severity>,
    #[serde(default)]
    pub details: String,
    /// The entity, place or system that it is about.
    #[serde(default)]
    pub target: String,
    /// Any of `playtest`, `captures`, `metrics`, `positions`, `repro` and `trace`.
    #[serde(default)]
    pub evidence: Object,
    /// Filing the same one again updates the item that has it.
    #[serde(default)]
    pub fingerprint: Fingerprint,
}

impl From<FindingRecord> for NewFeedback {
    fn from(
        FindingRecord {
            category, severity, summary, details, target, fingerprint, evidence, ..
        }: FindingRecord,
    ) -> Self {
        Self {
            category,
            summary,
            severity: Some(severity),
            details,
            target,
            evidence: evidence.into_map(),
            fingerprint,
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct FeedbackPatch {
    pub status: Option<FeedbackStatus>,
    pub severity: Option<Severity>,
    pub category: Option<Category>,
    pub summary: Option<String>,
    pub details: Option<String>,
    pub target: Option<String>,
    /// Merged into its evidence.
    pub evidence: Option<Object>,
    pub comment: Option<String>,
}

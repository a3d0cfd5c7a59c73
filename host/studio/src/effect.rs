//! What a fix did to the figures, and what that means for its feedback.

use indexmap::IndexMap;
use playcrew_results::{Comparison, Figures, Metrics, Question, Rationale, Row, Trend, Verdict};
use serde::{Deserialize, Serialize};

use crate::{FeedbackId, Object, PlaytestId, or_blank};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EffectStatus {
    #[default]
    Pending,
    #[serde(rename = "n/a")]
    NotApplicable,
    #[serde(untagged)]
    Measured(Verdict),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Effect {
    pub status: EffectStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<IndexMap<String, Row>>,
    #[serde(with = "or_blank", skip_serializing_if = "Option::is_none")]
    pub playtest_before: Option<PlaytestId>,
    #[serde(with = "or_blank", skip_serializing_if = "Option::is_none")]
    pub playtest_after: Option<PlaytestId>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub measured_at: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub measured_by: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub targets_met: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmet: Option<String>,
    #[serde(flatten)]
    pub rationale: Option<Rationale>,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

impl Effect {
    pub(crate) fn unmeasured(status: EffectStatus) -> Self {
        Self { status, ..Self::default() }
    }

    /// The status and the figures that moved, on one line.
    pub fn describe(&self) -> String {
        let moved = self.metrics.iter().flatten().filter(|(_, row)| row.verdict != Trend::Same);
        let reason =
            self.rationale.as_ref().and_then(|it| it.reason.as_deref()).unwrap_or_default();
        let unmet = self.unmet.iter().filter(|name| !reason.starts_with(*name));
        let details: Vec<_> = moved
            .map(|(name, row)| row.describe(name))
            .chain(unmet.map(|name| format!("{name} misses its target")))
            .chain(self.rationale.iter().flat_map(Rationale::caveats))
            .collect();
        if details.is_empty() {
            self.status.to_string()
        } else {
            format!("{} ({})", self.status, details.join(", "))
        }
    }
}

/// What has to be known to measure an item's fix.
pub struct Case {
    pub item: FeedbackId,
    pub question: Question,
    pub baseline: Option<PlaytestId>,
    /// Used in place of a baseline that cannot be played again.
    pub figures: Metrics,
    pub(crate) played: IndexMap<String, StoredFigures>,
}

/// The figures measured for one version of the level's files, with the baseline that it was
/// compared with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredFigures {
    #[serde(default, with = "or_blank")]
    pub(crate) playtest_before: Option<PlaytestId>,
    #[serde(flatten)]
    pub(crate) figures: Figures,
}

pub struct Measurement {
    pub item: FeedbackId,
    pub baseline: Option<PlaytestId>,
    pub comparison: Comparison,
    /// The hash of the level, and the figures to keep for it.
    pub to_keep: Option<(String, Figures)>,
}

impl Case {
    /// Judges the fix from stored figures, if this version of the level has been measured before.
    pub fn judge_stored(&self, content: &str) -> Option<Measurement> {
        let stored = self.played.get(content).filter(|it| it.figures.can_answer(&self.question))?;
        let mut comparison = stored.figures.judge(&self.question);
        let reasons = comparison.rationale.reason.into_iter();
        let reasons = reasons.chain(["these very files were measured before".into()]);
        comparison.rationale.reason = Some(Vec::from_iter(reasons).join("; "));
        let baseline = stored.playtest_before;
        Some(Measurement { item: self.item, baseline, comparison, to_keep: None })
    }
}

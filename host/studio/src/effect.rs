//! What a fix did to the figures, and what that means for its feedback.

use indexmap::IndexMap;
use playcrew_playtest::{Comparison, Metrics, Number, Row, Trend, Verdict};
use playcrew_project::Result;
use serde::{Deserialize, Serialize};

use crate::board::TaskStatus;
use crate::feedback::{Feedback, FeedbackStatus};
use crate::playtests::Recorded;
use crate::{FeedbackId, Object, PlaytestId, Records, Studio, or_blank};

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
    unknown: Object,
}

impl Effect {
    pub(crate) fn unmeasured(status: EffectStatus) -> Self {
        Self { status, ..Self::default() }
    }

    /// The status and the figures that moved, on one line.
    pub fn describe(&self) -> String {
        let figure =
            |value: Option<Number>| value.map_or("never".into(), |number| number.to_string());
        let moved = self.metrics.iter().flatten().filter(|(_, row)| row.verdict != Trend::Same);
        let moved = moved
            .map(|(name, row)| format!("{name} {} → {}", figure(row.before), figure(row.after)));
        let details: Vec<_> = moved
            .chain(self.unmet.iter().map(|name| format!("{name} misses its target")))
            .collect();
        if details.is_empty() {
            self.status.to_string()
        } else {
            format!("{} ({})", self.status, details.join(", "))
        }
    }
}

impl Records {
    /// Whether a fix for it is waiting to be measured.
    pub(crate) fn awaits_measuring(&self, item: &Feedback) -> bool {
        let mut open = self.tasks_of(item).filter(|task| task.status.is_open()).peekable();
        let is_in_review =
            open.peek().is_some() && open.all(|task| task.status == TaskStatus::Review);
        item.status == FeedbackStatus::Fixed
            || is_in_review && (item.status.is_active() || item.status == FeedbackStatus::Regressed)
    }

    /// What a fix for it is measured against.
    pub(crate) fn figures_before(&self, item: &Feedback) -> (Option<PlaytestId>, Metrics) {
        match self.decision_on(item).filter(|decision| !decision.metrics_before.is_empty()) {
            Some(decision) => (decision.playtest_before, decision.metrics_before.clone()),
            None => (
                item.playtest(),
                item.evidence
                    .get("metrics")
                    .and_then(|it| Metrics::deserialize(it).ok())
                    .unwrap_or_default(),
            ),
        }
    }
}

impl Studio<'_> {
    /// Records the effect on the item's decision, and moves the item and its tasks to match.
    pub fn measure(
        &mut self,
        id: FeedbackId,
        (playtest_before, before): (Option<PlaytestId>, &Metrics),
        after: &Recorded,
    ) -> Result<Effect> {
        let item = self.item(id)?.clone();
        let targets =
            self.decision_on(&item).map(|decision| decision.targets.clone()).unwrap_or_default();
        let Comparison { rows, verdict } =
            Comparison::for_feedback(before, &after.metrics, item.category, &targets);
        let unmet = targets.first_miss(&after.metrics).map(String::from);
        let effect = Effect {
            status: EffectStatus::Measured(verdict),
            metrics: Some(rows),
            playtest_before,
            playtest_after: Some(after.id),
            measured_at: self.now(),
            measured_by: self.actor.name().into(),
            targets_met: (!targets.is_empty()).then_some(unmet.is_none()),
            unmet,
            unknown: Object::new(),
        };
        if let Some(decision) =
            self.decisions.items.iter_mut().find(|decision| Some(decision.id) == item.decision)
        {
            decision.effect = Effect { unknown: decision.effect.unknown.clone(), ..effect.clone() };
        }
        let figures = format!("{} measured {}", after.id, effect.describe());
        match verdict {
            Verdict::Improved => self.set_status(id, FeedbackStatus::Verified, &figures)?,
            Verdict::Regressed => self.set_status(id, FeedbackStatus::Regressed, &figures)?,
            _ => self.log(id, &figures)?,
        }
        // With nothing to measure, the work is handed in and the item goes before a critic.
        let reviewed = if matches!(verdict, Verdict::Improved | Verdict::Unmeasured) {
            TaskStatus::Done
        } else {
            TaskStatus::Todo
        };
        self.move_tasks_of(id, TaskStatus::Review, reviewed, &figures)?;
        Ok(effect)
    }
}

//! What a fix did to the figures, and what that means for its feedback.

use indexmap::IndexMap;
use playcrew_playtest::{
    Comparison, Figures, Grounds, Metrics, OwnMeasure, Question, Row, Trend, Verdict,
};
use playcrew_project::Result;
use serde::{Deserialize, Serialize};

use crate::board::TaskStatus;
use crate::feedback::{Feedback, FeedbackStatus};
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
    pub grounds: Option<Grounds>,
    #[serde(flatten)]
    unknown: Object,
}

impl Effect {
    pub(crate) fn unmeasured(status: EffectStatus) -> Self {
        Self { status, ..Self::default() }
    }

    /// The status and the figures that moved, on one line.
    pub fn describe(&self) -> String {
        let moved = self.metrics.iter().flatten().filter(|(_, row)| row.verdict != Trend::Same);
        let reason = self.grounds.as_ref().and_then(|it| it.reason.as_deref()).unwrap_or_default();
        let unmet = self.unmet.iter().filter(|name| !reason.starts_with(*name));
        let details: Vec<_> = moved
            .map(|(name, row)| row.describe(name))
            .chain(unmet.map(|name| format!("{name} misses its target")))
            .chain(self.grounds.iter().flat_map(Grounds::caveats))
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
    /// Stand in for a baseline that cannot be played.
    pub figures: Metrics,
    played: IndexMap<String, Played>,
}

/// The figures of one content of the level, against the baseline that it was played with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Played {
    #[serde(default, with = "or_blank")]
    playtest_before: Option<PlaytestId>,
    #[serde(flatten)]
    figures: Figures,
}

pub struct Measurement {
    pub item: FeedbackId,
    pub baseline: Option<PlaytestId>,
    pub comparison: Comparison,
    /// The hash of the level, and the figures to keep for it.
    pub to_keep: Option<(String, Figures)>,
}

impl Case {
    /// Today's question, put to the figures that this content has given before.
    pub fn judge_stored(&self, content: &str) -> Option<Measurement> {
        let stored = self.played.get(content).filter(|it| it.figures.can_answer(&self.question))?;
        let mut comparison = stored.figures.judge(&self.question);
        let reasons = comparison.grounds.reason.into_iter();
        let reasons = reasons.chain(["these very files were measured before".into()]);
        comparison.grounds.reason = Some(Vec::from_iter(reasons).join("; "));
        let baseline = stored.playtest_before;
        Some(Measurement { item: self.item, baseline, comparison, to_keep: None })
    }
}

impl Records {
    /// Whether a fix for it is waiting to be measured.
    pub fn awaits_measuring(&self, item: &Feedback) -> bool {
        let mut open = self.tasks_of(item).filter(|task| task.status.is_open()).peekable();
        let is_in_review =
            open.peek().is_some() && open.all(|task| task.status == TaskStatus::Review);
        item.status == FeedbackStatus::Fixed
            || is_in_review && (item.status.is_active() || item.status == FeedbackStatus::Regressed)
    }

    pub fn case_of(&self, item: &Feedback) -> Case {
        let decision = self.decision_on(item);
        let evidence = || item.evidence.get("metrics").and_then(|it| Metrics::deserialize(it).ok());
        let (baseline, figures) = match decision.filter(|it| !it.metrics_before.is_empty()) {
            Some(decision) => (decision.playtest_before, decision.metrics_before.clone()),
            None => (item.playtest(), evidence().unwrap_or_default()),
        };
        let (question, played) = (self.question_of(item), item.played.clone());
        Case { item: item.id, question, baseline, figures, played }
    }

    fn question_of(&self, item: &Feedback) -> Question {
        let positions = item.evidence.get("positions").and_then(|it| Vec::deserialize(it).ok());
        Question {
            category: Some(item.category),
            targets: self.decision_on(item).map(|it| it.targets.clone()).unwrap_or_default(),
            own: OwnMeasure::of(&item.fingerprint, &positions.unwrap_or_default()),
        }
    }

    /// Whether bots can prove its fix. If not, a critic has to judge it.
    pub(crate) fn is_measurable(&self, item: &Feedback) -> bool {
        let has_failed = |effect: &Effect| {
            effect.status == EffectStatus::Measured(Verdict::Unmeasured)
                || effect.grounds.as_ref().is_some_and(|it| !it.confirmed)
        };
        self.question_of(item).is_measurable()
            && !self.decision_on(item).is_some_and(|it| has_failed(&it.effect))
    }
}

impl Studio<'_> {
    /// Records the effect on the item's decision, and moves the item and its tasks to match.
    pub fn measure(&mut self, measurement: Measurement, after: PlaytestId) -> Result<Effect> {
        let Measurement { item: id, baseline, comparison, to_keep } = measurement;
        let item = self.item(id)?.clone();
        let has_targets = self.decision_on(&item).is_some_and(|it| !it.targets.is_empty());
        let Comparison { rows, verdict, grounds, unmet } = comparison;
        let is_confirmed = grounds.confirmed;
        let effect = Effect {
            status: EffectStatus::Measured(verdict),
            metrics: Some(rows),
            playtest_before: baseline,
            playtest_after: Some(after),
            measured_at: self.now(),
            measured_by: self.actor.name().into(),
            targets_met: has_targets.then_some(unmet.is_none()),
            unmet,
            grounds: Some(grounds),
            unknown: Object::new(),
        };
        if let Some((content, figures)) = to_keep {
            let played = Played { playtest_before: baseline, figures };
            self.edit_feedback(id)?.played.insert(content, played);
        }
        if let Some(decision) =
            self.decisions.items.iter_mut().find(|decision| Some(decision.id) == item.decision)
        {
            decision.effect = Effect { unknown: decision.effect.unknown.clone(), ..effect.clone() };
        }
        let figures = format!("{after} measured {}", effect.describe());
        match verdict {
            Verdict::Improved if is_confirmed => {
                self.set_status(id, FeedbackStatus::Verified, &figures)?
            }
            Verdict::Regressed => self.set_status(id, FeedbackStatus::Regressed, &figures)?,
            _ => self.log(id, &figures)?,
        }
        // With nothing to prove it by, the work is handed in and the item goes before a critic.
        let reviewed = if matches!(verdict, Verdict::Improved | Verdict::Unmeasured) {
            TaskStatus::Done
        } else {
            TaskStatus::Todo
        };
        self.move_tasks_of(id, TaskStatus::Review, reviewed, &figures)?;
        Ok(effect)
    }
}

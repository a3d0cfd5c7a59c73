//! Works out what to measure for a fix, and records the result.

use playcrew_project::Result;
use playcrew_results::{Comparison, FindingMetric, Metrics, Question, Verdict};
use serde::Deserialize;

use crate::board::TaskStatus;
use crate::effect::{Case, Effect, EffectStatus, Measurement, StoredFigures};
use crate::feedback::{Feedback, FeedbackStatus};
use crate::{Object, PlaytestId, Records, Studio};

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
            finding: FindingMetric::of(&item.fingerprint, &positions.unwrap_or_default()),
        }
    }

    /// Whether bots can prove its fix. If not, a critic has to judge it.
    pub(crate) fn is_measurable(&self, item: &Feedback) -> bool {
        let has_failed = |effect: &Effect| {
            effect.status == EffectStatus::Measured(Verdict::Unmeasured)
                || effect.rationale.as_ref().is_some_and(|it| !it.confirmed)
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
        let Comparison { rows, verdict, rationale, unmet } = comparison;
        let is_confirmed = rationale.confirmed;
        let effect = Effect {
            status: EffectStatus::Measured(verdict),
            metrics: Some(rows),
            playtest_before: baseline,
            playtest_after: Some(after),
            measured_at: self.now(),
            measured_by: self.actor.name().into(),
            targets_met: has_targets.then_some(unmet.is_none()),
            unmet,
            rationale: Some(rationale),
            unknown: Object::new(),
        };
        if let Some((content, figures)) = to_keep {
            let played = StoredFigures { playtest_before: baseline, figures };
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
        // A fix that cannot be measured counts as done too, and a critic then judges the item.
        let reviewed = if matches!(verdict, Verdict::Improved | Verdict::Unmeasured) {
            TaskStatus::Done
        } else {
            TaskStatus::Todo
        };
        self.move_tasks_of(id, TaskStatus::Review, reviewed, &figures)?;
        Ok(effect)
    }
}

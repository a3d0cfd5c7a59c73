//! Rules on feedback.

use playcrew_project::{Code, Result};
use playcrew_results::{FindingMetric, Severity};

use crate::board::{NewTask, Priority};
use crate::decisions::{Decision, NewDecision, Ruling};
use crate::feedback::{Feedback, FeedbackStatus};
use crate::record::{add_once, not_blank};
use crate::{DecisionId, Effect, EffectStatus, FeedbackId, Object, Records, Studio, TaskId};

impl Records {
    pub fn decision_on(&self, item: &Feedback) -> Option<&Decision> {
        let id = item.decision?;
        self.decisions.items.iter().rfind(|decision| decision.id == id)
    }
}

impl Studio<'_> {
    pub fn decide(&mut self, new: NewDecision) -> Result<Decision> {
        self.require_decider("rule on feedback")?;
        let (item, rationale) =
            (self.item(new.feedback)?.clone(), not_blank("rationale", new.rationale)?);
        if !item.status.needs_decision() && item.status != FeedbackStatus::Deferred && !new.redecide
        {
            let error = Code::InvalidState
                .error(format!("{} is {}, and needs no decision", item.id, item.status));
            return Err(error.hint("pass `redecide: true` to rule on it again"));
        }
        let earlier = self.decision_on(&item).cloned();
        let (mut tasks, mut merge_into) = (Vec::new(), None);
        let status = match new.verdict {
            Ruling::Act => {
                // A ruling that only corrects the targets goes on with the same work.
                let is_for_targets = new.tasks.is_empty() && new.task_ids.is_empty();
                let same_work = earlier.as_ref().filter(|_| is_for_targets && new.redecide);
                let existing = same_work.map_or(new.task_ids, |it| it.tasks.clone());
                tasks = self.tasks_for(&item, new.tasks, existing)?;
                FeedbackStatus::Accepted
            }
            Ruling::Drop => FeedbackStatus::Dropped,
            Ruling::Defer => FeedbackStatus::Deferred,
            Ruling::MergeInto => {
                merge_into = Some(self.merge(&item, new.merge_into)?);
                FeedbackStatus::Dropped
            }
        };
        let baseline = self.baseline_of(&item)?;
        let playtest_before = baseline.as_ref().map(|it| it.id);
        let recorded = baseline.map(|it| it.metrics).unwrap_or_default();
        let metrics_before = new.metrics_before.unwrap_or_else(|| recorded.clone());
        let is_known = |name: &str| {
            FindingMetric::of_metric(name).is_some()
                || [&recorded, &metrics_before].iter().any(|it| it.0.contains_key(name))
        };
        new.targets.iter().try_for_each(|it| it.check(is_known))?;
        let decision = Decision {
            id: DecisionId::after(self.decisions.items.iter().map(|decision| decision.id)),
            feedback: item.id,
            verdict: new.verdict,
            rationale,
            by: self.actor.name().into(),
            at: self.now(),
            tasks,
            playtest_before,
            metrics_before,
            targets: new.targets.or(earlier.map(|it| it.targets)).unwrap_or_default(),
            effect: Effect::unmeasured(if new.verdict == Ruling::Act {
                EffectStatus::Pending
            } else {
                EffectStatus::NotApplicable
            }),
            merge_into,
            unknown: Object::new(),
        };
        self.set_status(item.id, status, &format!("{}: {}", decision.id, decision.rationale))?;
        let stored = self.edit_feedback(item.id)?;
        (stored.decision, stored.merged_into) = (Some(decision.id), merge_into);
        for task in &decision.tasks {
            self.sync_with_task(item.id, *task, self.task(*task)?.status)?;
        }
        self.decisions.items.push(decision.clone());
        Ok(decision)
    }

    fn tasks_for(
        &mut self,
        item: &Feedback,
        new: Vec<NewTask>,
        existing: Vec<TaskId>,
    ) -> Result<Vec<TaskId>> {
        if new.is_empty() && existing.is_empty() {
            return Err(Code::InvalidArguments
                .error("`act` needs work to do")
                .hint("give `tasks` or `task_ids`"));
        }
        let priority = match item.severity {
            Severity::Low => Priority::Low,
            Severity::Medium => Priority::Normal,
            Severity::High => Priority::High,
            Severity::Critical => Priority::Critical,
        };
        let mut ids = Vec::new();
        for mut task in new {
            task.priority.get_or_insert(priority);
            task.description.get_or_insert_with(|| {
                format!("{}\n\n{}", item.summary, item.details).trim().into()
            });
            ids.push(self.create_task(task)?.id);
        }
        for id in existing {
            add_once(&mut ids, id);
        }
        ids.iter().try_for_each(|id| self.link(*id, item.id))?;
        Ok(ids)
    }

    fn merge(&mut self, item: &Feedback, into: Option<FeedbackId>) -> Result<FeedbackId> {
        let id = into.filter(|id| *id != item.id);
        let id = id.ok_or_else(|| {
            Code::InvalidArguments.error("`merge_into` must name another feedback item")
        })?;
        let kept = self.edit_feedback(id)?;
        if let Some(further) = kept.merged_into {
            return Err(Code::InvalidState
                .error(format!("{id} was itself merged into {further}"))
                .hint(format!("merge into {further}")));
        }
        kept.occurrences = kept.occurrences.saturating_add(item.occurrences);
        self.log(id, format!("{} was merged into this.", item.id))?;
        Ok(id)
    }
}

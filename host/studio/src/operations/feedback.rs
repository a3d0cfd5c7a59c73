//! Files and changes feedback, and keeps it in step with its tasks.

use indexmap::IndexMap;
use playcrew_project::Result;

use crate::board::{Task, TaskStatus};
use crate::feedback::{Feedback, FeedbackPatch, FeedbackStatus, NewFeedback};
use crate::record::{not_blank, set_if_given};
use crate::roles::Role;
use crate::{FeedbackId, Object, Records, Studio, TaskId};

impl Records {
    pub fn item(&self, id: FeedbackId) -> Result<&Feedback> {
        self.feedback.items.iter().find(|item| item.id == id).ok_or_else(|| id.missing())
    }

    pub(crate) fn tasks_of<'a>(
        &'a self,
        item: &'a Feedback,
    ) -> impl Iterator<Item = &'a Task> + Clone {
        item.tasks.iter().filter_map(|id| self.task(*id).ok())
    }
}

impl Studio<'_> {
    pub(crate) fn edit_feedback(&mut self, id: FeedbackId) -> Result<&mut Feedback> {
        let now = self.now();
        let item = self
            .feedback
            .items
            .iter_mut()
            .find(|item| item.id == id)
            .ok_or_else(|| id.missing())?;
        item.updated_at = now;
        Ok(item)
    }

    pub(crate) fn log(&mut self, id: FeedbackId, text: impl Into<String>) -> Result<()> {
        let note = self.note(text);
        self.edit_feedback(id).map(|item| item.history.push(note))
    }

    /// Returns the item, and whether it was merged into an existing one.
    pub fn submit_feedback(&mut self, new: NewFeedback) -> Result<(Feedback, bool)> {
        let (summary, severity) =
            (not_blank("summary", new.summary)?, new.severity.unwrap_or_default());
        let is_same = |it: &&Feedback| {
            !new.fingerprint.is_empty()
                && it.fingerprint == new.fingerprint
                && it.status != FeedbackStatus::Verified
        };
        if let Some(id) = self.feedback.items.iter().find(is_same).map(|item| item.id) {
            let item = self.item(id)?;
            if item.status.is_set_aside()
                && severity > item.latest_severity.unwrap_or(item.severity)
            {
                self.set_status(id, FeedbackStatus::Open, &format!("seen again, now {severity}"))?;
            } else {
                self.log(id, format!("Seen again: {summary}"))?;
            }
            let item = self.edit_feedback(id)?;
            (item.occurrences, item.severity) =
                (item.occurrences.saturating_add(1), item.severity.max(severity));
            if !item.status.is_set_aside() {
                item.latest_severity = Some(severity).filter(|it| *it < item.severity);
            }
            set_if_given(
                &mut item.evidence,
                Some(new.evidence).filter(|evidence| !evidence.is_empty()),
            );
            if item.status.needs_decision() {
                item.summary = summary;
                set_if_given(
                    &mut item.details,
                    Some(new.details).filter(|details| !details.is_empty()),
                );
            }
            return Ok((item.clone(), true));
        }
        let item = Feedback {
            id: FeedbackId::after(self.feedback.items.iter().map(|item| item.id)),
            by: self.actor.name().into(),
            category: new.category,
            severity,
            summary,
            details: new.details,
            target: new.target,
            status: FeedbackStatus::Open,
            evidence: new.evidence,
            occurrences: 1,
            decision: None,
            tasks: Vec::new(),
            created_at: self.now(),
            updated_at: self.now(),
            history: vec![self.note("Filed.")],
            fingerprint: new.fingerprint,
            merged_into: None,
            latest_severity: None,
            played: IndexMap::new(),
            unknown: Object::new(),
        };
        self.feedback.items.push(item.clone());
        Ok((item, false))
    }

    pub fn update_feedback(&mut self, id: FeedbackId, patch: FeedbackPatch) -> Result<Feedback> {
        if let Some(status) =
            patch.status.filter(|status| self.item(id).is_ok_and(|item| item.status != *status))
        {
            self.check_may_set(self.item(id)?, status)?;
            self.set_status(id, status, "set by hand")?;
        }
        let item = self.edit_feedback(id)?;
        set_if_given(
            &mut item.summary,
            patch.summary.map(|summary| not_blank("summary", summary)).transpose()?,
        );
        if let Some(severity) = patch.severity {
            (item.severity, item.latest_severity) = (severity, None);
        }
        set_if_given(&mut item.category, patch.category);
        set_if_given(&mut item.details, patch.details);
        set_if_given(&mut item.target, patch.target);
        item.evidence.extend(patch.evidence.unwrap_or_default());
        if let Some(comment) = patch.comment.filter(|text| !text.trim().is_empty()) {
            self.log(id, comment)?;
        }
        self.item(id).cloned()
    }

    fn check_may_set(&self, item: &Feedback, status: FeedbackStatus) -> Result<()> {
        let Some(member) = self.caller()? else { return Ok(()) };
        match status {
            FeedbackStatus::Verified
                if self.tasks_of(item).any(|task| task.is_work_of(&member.id)) =>
            {
                self.require_human("verify its own fix")
            }
            FeedbackStatus::Verified if member.role != Role::Critic => {
                self.require_decider("mark feedback verified, since it is no critic")
            }
            FeedbackStatus::Accepted if item.decision.is_none() => {
                self.require_decider("accept feedback")
            }
            FeedbackStatus::Dropped | FeedbackStatus::Deferred => {
                self.require_decider("drop or defer feedback")
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn set_status(
        &mut self,
        id: FeedbackId,
        status: FeedbackStatus,
        why: &str,
    ) -> Result<()> {
        let item = self.edit_feedback(id)?;
        let old = std::mem::replace(&mut item.status, status);
        item.merged_into.take_if(|_| status != FeedbackStatus::Dropped);
        self.log(id, format!("{old} → {status}: {why}"))?;
        if status == FeedbackStatus::Regressed {
            self.move_tasks_of(
                id,
                TaskStatus::Done,
                TaskStatus::Todo,
                &format!("{id} regressed: {why}"),
            )?;
        }
        Ok(())
    }

    pub(crate) fn move_tasks_of(
        &mut self,
        id: FeedbackId,
        from: TaskStatus,
        to: TaskStatus,
        comment: &str,
    ) -> Result<()> {
        let tasks: Vec<_> = self
            .tasks_of(self.item(id)?)
            .filter(|task| task.status == from)
            .map(|task| task.id)
            .collect();
        for task in tasks {
            // A task that is blocked by another stays where it is.
            if self.move_task(task, to).is_ok() {
                self.comment(task, comment.into())?;
            }
        }
        Ok(())
    }

    /// Keeps an item in step with a task of its that has just moved.
    pub(crate) fn sync_with_task(
        &mut self,
        id: FeedbackId,
        task: TaskId,
        moved_to: TaskStatus,
    ) -> Result<()> {
        use FeedbackStatus::{Accepted, Fixed, InProgress, Regressed};
        let Ok(item) = self.item(id) else { return Ok(()) };
        let statuses: Vec<_> = self.tasks_of(item).map(|task| task.status).collect();
        let is_finished =
            !statuses.iter().any(|it| it.is_open()) && statuses.contains(&TaskStatus::Done);
        let status = match item.status {
            Accepted if moved_to == TaskStatus::Doing => InProgress,
            Accepted | InProgress | Regressed if is_finished => Fixed,
            _ => return Ok(()),
        };
        self.set_status(id, status, &format!("{task} is {moved_to}"))
    }
}

//! What undoing an edit means for the feedback that was verified with it in place.

use playcrew_project::Result;

use crate::feedback::{Feedback, FeedbackStatus};
use crate::{Records, Studio, playtests};

impl Records {
    /// The verified items that may owe that to an edit made at one of these times.
    pub fn verified_with<'a>(
        &'a self,
        edit_times: &'a [String],
    ) -> impl Iterator<Item = &'a Feedback> {
        let verified =
            self.feedback.items.iter().filter(|it| it.status == FeedbackStatus::Verified);
        verified.filter(|item| {
            let change = format!("→ {}", FeedbackStatus::Verified);
            let verified_at = item.history.iter().rfind(|it| it.text.contains(&change));
            let period = &item.created_at..=verified_at.map_or(&item.updated_at, |it| &it.at);
            edit_times.iter().any(|it| period.contains(&it))
        })
    }
}

impl Studio<'_> {
    /// `content` is that of the level now that the edits are undone.
    pub fn withdraw_proofs(&mut self, edit_times: &[String], content: Option<&str>) -> Result<()> {
        let items = self.verified_with(edit_times).map(|it| (it.id, self.case_of(it).baseline));
        for (id, baseline) in Vec::from_iter(items) {
            let before = baseline.and_then(|it| playtests::get(self.project, it).ok()?);
            if before.is_some_and(|it| Some(it.content().as_str()) == content) {
                self.set_status(id, FeedbackStatus::Regressed, "its fix was undone")?;
            } else {
                let why =
                    "an edit that it was verified with was undone, so it needs measuring again";
                self.set_status(id, FeedbackStatus::Fixed, why)?;
            }
        }
        Ok(())
    }
}

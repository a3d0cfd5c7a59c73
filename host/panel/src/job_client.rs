//! Passes a job's progress and questions to the open pages, and to the client that asked for it.

use playcrew_project::Progress;
use playcrew_tools::{Answer, Approval, Client, locked};

use crate::approvals::Approvals;
use crate::changes::Changes;
use crate::jobs::{Job, ProgressState};

pub struct JobClient<'a> {
    pub job: &'a Job,
    pub approvals: &'a Approvals,
    pub changes: &'a Changes,
    /// The attached client, or `None` for a job that was started from a page.
    pub remote: Option<&'a dyn Client>,
    pub says_yes: bool,
}

impl Progress for JobClient<'_> {
    fn progress(&self, done: u32, total: u32) {
        let mut progress = locked(&self.job.progress);
        (progress.done, progress.total) = (done, total);
        drop(progress);
        if let Some(remote) = self.remote {
            remote.progress(done, total);
        }
        self.changes.notify();
    }

    fn is_cancelled(&self) -> bool {
        self.job.is_cancelled() || self.remote.is_some_and(|it| it.is_cancelled())
    }
}

impl Client for JobClient<'_> {
    fn ask(&self, approval: &Approval) -> Answer {
        if self.says_yes {
            return Answer::Allow;
        }
        if let Some(remote) = self.remote {
            remote.wait_for(approval);
        }
        self.approvals.ask(approval, self)
    }

    fn has_hung_up(&self) -> bool {
        self.remote.is_some_and(|it| it.has_hung_up())
    }

    fn begin(&self, work: &str) {
        *locked(&self.job.progress) =
            ProgressState { work: work.into(), ..ProgressState::default() };
        if let Some(remote) = self.remote {
            remote.begin(work);
        }
        self.changes.notify();
    }
}

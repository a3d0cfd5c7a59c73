//! Background jobs: their progress, cancellation and outcome.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use playcrew_project::{Code, Error, Result};
use playcrew_studio::FeedbackId;
use playcrew_tools::{Reply, locked};
use serde_json::Value as Json;

const MAX_FINISHED_JOBS: usize = 50;

#[derive(Clone, PartialEq)]
pub enum Subject {
    Tool(String, Json),
    Loop(String),
    /// A member, and the number of its chat.
    Chat(String, u32),
    Fix(FeedbackId),
    Attached,
}

#[derive(Clone, Default)]
pub struct ProgressState {
    pub work: String,
    pub done: u32,
    pub total: u32,
}

/// A reply that a member is in the middle of writing.
#[derive(Clone, Default)]
pub struct Draft {
    pub text: String,
    /// Why it is held up, such as a rate limit.
    pub delay: String,
}

pub struct Job {
    pub id: u64,
    pub subject: Subject,
    pub title: String,
    pub progress: Mutex<ProgressState>,
    /// By member.
    pub drafts: Mutex<HashMap<String, Draft>>,
    pub finished: OnceLock<(Instant, Result<Reply>)>,
    is_cancelled: AtomicBool,
}

pub struct Jobs {
    all: Mutex<Vec<Arc<Job>>>,
    next_id: AtomicU64,
}

/// Ids start from the current time, so that an id on a page from before a restart matches nothing.
pub fn first_id() -> AtomicU64 {
    AtomicU64::new(jiff::Timestamp::now().as_millisecond().unsigned_abs())
}

impl Default for Jobs {
    fn default() -> Self {
        Self { all: Mutex::default(), next_id: first_id() }
    }
}

impl Jobs {
    /// Oldest first.
    pub fn all(&self) -> Vec<Arc<Job>> {
        locked(&self.all).clone()
    }

    pub fn latest(&self, subject: &Subject) -> Option<Arc<Job>> {
        locked(&self.all).iter().rfind(|it| it.subject == *subject).cloned()
    }

    /// The latest job that calls one of these tools.
    pub fn latest_of(&self, tools: &[&str]) -> Option<Arc<Job>> {
        let is_one = |it: &&Arc<Job>| matches!(&it.subject, Subject::Tool(name, _) if tools.contains(&name.as_str()));
        locked(&self.all).iter().rfind(is_one).cloned()
    }

    pub fn running(&self, subject: &Subject) -> Option<Arc<Job>> {
        self.latest(subject).filter(|it| it.is_running())
    }

    pub fn add(&self, subject: Subject, title: String) -> Result<Arc<Job>> {
        let mut all = locked(&self.all);
        if subject != Subject::Attached
            && all.iter().any(|it| it.subject == subject && it.is_running())
        {
            return Err(Code::Conflict
                .error(format!("this is under way already: {title}"))
                .hint("wait for it, or stop it"));
        }
        let oldest =
            all.iter().filter(|it| !it.is_running()).nth_back(MAX_FINISHED_JOBS).map(|it| it.id);
        all.retain(|it| it.is_running() || Some(it.id) > oldest);
        let (progress, drafts, finished, is_cancelled) = Default::default();
        let id = self.next_id.fetch_add(1, Relaxed);
        Ok(all
            .push_mut(Arc::new(Job {
                id,
                subject,
                title,
                progress,
                drafts,
                finished,
                is_cancelled,
            }))
            .clone())
    }

    pub fn remove(&self, job: &Job) {
        locked(&self.all).retain(|it| it.id != job.id);
    }
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.finished.get().is_none()
    }

    pub fn outcome(&self) -> Option<&Result<Reply>> {
        self.finished.get().map(|it| &it.1)
    }

    /// Being cancelled is no failure.
    pub fn failure(&self) -> Option<&Error> {
        self.outcome()?.as_ref().err().filter(|it| it.code != Code::Cancelled)
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

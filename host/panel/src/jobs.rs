//! Background jobs: their progress, cancellation and outcome.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use playcrew_project::{Code, Result};
use playcrew_studio::FeedbackId;
use playcrew_tools::{Reply, locked};
use serde_json::Value as Json;

const MAX_FINISHED_JOBS: usize = 50;

#[derive(Clone, PartialEq)]
pub enum Subject {
    Tool(String, Json),
    Loop(String),
    Chat(String),
    Fix(FeedbackId),
    Attached,
}

#[derive(Clone, Default)]
pub struct ProgressState {
    pub work: String,
    pub done: u32,
    pub total: u32,
}

pub struct Job {
    pub id: u64,
    pub subject: Subject,
    pub title: String,
    pub progress: Mutex<ProgressState>,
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
        let (progress, finished, is_cancelled) = Default::default();
        let id = self.next_id.fetch_add(1, Relaxed);
        Ok(all
            .push_mut(Arc::new(Job { id, subject, title, progress, finished, is_cancelled }))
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

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

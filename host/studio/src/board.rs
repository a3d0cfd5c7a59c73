//! Tasks: who does what, and how far along it is.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::roles::Discipline;
use crate::{FeedbackId, Note, Object, TaskId, or_blank};

/// Starts the comment that records a move.
pub(crate) const MOVED: &str = "Status: ";

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Backlog,
    #[default]
    Todo,
    Doing,
    Review,
    Done,
    Dropped,
}

impl TaskStatus {
    pub fn is_open(self) -> bool {
        self < Self::Done
    }

    /// Whether someone should be working on it.
    pub fn is_due(self) -> bool {
        matches!(self, Self::Todo | Self::Doing)
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
    Critical,
}

pub type Links = IndexMap<String, Vec<String>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub title: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub acceptance: Vec<String>,
    #[serde(default, with = "or_blank")]
    pub discipline: Option<Discipline>,
    #[serde(default)]
    pub assignee: String,
    #[serde(default)]
    pub status: TaskStatus,
    #[serde(default)]
    pub priority: Priority,
    #[serde(default)]
    pub depends_on: Vec<TaskId>,
    #[serde(default)]
    pub links: Links,
    #[serde(default)]
    pub comments: Vec<Note>,
    #[serde(default)]
    pub created_by: String,
    #[serde(default)]
    pub created_at: String,
    #[serde(default)]
    pub updated_at: String,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

impl Task {
    pub fn feedback(&self) -> Vec<FeedbackId> {
        self.links.get("feedback").into_iter().flatten().filter_map(|id| id.parse().ok()).collect()
    }

    /// Whether the member has the task, or ever moved it forward. Reassigning it does not hide
    /// that.
    pub(crate) fn is_work_of(&self, member: &str) -> bool {
        let is_work = |text: &str| {
            text.starts_with(MOVED)
                && ["doing", "review", "done"].iter().any(|status| text.ends_with(status))
        };
        self.assignee == member
            || self.comments.iter().any(|note| note.by == member && is_work(&note.text))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    #[serde(default)]
    pub tasks: Vec<Task>,
    #[serde(flatten)]
    pub(crate) unknown: Object,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct NewTask {
    pub title: String,
    pub description: Option<String>,
    /// What must hold for it to be done.
    #[serde(default)]
    pub acceptance: Vec<String>,
    /// Default: the assignee's.
    pub discipline: Option<Discipline>,
    /// A member, or `@role` or `@discipline` for the least busy of those.
    pub assignee: Option<String>,
    /// Default `normal`.
    pub priority: Option<Priority>,
    /// Default `todo`.
    pub status: Option<TaskStatus>,
    #[serde(default)]
    pub depends_on: Vec<TaskId>,
    /// The feedback that it answers.
    #[serde(default)]
    pub feedback: Vec<FeedbackId>,
    /// Lists under `feedback`, `entities`, `assets`, `captures` or `playtests`.
    #[serde(default)]
    pub links: Links,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct TaskPatch {
    pub status: Option<TaskStatus>,
    /// A member; empty clears it.
    pub assignee: Option<String>,
    pub priority: Option<Priority>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub acceptance: Option<Vec<String>>,
    pub discipline: Option<Discipline>,
    pub depends_on: Option<Vec<TaskId>>,
    /// Added to its links.
    pub links: Option<Links>,
    pub comment: Option<String>,
}

//! Roster, board, feedback, decisions, messages and loops, and the files that hold them.
//! It never plays: a loop says that it wants a playtest, and the caller brings the result.

pub mod activity;
mod actor;
pub mod agent;
pub mod board;
pub mod decisions;
mod effect;
pub mod feedback;
mod format;
mod ids;
pub mod loop_machine;
pub mod loops;
pub mod messages;
mod operations;
pub mod playtests;
pub mod pruning;
mod record;
mod repair;
pub mod replays;
pub mod rights;
pub mod roles;
pub mod roster;
mod system_prompt;

mod store;
pub mod teams;
pub mod usage;

pub use actor::Actor;
pub use effect::{Case, Effect, EffectStatus, Measurement};
pub use ids::{DecisionId, FeedbackId, MessageId, PlaytestId, TaskId};
pub use record::{Note, Object, now, or_blank, slug};
pub use repair::{Repairs, repair};
pub use store::{Records, Studio};

playcrew_project::display_by_name!(
    EffectStatus,
    board::Priority,
    board::TaskStatus,
    decisions::Ruling,
    feedback::FeedbackStatus,
    loops::LoopStatus,
    loops::StageStatus,
    rights::Access,
    rights::Autonomy,
    rights::ToolCategory,
    roles::Discipline,
    roles::Role
);

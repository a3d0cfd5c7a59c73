//! The [`Game`] trait and what crosses it: observations, input and collision geometry.
//! Knows nothing of any engine, or of bots.

pub mod character;
pub mod collision;
pub mod event_classes;
mod game;
pub mod input;
mod message;
mod observation;
mod relocations;
pub mod rules;
mod script;
mod time;

pub use collision::{Colliders, Hit, Solid};
pub use game::{Game, ReplayedTicks, Session, Snapshot};
pub use input::InputState;
pub use message::{Message, Origin};
pub use observation::Observation;
pub use relocations::Relocations;
pub use rules::LevelRules;
pub use script::{ScriptInfo, ScriptInput, Scripts};
pub use time::{DT, TICKS_PER_SECOND};

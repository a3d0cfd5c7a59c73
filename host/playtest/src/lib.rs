//! Runs a bot in a game and records what happens, as a report with findings. Sees the game only
//! through the `Game` trait, draws nothing and writes no files.

mod attempt;
mod bot;
mod environment;
mod findings;
mod held;
mod level;
mod performance;
mod pickups;
mod played;
mod playtest;
mod recorder;
mod rehearsal;
mod reporting;
mod shard;

pub use attempt::{Attempt, RunSnapshot};
pub use bot::BotHost;
pub use environment::{Action, Environment, Transition};
pub use level::TestLevel;
pub use performance::is_touching;
pub use played::{PlayedRun, RunSet};
pub use playtest::Playtest;
pub use recorder::MAX_STEP_DISTANCE;
pub use rehearsal::{Errors, Rehearsal};
pub use shard::Parts;

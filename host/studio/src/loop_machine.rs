//! The state machine that takes a loop from stage to stage.

mod defining;
mod playtest_stage;
mod prompt;
mod reports;
mod status;
pub mod templates;
mod transitions;
mod validation;

pub use playtest_stage::{PlaytestOrder, Purpose, StageToken};
pub use reports::{Advance, StageReport};
pub use status::{Assignment, Status};

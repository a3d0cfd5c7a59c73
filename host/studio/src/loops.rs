//! Loops: stages of team work and bot play, repeated until a rule ends them.

mod checking;
mod definition;
mod machine;
mod playing;
mod prompt;
mod reports;
mod state;
mod status;
pub mod templates;

pub use definition::{Loop, LoopPatch, Stage, StageKind, Stop};
pub use playing::{Order, Ticket, Want};
pub use reports::{Advance, StageReport};
pub use state::{Confirmation, Filed, Iteration, LoopStatus, StageRecord, StageStatus, State};
pub use status::{Assignment, Status};

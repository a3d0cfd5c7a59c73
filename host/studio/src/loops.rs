//! A loop as it is stored: stages of team work and bot play, the rules that end it, and its state.

mod definition;
mod stage;
mod state;

pub use definition::{Loop, LoopPatch, Stop};
pub(crate) use definition::{MAX_ITERATIONS, SUFFIX};
pub(crate) use stage::{Approval, Condition, Gate};
pub use stage::{Stage, StageKind};
pub use state::{Confirmation, Filed, Iteration, LoopStatus, StageRecord, StageStatus, State};
pub(crate) use state::{PreviousRun, StoredReport, Verified};

//! From runs to causes, and from causes to edits. Sees the game only through the `Game` trait, and
//! writes no files.

mod barriers;
mod blocked;
mod crossing;
mod differences;
mod difficulty;
mod edits;
mod fault;
mod fix;
mod gap;
mod jumps;
mod leaks;
mod obstacle;
mod pickups;
mod players;
mod proof;
mod reach;
mod remedies;
mod reporting;
mod review;
mod route;
mod sections;
mod shortcuts;
mod site;
mod stage;
mod tally;
mod trace;
mod traps;
mod tuning;
mod unblocking;

pub use differences::differences;
pub use edits::apply;
pub use fix::{Fixed, Selection, fix};
pub use review::{Reviewed, review};
pub use stage::{Job, Stage};

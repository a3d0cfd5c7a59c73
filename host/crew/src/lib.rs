//! Runs a loop to its end, with a provider doing each member's work.
//! Knows nothing of terminals, and changes the project only through tools.

mod builtin;
mod hands;
mod runner;

pub use runner::{Brief, Log, run};

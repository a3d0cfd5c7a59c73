//! Explores the states of a level. Sees the game only through the `Game` trait.

mod audit;
mod features;
mod history;
mod moves;

pub use audit::{Audited, audit, default_seconds, limitations, quick_audit, sweep_shard};
pub use history::InputHistory;
pub use moves::{Answer, Doubt, Query, find_links, search};

//! Explores the states of a level. Sees the game only through the `Game` trait.

mod audit;
mod features;
mod history;
mod moves;

pub use audit::{DEFAULT_SECONDS, audit};
pub use moves::{Query, find_links};

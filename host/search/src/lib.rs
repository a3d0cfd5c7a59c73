//! Explores the states of a level. Sees the game only through the `Game` trait.

mod audit;

pub use audit::{DEFAULT_SECONDS, audit};

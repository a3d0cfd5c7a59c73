//! Judges a change by playing before and after, checks that it does not cheat, and searches
//! parameters for one that meets targets. Sees the game only through the `Game` trait.

mod integrity;
mod trial;
pub mod tune;

pub use trial::{AuditResult, Difference, FrameCost, Trial};

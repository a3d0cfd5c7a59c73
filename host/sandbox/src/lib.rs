//! Links, loads, meters and calls components. Built-in guests get no more than a user's.
//! Knows nothing of what the imports do: each world's host is a trait.

pub mod behavior;
mod binary;
pub mod build;
mod builtin;
mod catalog;
mod compile;
mod engine;
mod fault;
mod guest;
mod layout;
pub mod loops;
pub mod policy;
mod pool;
mod precompiled;
mod random;
mod reexport;
mod slots;
mod wire;

pub use binary::{Binary, Kind};
pub use fault::Fault;
pub use guest::BaseHost;
pub use precompiled::trust_machine_code_in;
pub use random::Random;
pub use wire::types::Hit;

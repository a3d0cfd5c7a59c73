//! Runs a loop to its end, or holds a chat, with a provider doing each member's work.
//! Knows nothing of terminals. A member changes the project only through tools.

mod budget;
mod builtin;
pub mod chat;
mod conversation;
mod hands;
mod log;
mod provider;
mod runner;
mod stage;
mod transcript;

pub use log::Log;
pub use provider::{Casting, PROVIDERS, ProviderOptions, Script};
pub use runner::{Brief, is_driven, run};

//! Runs a loop to its end, or holds a chat, with a provider doing each member's work.
//! Knows nothing of terminals. A member changes the project only through tools.

mod budget;
mod builtin;
pub mod chat;
mod conversation;
mod log;
mod provider;
mod runner;
mod stage;
mod tool_client;
mod transcript;

pub use log::Log;
pub use provider::{MockScript, ProviderOptions, Providers};
pub use runner::{RunOptions, is_driven, run};

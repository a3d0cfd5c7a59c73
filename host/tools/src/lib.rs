//! The tools, and the one way to call them: validate, authorise, run, attribute.
//! Knows nothing of terminals, MCP or models.

mod approval;
mod arguments;
mod bench;
mod comparing;
pub mod crates;
mod dispatch;
mod engine;
mod external;
mod merging;
mod playtests;
mod reference;
mod replays;
mod reply;
mod schema;
mod studio;
mod tool;
mod tuning;

pub use approval::{Answer, Approval};
pub use bench::{Client, NOT_GAME_FOLDERS, Unattended, Workbench, history_entry, locked};
pub use dispatch::{MAX_ARGUMENT_BYTES, STACK_BYTES, check_size};
pub use engine::wander::{Checkup, REFERENCE as WANDER_REFERENCE};
pub use external::package;
pub use reference::markdown;
pub use reply::Reply;
pub use studio::{Busy, Presence, check_playtests, components};
pub use tool::{Tool, all, find, offered_to};

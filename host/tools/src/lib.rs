//! The tools, and the one way to call them: validate, authorise, run, attribute.
//! Knows nothing of terminals, MCP or models.

mod approval;
mod arguments;
mod authorisation;
mod call;
mod client;
mod comparing;
pub mod crates;
mod dispatch;
mod draft;
mod engine;
mod external;
mod illustrator;
mod link_cache;
mod live_game;
mod merging;
mod new_scene;
mod playtests;
mod presence;
mod reference;
mod registry;
mod replays;
mod reply;
mod reviewing;
mod schema;
mod sim_input;
mod studio;
mod tool;
mod tuning;
mod workbench;

pub use approval::{Answer, Approval};
pub use arguments::{MAX_ARGUMENT_BYTES, check_size};
pub use client::{Client, Unattended};
pub use dispatch::STACK_BYTES;
pub use engine::wander::{REFERENCE as WANDER_REFERENCE, ScriptCheck};
pub use external::package;
pub use presence::{Presence, PresenceStatus};
pub use reference::markdown;
pub use registry::{all, find, offered_to};
pub use replays::LoadedRun;
pub use reply::Reply;
pub use studio::{check_playtests, components};
pub use tool::Tool;
pub use workbench::{NOT_GAME_FOLDERS, Workbench, history_entry, locked};

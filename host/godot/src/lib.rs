//! Plays a Godot 4 game, unmodified, as a [`Game`](playcrew_game::Game). Knows nothing of bots.

pub mod consent;
mod copy;
mod discovery;
mod edits;
mod engine;
mod level;
mod pool;
mod process;
mod program;
mod protocol;
mod scene_patch;
mod session;
mod settings;
mod shapes;
mod timeline;
mod trials;
mod view;

pub use discovery::{Discovery, discover};
pub use level::Level;
pub use scene_patch::ScenePatch;
pub use settings::Settings;

//! Plays the game, or a stored run of it, in a window. Knows nothing of the command line.

mod file_watcher;
mod godot;
mod open_level;
mod options;
mod play;
mod session;
mod window;

pub use options::{Display, Options, StoredRun};
pub use play::{PlayResult, play};

//! What reaches beyond the project: the network, and other programs.
//! Knows nothing of scenes, the studio or who is asking.

pub mod archive;
pub mod blender;
mod cancel;
pub mod job;
pub mod license;
pub mod web;

pub use cancel::Cancelled;

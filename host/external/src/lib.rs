//! What reaches beyond the project: the network, and other programs.
//! Knows nothing of scenes, the studio or who is asking.

pub mod archive;
pub mod blender;
pub mod job;
pub mod license;
pub mod web;

use std::time::Duration;

use playcrew_project::{Code, Error};

/// How often a wait looks up to see whether it is still wanted.
const POLL: Duration = Duration::from_millis(20);

/// Says whether the caller has given up.
pub type Cancelled<'a> = &'a dyn Fn() -> bool;

fn cancelled() -> Error {
    Code::Cancelled.error("the call was cancelled")
}

//! How a long wait learns that its caller has given up.

use std::time::Duration;

use playcrew_project::{Code, Error};

/// How often a wait checks for cancellation.
pub const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Says whether the caller has given up.
pub type Cancelled<'a> = &'a dyn Fn() -> bool;

pub fn cancelled() -> Error {
    Code::Cancelled.error("the call was cancelled")
}

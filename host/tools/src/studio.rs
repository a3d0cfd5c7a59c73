//! The `studio_*` tools.

mod board;
mod feedback;
mod loop_playtests;
mod loops;
mod messages;
mod overview;
mod roster;

pub use loops::check_playtests;

use crate::Tool;

pub fn tools() -> Vec<Tool> {
    [
        overview::tools(),
        roster::tools(),
        board::tools(),
        feedback::tools(),
        loops::tools(),
        messages::tools(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

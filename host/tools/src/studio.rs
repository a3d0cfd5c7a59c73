//! The `studio_*` tools.

mod board;
mod driving;
mod feedback;
mod loops;
mod messages;
mod overview;
mod roster;

pub use loops::check_playtests;
pub use overview::listed as components;
use playcrew_project::Result;
use playcrew_studio::rights::{Reach, ToolCategory};
pub use roster::{Busy, Presence};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::bench::Call;
use crate::{Reply, Tool};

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

fn reads<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    run: fn(&Call, A) -> Result<Reply>,
    description: &'static str,
) -> Tool {
    Tool::new(name, ToolCategory::Studio, Reach::ReadOnly, run, description)
}

pub fn writes<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    run: fn(&Call, A) -> Result<Reply>,
    description: &'static str,
) -> Tool {
    Tool::new(name, ToolCategory::Studio, Reach::Mutating, run, description)
}

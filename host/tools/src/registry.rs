//! The list of all tools.

use std::sync::LazyLock;

use playcrew_project::Result;
use playcrew_studio::agent::Agent;

use crate::tool::{Tool, find_in};
use crate::{
    comparing, component_tools, engine, external, merging, playtests, replays, reviewing, studio,
    tuning,
};

pub fn all() -> &'static [Tool] {
    static ALL: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        [
            studio::tools(),
            component_tools::tools(),
            reviewing::tools(),
            playtests::tools(),
            merging::tools(),
            comparing::tools(),
            tuning::tools(),
            replays::tools(),
            engine::tools(),
            external::tools(),
        ]
        .into_iter()
        .flatten()
        .collect()
    });
    &ALL
}

pub fn find(name: &str) -> Result<&'static Tool> {
    find_in(all(), name)
}

/// The tools that a member may call.
pub fn offered_to(member: &Agent, is_in_a_loop: bool) -> impl Iterator<Item = &'static Tool> {
    all().iter().filter(move |tool| tool.is_offered_to(member, is_in_a_loop))
}

//! The tools that reach the network or start other programs.

mod credits;
mod dcc;
mod download;
mod game;
pub mod package;
mod session;

use crate::Tool;

pub fn tools() -> Vec<Tool> {
    [download::tools, dcc::tools, session::tools, game::tools]
        .into_iter()
        .flat_map(|group| group())
        .collect()
}

//! The command line, the MCP server and the panel: thin callers of the tools.

#[macro_use]
mod terminal;

mod attach;
mod build;
mod call;
mod casting;
mod cli;
mod compare;
mod component;
mod demo;
mod engine;
mod gate;
mod import;
mod init;
mod mcp;
mod play;
mod playtest;
mod prune;
mod render;
mod run;
mod scripts;
mod setup;
mod shipped;
mod studio;
mod tune;
mod web;

use std::process::ExitCode;

use clap::Parser;

/// The deepest legal script needs a 2 MiB WebAssembly stack, with the host's frames on top.
const STACK_BYTES: usize = 16 << 20;

fn main() -> ExitCode {
    rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build_global()
        .expect("this is the first pool");
    // Not on another thread, since only this one may open a window.
    stacker::grow(STACK_BYTES, || match shipped::Shipped::find() {
        Some(game) => game.common().end_with(|common| game.run(common)),
        None => cli::Cli::try_parse().map_or_else(cli::misused, cli::Cli::run),
    })
}

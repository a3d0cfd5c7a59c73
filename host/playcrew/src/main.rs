//! The command line. Each command is a thin caller of the tools or of another front end.

#[macro_use]
mod terminal;

mod attach;
mod build;
mod call;
mod cli;
mod common;
mod compare;
mod component;
mod demo;

mod built_game;
mod environment;
mod fix;
mod gate;
mod godot;
mod import;
mod init;
mod leaving;
mod mcp;
mod merge;
mod play;
mod playtest;
mod provider_args;
mod prune;
mod render;
mod review;
mod run;
mod scripts;
mod serve;
mod setup;
mod studio;
mod tune;
mod window_args;
mod write_back;

use std::process::ExitCode;

use clap::Parser;
use playcrew_tools::STACK_BYTES;

/// Faster than the system's at the small blocks that runs and scenes are made of.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// With no desktop, the layer with which Mesa picks a graphics card prints an error that means nothing.
#[expect(unsafe_code)]
fn silence_device_selection() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has been started yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn main() -> ExitCode {
    silence_device_selection();
    rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build_global()
        .expect("this is the first pool");
    // Grow this thread's stack instead of starting another thread, since only the main thread may
    // open a window.
    stacker::grow(STACK_BYTES, || match built_game::BuiltGame::find() {
        Some(game) => game.common().run_command(|common| game.run(common)),
        None => cli::Cli::try_parse().unwrap_or_else(|error| cli::exit_with_usage(error)).run(),
    })
}

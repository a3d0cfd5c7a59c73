//! The list of commands, and the dispatch to each.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use playcrew_project::Code;

use crate::common::{Common, Exit};
use crate::{
    build, call, compare, component, demo, environment, fix, godot, import, init, mcp, merge, play,
    playtest, prune, render, review, run, scripts, serve, setup, studio, tune,
};

/// A game studio inside your project: bots play, a crew fixes, and bots prove the fix.
#[derive(Parser)]
#[command(name = "playcrew", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Copy the example game to a new folder, and play, triage, fix and verify it
    Demo(demo::Demo),
    /// Say what is wrong with a level, where and why
    Review(review::Review),
    /// Mend what a review finds, and prove it
    Fix(fix::Fix),
    /// Make a new project, from an example, an exported level or a Godot game
    Init(init::Init),
    /// Let the scripts of a Godot game run, for a project that someone else has made
    Allow(godot::Allow),
    /// Refresh the scene from a new export of its level, and keep your edits
    Import(import::Import),
    /// Play the game in a window. Saving a file reloads it
    Play(play::Play),
    /// Draw a scene to a PNG file
    Render(render::Render),
    /// Make a folder with the game and one executable that plays it
    Build(build::Build),
    /// Have a bot play the level
    Playtest(playtest::Playtest),
    /// Put the shards of a playtest, an audit or a review together
    Merge(merge::Merge),
    /// Search the level for softlocks, leaks, skips and unreachable goals
    Audit(playtest::Audit),
    /// Play two playtests again on fresh seeds, and say which is better
    Compare(compare::Compare),
    /// Find the smallest change to some params that meets your targets
    Tune(tune::Tune),
    /// Remove the bots' playtests that have no label and that nothing cites
    Prune(prune::Prune),
    /// Look at the studio, run a loop, or repair it after a merge
    Studio(studio::Studio),
    /// Serve the studio to a browser, and the tools to clients that attach
    Serve(serve::Serve),
    /// Call one tool
    Call(call::Call),
    /// List the tools, or describe one
    Tools(call::Tools),
    /// Serve the tools to an MCP client, on standard input and output
    Mcp(mcp::Mcp),
    /// Add Playcrew to an MCP client's configuration
    Setup(setup::Setup),
    /// Write, build, list and check bots, behaviors and loop templates
    #[command(subcommand)]
    Component(component::Component),
    /// Run the `test` blocks of Wander scripts
    Test(scripts::Test),
    /// Print a Wander script's errors and warnings, its tidy form or its WebAssembly
    Check(scripts::Check),
    /// Make a stand-alone behavior component of a Wander script
    Compile(scripts::Compile),
    /// Run a scene with nobody playing, and print what its scripts say
    Run(run::Run),
    /// Print the version
    Version,
    #[command(hide = true)]
    Env(environment::Env),
    #[command(name = playcrew_external::job::COMMAND, hide = true)]
    Supervise,
}

impl Cli {
    pub fn run(self) -> ExitCode {
        self.common.run_command(|common| match self.command {
            Command::Build(it) => it.run(common),
            Command::Supervise => playcrew_external::job::supervise().map(|()| Exit::Done),
            Command::Env(it) => it.run(common),
            Command::Demo(it) => it.run(common),
            Command::Review(it) => it.run(common),
            Command::Fix(it) => it.run(common),
            Command::Init(it) => it.run(common),
            Command::Allow(it) => it.run(common),
            Command::Import(it) => it.run(common),
            Command::Play(it) => it.run(common),
            Command::Render(it) => it.run(common),
            Command::Playtest(it) => it.run(common),
            Command::Merge(it) => it.run(common),
            Command::Audit(it) => it.run(common),
            Command::Compare(it) => it.run(common),
            Command::Tune(it) => it.run(common),
            Command::Prune(it) => it.run(common),
            Command::Studio(it) => it.run(common),
            Command::Serve(it) => it.run(common),
            Command::Call(it) => it.run(common),
            Command::Tools(it) => it.run(common),
            Command::Mcp(it) => it.run(common),
            Command::Setup(it) => it.run(common),
            Command::Component(it) => it.run(common),
            Command::Test(it) => it.run(common),
            Command::Check(it) => it.run(common),
            Command::Compile(it) => it.run(common),
            Command::Run(it) => it.run(common),
            Command::Version => {
                let version = env!("CARGO_PKG_VERSION");
                common.show(serde_json::json!({"version": version}), || {
                    format!("playcrew {version}")
                });
                Ok(Exit::Done)
            }
        })
    }
}

/// Exits on a command line that does not parse, or that asks for help.
pub fn exit_with_usage(error: clap::Error) -> ! {
    // Parsing stops at the first fault, which may come before this flag.
    if error.use_stderr() && std::env::args_os().any(|it| it == "--json") {
        let text = error.to_string();
        let text = text.trim().trim_start_matches("error: ");
        let (message, hint) = text.split_once("\n\n").unwrap_or((text, "try --help"));
        let error = Code::InvalidArguments.error(message).hint(hint.trim());
        crate::terminal::write_stdout(&playcrew_project::json::tidy(error));
    }
    error.exit()
}

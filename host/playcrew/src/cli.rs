//! The commands, and how they end.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use playcrew_project::{Code, Error, ProjectPath, Result};
use playcrew_tools::Workbench;

use crate::{
    build, call, compare, component, demo, import, init, mcp, play, playtest, prune, render, run,
    scripts, setup, studio, tune, web,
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

#[derive(Args, Clone)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The project's folder
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    pub project: PathBuf,
    /// The scene to work on [default: the project's start scene]
    #[arg(long, global = true, value_name = "FILE")]
    pub scene: Option<PathBuf>,
    /// Print one JSON value and nothing else
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Copy the example game to a new folder, and play, triage, fix and verify it
    Demo(demo::Demo),
    /// Make a new project, from an example or from an exported level
    Init(init::Init),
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
    /// Put the shards of a playtest together
    Merge(playtest::Merge),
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
    Serve(web::Serve),
    /// Call one tool
    Call(call::Call),
    /// List the tools, or describe one
    Tools(call::Tools),
    /// Serve the tools to an MCP client, on standard input and output
    Mcp(mcp::Mcp),
    /// Add Playcrew to an MCP client's configuration
    Setup(setup::Setup),
    /// Write, build and list bots, behaviors and loop templates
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
    #[command(name = playcrew_external::job::COMMAND, hide = true)]
    Supervise,
}

/// How a command ended, when it has said all that there is to say.
pub enum Ending {
    Done,
    Failed,
    /// It could not tell.
    Inconclusive,
    /// It was asked for something that makes no sense.
    Misused(Error),
}

impl Ending {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Done }
    }
}

impl Cli {
    pub fn run(self) -> ExitCode {
        self.common.end_with(|common| match self.command {
            Command::Build(it) => it.run(common),
            Command::Supervise => playcrew_external::job::supervise().map(|()| Ending::Done),
            Command::Demo(it) => it.run(common),
            Command::Init(it) => it.run(common),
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
                Ok(Ending::Done)
            }
        })
    }
}

/// For a flag. JSON has no way to pass on what is not finite, so it would be lost in silence.
pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it: &f64| it.is_finite()).ok_or("give a number")
}

/// For a flag that is a length of time.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|it| *it > 0.0).ok_or("give a number of seconds above 0")
}

/// Ends a command line that does not parse, or that asks for help.
pub fn misused(error: clap::Error) -> ExitCode {
    // Parsing stops at the first fault, which may come before this flag.
    if error.use_stderr() && std::env::args_os().any(|it| it == "--json") {
        let text = error.to_string();
        let text = text.trim().trim_start_matches("error: ");
        let (message, hint) = text.split_once("\n\n").unwrap_or((text, "try --help"));
        let error = Code::InvalidArguments.error(message).hint(hint.trim());
        crate::terminal::print(&playcrew_project::json::tidy(error));
    }
    error.exit()
}

impl Common {
    /// Runs a command, and shows its error.
    pub fn end_with(&self, command: impl FnOnce(&Self) -> Result<Ending>) -> ExitCode {
        let (code, error) = match command(self) {
            Ok(Ending::Done) => (0, None),
            Ok(Ending::Failed) => (1, None),
            Ok(Ending::Inconclusive) => (3, None),
            Ok(Ending::Misused(error)) => (2, Some(error)),
            Err(error) => (1, Some(error)),
        };
        match error {
            Some(error) if self.json => self.show(error, String::new),
            Some(error) => remark!("{error}"),
            None => {}
        }
        ExitCode::from(code)
    }

    pub fn open(&self) -> Result<Workbench> {
        Workbench::open(
            &self.project,
            self.scene.as_ref().map(|scene| self.inside(scene)).transpose()?,
        )
    }

    /// For a command that takes a scene's file, which also tells which project is meant.
    pub fn open_scene(&self, file: Option<PathBuf>) -> Result<Workbench> {
        let project = file.as_ref().map_or(self.project.clone(), |file| self.project_of(file));
        Self { project, scene: file.or(self.scene.clone()), json: self.json }.open()
    }

    /// The named project, else the nearest one that holds `path`. With none, it is this folder if
    /// that holds the path, and else the path's own.
    pub fn project_of(&self, path: &Path) -> PathBuf {
        let (Ok(full), true) = (path.canonicalize(), self.project == Path::new(".")) else {
            return self.project.clone();
        };
        let folders = || full.ancestors().filter(|it| it.is_dir());
        let marked =
            folders().find(|it| it.join("game.json").is_file() || it.join("scenes").is_dir());
        let here =
            || folders().find(|it| self.project.canonicalize().is_ok_and(|here| here == *it));
        marked
            .or_else(here)
            .or_else(|| folders().next())
            .map_or(self.project.clone(), Path::to_path_buf)
    }

    /// A shell completes paths from where it stands, so those are taken too.
    fn inside(&self, path: &Path) -> Result<ProjectPath> {
        let from_here = path.canonicalize().ok().zip(self.project.canonicalize().ok());
        let relative = from_here.as_ref().and_then(|(file, root)| file.strip_prefix(root).ok());
        ProjectPath::new(relative.unwrap_or(path).to_string_lossy())
    }

    /// Prints a command's result: the value with `--json`, else the text.
    pub fn show(&self, value: impl serde::Serialize, text: impl FnOnce() -> String) {
        if self.json {
            crate::terminal::print(&playcrew_project::json::tidy(value));
        } else {
            say!("{}", text().trim_end());
        }
    }
}

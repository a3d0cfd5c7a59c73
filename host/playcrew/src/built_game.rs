//! What this program does as the executable of a built game.

use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser};
use playcrew_project::Result;
use playcrew_tools::package::{COMPILED, DATA, Manifest};

use crate::common::{Common, Exit};
use crate::play::Play;
use crate::window_args::WindowArgs;

/// F5 starts again, and F10 quits.
#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    window: WindowArgs,
    /// Print how the play went, as JSON
    #[arg(long)]
    json: bool,
}

pub struct BuiltGame {
    data: PathBuf,
    flags: Flags,
}

impl BuiltGame {
    /// `None` unless this program is in a build's folder.
    pub fn find() -> Option<Self> {
        let program = std::env::current_exe().and_then(|it| it.canonicalize()).ok()?;
        let (folder, Manifest { name, version, .. }) =
            program.parent().and_then(|it| Some((it, Manifest::of(it)?)))?;
        let command = Flags::command().name(&*name.leak()).version(&*version.leak());
        let flags =
            Flags::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
        Some(Self { data: folder.join(DATA), flags })
    }

    pub fn common(&self) -> Common {
        Common { project: self.data.clone(), scene: None, json: self.flags.json }
    }

    pub fn run(self, common: &Common) -> Result<Exit> {
        playcrew_sandbox::trust_machine_code_in(self.data.join(COMPILED));
        Play::built_game(self.flags.window).run(common)
    }
}

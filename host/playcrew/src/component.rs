//! `playcrew component`: the user's own guests, from a starter crate to a file in the project.

use clap::{Subcommand, ValueEnum};
use playcrew_project::Result;
use playcrew_sandbox::Kind;
use playcrew_sandbox::build::Output;
use playcrew_studio::Actor;
use playcrew_tools::{Unattended, crates};
use serde_json::{Value as Json, json};

use crate::common::{Common, Exit};
use crate::terminal::table;

#[derive(Subcommand)]
pub enum Component {
    /// Start a Rust crate in components/NAME
    New { kind: World, name: String },
    /// Build the crates in components/, and install them in the project
    Build {
        /// Only these
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// List what can be loaded, and what is broken
    List,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum World {
    Policy,
    Behavior,
    Loop,
}

impl Component {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let bench = common.open()?;
        match self {
            Self::New { kind, name } => {
                let kind = match kind {
                    World::Policy => Kind::Policy,
                    World::Behavior => Kind::Behavior,
                    World::Loop => Kind::LoopTemplate,
                };
                let path = crates::scaffold(&bench.project, kind, &name)?;
                common.show(json!({"path": path}), || {
                    format!(
                        "Made {path}. Edit its src/lib.rs, and then run `playcrew component build`."
                    )
                });
            }
            Self::Build { names } => {
                let installed = crates::build(&bench.project, &names, None, Output::Shown)?;
                common.show(json!({"installed": installed}), || {
                    installed.iter().map(|path| format!("Installed {path}\n")).collect()
                });
            }
            Self::List => {
                let listed: Json = bench
                    .call(&Actor::human("user"), "component_list", Json::Null, &Unattended)?
                    .parse()?;
                let row = |it: &Json| {
                    let [kind, name, origin, description] =
                        ["kind", "name", "origin", "description"]
                            .map(|key| it[key].as_str().unwrap_or_default().into());
                    [
                        kind,
                        name,
                        origin,
                        it["error"]
                            .as_str()
                            .map_or(description, |error| format!("broken: {error}")),
                    ]
                };
                common.show(&listed, || {
                    table(
                        ["Kind", "Name", "From", "Description"],
                        listed["components"].as_array().into_iter().flatten().map(row),
                    )
                });
            }
        }
        Ok(Exit::Done)
    }
}

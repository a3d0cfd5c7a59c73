//! `playcrew component`: the user's own guests, from starter source to a file in the project.

use clap::{Subcommand, ValueEnum};
use playcrew_project::Result;
use playcrew_sandbox::Kind;
use playcrew_sandbox::build::Output;
use playcrew_studio::Actor;
use playcrew_tools::Unattended;
use playcrew_tools::components::{Language, Source, scaffold};
use serde_json::{Value as Json, json};

use crate::common::{Common, Exit};
use crate::terminal::{Terminal, table};

#[derive(Subcommand)]
pub enum Component {
    /// Start one that works, in components/NAME
    New {
        kind: World,
        name: String,
        /// Only a policy can be in another language than Rust
        #[arg(long, default_value = "rust")]
        lang: Lang,
    },
    /// Build what is in components/, and install it in the project
    Build {
        /// Only these
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// List what can be loaded, and what is broken
    List,
    /// Check the project's components, loop files and loops, and run none of them
    Check,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Lang {
    Rust,
    Python,
    Js,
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
            Self::New { kind, name, lang } => {
                let kind = match kind {
                    World::Policy => Kind::Policy,
                    World::Behavior => Kind::Behavior,
                    World::Loop => Kind::LoopTemplate,
                };
                let language = match lang {
                    Lang::Rust => Language::Rust,
                    Lang::Python => Language::Python,
                    Lang::Js => Language::Js,
                };
                let (path, source) = scaffold(&bench.project, (kind, language), &name)?;
                common.show(json!({"path": path, "source": source}), || {
                    format!("Made {path}. Edit {source}, and then run `playcrew component build`.")
                });
            }
            Self::Check => {
                let reply = bench.call(
                    &Actor::human("user"),
                    "component_check",
                    Json::Null,
                    &Unattended,
                )?;
                let data: Json = reply.parse()?;
                let line = |it: &Json| {
                    let [what, error, hint] = ["what", "error", "hint"].map(|key| it[key].as_str());
                    let hint = hint.map(|it| format!("\n        hint: {it}")).unwrap_or_default();
                    let what = what.unwrap_or_default();
                    error.map_or(format!("ok      {what}\n"), |it| {
                        format!("broken  {what}: {it}{hint}\n")
                    })
                };
                let lines = data["checked"].as_array().into_iter().flatten().map(line);
                common.show(&data, || String::from_iter(lines) + &reply.summary);
                return Ok(Exit::failed_if(reply.is_error));
            }
            Self::Build { names } => {
                let sources = Source::find(&bench.project, &names, None)?;
                let install =
                    |it: &Source| it.install(&bench.project, Output::Shown, &Terminal::new(false));
                let installed = sources.iter().map(install).collect::<Result<Vec<_>>>()?;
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

//! `playcrew call` and `playcrew tools`.

use std::path::PathBuf;

use clap::Args;
use playcrew_mcp::Backend;
use playcrew_project::{Code, Error, Result, TextFile};
use playcrew_studio::Actor;
use playcrew_tools::{Tool, all, find};
use serde_json::{Value as Json, json};

use crate::attach::Attach;
use crate::common::{Common, Exit};

use crate::terminal::{self, Terminal};

#[derive(Args)]
pub struct Call {
    /// A name from `playcrew tools`
    tool: String,
    /// A JSON object, or - to read one from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// Act as this member, with its rights
    #[arg(long = "as", value_name = "[CLIENT/]ID")]
    member: Option<String>,
    /// Leave the game's files as they are
    #[arg(long, conflicts_with = "attach")]
    no_save: bool,
    /// Allow what the member would have to ask for
    #[arg(long)]
    yes: bool,
    /// Do not cut a long reply
    #[arg(long)]
    whole: bool,
    /// Write the reply's image here
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    attach: Attach,
}

/// Reads `--as [CLIENT/]ID`.
pub fn actor_named(name: &str) -> Actor {
    Actor::client(&if name.contains('/') { name.into() } else { format!("cli/{name}") })
}

pub fn parse_json(name: &str, bytes: &[u8]) -> Result<Json> {
    TextFile::decode(name, bytes)
        .and_then(|file| file.parse())
        .map_err(|error| error.with_code(Code::InvalidArguments))
}

impl Call {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let mut bytes = self.arguments.into_bytes();
        if bytes == b"-" {
            bytes.clear();
            std::io::Read::read_to_end(&mut std::io::stdin(), &mut bytes)
                .map_err(|cause| Error::io("read", "standard input", cause))?;
        }
        let arguments = parse_json("arguments", &bytes)?;
        let mut backend = self.attach.open(common)?;
        (backend.bench.saves, backend.says_yes, backend.is_whole) =
            (!self.no_save, self.yes, self.whole);
        let actor = self.member.as_deref().map_or(Actor::human("user"), actor_named);
        let reply = backend.call(&actor, &self.tool, arguments, &Terminal::new(self.yes))?;
        let reply = if self.whole { reply } else { reply.fitted() };
        match (&self.output, &reply.image) {
            (Some(path), Some(image)) => std::fs::write(path, image)
                .map_err(|cause| Error::io("write", path.display(), cause))?,
            (Some(path), None) => {
                print_err!("warning: the reply has no image, so {} was not written", path.display())
            }
            (None, _) => {}
        }
        common.show(reply.data.clone().unwrap_or(json!({"text": reply.summary})), || reply.text());
        Ok(Exit::failed_if(reply.is_error))
    }
}

#[derive(Args)]
pub struct Tools {
    /// Describe only this one
    tool: Option<String>,
    /// Print the reference page
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

impl Tools {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let row = |tool: &Tool| {
            [
                tool.name.into(),
                tool.category.to_string(),
                tool.description.split_inclusive(". ").next().unwrap_or_default().into(),
            ]
        };
        match self.tool.as_deref().map(find).transpose()? {
            Some(tool) => common.show(tool.listing(), || tool.markdown()),
            None if self.markdown => terminal::write_stdout(&playcrew_tools::markdown()),
            None => common
                .show(json!({"tools": all().iter().map(Tool::listing).collect::<Json>()}), || {
                    terminal::table(["Tool", "Category", "What it does"], all().iter().map(row))
                }),
        }
        Ok(Exit::Done)
    }
}

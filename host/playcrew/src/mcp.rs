//! `playcrew mcp`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use playcrew_mcp::{Backend, Server};
use playcrew_project::{Code, Project, Result};
use playcrew_studio::Actor;
use playcrew_tools::{Client, Reply, ToolSet};
use serde_json::Value as Json;

use crate::attach::{Attach, Connection};
use crate::call::actor_named;
use crate::common::{Common, Exit, is_a_project};
use crate::leaving::PresentMembers;

#[derive(Clone, Copy, ValueEnum)]
enum Listed {
    /// Those for the main jobs, and two that find and call the rest
    Main,
    /// Those and a team's, and still fewer than 40
    Core,
    All,
}

#[derive(Args)]
pub struct Mcp {
    /// Hold the whole connection to this member's rights
    #[arg(long = "as", value_name = "ID")]
    member: Option<String>,
    /// Which tools to list. Every tool can be called
    #[arg(long, default_value = "main")]
    tools: Listed,
    #[command(flatten)]
    attach: Attach,
    /// So that `--attach FILE` reads as `--attach --socket FILE`.
    #[arg(id = "file", hide = true, requires = "attach")]
    socket: Option<PathBuf>,
}

impl Mcp {
    pub fn run(mut self, common: &Common) -> Result<Exit> {
        self.attach.socket = self.socket.or(self.attach.socket);
        let backend = self.attach.open(common)?;
        backend.server()?;
        let identify = |name: String| backend.bench.identify(&actor_named(&name), None);
        let member = self.member.map(identify).transpose()?.and_then(|(actor, _)| actor.member);
        // Broken settings must not stop the server: clients hide a failed start, but show each
        // call's error.
        _ = backend.bench.provide_scene();
        let listed = match self.tools {
            Listed::Main => ToolSet::Main,
            Listed::Core => ToolSet::Core,
            Listed::All => ToolSet::All,
        };
        let backend = &*Box::leak(Box::new(FolderCheck(backend, PresentMembers::default())));
        let served = playcrew_mcp::serve_stdio(Server { backend, member, listed });
        backend.1.set_idle(&backend.0);
        served.map(|()| Exit::Done)
    }
}

/// A client may start the server in any folder, and shows its user only the replies.
struct FolderCheck(Connection, PresentMembers);

impl Backend for FolderCheck {
    fn project(&self) -> &Project {
        self.0.project()
    }

    fn call(&self, actor: &Actor, tool: &str, given: Json, client: &dyn Client) -> Result<Reply> {
        let root = self.project().root();
        if is_a_project(root) {
            return self.0.call(actor, tool, given, client).inspect(|it| self.1.note(tool, it));
        }
        let root = root.canonicalize().unwrap_or(root.into());
        let hint = "start the server with `--project DIR`, or run `playcrew setup` in the project";
        if dirs::home_dir().and_then(|it| it.canonicalize().ok()).is_some_and(|it| it == root) {
            let error = "the server was started in the home folder, which is no project";
            return Err(Code::NotFound.error(error).hint(hint));
        }
        let note = format!(
            "{} is not a Playcrew project, and an edit makes it one. For another folder, {hint}.",
            root.display()
        );
        match self.0.call(actor, tool, given, client) {
            Ok(mut reply) => {
                reply.summary = format!("Warning: {note} {}", reply.summary);
                Ok(reply)
            }
            Err(mut error) => {
                error.hint = Some(error.hint.map_or(note.clone(), |own| format!("{own}. {note}")));
                Err(error)
            }
        }
    }
}

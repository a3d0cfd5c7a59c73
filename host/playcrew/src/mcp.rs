//! `playcrew mcp`.

use std::path::PathBuf;

use clap::Args;
use playcrew_mcp::Server;
use playcrew_project::Result;

use crate::attach::Attach;
use crate::call::actor_named;
use crate::common::{Common, Exit};
use crate::provider_args::ToolSet;

#[derive(Args)]
pub struct Mcp {
    /// Hold the whole connection to this member's rights
    #[arg(long = "as", value_name = "ID")]
    member: Option<String>,
    /// Which tools to offer
    #[arg(long, default_value = "all")]
    tools: ToolSet,
    #[command(flatten)]
    attach: Attach,
    /// So that `--attach FILE` reads as `--attach --socket FILE`.
    #[arg(id = "file", hide = true, requires = "attach")]
    socket: Option<PathBuf>,
}

impl Mcp {
    pub fn run(mut self, common: &Common) -> Result<Exit> {
        self.attach.socket = self.socket.or(self.attach.socket);
        let backend = Box::leak(Box::new(self.attach.open(common)?));
        backend.server()?;
        let identify = |name: String| backend.bench.identify(&actor_named(&name), None);
        let member = self.member.map(identify).transpose()?.and_then(|(actor, _)| actor.member);
        // Broken settings must not stop the server: clients hide a failed start, but show each
        // call's error.
        _ = backend.bench.provide_scene();
        let core_tools_only = self.tools == ToolSet::Core;
        playcrew_mcp::serve_stdio(Server { backend, member, core_tools_only })?;
        Ok(Exit::Done)
    }
}

//! Where a front end's calls are run: in this process, or in a server's.

use playcrew_project::{Error, Project, Result};
use playcrew_studio::Actor;
use playcrew_tools::{Client, Reply, Workbench};
use serde_json::Value as Json;

pub trait Engine: Sync {
    fn project(&self) -> &Project;

    fn call(&self, actor: &Actor, tool: &str, given: Json, client: &dyn Client) -> Result<Reply>;
}

impl Engine for Workbench {
    fn project(&self) -> &Project {
        &self.project
    }

    fn call(&self, actor: &Actor, tool: &str, given: Json, client: &dyn Client) -> Result<Reply> {
        Workbench::call(self, actor, tool, given, client)
    }
}

/// For a server, whose threads run tools.
pub fn runtime() -> Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.thread_stack_size(crate::STACK_BYTES).enable_all().build();
    runtime.map_err(|cause| Error::io("start", "the server", cause))
}

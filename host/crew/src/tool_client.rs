//! Calls tools as one actor.

use playcrew_project::Result;
use playcrew_studio::{Actor, Studio};
use playcrew_tools::{Client, Reply, Workbench};
use serde_json::Value as Json;

pub struct ToolClient<'a> {
    pub bench: &'a Workbench,
    pub actor: Actor,
    pub client: &'a dyn Client,
}

impl ToolClient<'_> {
    pub fn call(&self, tool: &str, arguments: Json) -> Result<Reply> {
        self.bench.call(&self.actor, tool, arguments, self.client)
    }

    pub fn view<T>(&self, read: impl FnOnce(&Studio) -> Result<T>) -> Result<T> {
        Studio::view(&self.bench.project, &self.actor, read)
    }
}

//! One actor's way to the tools.

use playcrew_project::{Code, Result};
use playcrew_studio::Actor;
use playcrew_tools::{Client, Reply, Workbench};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

pub struct Hands<'a> {
    pub bench: &'a Workbench,
    pub actor: Actor,
    pub client: &'a dyn Client,
}

impl Hands<'_> {
    pub fn call(&self, tool: &str, arguments: Json) -> Result<Reply> {
        self.bench.call(&self.actor, tool, arguments, self.client)
    }

    /// Every item of a list that a tool returns in pages under `key`.
    pub fn list<T: DeserializeOwned>(
        &self,
        tool: &str,
        mut arguments: Json,
        key: &str,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            let mut page: Json = self.call(tool, arguments.clone())?.parse()?;
            let more = Vec::deserialize(page[key].take());
            items.extend(more.map_err(|cause| {
                Code::InternalError.error(format!("`{tool}` lists something unexpected: {cause}"))
            })?);
            arguments["offset"] = page["next_offset"].take();
            if arguments["offset"].is_null() {
                return Ok(items);
            }
        }
    }
}

//! Where the server's calls are run: in this process, or in that of `playcrew serve`.

use playcrew_project::{Project, Result};
use playcrew_studio::Actor;
use playcrew_tools::{Client, Reply};
use serde_json::Value as Json;

pub trait Backend: Sync {
    fn project(&self) -> &Project;

    fn call(&self, actor: &Actor, tool: &str, given: Json, client: &dyn Client) -> Result<Reply>;
}

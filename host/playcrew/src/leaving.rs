//! Tells a server that the members of an attached client have left with it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use playcrew_mcp::Backend;
use playcrew_studio::Actor;
use playcrew_tools::{Reply, Unattended, locked};
use serde_json::json;

/// The members whose presence this client has set.
#[derive(Default)]
pub struct PresentMembers(Mutex<BTreeSet<String>>);

impl PresentMembers {
    pub fn note(&self, tool: &str, reply: &Reply) {
        let key = match tool {
            "studio_presence" => "agent",
            "studio_task_claim" => "assignee",
            _ => return,
        };
        locked(&self.0)
            .extend(reply.data.as_ref().and_then(|it| it[key].as_str()).map(String::from));
    }

    pub fn set_idle(&self, backend: &dyn Backend) {
        for member in locked(&self.0).iter() {
            let given = json!({"agent": member, "status": "idle"});
            // The server may have stopped, or the member may have been removed.
            _ = backend.call(&Actor::human("user"), "studio_presence", given, &Unattended);
        }
    }
}

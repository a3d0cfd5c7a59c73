//! What the scripts of a running scene announce and log.

use serde::{Deserialize, Serialize};

use crate::{EntityId, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub name: String,
    pub sender: Option<EntityId>,
    pub payload: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    Log,
    Warning,
    RuntimeError,
}

//! The ways to refer to an entity.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type EntityId = u32;

/// An entity's id or name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an entity's id or name")]
pub enum EntityRef {
    Id(EntityId),
    Name(String),
}

impl fmt::Display for EntityRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "#{id}"),
            Self::Name(name) => f.write_str(name),
        }
    }
}

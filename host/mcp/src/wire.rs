//! Builds the protocol's types from JSON, which is shorter than using their constructors.

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

/// `value` is always written in this crate, and never comes from a client.
pub fn from_json<T: DeserializeOwned>(value: Json) -> T {
    serde_json::from_value(value).expect("it has the protocol's form")
}

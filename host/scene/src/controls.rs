//! The keys that move the player, for a game in which they cannot be found by trying.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Controls {
    pub up: String,
    pub down: String,
    pub left: String,
    pub right: String,
    pub jump: String,
}

impl Default for Controls {
    fn default() -> Self {
        let [up, down, left, right, jump] = ["w", "s", "a", "d", "space"].map(String::from);
        Self { up, down, left, right, jump }
    }
}

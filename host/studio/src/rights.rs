//! Which tools a member may use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::roles::{Discipline, Role};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Off,
    Ask,
    Allow,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Autonomy {
    Observe,
    Ask,
    Autonomous,
}

impl Autonomy {
    pub fn of(role: Role) -> Self {
        if role.about().discipline == Discipline::Qa { Self::Observe } else { Self::Autonomous }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolCategory {
    Scene,
    Entity,
    History,
    View,
    Render,
    World,
    Asset,
    Wander,
    Code,
    Sim,
    Physics,
    Animation,
    Ui,
    Dialogue,
    Studio,
    Dcc,
    Files,
    Network,
    Tools,
    Agent,
}

/// What a tool can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    ReadOnly,
    Mutating,
    Destructive,
    /// Uses the network or another program.
    OpenWorld,
}

impl Autonomy {
    pub(crate) fn access(self, reach: Reach) -> Access {
        match (self, reach) {
            (_, Reach::ReadOnly) => Access::Allow,
            (Self::Observe, _) => Access::Off,
            (Self::Ask, _) | (_, Reach::OpenWorld) => Access::Ask,
            (Self::Autonomous, _) => Access::Allow,
        }
    }
}

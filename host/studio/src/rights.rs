//! Which tools a member may use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::roles::{Discipline, Role};
use crate::roster::Agent;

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

impl Agent {
    pub fn is_decider(&self) -> bool {
        matches!(self.discipline, Discipline::Direction | Discipline::Production)
    }

    pub fn access(&self, category: ToolCategory, reach: Reach) -> Access {
        match self.permissions.get(&category) {
            Some(explicit) => *explicit,
            None if category == ToolCategory::Studio => Access::Allow,
            None => self.autonomy.access(if category == ToolCategory::Network {
                Reach::OpenWorld
            } else {
                reach
            }),
        }
    }

    /// Names something that it may do and `other` may not.
    pub(crate) fn right_beyond(&self, other: &Self) -> Option<String> {
        let reaches = [Reach::ReadOnly, Reach::Mutating, Reach::OpenWorld];
        let exceeds = |category: &&ToolCategory| {
            reaches
                .iter()
                .any(|reach| self.access(**category, *reach) > other.access(**category, *reach))
        };
        let category = self.permissions.keys().chain(other.permissions.keys()).find(exceeds);
        let is_freer =
            self.autonomy.access(Reach::Mutating) > other.autonomy.access(Reach::Mutating);
        (category.map(|category| format!("more access to `{category}` tools")))
            .or(is_freer.then(|| format!("the autonomy `{}`", self.autonomy)))
            .or((self.max_rounds > other.max_rounds)
                .then(|| format!("{} tool rounds", self.max_rounds)))
            .or((self.budget.within(other.budget) != self.budget).then(|| "a larger budget".into()))
    }
}

impl Autonomy {
    fn access(self, reach: Reach) -> Access {
        match (self, reach) {
            (_, Reach::ReadOnly) => Access::Allow,
            (Self::Observe, _) => Access::Off,
            (Self::Ask, _) | (_, Reach::OpenWorld) => Access::Ask,
            (Self::Autonomous, _) => Access::Allow,
        }
    }
}

//! What a member is doing now. It is kept in memory only.

use playcrew_project::{json, shorten};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

const MAX_ACTIVITY_BYTES: usize = 160;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PresenceStatus {
    #[default]
    Idle,
    Working,
    Waiting,
    Blocked,
}

#[derive(Clone, Default, Serialize)]
pub struct Presence {
    pub status: PresenceStatus,
    pub activity: String,
    since: String,
}

impl Presence {
    pub(crate) fn new(status: PresenceStatus, activity: &str) -> Self {
        if status == PresenceStatus::Idle {
            return Self::default();
        }
        let activity = shorten(activity, MAX_ACTIVITY_BYTES).into();
        Self { status, activity, since: playcrew_studio::now() }
    }

    pub(crate) fn into_json(self, last_active: Option<&String>) -> Json {
        let mut idle = json!({"status": PresenceStatus::Idle});
        json::merge(&mut idle, json!({"last_active": last_active}));
        if self.status == PresenceStatus::Idle { idle } else { json::to_value(self) }
    }
}

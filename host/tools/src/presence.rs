//! What a member is doing now. It is kept in memory only.

use std::time::{Duration, Instant};

use playcrew_project::{json, shorten};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

const MAX_ACTIVITY_BYTES: usize = 160;
/// A client that has died cannot say so. A member that makes no call for this long is idle.
const LIFETIME: Duration = Duration::from_secs(300);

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
    #[serde(skip)]
    renewed: Option<Instant>,
}

impl Presence {
    pub(crate) fn new(status: PresenceStatus, activity: &str) -> Self {
        if status == PresenceStatus::Idle {
            return Self::default();
        }
        let activity = shorten(activity, MAX_ACTIVITY_BYTES).into();
        Self { status, activity, since: playcrew_studio::now(), renewed: Some(Instant::now()) }
    }

    pub(crate) fn holds_at(&self, time: Instant) -> bool {
        self.renewed.is_some_and(|it| time.duration_since(it) < LIFETIME)
    }

    pub(crate) fn renew(&mut self) {
        self.renewed = Some(Instant::now());
    }

    pub(crate) fn into_json(self, last_active: Option<&String>) -> Json {
        let mut idle = json!({"status": PresenceStatus::Idle});
        json::merge(&mut idle, json!({"last_active": last_active}));
        if self.status == PresenceStatus::Idle { idle } else { json::to_value(self) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_lapses() {
        let (presence, now) = (Presence::new(PresenceStatus::Working, "T-1"), Instant::now());
        assert!(presence.holds_at(now) && !presence.holds_at(now + LIFETIME));
    }
}

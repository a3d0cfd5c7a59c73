//! The provider that needs no model. It goes by a member's role, and reads no instructions.

mod director;
mod fixer;
mod playtester;

use playcrew_playtest::{Evidence, Severity, Targets};
use playcrew_project::Result;
use playcrew_studio::feedback::FeedbackStatus;
use playcrew_studio::loops::Assignment;
use playcrew_studio::roles::Role;
use playcrew_studio::roster::Agent;
use playcrew_studio::{FeedbackId, Object};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::hands::Hands;

pub const NAME: &str = "builtin";

/// Returns the member's report.
pub fn work(hands: &Hands, member: &Agent, assignment: &Assignment) -> Result<String> {
    let lines = match member.role {
        _ if member.is_decider() => director::triage(hands)?,
        Role::Playtester | Role::QaLead => playtester::play(hands)?,
        _ => fixer::fix(hands, &assignment.tasks)?,
    };
    Ok(if lines.is_empty() {
        "There is nothing here that rules can do.".into()
    } else {
        lines.join("\n")
    })
}

/// Feedback, as `studio_feedback_list` gives it.
#[derive(Deserialize)]
struct Item {
    id: FeedbackId,
    status: FeedbackStatus,
    severity: Severity,
    summary: String,
    target: String,
    #[serde(default)]
    fingerprint: String,
    evidence: Object,
    #[serde(default)]
    verdict: Ruled,
}

#[derive(Default, Deserialize)]
struct Ruled {
    targets: Targets,
}

impl Item {
    fn all(hands: &Hands, filter: Json) -> Result<Vec<Self>> {
        hands.list("studio_feedback_list", filter, "feedback")
    }

    /// Empty when it is not a playtest's, since people can file any JSON.
    fn evidence(&self) -> Evidence {
        Evidence::deserialize(Json::Object(self.evidence.clone())).unwrap_or_default()
    }
}

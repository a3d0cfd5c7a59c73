//! The provider that needs no model. It goes by a member's role, and reads no instructions.

mod director;
mod fixer;
mod playtester;
mod steps;

use playcrew_playtest::{Evidence, Severity, Targets};
use playcrew_project::Result;
use playcrew_studio::feedback::FeedbackStatus;
use playcrew_studio::roles::Role;
use playcrew_studio::roster::Agent;
use playcrew_studio::{FeedbackId, Object};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::hands::Hands;
use crate::transcript::{Entry, Opening, Transcript};
use steps::Steps;

pub const NAME: &str = "builtin";

/// Returns the member's report.
pub fn work(
    hands: &Hands,
    member: &Agent,
    opening: Opening,
    transcript: &mut Transcript,
) -> Result<String> {
    let has_failed = matches!(transcript.entries.last(), Some(Entry::Failure { .. }));
    let begun =
        transcript.conversation().map(|it| it.0).filter(|it| it.provider == NAME && !has_failed);
    let tasks = begun.unwrap_or(&opening).tasks.clone();
    if begun.is_none() {
        transcript.add(Entry::Opening(Opening { provider: NAME.into(), ..opening }))?;
    }
    let steps = &Steps::new(hands, transcript);
    let lines = match member.role {
        _ if member.is_decider() => director::triage(steps)?,
        Role::Playtester | Role::QaLead => playtester::play(steps)?,
        _ => fixer::fix(steps, &tasks)?,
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
    fn all(steps: &Steps, filter: Json) -> Result<Vec<Self>> {
        steps.list("studio_feedback_list", filter, "feedback")
    }

    /// Empty when it is not a playtest's, since people can file any JSON.
    fn evidence(&self) -> Evidence {
        Evidence::deserialize(Json::Object(self.evidence.clone())).unwrap_or_default()
    }
}

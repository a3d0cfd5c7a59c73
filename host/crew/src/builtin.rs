//! The provider that needs no model. It follows fixed rules for each role, and reads no
//! instructions.

mod director;
mod fixer;
mod journal;
mod playtester;
mod remedies;
pub mod reviewer;

use playcrew_project::Result;
use playcrew_results::{Evidence, Fingerprint, Severity, Targets};
use playcrew_studio::agent::Agent;
use playcrew_studio::feedback::FeedbackStatus;
use playcrew_studio::roles::Role;
use playcrew_studio::{FeedbackId, Object};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::tool_client::ToolClient;
use crate::transcript::{Entry, Opening, Transcript};
use journal::Journal;

pub const NAME: &str = "builtin";

/// Returns the member's report.
pub fn work(
    tool_client: &ToolClient,
    member: &Agent,
    opening: Opening,
    transcript: &mut Transcript,
) -> Result<String> {
    let has_failed = matches!(transcript.entries.last(), Some(Entry::Failure { .. }));
    let resumed =
        transcript.conversation().map(|it| it.0).filter(|it| it.provider == NAME && !has_failed);
    let tasks = resumed.unwrap_or(&opening).tasks.clone();
    if resumed.is_none() {
        transcript.add(Entry::Opening(Opening { provider: NAME.into(), ..opening }))?;
    }
    let journal = &Journal::new(tool_client, transcript);
    let lines = match member.role {
        _ if member.is_decider() => director::triage(journal)?,
        Role::Playtester | Role::QaLead => playtester::play(journal)?,
        _ => fixer::fix(journal, &tasks)?,
    };
    Ok(if lines.is_empty() {
        "There is nothing here that rules can do.".into()
    } else {
        lines.join("\n")
    })
}

/// Feedback, as `studio_feedback_list` gives it.
#[derive(Deserialize)]
struct FeedbackItem {
    id: FeedbackId,
    status: FeedbackStatus,
    severity: Severity,
    summary: String,
    target: String,
    #[serde(default)]
    fingerprint: Fingerprint,
    evidence: Object,
    #[serde(default)]
    verdict: Decided,
}

#[derive(Default, Deserialize)]
struct Decided {
    targets: Targets,
}

impl FeedbackItem {
    fn all(journal: &Journal, filter: Json) -> Result<Vec<Self>> {
        journal.list("studio_feedback_list", filter, "feedback")
    }

    /// Empty if the evidence does not have a playtest's form, since people can file any JSON.
    fn evidence(&self) -> Evidence {
        Evidence::deserialize(Json::Object(self.evidence.clone())).unwrap_or_default()
    }
}

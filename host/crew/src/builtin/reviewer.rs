//! Reviews the level before a loop begins, and files the faults in its shape.

use playcrew_project::{Code, Result, json};
use playcrew_results::{FindingRecord, Fingerprint};
use playcrew_studio::agent::Agent;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::tool_client::ToolClient;

#[derive(Deserialize)]
struct Reviewed {
    id: String,
    summary: String,
    findings: Vec<FindingRecord>,
}

/// A hard jump that no edit eases is left to playtests, whose deaths a `param` can be tuned on.
fn is_about_shape(finding: &FindingRecord) -> bool {
    let has_remedy = finding.diagnosis.as_ref().is_some_and(|it| it.remedy.is_some());
    finding.fingerprint.needs_a_search()
        && (has_remedy || !matches!(finding.fingerprint, Fingerprint::HardJump(_)))
}

/// Returns the member's report, or `None` if the member may not review or the level has no player.
pub fn review(tool_client: &ToolClient, member: &Agent) -> Result<Option<String>> {
    let call = |tool: &str, mut arguments: Json| {
        json::merge(&mut arguments, json!({"as": member.id}));
        tool_client.call(tool, arguments)
    };
    let Reviewed { id, summary, findings } = match call("level_review", json!({})) {
        Err(error) if [Code::NoPlayer, Code::PermissionDenied].contains(&error.code) => {
            return Ok(None);
        }
        reply => reply?.parse()?,
    };
    let mut lines = vec![format!("{id}, {summary}")];
    for mut finding in findings.into_iter().filter(is_about_shape) {
        let remedy = finding.diagnosis.take().and_then(|it| it.remedy);
        finding.details.extend(remedy.map(|it| format!(" {}", it.summary)));
        lines.push(call("studio_feedback_submit", json!(finding))?.summary);
    }
    Ok(Some(lines.join("\n")))
}

//! Plays in persona, and files what the bot finds.

use playcrew_project::{Code, Result};
use playcrew_results::{Evidence, FindingRecord};
use playcrew_studio::feedback::FeedbackStatus;
use serde::Deserialize;
use serde_json::json;

use super::{FeedbackItem, Journal};

const RUNS: u32 = 16;

#[derive(Deserialize)]
struct Played {
    id: String,
    summary: String,
    findings: Vec<FindingRecord>,
    bot_errors: Vec<String>,
}

pub fn play(journal: &Journal) -> Result<Vec<String>> {
    let played: Played =
        journal.call("playtest_run", json!({"runs": RUNS, "include_heatmap": false}))?.parse()?;
    if let Some(fault) = played.bot_errors.first() {
        return Err(Code::GuestFault.error(fault));
    }
    let (known, mut lines) = (
        FeedbackItem::all(journal, json!({}))?,
        vec![format!("{}, {}", played.id, played.summary)],
    );
    let amount = |evidence: &Evidence| evidence.measure.as_ref().map(|it| it.amount);
    for finding in played.findings {
        let makes_it_needless = |it: &FeedbackItem| match it.status {
            FeedbackStatus::Verified => finding.evidence.shows_a_fair_challenge(),
            // An item keeps the evidence of the persona that did worst, since its fix is measured
            // against that.
            status => status.needs_decision() && amount(&it.evidence()) > amount(&finding.evidence),
        };
        if !known.iter().filter(|it| it.fingerprint == finding.fingerprint).any(makes_it_needless) {
            lines.push(journal.once("studio_feedback_submit", json!(finding))?.summary);
        }
    }
    Ok(lines)
}

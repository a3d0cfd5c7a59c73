//! Plays in persona, and files what the bot finds.

use playcrew_project::{Code, Result};
use playcrew_results::{Evidence, FindingRecord};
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
        FeedbackItem::all(journal, json!({"status": "needs_decision"}))?,
        vec![format!("{}, {}", played.id, played.summary)],
    );
    let amount = |evidence: &Evidence| evidence.measure.as_ref().map(|it| it.amount);
    for finding in played.findings {
        // An item keeps the evidence of the persona that did worst, since its fix is measured
        // against that.
        let is_worse = |it: &FeedbackItem| {
            it.fingerprint == finding.fingerprint
                && amount(&it.evidence()) > amount(&finding.evidence)
        };
        if !known.iter().any(is_worse) {
            lines.push(journal.once("studio_feedback_submit", json!(finding))?.summary);
        }
    }
    Ok(lines)
}

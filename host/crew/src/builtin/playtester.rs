//! Plays in persona, and files what the bot finds.

use playcrew_playtest::{Evidence, Finding};
use playcrew_project::{Code, Result};
use serde::Deserialize;
use serde_json::json;

use super::{Item, Steps};

const RUNS: u32 = 16;

#[derive(Deserialize)]
struct Played {
    id: String,
    summary: String,
    findings: Vec<Finding>,
    bot_errors: Vec<String>,
}

pub fn play(steps: &Steps) -> Result<Vec<String>> {
    let played: Played =
        steps.call("playtest_run", json!({"runs": RUNS, "include_heatmap": false}))?.parse()?;
    if let Some(fault) = played.bot_errors.first() {
        return Err(Code::GuestFault.error(fault));
    }
    let (known, mut lines) = (
        Item::all(steps, json!({"status": "needs_decision"}))?,
        vec![format!("{}, {}", played.id, played.summary)],
    );
    let amount = |evidence: &Evidence| evidence.measure.as_ref().map(|it| it.amount);
    for finding in played.findings {
        // An item keeps the evidence of whoever fared worst, since its fix is measured on that.
        let is_worse = |it: &Item| {
            it.fingerprint == finding.fingerprint
                && amount(&it.evidence()) > amount(&finding.evidence)
        };
        if !known.iter().any(is_worse) {
            lines.push(steps.once("studio_feedback_submit", json!(finding))?.summary);
        }
    }
    Ok(lines)
}

//! Mends a fault in the level's shape, with `level_fix`.

use playcrew_project::Result;
use playcrew_results::Mend;
use serde::Deserialize;
use serde_json::json;

use super::{FeedbackItem, Journal};

/// How the reason begins that a finding is not mended.
pub const FAILED: &str = "No remedy mends this";

#[derive(Deserialize)]
struct Fixed {
    mends: Vec<Mend>,
}

/// What was done, or else why it is not mended.
pub fn mend(journal: &Journal, item: &FeedbackItem) -> Result<Result<String, String>> {
    // An audit, or a review of the level as it was, may name the same fault otherwise.
    let Fixed { mends } =
        journal.call("level_fix", json!({"findings": [item.fingerprint.kind()]}))?.parse()?;
    let own = Vec::from_iter(mends.iter().filter(|it| it.fingerprint == item.fingerprint));
    let concerned = if own.is_empty() { Vec::from_iter(&mends) } else { own };
    if let Some(why) = concerned.iter().find_map(|it| it.reason.as_ref()) {
        return Ok(Err(format!("{FAILED}: {}.", why.trim_end_matches('.'))));
    }
    let edits = Vec::from_iter(
        concerned.iter().filter_map(|it| Some(it.remedy.as_ref()?.summary.as_str())),
    );
    Ok(Ok(if edits.is_empty() { "A review no longer finds it.".into() } else { edits.join(" ") }))
}

//! The proof of a mend, in words.

use playcrew_results::{COMPLETION, Comparison, Trend};

/// Leaves out the counts of other findings, since all of a fix's edits are played together.
pub fn proof_in_words(proof: &Comparison) -> String {
    let lead = proof.rationale.lead.as_ref();
    let own = lead.and_then(|name| proof.rows.get_key_value(name));
    let others = proof.rows.iter().filter(|(name, row)| {
        [COMPLETION, "deaths"].contains(&name.as_str())
            && row.verdict != Trend::Same
            && Some(*name) != lead
    });
    let rows = Vec::from_iter(own.into_iter().chain(others).map(|(name, row)| row.describe(name)));
    format!("Proved on {} paired runs: {}.", proof.rationale.paired_runs, rows.join(", "))
}

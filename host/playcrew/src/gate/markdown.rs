//! A gate's outcomes as a Markdown summary for CI.

use super::Gate;
use super::junit::printable;

fn plain(text: &str) -> String {
    playcrew_project::markdown_text(&printable(text))
}

impl Gate {
    pub(super) fn markdown(&self, command: &str) -> String {
        let verdict = match self.misses() {
            0 if self.doubts.is_empty() => "passed".into(),
            0 => "was inconclusive".into(),
            misses => format!("failed {misses} of {} checks", self.outcomes.len()),
        };
        let mut text = format!("## `{command}` {verdict}\n\n{}\n", plain(&self.headline));
        text.extend(
            (!self.outcomes.is_empty()).then_some("\n| | Check | Outcome |\n|---|---|---|\n"),
        );
        for outcome in &self.outcomes {
            let mark = if outcome.passed { "ok" } else { "**miss**" };
            text +=
                &format!("| {mark} | {} | {} |\n", plain(&outcome.name), plain(&outcome.detail));
        }
        text.extend((!self.notes.is_empty()).then_some("\n"));
        text.extend(self.notes.iter().map(|note| format!("- {}\n", plain(note))));
        text.extend((!self.doubts.is_empty()).then_some("\nWhat the search left:\n\n"));
        text.extend(self.doubts.iter().map(|it| format!("- {}\n", plain(it))));
        text
    }
}

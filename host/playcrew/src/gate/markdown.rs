//! A gate's outcomes as a Markdown summary for CI.

use super::Gate;
use playcrew_report::junit::printable;

fn escape(text: &str) -> String {
    playcrew_project::markdown_text(&printable(text))
}

impl Gate {
    pub(super) fn markdown(&self, command: &str) -> String {
        let verdict = match self.failures() {
            0 if self.inconclusive.is_empty() => "passed".into(),
            0 => "was inconclusive".into(),
            failures => format!("failed {failures} of {} checks", self.outcomes.len()),
        };
        let mut text = format!("## `{command}` {verdict}\n\n{}\n", escape(&self.headline));
        if !self.outcomes.is_empty() {
            text += "\n| | Check | Outcome |\n|---|---|---|\n";
        }
        for outcome in &self.outcomes {
            let mark = if outcome.passed { "ok" } else { "**miss**" };
            text +=
                &format!("| {mark} | {} | {} |\n", escape(&outcome.name), escape(&outcome.detail));
        }
        if !self.notes.is_empty() {
            text += "\n";
        }
        text.extend(self.notes.iter().map(|note| format!("- {}\n", escape(note))));
        if !self.inconclusive.is_empty() {
            text += "\nWhat the search left:\n\n";
        }
        text.extend(self.inconclusive.iter().map(|it| format!("- {}\n", escape(it))));
        text
    }
}

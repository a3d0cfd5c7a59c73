//! A gate's outcomes, as the files that CI reads.

use maud::{PreEscaped, html};

use super::Gate;

/// XML has no way to write these.
fn printable(text: &str) -> String {
    crate::terminal::harmless(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn plain(text: &str) -> String {
    playcrew_project::markdown_text(&printable(text))
}

impl Gate {
    pub(super) fn junit(&self, command: &str) -> String {
        // CI takes a skipped test for a pass, so a search that could not tell is an error.
        let (failures, errors) = (self.misses(), usize::from(!self.doubts.is_empty()));
        let (tests, doubts) = (self.outcomes.len() + errors, printable(&self.doubts.join("; ")));
        let document = html! {
            (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
            testsuites tests=(tests) failures=(failures) errors=(errors) {
                testsuite name=(command) tests=(tests) failures=(failures) errors=(errors) {
                    @for outcome in &self.outcomes {
                        @let detail = printable(&outcome.detail);
                        "\n"
                        testcase classname=(command) name=(printable(&outcome.name)) {
                            @if outcome.passed { system-out { (detail) } } @else { failure message=(detail) { (detail) } }
                        }
                    }
                    @if errors > 0 {
                        "\n"
                        testcase classname=(command) name="the search is complete" { error type="inconclusive" message=(doubts) { (doubts) } }
                    }
                    "\n"
                    system-out { (printable(&self.headline)) @for note in &self.notes { "\n" (printable(note)) } }
                }
            }
            "\n"
        };
        document.into_string()
    }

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

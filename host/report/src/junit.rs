//! Writes the outcomes of checks as JUnit XML.

use maud::{PreEscaped, html};

/// One test suite.
pub struct Suite<'a> {
    pub name: &'a str,
    pub cases: Vec<Case<'a>>,
    /// Why cases that pass may prove nothing.
    pub inconclusive: &'a [String],
    pub headline: &'a str,
    pub notes: &'a [String],
}

pub struct Case<'a> {
    pub name: &'a str,
    pub passed: bool,
    pub detail: &'a str,
}

/// Replaces control characters, and the two other code points that XML cannot hold.
pub fn printable(text: &str) -> String {
    let is_refused = |letter: char| match letter {
        '\n' | '\t' => false,
        '\u{fffe}' | '\u{ffff}' => true,
        _ => letter.is_control(),
    };
    text.replace(is_refused, "\u{fffd}")
}

impl Suite<'_> {
    pub fn to_xml(&self) -> String {
        let failures = self.cases.iter().filter(|it| !it.passed).count();
        // CI takes a skipped test for a pass, so an inconclusive search is reported as an error.
        let errors = usize::from(!self.inconclusive.is_empty());
        let (tests, inconclusive) =
            (self.cases.len() + errors, printable(&self.inconclusive.join("; ")));
        let document = html! {
            (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
            testsuites tests=(tests) failures=(failures) errors=(errors) {
                testsuite name=(self.name) tests=(tests) failures=(failures) errors=(errors) {
                    @for case in &self.cases {
                        @let detail = printable(case.detail);
                        "\n"
                        testcase classname=(self.name) name=(printable(case.name)) {
                            @if case.passed { system-out { (detail) } } @else { failure message=(detail) { (detail) } }
                        }
                    }
                    @if errors > 0 {
                        "\n"
                        testcase classname=(self.name) name="the search is complete" { error type="inconclusive" message=(inconclusive) { (inconclusive) } }
                    }
                    "\n"
                    system-out { (printable(self.headline)) @for note in self.notes { "\n" (printable(note)) } }
                }
            }
            "\n"
        };
        document.into_string()
    }
}

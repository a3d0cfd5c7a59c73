//! The checks that a command was given, and their outcomes.

mod check;
mod markdown;

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_project::{Error, Result};
use playcrew_report::junit;
use serde::Serialize;

use crate::common::Exit;
use crate::terminal::table;
pub use check::Check;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For CI")]
pub struct ReportArgs {
    /// Write each check's outcome here, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a summary here, as Markdown
    #[arg(long, visible_alias = "summary", value_name = "FILE")]
    markdown: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub name: String,
    pub passed: bool,
    pub detail: String,
}

#[derive(Default)]
pub struct Gate {
    pub headline: String,
    pub outcomes: Vec<Outcome>,
    /// Extra lines for the summary.
    pub notes: Vec<String>,
    /// The reasons why checks that passed may prove nothing. With any, the gate does not pass.
    pub inconclusive: Vec<String>,
}

impl Gate {
    pub fn add(&mut self, name: impl Into<String>, passed: bool, detail: impl Into<String>) {
        self.outcomes.push(Outcome { name: name.into(), passed, detail: detail.into() });
    }

    pub fn failures(&self) -> usize {
        self.outcomes.iter().filter(|it| !it.passed).count()
    }

    pub fn exit(&self) -> Exit {
        match (self.failures(), self.inconclusive.len()) {
            (1.., _) => Exit::Failed,
            (0, 1..) => Exit::Inconclusive,
            (0, 0) => Exit::Done,
        }
    }

    /// The text for the terminal, which is empty if there are no checks.
    pub fn describe(&self) -> String {
        let mut text = self.describe_checks();
        if !self.inconclusive.is_empty() {
            text += "\n\nWhat the search left:";
            text.extend(self.inconclusive.iter().map(|it| format!("\n- {it}")));
        }
        text
    }

    fn describe_checks(&self) -> String {
        let row = |it: &Outcome| {
            [if it.passed { "ok" } else { "MISS" }.into(), it.name.clone(), it.detail.clone()]
        };
        match self.outcomes.is_empty() {
            true => String::new(),
            false => {
                format!("\n\n{}", table(["", "Check", "Outcome"], self.outcomes.iter().map(row)))
            }
        }
    }

    fn junit(&self, command: &str) -> String {
        let Self { headline, outcomes, notes, inconclusive } = self;
        let cases = outcomes.iter().map(|it| junit::Case {
            name: &it.name,
            passed: it.passed,
            detail: &it.detail,
        });
        junit::Suite { name: command, cases: cases.collect(), inconclusive, headline, notes }
            .to_xml()
    }

    /// Adds `passed` and `checks` to a command's JSON.
    pub fn attach(&self, data: &mut serde_json::Value) {
        if !self.outcomes.is_empty() || !self.inconclusive.is_empty() {
            (data["passed"], data["checks"]) =
                (matches!(self.exit(), Exit::Done).into(), serde_json::json!(self.outcomes));
        }
    }
}

impl ReportArgs {
    /// CI reads these files whatever happened, so an error is written to them too.
    pub fn write(&self, command: &str, outcome: Result<&Gate, &Error>) -> Result<()> {
        let mut failed_gate =
            Gate { headline: "It did not run to its end.".into(), ..Gate::default() };
        let gate = outcome.unwrap_or_else(|error| {
            failed_gate.add("the command runs", false, error.to_string());
            &failed_gate
        });
        self.junit.iter().try_for_each(|path| save(path, gate.junit(command)))?;
        self.markdown.iter().try_for_each(|path| save(path, gate.markdown(command)))
    }
}

/// Writes a file at a path that the user gave, and creates its folder.
pub fn save(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(path, contents))
        .map_err(|cause| Error::io("write", path.display(), cause))
}

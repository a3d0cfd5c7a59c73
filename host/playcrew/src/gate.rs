//! What a command was asked to hold the game to, and whether it holds.

mod check;
mod junit;
mod markdown;

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_project::{Error, Result};
use serde::Serialize;

use crate::common::Ending;
use crate::terminal::table;
pub use check::Check;

#[derive(Args, Default)]
#[command(next_help_heading = "For CI")]
pub struct Reports {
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
    /// What else a reader of the summary should know.
    pub notes: Vec<String>,
    /// Why checks that hold may prove nothing. With any, the gate does not pass.
    pub doubts: Vec<String>,
}

impl Gate {
    pub fn add(&mut self, name: impl Into<String>, passed: bool, detail: impl Into<String>) {
        self.outcomes.push(Outcome { name: name.into(), passed, detail: detail.into() });
    }

    pub fn misses(&self) -> usize {
        self.outcomes.iter().filter(|it| !it.passed).count()
    }

    pub fn ending(&self) -> Ending {
        match (self.misses(), self.doubts.len()) {
            (1.., _) => Ending::Failed,
            (0, 1..) => Ending::Inconclusive,
            (0, 0) => Ending::Done,
        }
    }

    /// For the terminal. Empty with no checks.
    pub fn describe(&self) -> String {
        let mut text = self.describe_checks();
        if !self.doubts.is_empty() {
            text += "\n\nWhat the search left:";
            text.extend(self.doubts.iter().map(|it| format!("\n- {it}")));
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
        let Self { headline, outcomes, notes, doubts } = self;
        let cases = outcomes.iter().map(|it| junit::Case {
            name: &it.name,
            passed: it.passed,
            detail: &it.detail,
        });
        junit::Suite { name: command, cases: cases.collect(), doubts, headline, notes }.to_xml()
    }

    /// Adds `passed` and `checks` to a command's JSON.
    pub fn attach(&self, data: &mut serde_json::Value) {
        if !self.outcomes.is_empty() || !self.doubts.is_empty() {
            (data["passed"], data["checks"]) =
                (matches!(self.ending(), Ending::Done).into(), serde_json::json!(self.outcomes));
        }
    }
}

impl Reports {
    /// CI reads these files whatever happened, so an error is written to them too.
    pub fn write(&self, command: &str, outcome: Result<&Gate, &Error>) -> Result<()> {
        let mut broken = Gate { headline: "It did not run to its end.".into(), ..Gate::default() };
        let gate = outcome.unwrap_or_else(|error| {
            broken.add("the command runs", false, error.to_string());
            &broken
        });
        self.junit.iter().try_for_each(|path| save(path, gate.junit(command)))?;
        self.markdown.iter().try_for_each(|path| save(path, gate.markdown(command)))
    }
}

/// To a path that the user gave.
pub fn save(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(path, contents))
        .map_err(|cause| Error::io("write", path.display(), cause))
}

//! A playtest's reply, and how it is printed and checked.

use playcrew_project::counted;
use playcrew_results::{FindingRecord, Metrics, Number};
use playcrew_studio::PlaytestId;
use playcrew_studio::playtests::Files;
use serde::{Deserialize, Serialize};

use crate::common::Common;
use crate::gate::{Check, Gate};
use crate::terminal::table;

#[derive(Deserialize)]
struct Perf {
    renderer: String,
    software_renderer: bool,
}

#[derive(Deserialize)]
struct Run {
    completed: bool,
    quit: bool,
    player_lost: bool,
    deaths: Vec<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
pub struct PlaytestReply {
    pub id: PlaytestId,
    summary: String,
    metrics: Metrics,
    perf: Perf,
    screenshots: Vec<serde::de::IgnoredAny>,
    pub findings: Vec<FindingRecord>,
    files: Files,
    runs: Vec<Run>,
    pub warnings: Vec<String>,
    pub bot_errors: Vec<String>,
    /// What an audit could not try.
    #[serde(default)]
    left: Vec<String>,
}

/// The runs that did not reach the goal, counted by the reason.
#[derive(Default, Serialize)]
pub struct Unfinished {
    timed_out: usize,
    /// The timed-out runs with no death, which may only have needed more time.
    timed_out_unharmed: usize,
    /// The player gave up, or was lost for good.
    failed: usize,
}

impl std::fmt::Display for Unfinished {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { timed_out, timed_out_unharmed, failed } = self;
        let failed = counted(failed, "run");
        write!(f, "{failed} failed (gave up or lost the player) and {timed_out} timed out")?;
        match timed_out_unharmed {
            0 => Ok(()),
            count => write!(f, ", {count} of them without a death, so a longer --seconds may help"),
        }
    }
}

impl PlaytestReply {
    pub fn unfinished(&self) -> Unfinished {
        let mut counts = Unfinished::default();
        for run in self.runs.iter().filter(|it| !it.completed) {
            let has_failed = run.quit || run.player_lost;
            counts.failed += usize::from(has_failed);
            counts.timed_out += usize::from(!has_failed);
            counts.timed_out_unharmed += usize::from(!has_failed && run.deaths.is_empty());
        }
        counts
    }

    pub fn headline(&self) -> String {
        format!("{}, {}", self.id, self.summary)
    }

    pub fn gate(&self, checks: &[Check]) -> Gate {
        let mut gate =
            Gate { headline: self.headline(), inconclusive: self.left.clone(), ..Gate::default() };
        for check in checks {
            let (holds, mut detail) = check.apply(&self.metrics);
            if check.metric == "completion_rate" && self.runs.iter().any(|it| !it.completed) {
                detail += &format!(": {}", self.unfinished());
            }
            gate.add(check.to_string(), holds, detail);
        }
        if let Some(error) = self.bot_errors.first() {
            gate.add("the bot does not fault", false, error);
        }
        gate
    }

    pub fn describe(&self, common: &Common) -> String {
        // A shard of an audit has judged nothing.
        if self.metrics.0.is_empty() {
            return self.headline();
        }
        let metrics =
            self.metrics.0.iter().map(|(name, value)| [name.clone(), Number::or_never(*value)]);
        let findings = self
            .findings
            .iter()
            .map(|it| [it.severity.to_string(), it.category.to_string(), it.summary.clone()]);
        let findings = if self.findings.is_empty() {
            if self.left.is_empty() {
                "No findings."
            } else {
                "It could not tell whether the level is sound."
            }
            .into()
        } else {
            table(["Severity", "Category", "Finding"], findings)
        };
        let [page, report, heatmap] = [&self.files.page, &self.files.report, &self.files.heatmap]
            .map(|path| common.project.join(path.as_str()));
        let metrics = table(["Metric", "Value"], metrics);
        let Perf { renderer, software_renderer } = &self.perf;
        let screenshots_line = match (self.screenshots.len(), software_renderer) {
            (count, true) => format!(
                "\nScreenshots beside it: {count}, by {renderer}. With no graphics card, est_fps is low."
            ),
            (0, false) => String::new(),
            (count, false) => format!("\nScreenshots beside it: {count}, by {renderer}."),
        };
        format!(
            "{}, {}\n\n{metrics}\n\n{findings}\n\nPage:    {}\nReport:  {}\nHeatmap: {}{screenshots_line}",
            self.id,
            self.summary,
            page.display(),
            report.display(),
            heatmap.display()
        )
    }
}

//! What a playtest or an audit found: `report.json`.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use playcrew_project::json::round;
use playcrew_scene::EventClass;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::config::Config;
use crate::finding::{Evidence, Finding, FindingRecord};
use crate::metrics::{Metrics, Number};
use crate::perf::Perf;
use crate::replay::Replay;
use crate::review::{Review, StoredRun};
use crate::run::{Point, Run};
use crate::shard::Shard;

const MAX_WARNINGS: usize = 50;

#[derive(Debug, Serialize)]
pub struct Extent {
    pub min: Point,
    pub max: Point,
}

/// How a level's maps are divided into floors.
#[derive(Clone, Default)]
pub struct Floors {
    /// The heights between the floors, lowest first.
    pub cuts: Vec<f32>,
    /// The vertical offset from a player's position to its feet.
    pub to_feet: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ScreenshotReason {
    Death,
    Goal,
    Stuck,
    Quit,
    Periodic,
    End,
    Finding,
}

#[derive(Debug, Serialize)]
pub struct Screenshot {
    pub file: String,
    pub run: usize,
    pub t: Number,
    pub reason: ScreenshotReason,
    #[serde(skip)]
    pub png: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuditOutcome {
    Faults,
    /// It ran out of things to try, and found nothing.
    Clean,
    Inconclusive,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conclusion {
    pub outcome: AuditOutcome,
    /// The reasons why the search may have missed something. Empty if it ran out of things to try.
    pub left: Vec<String>,
}

impl Conclusion {
    pub fn new(findings: usize, left: Vec<String>) -> Self {
        let outcome = match (findings, left.len()) {
            (1.., _) => AuditOutcome::Faults,
            (0, 0) => AuditOutcome::Clean,
            (0, _) => AuditOutcome::Inconclusive,
        };
        Self { outcome, left }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub scene: String,
    pub config: Config,
    /// Set if it holds only some of the runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The data that is needed to merge this shard with the others, as JSON.
    #[serde(skip)]
    pub part: Option<String>,
    pub summary: String,
    /// Only an audit has one.
    #[serde(flatten)]
    pub conclusion: Option<Conclusion>,
    #[serde(flatten)]
    pub review: Option<Review>,
    /// The seconds that a run had. An audit and a person have no such limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<Number>,
    pub metrics: Metrics,
    pub perf: Perf,
    /// The total deaths by cause, most frequent first.
    pub death_causes: IndexMap<String, u32>,
    pub event_classes: BTreeMap<String, EventClass>,
    pub goals: Vec<String>,
    pub hazards: Vec<String>,
    pub level_bounds: Extent,
    /// Leaves out the runs in which the bot faulted.
    pub runs: Vec<Run>,
    pub bot_faults: usize,
    /// The errors of the first few runs in which the bot faulted.
    pub bot_errors: Vec<String>,
    pub screenshots: Vec<Screenshot>,
    /// One for each run.
    #[serde(skip)]
    pub replays: Vec<Replay>,
    pub heatmap: &'static str,
    pub warnings: Vec<String>,
    /// The most severe first. Files and replies have [`Self::finding_records`].
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// Once it is stored: its id, and the paths of its pictures.
    #[serde(skip)]
    pub stored_as: Option<(String, Vec<String>)>,
}

impl Report {
    pub const HEATMAP: &str = "heatmap.png";
    pub const PAGE: &str = "report.html";

    /// What an audit could not try.
    pub fn search_gaps(&self) -> &[String] {
        self.conclusion.as_ref().map_or(&[], |it| &it.left)
    }

    /// Adds the warnings that the report does not have yet. Past a limit they are only counted.
    pub fn warn<'a>(&mut self, warnings: impl IntoIterator<Item = &'a String>) {
        let new = warnings.into_iter().filter(|it| !self.warnings.contains(it));
        let new = IndexSet::<_>::from_iter(new);
        let room = MAX_WARNINGS.saturating_sub(self.warnings.len());
        let unlisted = new.len().saturating_sub(room);
        self.warnings.extend(new.into_iter().take(room).cloned());
        if unlisted > 0 {
            self.warnings.push(format!("and {unlisted} more warnings"));
        }
    }

    /// Counts the milliseconds that a frame takes to draw into `est_fps`.
    pub fn set_frame_cost(&mut self, milliseconds: f64) {
        let fps = Number(round(Metrics::frame_rate(self.perf.avg_tick_ms.0 + milliseconds), 1));
        (self.perf.render_ms, self.perf.est_fps) = (Number::of(milliseconds), fps);
        if let Some(value) = self.metrics.0.get_mut("est_fps") {
            *value = Some(fps);
        }
    }

    /// The findings in words, each with its evidence.
    pub fn finding_records(&self) -> Vec<FindingRecord> {
        let (playtest, captures) = self.stored_as.clone().unwrap_or_default();
        let record = |finding: &Finding| {
            let mut base = finding.to_record();
            let stored = base.diagnosis.as_mut().and_then(|it| it.replay.as_mut()).map(|it| {
                if it.playtest.is_empty() {
                    it.playtest.clone_from(&playtest);
                }
                it.clone()
            });
            let own = finding.run.map(|run| StoredRun { playtest: playtest.clone(), run });
            let repro = match stored.or(own) {
                Some(run) => json!({"tool": "playtest_replay", "args": run}),
                None => json!({"tool": "playtest_run", "args": self.config}),
            };
            let (metrics, playtest, mut captures) =
                (self.metrics.clone(), playtest.clone(), captures.clone());
            // Each run of a search shows one finding, and says nothing about the others.
            if self.conclusion.is_some() {
                let others = self.screenshots.iter().filter(|it| Some(it.run) != finding.run);
                captures.retain(|path| others.clone().all(|it| !path.ends_with(&it.file)));
            }
            FindingRecord {
                evidence: Evidence { metrics, repro, playtest, captures, ..base.evidence },
                ..base
            }
        };
        self.findings.iter().map(record).collect()
    }
}

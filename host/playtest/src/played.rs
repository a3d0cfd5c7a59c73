//! All that is kept of one finished run.

use std::collections::BTreeMap;

use playcrew_results::{FindingRecord, Replay, Run, TickTimes};
use playcrew_sandbox::Fault;
use playcrew_scene::EventClass;
use serde::{Deserialize, Serialize};

use crate::attempt::Attempt;
use crate::recorder::RunRecorder;

/// Only this many runs keep their trajectory and events.
pub(crate) const DETAILED_RUNS: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct PlayedRun {
    pub run: Run,
    #[serde(rename = "tape")]
    pub replay: Replay,
    /// The findings that the bot filed.
    pub findings: Vec<FindingRecord>,
    pub warnings: Vec<String>,
    pub classes: BTreeMap<String, EventClass>,
    pub tick_times: TickTimes,
}

impl PlayedRun {
    pub fn without_details(mut self) -> Self {
        (self.run.trajectory, self.run.events) = Default::default();
        self
    }

    pub fn of(mut attempt: Attempt, tick_times: TickTimes) -> Self {
        let ((run, replay), RunRecorder { warnings, classes, .. }) =
            (attempt.finish(), attempt.recorder);
        Self { run, replay, findings: Vec::new(), warnings, classes, tick_times }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct RunSet {
    pub played: Vec<PlayedRun>,
    /// The bot's faults, each with its run's seed.
    pub faults: Vec<(u64, Fault)>,
}

impl RunSet {
    pub(crate) fn add(&mut self, outcome: Result<PlayedRun, (u64, Fault)>) {
        match outcome {
            Ok(played) if self.played.len() < DETAILED_RUNS => self.played.push(played),
            Ok(played) => self.played.push(played.without_details()),
            Err(fault) => self.faults.push(fault),
        }
    }
}

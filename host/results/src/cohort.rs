//! The runs of one playtest, in brief, to be shown beside those of others.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::config::{Arguments, Config};
use crate::report::Report;
use crate::run::Run;

#[derive(Deserialize)]
pub struct RunSummary {
    pub time_to_goal: Option<f64>,
    pub deaths: Vec<IgnoredAny>,
    pub stuck_seconds: f64,
}

/// The runs of one playtest. It can be deserialized from a stored report.
#[derive(Deserialize)]
pub struct Cohort {
    pub id: String,
    config: Arguments,
    pub runs: Vec<RunSummary>,
}

impl Cohort {
    pub fn of(id: &str, report: &Report) -> Self {
        let summary = |it: &Run| RunSummary {
            time_to_goal: it.time_to_goal.map(|it| it.0),
            deaths: vec![IgnoredAny; it.deaths.len()],
            stuck_seconds: it.stuck_seconds.0,
        };
        Self {
            id: id.into(),
            config: report.config.arguments(),
            runs: report.runs.iter().map(summary).collect(),
        }
    }

    pub fn player(&self) -> String {
        self.config.player_name()
    }

    pub fn is_an_audit(&self) -> bool {
        self.config.policy.as_deref().is_some_and(Config::is_a_search)
    }
}

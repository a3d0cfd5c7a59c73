//! What a QA lead would file from a report.

use std::collections::BTreeMap;

use glam::Vec3;
use indexmap::{IndexMap, IndexSet};
use playcrew_project::json::{round, to_value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::places::Place;
use crate::report::{Point, position};
use crate::{Course, Metrics, Number, Report};

const MAX_POSITIONS: usize = 6;
const MAX_OTHER_ERRORS: usize = 20;
const MAX_FINDINGS_OF_A_KIND: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Fun,
    Difficulty,
    Clarity,
    Visuals,
    Audio,
    Performance,
    Bug,
    Narrative,
    Accessibility,
}

impl Category {
    /// The metrics that show whether feedback of this kind was met.
    pub fn metrics(self) -> &'static [&'static str] {
        match self {
            Self::Difficulty => &["deaths", "completion_rate", "time_to_goal", "fails", "damage"],
            Self::Clarity | Self::Accessibility => {
                &["stuck_seconds", "completion_rate", "time_to_goal"]
            }
            Self::Performance => &["est_fps", "avg_tick_ms", "p95_tick_ms"],
            Self::Bug => &[
                "script_errors",
                "fails",
                "stuck_seconds",
                "unreachable_goals",
                "softlocks",
                "leaks",
                "skips",
            ],
            Self::Fun => &["completion_rate", "quit_rate", "coverage"],
            Self::Visuals | Self::Audio | Self::Narrative => &[],
        }
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

/// How much of which metric a finding accounts for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub metric: String,
    pub amount: Number,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub metrics: Metrics,
    /// The call that repeats the playtest.
    pub repro: Value,
    pub playtest: String,
    pub captures: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub positions: Vec<Point>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<Measure>,
}

impl Evidence {
    /// The studio stores evidence as free JSON, since people file it too.
    pub fn into_map(self) -> Map<String, Value> {
        if let Value::Object(map) = to_value(self) { map } else { Map::new() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub category: Category,
    pub severity: Severity,
    pub summary: String,
    pub details: String,
    pub target: String,
    pub fingerprint: String,
    pub evidence: Evidence,
}

fn evidence(metric: &str, amount: f64, places: Vec<Point>) -> Evidence {
    let positions = places
        .iter()
        .step_by((places.len() / MAX_POSITIONS).max(1))
        .take(MAX_POSITIONS)
        .copied()
        .collect();
    Evidence {
        positions,
        measure: Some(Measure { metric: metric.into(), amount: Number::of(amount) }),
        ..Evidence::default()
    }
}

/// The most severe first, and a warning for each kind that has too many to list. `filed` are the
/// policy's own.
pub(crate) fn of(
    report: &Report,
    course: &Course,
    mut filed: Vec<Finding>,
) -> (Vec<Finding>, Vec<String>) {
    filed.sort_by_key(|it| std::cmp::Reverse(it.severity));
    let mut own = IndexMap::new();
    for finding in filed {
        own.entry(finding.fingerprint.clone()).or_insert(finding);
    }
    let mut warnings = Vec::new();
    let mut worst = |kind: &str, all: &mut dyn Iterator<Item = Finding>| {
        let kept = Vec::from_iter(all.take(MAX_FINDINGS_OF_A_KIND));
        let rest = all.count();
        if rest > 0 {
            warnings.push(format!(
                "the worst {} {kind} are listed, and {rest} more are not",
                kept.len()
            ));
        }
        kept
    };
    let single = [completion(report), script_errors(report), quitting(report), slow_ticks(report)]
        .into_iter()
        .flatten();
    let mut all = worst("causes of death", &mut deaths(report));
    all.extend(worst("places where players stick", &mut stuck(report, course)));
    all.extend(single);
    all.extend(worst("findings of the bot's own", &mut own.into_values()));
    for finding in &mut all {
        finding.evidence.metrics = report.metrics.clone();
        finding.evidence.repro = json!({"tool": "playtest_run", "args": report.config});
    }
    all.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    (all, warnings)
}

fn deaths(report: &Report) -> impl Iterator<Item = Finding> {
    report.death_causes.iter().map(|(cause, total)| {
        let (runs, rate) = (report.runs.len(), f64::from(*total) / report.runs.len() as f64);
        let by_run = || {
            report.runs.iter().map(|run| run.deaths.iter().filter(|death| death.cause == *cause))
        };
        let affected = by_run().filter(|deaths| deaths.clone().next().is_some()).count();
        Finding {
            category: Category::Difficulty,
            severity: if rate >= 2.0 {
                Severity::High
            } else if rate >= 0.7 {
                Severity::Medium
            } else {
                Severity::Low
            },
            summary: format!("Players die {} times a run to {cause}", round(rate, 2)),
            details: format!(
                "{total} deaths in {affected} of {runs} runs. The heatmap marks each with a cross."
            ),
            target: cause.clone(),
            fingerprint: format!("deaths:{cause}"),
            evidence: evidence(
                "deaths",
                rate,
                by_run().flatten().map(|death| death.position).collect(),
            ),
        }
    })
}

/// The worst first.
fn stuck(report: &Report, course: &Course) -> impl Iterator<Item = Finding> {
    let mut cells = BTreeMap::<Place, (f64, Vec<Point>)>::new();
    for period in report.runs.iter().flat_map(|run| &run.stuck) {
        let feet =
            position(&period.position) + course.scout().map_or(Vec3::ZERO, |it| it.kit.to_feet);
        let (seconds, places) = cells.entry(course.place_of(feet)).or_default();
        *seconds += (period.end.0 - period.start.0) / report.runs.len() as f64;
        places.push(period.position);
    }
    let mut long = Vec::from_iter(cells.into_iter().filter(|(_, (seconds, _))| *seconds >= 1.5));
    long.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
    long.into_iter().map(|(place, (seconds, places))| Finding {
        category: Category::Clarity,
        severity: if seconds > 6.0 { Severity::High } else { Severity::Medium },
        summary: format!(
            "Players are stuck for {} s a run near {}",
            round(seconds, 1),
            to_value(places[0])
        ),
        details: format!(
            "{} times, a player pushed on for 2 s or more and got nowhere.",
            places.len()
        ),
        target: format!("position {}", to_value(places[0])),
        fingerprint: format!("stuck:{place}"),
        evidence: evidence("stuck_seconds", seconds, places),
    })
}

/// A run that was only short of time says nothing against the level.
fn completion(report: &Report) -> Option<Finding> {
    let unfinished: Vec<_> =
        report.runs.iter().filter(|run| !run.completed && (run.quit || run.player_lost)).collect();
    if unfinished.is_empty() || report.goals.is_empty() {
        return None;
    }
    let rate = 1.0 - unfinished.len() as f64 / report.runs.len() as f64;
    let (quit, lost) = (
        unfinished.iter().filter(|run| run.quit).count(),
        unfinished.iter().filter(|run| run.player_lost).count(),
    );
    let places = unfinished
        .iter()
        .map(|run| run.deaths.last().map_or(run.end_position, |death| death.position));
    Some(Finding {
        category: if rate == 0.0 { Category::Clarity } else { Category::Difficulty },
        severity: if rate == 0.0 {
            Severity::High
        } else if rate < 0.5 {
            Severity::Medium
        } else {
            Severity::Low
        },
        summary: format!(
            "{} of {} runs do not reach the goal",
            unfinished.len(),
            report.runs.len()
        ),
        details: format!("{quit} gave up and {lost} lost the player."),
        target: "goal".into(),
        fingerprint: "completion".into(),
        evidence: evidence("completion_rate", 1.0 - rate, places.collect()),
    })
}

/// Script errors are one finding, which names the first. This tells of the rest.
pub(crate) fn other_errors(errors: impl Iterator<Item = impl std::fmt::Display>) -> String {
    errors.take(MAX_OTHER_ERRORS).map(|it| format!("\nAlso: {it}")).collect()
}

fn script_errors(report: &Report) -> Option<Finding> {
    let errors = IndexSet::<_>::from_iter(report.runs.iter().flat_map(|run| &run.errors));
    let (first, count) = (*errors.first()?, report.metrics.get("script_errors")?);
    Some(Finding {
        category: Category::Bug,
        severity: Severity::Critical,
        summary: format!("Script error: {first}"),
        details: format!(
            "{count} errors over {} runs. Each run lists its first ones under `errors`.{}",
            report.runs.len(),
            other_errors(errors.iter().skip(1))
        ),
        target: first.clone(),
        fingerprint: "script_errors".into(),
        evidence: evidence("script_errors", count, Vec::new()),
    })
}

fn quitting(report: &Report) -> Option<Finding> {
    let rate = report.metrics.get("quit_rate").filter(|rate| *rate > 0.0)?;
    let places: Vec<_> =
        report.runs.iter().filter(|run| run.quit).map(|run| run.end_position).collect();
    Some(Finding {
        category: Category::Fun,
        severity: Severity::Medium,
        summary: format!("{} of {} players give up", places.len(), report.runs.len()),
        details: format!(
            "Their patience was {} s without progress.",
            report.config.persona.patience
        ),
        target: "pacing".into(),
        fingerprint: "quit".into(),
        evidence: evidence("quit_rate", rate, places),
    })
}

fn slow_ticks(report: &Report) -> Option<Finding> {
    let slow = report.metrics.get("p95_tick_ms").filter(|milliseconds| *milliseconds > 8.0)?;
    Some(Finding {
        category: Category::Performance,
        severity: if slow > 16.0 { Severity::High } else { Severity::Medium },
        summary: format!("One tick in twenty takes {slow} ms or more"),
        details: "A frame at 60 Hz has 16.7 ms for the tick and the drawing together.".into(),
        target: "simulation".into(),
        fingerprint: "perf:tick".into(),
        evidence: evidence("p95_tick_ms", slow, Vec::new()),
    })
}

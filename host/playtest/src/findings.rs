//! The findings that follow from a playtest's runs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glam::Vec3;
use indexmap::{IndexMap, IndexSet};
use playcrew_results::{Finding, FindingKind, FindingRecord, Place, Point, Report, position};

use crate::level::TestLevel;

const MAX_POSITIONS: usize = 6;
const MAX_FINDINGS_OF_A_KIND: usize = 100;
/// Being stuck at one place for fewer seconds a run than this is no finding.
const MIN_STUCK_SECONDS: f64 = 1.5;
/// Half of a frame at 60 Hz.
const SLOW_TICK_MS: f64 = 8.0;

/// Makes a finding with a few of the places, evenly spread.
fn finding(kind: FindingKind, places: Vec<Point>) -> Finding {
    let spread = places.iter().step_by((places.len() / MAX_POSITIONS).max(1));
    Finding { kind, positions: spread.take(MAX_POSITIONS).copied().collect(), run: None }
}

/// Adds the findings to a report, with a warning for each kind that has too many to list.
pub(crate) fn add_findings(report: &mut Report, level: &TestLevel, from_bot: Vec<FindingRecord>) {
    let singles = [unfinished(report), script_errors(report), quits(report), slow_ticks(report)];
    let kinds = [
        ("causes of death", deaths(report)),
        ("places where players stick", stuck(report, level)),
        ("findings of the whole level", singles.into_iter().flatten().collect()),
        ("findings of the bot's own", distinct(from_bot)),
    ];
    for (kind, all) in kinds {
        let rest = all.len().saturating_sub(MAX_FINDINGS_OF_A_KIND);
        if rest > 0 {
            report.warnings.push(format!(
                "the worst {MAX_FINDINGS_OF_A_KIND} {kind} are listed, and {rest} more are not"
            ));
        }
        report.findings.extend(all.into_iter().take(MAX_FINDINGS_OF_A_KIND));
    }
    report.findings.sort_by_key(|it| Reverse(it.kind.severity()));
}

/// The most severe of each fingerprint, worst first.
fn distinct(mut records: Vec<FindingRecord>) -> Vec<Finding> {
    records.sort_by_key(|it| Reverse(it.severity));
    let mut first = IndexMap::new();
    for record in records {
        first.entry(record.fingerprint.clone()).or_insert(record);
    }
    let typed = |record: FindingRecord| {
        let places = record.evidence.positions.clone();
        finding(FindingKind::Worded(Box::new(record)), places)
    };
    first.into_values().map(typed).collect()
}

/// One finding for each cause of death, the most frequent first.
fn deaths(report: &Report) -> Vec<Finding> {
    let of_cause = |(cause, &deaths): (&String, &u32)| {
        let by_run =
            || report.runs.iter().map(|run| run.deaths.iter().filter(|it| it.cause == *cause));
        let affected_runs = by_run().filter_map(|mut deaths| deaths.next()).count();
        let kind = FindingKind::Deaths {
            cause: cause.clone(),
            deaths,
            affected_runs,
            runs: report.runs.len(),
        };
        finding(kind, by_run().flatten().map(|it| it.position).collect())
    };
    report.death_causes.iter().map(of_cause).collect()
}

/// One finding for each place where players are stuck, the longest first.
fn stuck(report: &Report, level: &TestLevel) -> Vec<Finding> {
    let mut by_place = BTreeMap::<Place, (f64, Vec<Point>)>::new();
    for period in report.runs.iter().flat_map(|run| &run.stuck) {
        let to_feet = level.analysis().map_or(Vec3::ZERO, |it| it.abilities().to_feet);
        let (seconds, places) =
            by_place.entry(level.place_of(position(&period.position) + to_feet)).or_default();
        *seconds += (period.end.0 - period.start.0) / report.runs.len() as f64;
        places.push(period.position);
    }
    let mut long = Vec::from_iter(by_place.into_iter().filter(|it| it.1.0 >= MIN_STUCK_SECONDS));
    long.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
    let of_place = |(place, (seconds_a_run, places)): (Place, (f64, Vec<Point>))| {
        finding(FindingKind::Stuck { place, seconds_a_run, times: places.len() }, places)
    };
    long.into_iter().map(of_place).collect()
}

/// Counts the runs that quit or lost the player. Running out of time says nothing against a level.
fn unfinished(report: &Report) -> Option<Finding> {
    let ended = || report.runs.iter().filter(|run| !run.completed && (run.quit || run.player_lost));
    let places = Vec::from_iter(
        ended().map(|run| run.deaths.last().map_or(run.end_position, |it| it.position)),
    );
    let kind = FindingKind::Unfinished {
        unfinished: places.len(),
        quit: ended().filter(|run| run.quit).count(),
        lost: ended().filter(|run| run.player_lost).count(),
        runs: report.runs.len(),
    };
    (!places.is_empty() && !report.goals.is_empty()).then(|| finding(kind, places))
}

fn script_errors(report: &Report) -> Option<Finding> {
    let errors = IndexSet::<_>::from_iter(report.runs.iter().flat_map(|run| &run.errors));
    let mut errors = errors.into_iter().cloned();
    let (first, tally) =
        (errors.next()?, Some((report.metrics.get("script_errors")?, report.runs.len())));
    Some(finding(FindingKind::ScriptErrors { first, others: errors.collect(), tally }, Vec::new()))
}

fn quits(report: &Report) -> Option<Finding> {
    if report.metrics.get("quit_rate")? <= 0.0 {
        return None;
    }
    let places =
        Vec::from_iter(report.runs.iter().filter(|run| run.quit).map(|run| run.end_position));
    let (runs, patience) = (report.runs.len(), report.config.persona.patience);
    Some(finding(FindingKind::Quits { quit: places.len(), runs, patience }, places))
}

fn slow_ticks(report: &Report) -> Option<Finding> {
    let p95_ms = report.metrics.get("p95_tick_ms").filter(|it| *it > SLOW_TICK_MS)?;
    Some(finding(FindingKind::SlowTicks { p95_ms }, Vec::new()))
}

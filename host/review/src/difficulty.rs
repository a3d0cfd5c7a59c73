//! The findings that come from how the personas fare: hard jumps, deaths, and places where they stick.

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::{PlayedRun, RunSet};
use playcrew_results::{
    Category, FAIR_DEATHS, Finding, FindingKind, Report, Run, Severity, point, position,
};

use crate::fault::{Cause, Fault, Tunable};
use crate::jumps::{RouteJump, tries_in};
use crate::players::{Cohort, DEFAULT, NEWCOMER, TracedRun, cut};
use crate::site::{Site, flat_distance};
use crate::tally::HARD_FAIL_RATE;

/// More deaths a run to one cause in one place are a finding, for the default persona and the newcomer.
const MAX_FAIR_DEATHS: [(&str, f64); 2] =
    [(DEFAULT, FAIR_DEATHS[1]), (NEWCOMER, 2.0 * FAIR_DEATHS[1])];
/// A fix aims at this share of that, so that some of the challenge stays.
const MENDED_SHARE: f64 = FAIR_DEATHS[0] / FAIR_DEATHS[1];
/// Deaths within this many metres of each other are in one place.
const ONE_PLACE: f32 = 8.0;
/// What happens within this many metres of a finding is taken to be because of it.
const EXPLAINED_WITHIN: f32 = 4.0;
/// A player may be held up this many metres before a jump that it cannot make.
const RUN_UP: f32 = 14.0;
const MIN_STUCK_SECONDS: f64 = 4.0;
const MIN_COMPLETION: f64 = 0.6;

fn is_explained(faults: &[Fault], at: Vec3, within: f32) -> bool {
    faults.iter().any(|it| !it.may_be_meant() && it.position.distance(at) < within)
}

/// The place with the most deaths to a cause near it, and how many those are.
fn worst_place(report: &Report, cause: &str) -> Option<(Vec3, usize)> {
    let deaths = report.runs.iter().flat_map(|it| &it.deaths).filter(|it| it.cause == cause);
    let places = Vec::from_iter(deaths.map(|it| position(&it.position)));
    let near = |at: Vec3| places.iter().filter(|it| flat_distance(**it, at) < ONE_PLACE).count();
    places.iter().step_by(places.len() / 100 + 1).map(|it| (*it, near(*it))).max_by_key(|it| it.1)
}

fn shows(run: &Run, finding: &Finding) -> bool {
    match &finding.kind {
        FindingKind::Deaths { cause, .. } => run.deaths.iter().any(|it| it.cause == *cause),
        FindingKind::Stuck { .. } => {
            run.stuck.iter().any(|it| finding.positions.contains(&it.position))
        }
        FindingKind::ScriptErrors { .. } => run.script_errors > 0,
        _ => !run.completed,
    }
}

/// A run without the deaths that the findings explain.
fn unexplained(run: &TracedRun, jumps: &[RouteJump], faults: &[Fault]) -> PlayedRun {
    let tries = tries_in(jumps, &run.trace)
        .filter(|it| is_explained(faults, jumps[it.0].position(), EXPLAINED_WITHIN));
    let (falls, mut played, mut numbers) =
        (Vec::from_iter(tries.filter_map(|it| it.1.death)), run.played.clone(), 0..);
    played.run.deaths.retain(|it| {
        !numbers.next().is_some_and(|it| falls.contains(&it))
            && !is_explained(faults, position(&it.position), EXPLAINED_WITHIN)
    });
    played
}

impl Site<'_> {
    pub fn hard_jumps(&self, jumps: &[RouteJump], cohort: &Cohort) -> Vec<Fault> {
        let hard =
            jumps.iter().zip(cohort.tally(jumps)).enumerate().filter(|(_, it)| it.1.is_hard());
        let fault = |(at, (jump, tally)): (usize, (&RouteJump, _))| {
            let failure = cohort.runs.iter().find_map(|run| {
                Some((run, *tries_in(jumps, &run.trace).find(|it| it.0 == at && !it.2)?.1))
            });
            let candidates = [self.ways_across(&jump.gap), self.wider_landing(&jump.gap)].concat();
            let cause = Cause::HardJump { gap: jump.gap.clone(), tally: Some(tally) };
            let death = failure.and_then(|(run, flight)| run.played.run.deaths.get(flight.death?));
            Fault {
                replay: failure.map(|(run, flight)| {
                    cut(&run.played.replay, flight.to.tick + TICKS_PER_SECOND / 2)
                }),
                tunable: death.map(|it| Tunable {
                    cause: it.cause.clone(),
                    persona: DEFAULT,
                    limit: HARD_FAIL_RATE,
                }),
                ..Fault::new(
                    cause,
                    (jump.position(), self.level.place_of(jump.position())),
                    candidates,
                )
            }
        };
        hard.map(fault).collect()
    }

    /// A finding of one persona's playtest, if it is grave enough and `known` does not explain it.
    fn play_fault(
        &self,
        (finding, report): (&Finding, &Report),
        (persona, limit): (&'static str, f64),
        known: &[Fault],
    ) -> Option<Fault> {
        let (mut finding, mut tunable) = (finding.clone(), None);
        let is_grave = match &finding.kind {
            FindingKind::Deaths { cause, runs, deaths, .. } => {
                let (place, near) = worst_place(report, cause)?;
                let survey = &self.level.analysis()?.survey;
                let moves = survey.moving.iter().any(|id| self.level.rules.name(*id) == *cause);
                finding.positions = vec![point(place)];
                tunable =
                    Some(Tunable { cause: cause.clone(), persona, limit: MENDED_SHARE * limit });
                (if moves { f64::from(*deaths) } else { near as f64 }) > limit * *runs as f64
            }
            FindingKind::ScriptErrors { .. } => true,
            _ if persona != DEFAULT => false,
            FindingKind::Stuck { seconds_a_run, .. } => {
                let place = position(finding.positions.first()?);
                *seconds_a_run >= MIN_STUCK_SECONDS && !is_explained(known, place, RUN_UP)
            }
            FindingKind::Unfinished { unfinished, runs, .. } => {
                let explains = |it: &Fault| {
                    it.category() == Category::Difficulty || it.severity() >= Severity::High
                };
                *unfinished as f64 > (1.0 - MIN_COMPLETION) * *runs as f64
                    && !known.iter().any(explains)
            }
            _ => false,
        };
        let replay = report
            .runs
            .iter()
            .position(|it| shows(it, &finding))
            .map(|at| report.replays[at].clone());
        let fault = Fault { replay, tunable, ..self.plain(&finding) };
        (is_grave && known.iter().all(|it| it.fingerprint != fault.fingerprint)).then_some(fault)
    }

    pub fn add_play_findings(
        &self,
        faults: &mut Vec<Fault>,
        jumps: &[RouteJump],
        cohorts: &[Cohort],
    ) {
        for rule @ (persona, _) in MAX_FAIR_DEATHS {
            let runs = cohorts.iter().filter(|it| it.name == persona).flat_map(|it| &it.runs);
            let played = runs.map(|it| unexplained(it, jumps, faults)).collect();
            let mut report = self.level.report(RunSet { played, faults: Vec::new() });
            // Giving up is a finding only if nothing else is.
            report.findings.sort_by_key(|it| matches!(it.kind, FindingKind::Unfinished { .. }));
            for finding in &report.findings {
                faults.extend(self.play_fault((finding, &report), rule, faults));
            }
        }
    }
}

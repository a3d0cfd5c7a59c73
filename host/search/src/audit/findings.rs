//! Turns what an audit found into findings, each with a run that shows it.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_playtest::{Attempt, PlayedRun, RunSet};
use playcrew_project::Result;
use playcrew_results::{
    AuditOutcome, Conclusion, Finding, FindingKind, Metrics, Number, Place, Report, SearchEffort,
    point,
};
use playcrew_scene::EntityId;
use rayon::prelude::*;

use super::Audit;
use super::archive::{Archive, Outcome};
use super::conclusion::limitations;
use super::scheduler::Scheduler;
use super::softlocks::Softlock;
use crate::history::InputHistory;

/// Leaks this near each other are one.
const LEAK_MERGE_DISTANCE: f32 = 5.0;
/// Leaks that differ this much in height are on different floors, and stay separate.
const FLOOR_SEPARATION: f32 = 2.5;
const MAX_POSITIONS: usize = 6;

struct FindingWithRun {
    finding: Finding,
    played: PlayedRun,
}

/// Makes a finding with a few of the places, evenly spread.
fn finding_with_run(kind: FindingKind, places: Vec<Vec3>, replay: Attempt) -> FindingWithRun {
    let spread = places.iter().step_by(places.len().div_ceil(MAX_POSITIONS).max(1));
    let finding = Finding { kind, positions: spread.copied().map(point).collect(), run: None };
    FindingWithRun { finding, played: PlayedRun::of(replay, Default::default()) }
}

impl<'a> Audit<'a> {
    /// A new attempt with this input queued.
    pub fn replaying(&self, history: &InputHistory) -> Attempt<'a> {
        let replay = history.replay(self.level.config.seed);
        Attempt::replaying(self.level, &replay).expect("it was just made")
    }

    /// An attempt that has played all of this input.
    pub fn replay(&self, history: &InputHistory) -> Attempt<'a> {
        let mut attempt = self.replaying(history);
        attempt.step_to(history.ticks);
        attempt
    }

    /// A different `Place` for each position, so that findings of one kind get different
    /// fingerprints.
    fn unique_places(&self, places: impl Iterator<Item = Vec3>) -> Vec<Place> {
        let mut taken = BTreeSet::new();
        let name = |feet: Vec3| {
            let mut higher = (0..).map(|rise| Place::with_height(feet + Vec3::Y * rise as f32));
            let own = Some(self.level.place_of(feet)).filter(|it| taken.insert(*it));
            own.or_else(|| higher.find(|it| taken.insert(*it))).expect("heights never end")
        };
        places.map(name).collect()
    }

    fn unreachable(
        &self,
        archive: &Archive,
        goal: EntityId,
        effort: SearchEffort,
    ) -> FindingWithRun {
        let rules = &self.level.rules;
        let (name, bounds) = (rules.name(goal), rules.initial().bounds(goal));
        let distance = |feet| bounds.distance(feet);
        let nearest =
            archive.nodes.iter().min_by(|a, b| distance(a.feet).total_cmp(&distance(b.feet)));
        let kind = FindingKind::Unreachable {
            goal: name,
            starts_disabled: !rules.initial().scene().is_active(goal),
            nearest: nearest.map(|it| distance(it.feet)),
            effort,
        };
        let places = [bounds.centre()].into_iter().chain(nearest.map(|it| it.feet)).collect();
        let replay = self.replay(nearest.map_or(&InputHistory::default(), |it| &it.history));
        finding_with_run(kind, places, replay)
    }

    /// A finding for each goal that no run reached. If the search has places or things to try, or the bots
    /// may only lack the skill, the goal is added to `left` instead.
    fn unreached(
        &self,
        (archive, scheduler): (&Archive, &Scheduler),
        limitations: &[String],
        effort: SearchEffort,
        left: &mut Vec<String>,
    ) -> Vec<FindingWithRun> {
        // The search for moves has tried for the goal from every state that differs in what it opens.
        let is_complete = self.unfinished_work(archive, scheduler, false).is_empty();
        let rules = &self.level.rules;
        let missed =
            Vec::from_iter(rules.goals.iter().filter(|id| !archive.seen.goals.contains(id)));
        if !self.can_be_finished(archive) {
            left.push("the level has no goal, so only leaks and script errors were sought".into());
        } else if missed.is_empty() && archive.winning_inputs().is_none() {
            left.push("each goal was reached, but no run reached them all".into());
        }
        let mut found = Vec::new();
        for id in missed {
            let plan = self.level.route_to(self.analysis, *id);
            let has_route = plan.is_some_and(|it| it.is_in_range);
            let doubt = self.guidance.goal_doubts.first().map(|it| it.describe());
            let why = match limitations.first().or(doubt.as_ref()) {
                _ if !is_complete => "",
                Some(why) => &format!(", but {why}"),
                None if has_route => ", though no jump on the way is too long",
                None => {
                    found.push(self.unreachable(archive, *id, effort));
                    continue;
                }
            };
            left.insert(0, format!("bots did not reach {}{why}", rules.name(*id)));
        }
        found
    }

    fn softlock_findings(&self, softlocks: Vec<Softlock>) -> Vec<FindingWithRun> {
        let names = self.unique_places(softlocks.iter().map(|it| it.feet));
        let to_finding = |(Softlock { feet, tries, trap, replay }, place)| {
            finding_with_run(FindingKind::Softlock { place, tries, trap }, vec![feet], replay)
        };
        softlocks.into_iter().zip(names).map(to_finding).collect()
    }

    fn leaks(&self, archive: &Archive) -> Vec<FindingWithRun> {
        // Terrain that is not simulated might have caught the fall.
        if self.level.game.not_simulated().is_some() {
            return Vec::new();
        }
        let all = archive.seen.outcomes.iter().filter(|it| matches!(it.0, Outcome::Leak(_)));
        let mut left = Vec::from_iter(all.map(|it| it.1));
        left.sort_by_key(|it| std::cmp::Reverse(it.1.ticks));
        // Cluster the leaks. Each cluster keeps the shortest input that leads to it.
        let mut holes = Vec::new();
        while let Some((first, history)) = left.pop() {
            let (mut places, mut done) = (vec![*first], 0);
            while let Some(&place) = places.get(done) {
                let is_near = |it: Vec3| {
                    it.distance(place) < LEAK_MERGE_DISTANCE
                        && (it.y - place.y).abs() < FLOOR_SEPARATION
                };
                places.extend(left.extract_if(.., |it| is_near(it.0)).map(|it| it.0));
                done += 1;
            }
            holes.push((places, history));
        }
        let names = self.unique_places(holes.iter().map(|it| it.0[0]));
        let to_finding =
            |((places, history), place): ((Vec<Vec3>, &std::sync::Arc<InputHistory>), Place)| {
                finding_with_run(
                    FindingKind::Leak { place, cells: places.len() },
                    places,
                    self.replay(history),
                )
            };
        holes.into_par_iter().zip(names).map(to_finding).collect()
    }

    fn skips(&self, archive: &Archive) -> Vec<FindingWithRun> {
        let rules = &self.level.rules;
        let to_finding = |id: &EntityId| {
            let (name, (_, history)) =
                (rules.name(*id), archive.seen.outcomes.get(&Outcome::Skip(*id))?);
            let place = rules.initial().bounds(*id).centre();
            Some(finding_with_run(
                FindingKind::Skip { checkpoint: name },
                vec![place],
                self.replay(history),
            ))
        };
        self.required.iter().filter_map(to_finding).collect()
    }

    fn script_errors(&self, archive: &Archive) -> Option<FindingWithRun> {
        let (first, (place, history)) = archive.errors().min_by_key(|it| it.1.1.ticks)?;
        let others = archive.errors().map(|it| it.0).filter(|it| *it != first).cloned().collect();
        let kind = FindingKind::ScriptErrors { first: first.clone(), others, tally: None };
        Some(finding_with_run(kind, vec![*place], self.replay(history)))
    }

    pub fn report(&self, archive: &Archive<'a>, scheduler: &Scheduler) -> Result<Report> {
        let (seconds, states) = (archive.seconds().round(), archive.nodes.len());
        let effort = SearchEffort { seconds, states };
        let (limitations, mut left) = (
            limitations(self.level, self.abilities),
            self.unfinished_work(archive, scheduler, true),
        );
        let unreachable = self.unreached((archive, scheduler), &limitations, effort, &mut left);
        let (softlocks, unconfirmed) = self.softlocks(archive, &limitations)?;
        left.extend(unconfirmed);
        let unmentioned =
            limitations.iter().filter(|it| left.iter().all(|mentioned| !mentioned.ends_with(*it)));
        left.extend(Vec::from_iter(unmentioned.cloned()));
        let kinds = [
            ("unreachable_goals", unreachable),
            ("softlocks", self.softlock_findings(softlocks)),
            ("leaks", self.leaks(archive)),
            ("skips", self.skips(archive)),
        ];
        let figures = kinds.iter().map(|(name, found)| (*name, found.len() as f64)).chain([
            ("script_errors", archive.errors().count() as f64),
            ("audit_seconds", seconds),
            ("states", states as f64),
            ("cells_reached", self.ground_reached(archive, scheduler)),
        ]);
        let metrics =
            Metrics(figures.map(|(name, it)| (name.into(), Some(Number::of(it)))).collect());

        let all = kinds.into_iter().flat_map(|it| it.1).chain(self.script_errors(archive));
        let mut found = Vec::from_iter(all);
        found.sort_by_key(|it| std::cmp::Reverse(it.finding.kind.severity()));
        let (mut findings, mut played): (Vec<_>, Vec<_>) =
            found.into_iter().map(|it| (it.finding, it.played)).unzip();
        if let Some(inputs) = archive.winning_inputs() {
            played.push(PlayedRun::of(self.replay(inputs), Default::default()));
        }
        for (run, finding) in findings.iter_mut().enumerate() {
            finding.run = Some(run);
        }
        let (count, conclusion) = (findings.len(), Conclusion::new(findings.len(), left));
        let summary = match (conclusion.outcome, conclusion.left.first()) {
            (AuditOutcome::Faults, None) => {
                format!("audit: {count} found, and nothing else in {effort}")
            }
            (AuditOutcome::Faults, Some(_)) => {
                format!("audit: {count} found in {effort}, and there may be more")
            }
            (_, None) => format!("audit: clean, with nothing found in {effort}"),
            (_, Some(why)) => format!("audit: inconclusive after {effort}: {why}"),
        };
        let conclusion = Some(conclusion);
        let plain = self.level.report(RunSet { played, faults: Vec::new() });
        Ok(Report { metrics, summary, conclusion, findings, ..plain })
    }
}

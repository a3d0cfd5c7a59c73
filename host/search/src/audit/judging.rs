//! From what an audit met to its findings, each with a run that shows it.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_playtest::{Attempt, PlayedRun, RunSet};
use playcrew_results::{
    AuditOutcome, Conclusion, Finding, FindingKind, Metrics, Number, Place, Replay, Report,
    SearchEffort, point,
};
use playcrew_scene::EntityId;
use rayon::prelude::*;

use super::Audit;
use super::archive::{Archive, Outcome, Trail};
use super::conclusion::Doubts;
use super::picking::Picker;
use super::softlocks::Softlock;

/// Leaks this near each other are one.
const SAME_LEAK: f32 = 5.0;
/// Unless they are on different floors.
const OTHER_FLOOR: f32 = 2.5;
const MAX_POSITIONS: usize = 6;

struct Case {
    finding: Finding,
    played: PlayedRun,
}

/// It keeps a few of the places, evenly spread.
fn case(kind: FindingKind, places: Vec<Vec3>, replay: Attempt) -> Case {
    let spread = places.iter().step_by(places.len().div_ceil(MAX_POSITIONS).max(1));
    let finding = Finding { kind, positions: spread.copied().map(point).collect(), run: None };
    Case { finding, played: PlayedRun::of(replay, Default::default()) }
}

impl<'a> Audit<'a> {
    /// At the start, with the trail's input waiting.
    pub fn replaying(&self, trail: &Trail) -> Attempt<'a> {
        let replay = Replay::new(self.level.config.seed, trail.ticks, 0, &trail.whole());
        Attempt::replaying(self.level, &replay).expect("it was just made")
    }

    /// From the start to the trail's end.
    pub fn replay(&self, trail: &Trail) -> Attempt<'a> {
        let mut attempt = self.replaying(trail);
        attempt.step_to(trail.ticks);
        attempt
    }

    /// For the fingerprints of several findings of one kind, no two of which may be the same.
    fn name_places(&self, places: impl Iterator<Item = Vec3>) -> Vec<Place> {
        let mut taken = BTreeSet::new();
        let name = |feet: Vec3| {
            let mut higher = (0..).map(|rise| Place::with_height(feet + Vec3::Y * rise as f32));
            let own = Some(self.level.place_of(feet)).filter(|it| taken.insert(*it));
            own.or_else(|| higher.find(|it| taken.insert(*it))).expect("heights never end")
        };
        places.map(name).collect()
    }

    fn unreachable(&self, archive: &Archive, goal: EntityId, effort: SearchEffort) -> Case {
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
        let replay = self.replay(nearest.map_or(&Trail::default(), |it| &it.trail));
        case(kind, places, replay)
    }

    /// The goals that no run reached. If the search has `left` anything, or may only lack the
    /// skill, they are added to that and are no findings.
    fn unreached(
        &self,
        archive: &Archive,
        doubts: &Doubts,
        effort: SearchEffort,
        left: &mut Vec<String>,
    ) -> Vec<Case> {
        let (rules, is_complete) = (&self.level.rules, left.is_empty());
        let missed =
            Vec::from_iter(rules.goals.iter().filter(|id| !archive.seen.goals.contains(id)));
        if !self.has_an_end(archive) {
            left.push("the level has no goal, so only leaks and script errors were sought".into());
        } else if missed.is_empty() && archive.way_to_finish().is_none() {
            left.push("each goal was reached, but no run reached them all".into());
        }
        let mut cases = Vec::new();
        for id in missed {
            let plan = self.level.route_to(self.analysis, *id);
            let has_route = plan.is_some_and(|it| it.is_in_range);
            let why = match doubts.near(archive.nodes.iter().map(|it| it.feet)) {
                _ if !is_complete => "",
                Some(why) => &format!(", but {why}"),
                None if has_route => ", though no jump on the way is too long",
                None => {
                    cases.push(self.unreachable(archive, *id, effort));
                    continue;
                }
            };
            left.insert(0, format!("bots did not reach {}{why}", rules.name(*id)));
        }
        cases
    }

    fn traps(&self, softlocks: Vec<Softlock>) -> Vec<Case> {
        let names = self.name_places(softlocks.iter().map(|it| it.feet));
        let each = |(Softlock { feet, tries, trap, replay }, place)| {
            case(FindingKind::Softlock { place, tries, trap }, vec![feet], replay)
        };
        softlocks.into_iter().zip(names).map(each).collect()
    }

    fn leaks(&self, archive: &Archive) -> Vec<Case> {
        // Terrain that is not simulated might have caught the fall.
        if self.level.game.not_simulated().is_some() {
            return Vec::new();
        }
        let all = archive.seen.outcomes.iter().filter(|it| matches!(it.0, Outcome::Leak(_)));
        let mut left = Vec::from_iter(all.map(|it| it.1));
        left.sort_by_key(|it| std::cmp::Reverse(it.1.ticks));
        let mut holes = Vec::new();
        while let Some((first, trail)) = left.pop() {
            let (mut places, mut done) = (vec![*first], 0);
            while let Some(&place) = places.get(done) {
                let is_near = |it: Vec3| {
                    it.distance(place) < SAME_LEAK && (it.y - place.y).abs() < OTHER_FLOOR
                };
                places.extend(left.extract_if(.., |it| is_near(it.0)).map(|it| it.0));
                done += 1;
            }
            holes.push((places, trail));
        }
        let names = self.name_places(holes.iter().map(|it| it.0[0]));
        let each = |((places, trail), place): ((Vec<Vec3>, &std::sync::Arc<Trail>), Place)| {
            case(FindingKind::Leak { place, cells: places.len() }, places, self.replay(trail))
        };
        holes.into_par_iter().zip(names).map(each).collect()
    }

    fn skips(&self, archive: &Archive) -> Vec<Case> {
        let rules = &self.level.rules;
        let each = |id: &EntityId| {
            let (name, (_, trail)) =
                (rules.name(*id), archive.seen.outcomes.get(&Outcome::Skip(*id))?);
            let place = rules.initial().bounds(*id).centre();
            Some(case(FindingKind::Skip { checkpoint: name }, vec![place], self.replay(trail)))
        };
        self.required.iter().filter_map(each).collect()
    }

    fn script_errors(&self, archive: &Archive) -> Option<Case> {
        let (first, (place, trail)) = archive.errors().min_by_key(|it| it.1.1.ticks)?;
        let others = archive.errors().map(|it| it.0).filter(|it| *it != first).cloned().collect();
        let kind = FindingKind::ScriptErrors { first: first.clone(), others, tally: None };
        Some(case(kind, vec![*place], self.replay(trail)))
    }

    pub fn report(&self, archive: &Archive, picker: &Picker) -> Report {
        let (seconds, states) = (archive.seconds().round(), archive.nodes.len());
        let effort = SearchEffort { seconds, states };
        let (doubts, mut left) = (self.doubts(archive), self.unfinished_work(archive, picker));
        let unreachable = self.unreached(archive, &doubts, effort, &mut left);
        let (softlocks, suspects) = self.softlocks(archive, &doubts);
        left.extend(suspects);
        let untold = doubts.moves.iter().filter(|it| left.iter().all(|told| !told.ends_with(*it)));
        left.extend(Vec::from_iter(untold.cloned()));
        let kinds = [
            ("unreachable_goals", unreachable),
            ("softlocks", self.traps(softlocks)),
            ("leaks", self.leaks(archive)),
            ("skips", self.skips(archive)),
        ];
        let figures = kinds.iter().map(|(name, cases)| (*name, cases.len() as f64)).chain([
            ("script_errors", archive.errors().count() as f64),
            ("audit_seconds", seconds),
            ("states", states as f64),
            ("cells_reached", self.ground_reached(archive, picker)),
        ]);
        let metrics =
            Metrics(figures.map(|(name, it)| (name.into(), Some(Number::of(it)))).collect());

        let all = kinds.into_iter().flat_map(|it| it.1).chain(self.script_errors(archive));
        let mut cases = Vec::from_iter(all);
        cases.sort_by_key(|it| std::cmp::Reverse(it.finding.kind.severity()));
        let (mut findings, mut played): (Vec<_>, Vec<_>) =
            cases.into_iter().map(|it| (it.finding, it.played)).unzip();
        played.extend(
            archive.way_to_finish().map(|it| PlayedRun::of(self.replay(it), Default::default())),
        );
        findings.iter_mut().enumerate().for_each(|(run, it)| it.run = Some(run));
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
        Report { metrics, summary, conclusion, findings, ..plain }
    }
}

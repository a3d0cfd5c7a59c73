//! From what an audit met to its findings, each with a run that shows it.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_project::Result;
use playcrew_project::json::{round, to_value};
use playcrew_render::RenderAssets;
use playcrew_scene::EntityId;
use rayon::prelude::*;
use serde_json::json;

use super::archive::{Archive, Mishap, Trail};
use super::conclusion::Doubts;
use super::picking::Picker;
use super::softlocks::Softlock;
use super::{Audit, Conclusion, Outcome};
use crate::findings::other_errors;
use crate::places::Place;
use crate::report::point;
use crate::run::Played;
use crate::screenshots::Wanted;
use crate::{Attempt, Category, Evidence, Finding, Metrics, Number, Report, Severity, Tape};

/// Leaks this near each other are one.
const SAME_LEAK: f32 = 5.0;
/// Unless they are on different floors.
const OTHER_FLOOR: f32 = 2.5;
const MAX_POSITIONS: usize = 6;

struct Case {
    finding: Finding,
    played: Played,
}

/// The fingerprint is the kind and the subject.
fn case(
    [kind, subject]: [&str; 2],
    severity: Severity,
    [summary, details]: [String; 2],
    places: Vec<Vec3>,
    replay: Attempt,
) -> Case {
    let spread = places.iter().step_by(places.len().div_ceil(MAX_POSITIONS).max(1));
    let evidence =
        Evidence { positions: spread.copied().map(point).collect(), ..Evidence::default() };
    let is_a_place = ["softlock", "leak"].contains(&kind);
    let target = if is_a_place {
        format!("position {}", to_value(evidence.positions[0]))
    } else {
        subject.into()
    };
    let fingerprint =
        if kind == "script_errors" { kind.into() } else { format!("{kind}:{subject}") };
    let finding = Finding {
        category: Category::Bug,
        severity,
        summary,
        details,
        target,
        fingerprint,
        evidence,
    };
    Case { finding, played: Played::of(replay, Default::default()) }
}

impl<'a> Audit<'a> {
    /// At the start, with the trail's input waiting.
    pub fn replaying(&self, trail: &Trail) -> Attempt<'a> {
        let tape = Tape::new(self.course.config.seed, trail.ticks, 0, &trail.whole());
        Attempt::replaying(self.course, &tape).expect("it was just made")
    }

    /// From the start to the trail's end.
    pub fn replay(&self, trail: &Trail) -> Attempt<'a> {
        let mut attempt = self.replaying(trail);
        attempt.step_to(trail.ticks);
        attempt
    }

    /// For the fingerprints of several findings of one kind, no two of which may be the same.
    fn name_places(&self, places: impl Iterator<Item = Vec3>) -> Vec<String> {
        let mut taken = BTreeSet::new();
        let name = |feet: Vec3| {
            let mut higher = (0..).map(|rise| Place::exact(feet + Vec3::Y * rise as f32));
            let own = Some(self.course.place_of(feet)).filter(|it| taken.insert(*it));
            own.or_else(|| higher.find(|it| taken.insert(*it)))
                .expect("heights never end")
                .to_string()
        };
        places.map(name).collect()
    }

    fn unreachable(&self, archive: &Archive, goal: EntityId, budget: &str) -> Case {
        let yardstick = &self.course.yardstick;
        let (name, bounds) = (yardstick.name(goal), yardstick.opening.bounds(goal));
        let distance = |feet| bounds.distance(feet);
        let nearest =
            archive.nodes.iter().min_by(|a, b| distance(a.feet).total_cmp(&distance(b.feet)));
        let came = nearest.map(|it| {
            let metres = round(distance(it.feet), 1);
            format!(
                " The nearest ground reached is {metres} m from its box, where the replay ends."
            )
        });
        let hidden = if yardstick.opening.scene.is_active(goal) {
            ""
        } else {
            " It is disabled at the start."
        };
        let words = [
            format!("No way to {name} was found"),
            format!(
                "The search ran out of things to try in {budget}.{hidden}{}",
                came.unwrap_or_default()
            ),
        ];
        let places = [bounds.centre()].into_iter().chain(nearest.map(|it| it.feet)).collect();
        let replay = self.replay(nearest.map_or(&Trail::default(), |it| &it.trail));
        case(["unreachable", &name], Severity::Critical, words, places, replay)
    }

    /// The goals that no run reached. If the search has `left` anything, or may only lack the
    /// skill, they are added to that and are no findings.
    fn unreached(
        &self,
        archive: &Archive,
        doubts: &Doubts,
        budget: &str,
        left: &mut Vec<String>,
    ) -> Vec<Case> {
        let (yardstick, is_complete) = (&self.course.yardstick, left.is_empty());
        let missed =
            Vec::from_iter(yardstick.goals.iter().filter(|id| !archive.seen.goals.contains(id)));
        if !self.has_an_end(archive) {
            left.push("the level has no goal, so only leaks and script errors were sought".into());
        } else if missed.is_empty() && archive.way_to_finish().is_none() {
            left.push("each goal was reached, but no run reached them all".into());
        }
        let mut cases = Vec::new();
        for id in missed {
            let plan = self.course.route_to(self.scout, *id);
            let has_route = plan.is_some_and(|it| it.is_in_range);
            let why = match doubts.near(archive.nodes.iter().map(|it| it.feet)) {
                _ if !is_complete => "",
                Some(why) => &format!(", but {why}"),
                None if has_route => ", though no jump on the way is too long",
                None => {
                    cases.push(self.unreachable(archive, *id, budget));
                    continue;
                }
            };
            left.insert(0, format!("bots did not reach {}{why}", yardstick.name(*id)));
        }
        cases
    }

    fn traps(&self, softlocks: Vec<Softlock>) -> Vec<Case> {
        let names = self.name_places(softlocks.iter().map(|it| it.feet));
        let each = |(it, name): (Softlock, String)| {
            case(
                ["softlock", &name],
                Severity::High,
                [it.summary, it.details],
                vec![it.feet],
                it.replay,
            )
        };
        softlocks.into_iter().zip(names).map(each).collect()
    }

    fn leaks(&self, archive: &Archive) -> Vec<Case> {
        // Terrain that is not simulated might have caught the fall.
        if self.course.level.not_simulated().is_some() {
            return Vec::new();
        }
        let all = archive.seen.mishaps.iter().filter(|it| matches!(it.0, Mishap::Leak(_)));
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
        let each = |((places, trail), name): ((Vec<Vec3>, &std::sync::Arc<Trail>), String)| {
            let words = [
                format!("A player can fall out of the world near {}", to_value(point(places[0]))),
                format!(
                    "No ground, hazard or script of the level's own catches the fall. Cells of 3 m where this happened: {}.",
                    places.len()
                ),
            ];
            case(["leak", &name], Severity::High, words, places, self.replay(trail))
        };
        holes.into_par_iter().zip(names).map(each).collect()
    }

    fn skips(&self, archive: &Archive) -> Vec<Case> {
        let yardstick = &self.course.yardstick;
        let each = |id: &EntityId| {
            let (name, (_, trail)) =
                (yardstick.name(*id), archive.seen.mishaps.get(&Mishap::Skip(*id))?);
            let words = [
                format!("The goal can be reached without {name}"),
                "The replay finishes the level, and never touches that required checkpoint.".into(),
            ];
            let place = yardstick.opening.bounds(*id).centre();
            Some(case(["skip", &name], Severity::Medium, words, vec![place], self.replay(trail)))
        };
        self.required.iter().filter_map(each).collect()
    }

    fn script_errors(&self, archive: &Archive) -> Option<Case> {
        let (first, (place, trail)) = archive.errors().min_by_key(|it| it.1.1.ticks)?;
        let others = other_errors(archive.errors().map(|it| it.0).filter(|it| *it != first));
        let words = [format!("Script error: {first}"), format!("The replay ends with it.{others}")];
        Some(case(
            ["script_errors", first],
            Severity::Critical,
            words,
            vec![*place],
            self.replay(trail),
        ))
    }

    pub fn report(
        &self,
        archive: &Archive,
        picker: &Picker,
        pictures: Option<(Wanted, &mut RenderAssets)>,
    ) -> Result<Report> {
        let (seconds, states) = (archive.seconds().round(), archive.nodes.len());
        let budget = format!("{seconds} s of simulated play, which reached {states} states");
        let (doubts, mut left) = (self.doubts(archive), self.unfinished_work(archive, picker));
        let unreachable = self.unreached(archive, &doubts, &budget, &mut left);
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
        cases.sort_by_key(|it| std::cmp::Reverse(it.finding.severity));
        let (mut findings, mut played): (Vec<_>, Vec<_>) =
            cases.into_iter().map(|it| (it.finding, it.played)).unzip();
        played.extend(
            archive.way_to_finish().map(|it| Played::of(self.replay(it), Default::default())),
        );
        for (run, it) in findings.iter_mut().enumerate() {
            (it.evidence.metrics, it.evidence.repro) =
                (metrics.clone(), json!({"tool": "playtest_replay", "args": {"run": run}}));
        }
        let (count, conclusion) = (findings.len(), Conclusion::new(findings.len(), left));
        let summary = match (conclusion.outcome, conclusion.left.first()) {
            (Outcome::Faults, None) => {
                format!("audit: {count} found, and nothing else in {budget}")
            }
            (Outcome::Faults, Some(_)) => {
                format!("audit: {count} found in {budget}, and there may be more")
            }
            (_, None) => format!("audit: clean, with nothing found in {budget}"),
            (_, Some(why)) => format!("audit: inconclusive after {budget}: {why}"),
        };
        let conclusion = Some(conclusion);
        Ok(Report {
            metrics,
            summary,
            conclusion,
            findings,
            ..self.course.report_of(played, pictures)?
        })
    }
}

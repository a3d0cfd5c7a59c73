//! From what an audit met to its findings, each with a run that shows it.

use std::collections::BTreeSet;

use glam::{Vec3, Vec3Swizzles};
use playcrew_project::Result;
use playcrew_project::json::{round, to_value};
use playcrew_render::Wardrobe;
use playcrew_sim::TICKS_PER_SECOND;
use serde_json::json;

use super::Audit;
use super::archive::{Archive, MAX_BYTES, Mishap, Trail};
use super::picking::DUE_TRIES;
use crate::bot::routes::is_grounded;
use crate::report::point;
use crate::run::Played;
use crate::screenshots::Wanted;
use crate::{Attempt, Category, Evidence, Finding, Metrics, Number, Report, Severity, Tape};

const MAX_OF_A_KIND: usize = 12;
/// Leaks this near each other are one.
const SAME_LEAK: f32 = 5.0;
const IDLE_TICKS: u32 = 3 * TICKS_PER_SECOND;

struct Case {
    finding: Finding,
    played: Played,
}

fn finding(
    kind: &str,
    what: String,
    severity: Severity,
    [summary, details]: [String; 2],
    places: Vec<Vec3>,
) -> Finding {
    let evidence = Evidence {
        positions: places.into_iter().take(6).map(point).collect(),
        ..Evidence::default()
    };
    let is_a_place = ["softlock", "leak"].contains(&kind);
    let target = if is_a_place {
        format!("position {}", to_value(evidence.positions[0]))
    } else {
        what.clone()
    };
    let fingerprint = if kind == "script_errors" { kind.into() } else { format!("{kind}:{what}") };
    Finding { category: Category::Bug, severity, summary, details, target, fingerprint, evidence }
}

/// As for a stuck player: the 3 m cell.
fn place_name(place: Vec3) -> String {
    let cell = (place.xz() / 3.0).floor().as_ivec2();
    format!("{},{}", cell.x, cell.y)
}

impl<'a> Audit<'a> {
    /// From the start, and then for `idle` ticks with no input.
    fn replay(&self, trail: &Trail, idle: u32) -> Attempt<'a> {
        let tape = Tape::new(self.course.config.seed, trail.ticks, 0, &trail.whole());
        let mut attempt = Attempt::replaying(self.course, &tape).expect("it was just made");
        attempt.step_to(trail.ticks);
        if idle > 0 {
            attempt.world.stage.input.releases().into_iter().for_each(|it| _ = attempt.give(it));
            attempt.step_to(trail.ticks + idle);
        }
        attempt
    }

    fn case(&self, finding: Finding, attempt: Attempt) -> Case {
        Case { finding, played: Played::of(attempt, Default::default()) }
    }

    fn unreachable(&self, archive: &Archive, budget: &str) -> Vec<Case> {
        let yardstick = &self.course.yardstick;
        let case = |id: &u32| {
            let (name, bounds) = (yardstick.name(*id), yardstick.opening.bounds(*id));
            let nearest = archive
                .nodes
                .iter()
                .min_by(|a, b| bounds.distance(a.feet).total_cmp(&bounds.distance(b.feet)));
            let came = nearest.map(|it| {
                format!(
                    " The nearest ground reached is {} m from it, where the replay ends.",
                    round(bounds.distance(it.feet), 1)
                )
            });
            let words = [
                format!("No way to {name} was found"),
                format!("It was not reached in {budget}.{}", came.unwrap_or_default()),
            ];
            let places = [bounds.centre()].into_iter().chain(nearest.map(|it| it.feet)).collect();
            self.case(
                finding("unreachable", name, Severity::Critical, words, places),
                self.replay(nearest.map_or(&Trail::default(), |it| &it.trail), 0),
            )
        };
        yardstick
            .goals
            .iter()
            .filter(|id| !archive.goals.contains(id))
            .take(MAX_OF_A_KIND)
            .map(case)
            .collect()
    }

    /// With how many states are neither given up nor known to lead on.
    fn softlocks(&self, archive: &Archive) -> (Vec<Case>, usize) {
        let (mut cases, mut covered) = (Vec::<Case>::new(), BTreeSet::new());
        let dead_ends = || {
            archive
                .nodes
                .iter()
                .enumerate()
                .filter(|(_, it)| !it.finishes && archive.mishaps.contains_key(&Mishap::Finish))
        };
        for (id, node) in
            dead_ends().filter(|(_, it)| it.tries[0] >= DUE_TRIES[0] && it.tries[1] >= DUE_TRIES[1])
        {
            let is_near = |other: &super::archive::Node| {
                other.key.island == node.key.island
                    && (other.key.layout == node.key.layout || other.feet.distance(node.feet) < 3.0)
            };
            let (mut trap, mut waiting) = (
                BTreeSet::new(),
                Vec::from_iter(dead_ends().filter(|it| is_near(it.1)).map(|it| it.0)),
            );
            while let Some(at) = waiting.pop() {
                waiting
                    .extend(trap.insert(at).then(|| &archive.nodes[at].next).into_iter().flatten());
            }
            let is_new = trap.is_disjoint(&covered) && cases.len() < MAX_OF_A_KIND;
            let Some(attempt) = is_new.then(|| self.replay(&node.trail, IDLE_TICKS)) else {
                covered.extend(trap);
                continue;
            };
            // One that is only on its way to a death is no trap.
            if !attempt.run().player_lost
                && is_grounded(&self.scout.kit, &attempt.world.stage)
                && self.scout.kit.feet(&attempt.world.stage).distance(node.feet) < 2.0
            {
                let tries: u32 = trap.iter().flat_map(|it| archive.nodes[*it].tries).sum();
                let words = [
                    format!("A player can be stranded near {}", to_value(point(node.feet))),
                    format!(
                        "The replay ends there, alive. None of {tries} tries from there reached the goal, or any place that leads to it."
                    ),
                ];
                let found = finding(
                    "softlock",
                    place_name(archive.nodes[id].feet),
                    Severity::High,
                    words,
                    vec![node.feet],
                );
                cases.extend(
                    cases
                        .iter()
                        .all(|it| it.finding.fingerprint != found.fingerprint)
                        .then(|| self.case(found, attempt)),
                );
                covered.extend(trap);
            }
        }
        (cases, dead_ends().filter(|it| !covered.contains(&it.0)).count())
    }

    fn leaks(&self, archive: &Archive) -> Vec<Case> {
        let mut left = Vec::from_iter(
            archive.mishaps.iter().filter(|it| matches!(it.0, Mishap::Leak(_))).map(|it| it.1),
        );
        left.sort_by_key(|it| std::cmp::Reverse(it.1.ticks));
        let mut cases = Vec::new();
        while let Some((first, trail)) = left.pop().filter(|_| cases.len() < MAX_OF_A_KIND) {
            let (mut places, mut done) = (vec![*first], 0);
            while let Some(&place) = places.get(done) {
                places.extend(
                    left.extract_if(.., |it| it.0.distance(place) < SAME_LEAK).map(|it| it.0),
                );
                done += 1;
            }
            let words = [
                format!("A player can fall out of the world near {}", to_value(point(*first))),
                format!(
                    "It falls 50 m below the lowest collider, and nothing kills it or brings it back. Cells of 3 m where this happened: {}.",
                    places.len()
                ),
            ];
            cases.push(self.case(
                finding("leak", place_name(*first), Severity::High, words, places),
                self.replay(trail, 0),
            ));
        }
        cases
    }

    fn others(&self, archive: &Archive) -> Vec<Case> {
        let yardstick = &self.course.yardstick;
        let case = |(mishap, (place, trail)): (&Mishap, &(Vec3, std::sync::Arc<Trail>))| {
            match mishap {
                Mishap::Skip(id) => {
                    let words = [format!("The goal can be reached without {}", yardstick.name(*id)), "The replay finishes the level, and never touches that required checkpoint.".into()];
                    Some(self.case(
                        finding(
                            "skip",
                            yardstick.name(*id),
                            Severity::Medium,
                            words,
                            vec![yardstick.opening.bounds(*id).centre()],
                        ),
                        self.replay(trail, 0),
                    ))
                }
                Mishap::ScriptError => {
                    let attempt = self.replay(trail, 0);
                    let error = attempt.run().errors.first().cloned().unwrap_or_default();
                    let words =
                        [format!("Script error: {error}"), "The replay ends with it.".into()];
                    Some(self.case(
                        finding("script_errors", error, Severity::Critical, words, vec![*place]),
                        attempt,
                    ))
                }
                _ => None,
            }
        };
        archive.mishaps.iter().filter_map(case).collect()
    }

    pub fn report(
        &self,
        archive: &Archive,
        pictures: Option<(Wanted, &mut Wardrobe)>,
    ) -> Result<Report> {
        let (seconds, states) = (archive.seconds().round(), archive.nodes.len());
        let budget = format!("{seconds} s of simulated play, which reached {states} states");
        let (softlocks, undecided) = self.softlocks(archive);
        let mut cases = Vec::from_iter(
            [
                self.unreachable(archive, &budget),
                softlocks,
                self.leaks(archive),
                self.others(archive),
            ]
            .into_iter()
            .flatten(),
        );
        cases.sort_by_key(|it| std::cmp::Reverse(it.finding.severity));
        let (mut findings, mut played): (Vec<_>, Vec<_>) =
            cases.into_iter().map(|it| (it.finding, it.played)).unzip();
        played.extend(
            archive
                .mishaps
                .get(&Mishap::Finish)
                .map(|it| Played::of(self.replay(&it.1, 0), Default::default())),
        );

        let count = |kind: &str| {
            findings.iter().filter(|it| it.fingerprint.split(':').next() == Some(kind)).count()
                as f64
        };
        let seen =
            BTreeSet::from_iter(archive.nodes.iter().map(|it| [it.key.cell[0], it.key.cell[1]]));
        let cells = BTreeSet::from_iter(
            self.scout.cells().iter().map(|it| it.to_array()).chain(seen.iter().copied()),
        );
        let figures = [
            ("unreachable_goals", count("unreachable")),
            ("softlocks", count("softlock")),
            ("leaks", count("leak")),
            ("skips", count("skip")),
            ("script_errors", count("script_errors")),
            ("audit_seconds", seconds),
            ("states", states as f64),
            ("cells_reached", seen.len() as f64 / cells.len().max(1) as f64),
        ];
        let metrics = Metrics(
            figures.into_iter().map(|(name, it)| (name.into(), Some(Number::of(it)))).collect(),
        );
        for (run, it) in findings.iter_mut().enumerate() {
            (it.evidence.metrics, it.evidence.repro) =
                (metrics.clone(), json!({"tool": "playtest_replay", "args": {"run": run}}));
        }
        let summary = match findings.len() {
            0 => format!("audit: nothing found in {budget}"),
            count => format!("audit: {count} found, and nothing else in {budget}"),
        };
        let mut report =
            Report { metrics, summary, findings, ..self.course.report_of(played, pictures)? };
        let warnings = [
            (
                self.course.yardstick.goals.is_empty(),
                "the level has no goal, so only leaks and script errors were sought".into(),
            ),
            (self.scout.kit.is_assumed, "no key or action was found to move the player".into()),
            (
                undecided > 0,
                format!(
                    "the budget ended before {undecided} states were found to lead to the goal or not"
                ),
            ),
            (
                archive.has_filled,
                format!("the archive reached its {} MiB, and dropped snapshots", MAX_BYTES >> 20),
            ),
        ];
        report.warnings.extend(warnings.into_iter().filter(|it| it.0).map(|it| it.1));
        Ok(report)
    }
}

//! What a playtest found: `report.json`.

use std::collections::BTreeMap;

use glam::Vec3;
use indexmap::{IndexMap, IndexSet};
use playcrew_project::Result;
use playcrew_project::json::round;
use playcrew_render::RenderAssets;
use playcrew_scene::EventClass;
use playcrew_sim::MessageKind;
use serde::{Deserialize, Serialize};

use crate::audit::Conclusion;
use crate::chart::Chart;
use crate::heatmap::Heatmap;
use crate::run::{Played, TickTimes};
use crate::screenshots::{Album, Screenshot, Wanted};
use crate::session::Outcomes;
use crate::{Attempt, Config, Course, Finding, Metrics, Number, Shard, Tape, findings, interval};

const MAX_WARNINGS: usize = 50;
const REPLAY_MAP_SIDE: usize = 512;

pub type Point = [Number; 3];

pub fn point(position: Vec3) -> Point {
    position.to_array().map(|part| Number(round(part, 2)))
}

pub fn position(point: &Point) -> Vec3 {
    Vec3::from_array(point.map(|part| part.0 as f32))
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub seed: u64,
    pub completed: bool,
    pub time_to_goal: Option<Number>,
    pub time_to_first_goal: Option<Number>,
    pub duration: Number,
    pub deaths: Vec<Death>,
    /// Those that no death event explains.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub teleports: Vec<Teleport>,
    pub fails: u32,
    pub damage: u32,
    pub pickups: u32,
    pub checkpoints: u32,
    pub objectives: Vec<Objective>,
    pub stuck: Vec<Stuck>,
    pub stuck_seconds: Number,
    pub quit: bool,
    pub player_lost: bool,
    /// It was still trying when its time was up.
    #[serde(default)]
    pub timed_out: bool,
    pub distance: Number,
    pub coverage: Number,
    pub script_errors: u32,
    pub errors: Vec<String>,
    pub end_position: Point,
    /// The policy's own.
    #[serde(default, skip_serializing_if = "Metrics::is_empty")]
    pub metrics: Metrics,
    pub events: Vec<Entry>,
    /// Time, x, y and z.
    pub trajectory: Vec<[Number; 4]>,
}

impl Run {
    /// This run's part in a metric that is a mean over runs.
    pub(crate) fn figure(&self, metric: &str) -> Option<f64> {
        Some(match metric {
            "completion_rate" => self.completed.into(),
            "deaths" => self.deaths.len() as f64,
            "fails" => self.fails.into(),
            "damage" => self.damage.into(),
            "time_to_goal" => self.time_to_goal?.0,
            "objectives" => self.objectives.len() as f64,
            "stuck_seconds" => self.stuck_seconds.0,
            "coverage" => self.coverage.0,
            "distance" => self.distance.0,
            "quit_rate" => self.quit.into(),
            own => self.metrics.get(own)?,
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Death {
    pub t: Number,
    pub position: Point,
    pub cause: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Teleport {
    pub t: Number,
    pub from: Point,
    pub to: Point,
    pub class: TeleportClass,
    pub reason: TeleportReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TeleportClass {
    Death,
    Travel,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TeleportReason {
    /// It followed one.
    Hazard,
    Fall,
    /// It returned the player there.
    Start,
    Checkpoint,
    /// It was by a trigger with that tag.
    Portal,
    Elsewhere,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Objective {
    pub t: Number,
    pub what: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stuck {
    pub start: Number,
    pub end: Number,
    pub position: Point,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Entry {
    Event {
        t: Number,
        event: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        source: Option<String>,
    },
    Log {
        t: Number,
        log: String,
        kind: MessageKind,
    },
}

#[derive(Debug, Serialize)]
pub struct Perf {
    pub avg_tick_ms: Number,
    pub p95_tick_ms: Number,
    pub max_tick_ms: Number,
    /// Zero while `renderer` is `none`.
    pub render_ms: Number,
    pub est_fps: Number,
    pub renderer: &'static str,
    /// The frames were drawn by the CPU, so `est_fps` is far below what a graphics card gives.
    pub software_renderer: bool,
    pub entities: usize,
}

#[derive(Debug, Serialize)]
pub struct Extent {
    min: Point,
    max: Point,
}

/// As PNG files.
#[derive(Debug, Default)]
pub struct Pictures {
    pub heatmap: Vec<u8>,
    pub(crate) chart: Chart,
    /// Of each floor, with its name.
    pub(crate) maps: Vec<(String, Vec<u8>)>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub scene: String,
    pub config: Config,
    /// Set if it holds only some of the runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// What merging needs of a shard, as JSON.
    #[serde(skip)]
    pub part: Option<String>,
    pub summary: String,
    /// Of an audit.
    #[serde(flatten)]
    pub conclusion: Option<Conclusion>,
    /// The seconds that a run had. An audit and a person have no such limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<Number>,
    pub metrics: Metrics,
    pub perf: Perf,
    /// Totals, most first.
    pub death_causes: IndexMap<String, u32>,
    pub event_classes: BTreeMap<String, EventClass>,
    pub goals: Vec<String>,
    pub hazards: Vec<String>,
    pub level_bounds: Extent,
    /// Without the runs in which the bot faulted.
    pub runs: Vec<Run>,
    pub bot_faults: usize,
    /// What went wrong with the first few of those.
    pub bot_errors: Vec<String>,
    pub screenshots: Vec<Screenshot>,
    /// One for each run.
    #[serde(skip)]
    pub tapes: Vec<Tape>,
    #[serde(skip)]
    pub pictures: Pictures,
    pub heatmap: &'static str,
    pub warnings: Vec<String>,
    pub findings: Vec<Finding>,
}

impl Report {
    pub const HEATMAP: &str = "heatmap.png";

    /// What an audit could not try.
    pub fn left(&self) -> &[String] {
        self.conclusion.as_ref().map_or(&[], |it| &it.left)
    }

    fn new(
        playtest: &Course,
        Outcomes { played, faults }: Outcomes,
        album: Option<Album>,
        lacking: &[String],
    ) -> Self {
        let yardstick = &playtest.yardstick;
        let perf = Perf::new(&played, yardstick.opening.scene.count(), album.as_ref());
        let mut metrics = playtest.metrics(&played);
        metrics.0.entry("est_fps".into()).and_modify(|it| *it = Some(perf.est_fps));
        metrics.0.insert("bot_faults".into(), Some(Number(faults.len() as f64)));
        let mut death_causes = IndexMap::<String, u32>::new();
        played
            .iter()
            .flat_map(|it| &it.run.deaths)
            .for_each(|death| *death_causes.entry(death.cause.clone()).or_default() += 1);
        death_causes.sort_by(|_, a, _, b| b.cmp(a));
        let warnings: IndexSet<_> = playtest
            .level
            .warnings
            .iter()
            .chain(played.iter().flat_map(|it| &it.warnings))
            .chain(lacking)
            .collect();
        let untold = warnings.len().saturating_sub(MAX_WARNINGS);
        let names = |ids: &[u32]| ids.iter().map(|id| yardstick.name(*id)).collect();
        let filed: Vec<_> = played.iter().flat_map(|it| it.findings.iter().cloned()).collect();

        let has_limit = ![Config::HUMAN, crate::audit::POLICY].contains(&&*playtest.config.policy);
        let time_limit = has_limit.then(|| Number(playtest.time_limit()));

        let mut report = Self {
            scene: playtest.level.path.to_string(),
            config: playtest.config.clone(),
            shard: None,
            part: None,
            summary: summary(playtest, &metrics, &played, faults.len()),
            conclusion: None,
            time_limit,
            metrics,
            perf,
            death_causes,
            event_classes: played.iter().flat_map(|it| it.classes.clone()).collect(),
            goals: names(&yardstick.goals),
            hazards: names(&yardstick.hazards),
            level_bounds: Extent {
                min: point(yardstick.bounds.min),
                max: point(yardstick.bounds.max),
            },
            bot_faults: faults.len(),
            bot_errors: faults
                .iter()
                .take(5)
                .map(|(seed, fault)| format!("seed {seed}: the policy {fault}"))
                .collect(),
            screenshots: album.map(|it| it.screenshots).unwrap_or_default(),
            tapes: played.iter().map(|it| it.tape.clone()).collect(),
            pictures: Pictures::default(),
            heatmap: Self::HEATMAP,
            warnings: warnings
                .into_iter()
                .take(MAX_WARNINGS)
                .cloned()
                .chain((untold > 0).then(|| format!("and {untold} more warnings")))
                .collect(),
            findings: Vec::new(),
            runs: played.into_iter().map(|it| it.run).collect(),
        };
        let (findings, left_out) = findings::of(&report, playtest, filed);
        report.findings = findings;
        report.warnings.extend(left_out);
        report
    }
}

impl Perf {
    pub(crate) fn frame_rate(milliseconds: f64) -> f64 {
        (1000.0 / milliseconds).min(1000.0)
    }

    pub(crate) fn new(played: &[Played], entities: usize, album: Option<&Album>) -> Self {
        let mut counts = BTreeMap::<u32, u64>::new();
        played
            .iter()
            .flat_map(|it| &it.tick_times.counts)
            .for_each(|(time, count)| *counts.entry(*time).or_default() += count);
        let ticks = counts.values().sum::<u64>().max(1);
        let at = |share: f64| {
            let (index, mut seen) = ((share * (ticks - 1) as f64) as u64, 0);
            let reaches = |(_, count): &(&u32, &u64)| {
                seen += **count;
                seen > index
            };
            Number::of(
                counts
                    .iter()
                    .find(reaches)
                    .map_or(0.0, |(microseconds, _)| f64::from(*microseconds) / 1e3),
            )
        };
        let average = played.iter().map(|it| it.tick_times.total_ms).sum::<f64>() / ticks as f64;
        let render_ms = album.map_or(0.0, |it| it.render_ms);
        Self {
            avg_tick_ms: Number::of(average),
            p95_tick_ms: at(0.95),
            max_tick_ms: at(1.0),
            render_ms: Number::of(render_ms),
            est_fps: Number(round(Self::frame_rate(average + render_ms), 1)),
            renderer: album.map_or("none", |it| &it.renderer.name),
            software_renderer: album.is_some_and(|it| it.renderer.is_software),
            entities,
        }
    }
}

impl Course {
    pub(crate) fn report(
        &self,
        outcomes: Outcomes,
        heatmap: &Heatmap,
        pictures: Option<(Wanted, &mut RenderAssets)>,
    ) -> Result<Report> {
        let (album, lacking) = match pictures {
            Some((wanted, assets)) => (
                self.photograph(&outcomes.played, wanted, assets)?,
                Vec::from_iter(assets.warnings.iter().cloned()),
            ),
            None => (None, Vec::new()),
        };
        let chart = Chart::new(self, REPLAY_MAP_SIDE);
        let maps = chart
            .floors()
            .map(|floor| {
                (chart.floor_name(floor), chart.canvas(&chart.map(&self.yardstick, floor)).png())
            })
            .collect();
        Ok(Report {
            pictures: Pictures { heatmap: heatmap.png(&outcomes.played), chart, maps },
            ..Report::new(self, outcomes, album, &lacking)
        })
    }

    pub(crate) fn report_of(
        &self,
        played: Vec<Played>,
        pictures: Option<(Wanted, &mut RenderAssets)>,
    ) -> Result<Report> {
        let heatmap = Heatmap::new(self);
        played.iter().for_each(|it| heatmap.add(&it.run));
        self.report(Outcomes { played, faults: Vec::new() }, &heatmap, pictures)
    }

    /// For runs that no bot played.
    pub fn report_of_tapes(&self, tapes: &[Tape]) -> Result<Report> {
        let replay = |tape: &Tape| {
            let (mut attempt, mut times) = (Attempt::replaying(self, tape)?, TickTimes::default());
            (0..tape.ticks).for_each(|_| attempt.step_with(|world| times.step(world)));
            Ok(Played::of(attempt, times))
        };
        let mut report = self.report_of(tapes.iter().map(replay).collect::<Result<_>>()?, None)?;
        report.config.runs = tapes.len() as u32;
        report.findings.iter_mut().for_each(|it| {
            it.evidence.repro = serde_json::json!({"tool": "playtest_replay", "args": {"run": 0}})
        });
        Ok(report)
    }

    pub(crate) fn metrics(&self, played: &[Played]) -> Metrics {
        let mean = |name: &str| {
            interval::mean(&Vec::from_iter(played.iter().filter_map(|it| it.run.figure(name))))
        };
        let perf = Perf::new(played, 0, None);
        let standard = [
            ("runs", Some(played.len() as f64)),
            ("completion_rate", mean("completion_rate")),
            ("deaths", mean("deaths")),
            ("fails", mean("fails")),
            ("damage", mean("damage")),
            ("time_to_goal", mean("time_to_goal")),
            ("objectives", mean("objectives")),
            ("goals_total", Some(self.yardstick.goals.len() as f64)),
            ("stuck_seconds", mean("stuck_seconds")),
            ("coverage", mean("coverage")),
            ("distance", mean("distance").map(|it| round(it, 1))),
            ("quit_rate", mean("quit_rate")),
            ("script_errors", Some(played.iter().map(|it| f64::from(it.run.script_errors)).sum())),
            ("avg_tick_ms", Some(perf.avg_tick_ms.0)),
            ("p95_tick_ms", Some(perf.p95_tick_ms.0)),
            ("est_fps", Some(perf.est_fps.0)),
        ];
        // With no runs there is nothing to say, and a null would read as "never".
        let known = standard.into_iter().filter(|(name, _)| *name == "runs" || !played.is_empty());
        let mut metrics: IndexMap<_, _> =
            known.map(|(name, figure)| (name.to_owned(), figure.map(Number::of))).collect();
        for name in played.iter().flat_map(|it| it.run.metrics.0.keys()) {
            metrics.entry(name.clone()).or_insert_with(|| mean(name).map(Number::of));
        }
        Metrics(metrics)
    }
}

fn summary(course: &Course, metrics: &Metrics, played: &[Played], faults: usize) -> String {
    let faulted = (faults > 0)
        .then(|| format!("the bot faulted in {faults} of {} runs", faults + played.len()));
    let completed = played.iter().filter(|it| it.run.completed).count();
    let late = played.iter().filter(|it| it.run.timed_out).count();
    let clauses = [
        (!played.is_empty()).then(|| format!("{completed} of {} runs completed", played.len())),
        (late > 0 && !course.yardstick.goals.is_empty())
            .then(|| format!("{late} ran out of time at {} s", course.time_limit())),
        metrics.get("deaths").map(|deaths| format!("{} deaths a run", round(deaths, 2))),
        metrics.get("time_to_goal").map(|time| format!("{} s to the goal", round(time, 1))),
        metrics
            .get("script_errors")
            .filter(|it| *it > 0.0)
            .map(|errors| format!("{errors} script errors")),
        faulted,
    ];
    format!(
        "{}: {}",
        course.config.policy,
        clauses.into_iter().flatten().collect::<Vec<_>>().join(", ")
    )
}

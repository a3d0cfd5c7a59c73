//! Has the personas play, and keeps where each run went.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3;
use playcrew_playtest::{PlayedRun, Playtest};
use playcrew_project::{Code, Progress, Result, json};
use playcrew_results::review::PersonaFigures;
use playcrew_results::{Arguments, Number, Persona, PersonaArguments, Replay, statistics};
use playcrew_routes::Guide;
use playcrew_scene::{Bounds, EntityId};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::trace::{Sample, Trace};

pub const DEFAULT: &str = "default";
pub const NEWCOMER: &str = "newcomer";
/// Each persona, and how often it plays.
pub const RUNS: [(&str, u32); 4] =
    [(DEFAULT, 24), (NEWCOMER, 16), ("speedrunner", 4), ("explorer", 4)];
/// On a vast level, a run is kept until something changes within this many metres of its way.
const RUN_MARGIN: f32 = 8.0;
const PERFECT: Persona =
    Persona { reaction_time: 0.15, skill: 1.0, curiosity: 0.0, patience: 10.0 };

#[derive(Serialize, Deserialize)]
pub struct TracedRun {
    pub played: PlayedRun,
    pub trace: Trace,
}

impl TracedRun {
    /// The parts of the level that it could have met, or planned its way round.
    fn areas(&self) -> Vec<Bounds> {
        let around = |it: &Sample| Bounds::around(it.feet, Vec3::splat(RUN_MARGIN));
        self.trace.samples.iter().map(around).collect()
    }
}

/// The runs of one persona.
pub struct Cohort {
    pub name: &'static str,
    pub runs: Vec<TracedRun>,
}

pub fn persona(name: &str) -> Persona {
    let arguments =
        Arguments { persona: PersonaArguments::named(name).ok(), ..Arguments::default() };
    arguments.into_config(&mut Vec::new()).expect("the built-in personas are valid").persona
}

pub fn check_cancelled(progress: &dyn Progress) -> Result<()> {
    match progress.is_cancelled() {
        true => Err(Code::Cancelled.error("the review was cancelled, and nothing was saved")),
        false => Ok(()),
    }
}

/// A perfect player's run, whether it finishes or not.
pub fn perfect_run(
    playtest: &Playtest,
    guide: &Arc<Guide>,
    progress: &dyn Progress,
) -> Result<PlayedRun> {
    Ok(playtest.run_as((PERFECT, Some(guide)), playtest.config.seed, progress, |_| {})?)
}

/// What decides a run, besides its seed and what lies along its way. An edit far from that way may
/// still open a better one, which shows in the plans.
fn run_key(playtest: &Playtest, persona: Persona, guide: &Guide) -> String {
    let plan_to = |goal: &EntityId| playtest.route_to(playtest.analysis()?, *goal);
    let plans = playtest.rules.goals.iter().filter_map(plan_to);
    let corners = Vec::from_iter(plans.flat_map(|it| it.legs).map(|it| it.ends));
    json::to_value(&(persona, guide, playtest.config.goal_radius, corners)).to_string()
}

impl Cohort {
    /// Plays `count` more runs.
    pub fn play(
        &mut self,
        playtest: &Playtest,
        guide: &Arc<Guide>,
        count: u32,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (player, pickups, done) =
            ((persona(self.name), Some(guide)), playtest.pickups(), AtomicU32::new(0));
        let first = playtest.config.seed.wrapping_add(self.runs.len() as u64);
        let run = |seed: u64| {
            let mut trace = Trace::default();
            let played = playtest.run_as(player, seed, progress, |it| trace.observe(it, &pickups));
            played.map(|played| TracedRun { played, trace })
        };
        let surroundings =
            playtest.analysis().and_then(|it| it.initial_graph().surroundings.as_ref());
        let question = surroundings.map(|_| run_key(playtest, player.0, guide));
        let play = |number: u32| {
            let seed = first.wrapping_add(number.into());
            let areas = |it: &Result<TracedRun, _>| it.iter().flat_map(TracedRun::areas).collect();
            let traced = match surroundings {
                Some(it) => it.remember_along((&question, seed), areas, || run(seed)),
                None => run(seed),
            };
            progress.progress(done.fetch_add(1, Relaxed) + 1, count);
            Ok(traced?)
        };
        self.runs.extend(
            (0..count).into_par_iter().with_max_len(1).map(play).collect::<Result<Vec<_>>>()?,
        );
        check_cancelled(progress)
    }

    pub fn mean(&self, metric: &str) -> Option<f64> {
        statistics::mean(&Vec::from_iter(
            self.runs.iter().filter_map(|it| it.played.run.figure(metric)),
        ))
    }

    pub fn figures(&self) -> PersonaFigures {
        let [completion_rate, deaths] =
            ["completion_rate", "deaths"].map(|it| Number::of(self.mean(it).unwrap_or(0.0)));
        PersonaFigures {
            runs: self.runs.len() as u32,
            completion_rate,
            deaths,
            time_to_goal: self.mean("time_to_goal").map(Number::of),
        }
    }
}

/// The start of a run.
pub fn cut(replay: &Replay, ticks: u32) -> Replay {
    let mut short = replay.clone();
    short.ticks = ticks.min(replay.ticks);
    short
}

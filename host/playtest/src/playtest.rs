//! A playtest: many runs of one level by one policy, on every core.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use playcrew_game::{Game, TICKS_PER_SECOND};
use playcrew_project::{Code, Error, Progress, Result};
use playcrew_results::{Config, Report, Run, TickTimes};
use playcrew_routes::Guide;
use playcrew_sandbox::policy::{Ending, Persona};
use playcrew_sandbox::{Binary, Fault, policy};
use playcrew_scene::Value;
use rayon::prelude::*;

use crate::attempt::Attempt;
use crate::bot::BotHost;
use crate::level::TestLevel;
use crate::played::{DETAILED_RUNS, PlayedRun, RunSet};

/// If the first runs all fault, the rest are not played.
pub(crate) const FIRST_BATCH: u32 = 4;

pub struct Playtest {
    pub level: TestLevel,
    policy: Arc<policy::Component>,
    options: Value,
}

impl std::ops::Deref for Playtest {
    type Target = TestLevel;

    fn deref(&self) -> &TestLevel {
        &self.level
    }
}

impl Playtest {
    pub fn new(game: Arc<dyn Game>, config: Config, policy: &Binary) -> Result<Self> {
        let policy = policy::Component::load(policy)?;
        let mut options = policy.describe()?.options;
        for (name, given) in &config.options {
            let Some((_, value)) = options.iter_mut().find(|(known, _)| known == name) else {
                return Err(Error::unknown(
                    &format!("`{}` option", config.policy),
                    name,
                    options.iter().map(|(known, _)| known),
                ));
            };
            *value = Value::from_plain_json(given);
        }
        if let Some((_, value)) =
            options.iter_mut().find(|(name, _)| name == "script" && !config.script.is_empty())
        {
            *value = Value::from_plain_json(&config.script.clone().into());
        }
        Self::with_bot(game, config, Arc::new(policy), Value::map(options))
    }

    fn with_bot(
        game: Arc<dyn Game>,
        config: Config,
        policy: Arc<policy::Component>,
        options: Value,
    ) -> Result<Self> {
        let mut level = TestLevel::new(game, config)?;
        level.seeks_pickups = policy.asks_for_pickups();
        Ok(Self { level, policy, options })
    }

    pub fn uses_links(&self) -> bool {
        self.policy.uses_links()
    }

    /// The same playtest of another level.
    pub fn of(&self, game: Arc<dyn Game>) -> Result<Self> {
        let mut it =
            Self::with_bot(game, self.config.clone(), self.policy.clone(), self.options.clone())?;
        it.level.memo = self.memo.clone();
        Ok(it)
    }

    /// Plays all the runs. `on_run` sees every run with its trajectory, which the report keeps only
    /// for the first few.
    pub fn play(&self, progress: &dyn Progress, on_run: impl Fn(&Run) + Sync) -> Result<Report> {
        let runs =
            self.play_seeds(self.config.seed, self.config.runs, progress, |it| on_run(&it.run))?;
        Ok(self.report(runs))
    }

    /// The bot decides and the game ticks, until the run is over.
    pub fn run(&self, seed: u64, progress: &dyn Progress) -> Result<PlayedRun, Fault> {
        self.run_as((self.config.persona, None), seed, progress, |_| {})
    }

    /// A run by another persona, and with `guide` in place of the level's own if it is given.
    /// `on_tick` sees the run after each tick.
    pub fn run_as(
        &self,
        (persona, guide): (playcrew_results::Persona, Option<&Arc<Guide>>),
        seed: u64,
        progress: &dyn Progress,
        mut on_tick: impl FnMut(&Attempt),
    ) -> Result<PlayedRun, Fault> {
        let mut host = BotHost::new(Attempt::new(self, seed), seed);
        if let Some(guide) = guide {
            host.guidance.guide = guide.clone();
        }
        let [reaction_time, skill, curiosity, patience] =
            [persona.reaction_time, persona.skill, persona.curiosity, persona.patience]
                .map(|it| it as f32);
        let persona = Persona { reaction_time, skill, curiosity, patience };
        let mut bot = host.start(&self.policy, persona, &self.options)?;

        let mut tick_times = TickTimes::default();
        let mut is_over = false;
        for tick in 0..(self.time_limit() * f64::from(TICKS_PER_SECOND)).round() as u32 {
            host.decide(&mut bot, tick)?;
            let run = host.attempt.run();
            let is_finished = run.completed && self.config.seconds.is_none() && !host.plays_on;
            is_over = host.ending.is_some() || run.player_lost || is_finished;
            if (is_over && !host.has_just_picked_up) || progress.is_cancelled() {
                break;
            }
            host.attempt.step_with(|session| tick_times.measure(|| session.step()));
            on_tick(&host.attempt);
        }
        let (ending, tick) = (host.ending, host.attempt.tick());
        host.note_pickups();
        bot.finish(&mut host, tick)?;
        let run = &mut host.attempt.recorder.run;
        run.quit = ending == Some(Ending::Quit);
        run.timed_out = !(is_over || run.completed || run.player_lost);
        Ok(PlayedRun { findings: host.findings, ..PlayedRun::of(host.attempt, tick_times) })
    }

    /// `on_run` sees a run with all its details, on the thread that played it.
    pub fn play_seeds(
        &self,
        first: u64,
        runs: u32,
        progress: &dyn Progress,
        on_run: impl Fn(&PlayedRun) + Sync,
    ) -> Result<RunSet> {
        self.play_until((first, runs), progress, on_run, || true)
    }

    /// If the first batch of runs all fault, `gives_up` decides whether to skip the rest.
    pub(crate) fn play_until(
        &self,
        (first, runs): (u64, u32),
        progress: &dyn Progress,
        on_run: impl Fn(&PlayedRun) + Sync,
        gives_up: impl Fn() -> bool,
    ) -> Result<RunSet> {
        self.prepare();
        let (mut outcomes, done, mut next) = (RunSet::default(), AtomicU32::new(0), 0);
        while next < runs {
            // Play in small batches until enough runs have kept their details, and then all the
            // rest at once.
            let wanted = DETAILED_RUNS.saturating_sub(outcomes.played.len());
            let size = match (next, wanted) {
                (0, _) => FIRST_BATCH,
                (_, 0) => runs,
                _ => wanted.max(rayon::current_num_threads()) as u32,
            };
            let play = |run: u32| {
                let seed = first.wrapping_add(run.into());
                let outcome = self.run(seed, progress).map_err(|fault| (seed, fault));
                if let Ok(played) = &outcome {
                    on_run(played);
                }
                let outcome = outcome.map(|it| if wanted > 0 { it } else { it.without_details() });
                progress.progress(done.fetch_add(1, Relaxed) + 1, runs);
                outcome
            };
            let batch = (next..runs.min(next + size)).into_par_iter().with_max_len(1);
            let batch: Vec<_> = batch.filter(|_| !progress.is_cancelled()).map(play).collect();
            if progress.is_cancelled() {
                return Err(
                    Code::Cancelled.error("the playtest was cancelled, and nothing was saved")
                );
            }
            for outcome in batch {
                outcomes.add(outcome);
            }
            if next == 0 && outcomes.played.is_empty() && gives_up() {
                break;
            }
            next += size;
        }
        Ok(outcomes)
    }
}

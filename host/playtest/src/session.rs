//! A playtest: many runs of one level by one policy, on every core.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use playcrew_project::{Code, Error, Result};
use playcrew_render::Wardrobe;
use playcrew_sandbox::{Binary, Fault, policy};
use playcrew_scene::Value;
use playcrew_sim::Level;
use rayon::prelude::*;

use crate::heatmap::Heatmap;
use crate::run::Played;
use crate::screenshots::Wanted;
use crate::{Config, Course, Report};

/// Only this many runs keep their trajectory and events.
const DETAILED_RUNS: usize = 20;
/// Runs are played this many at a time, which bounds the memory that their details take.
const BATCH: usize = 64;
/// If the first runs all fault, the rest are not played.
const FIRST_BATCH: usize = 4;

/// Whoever is waiting for long work.
pub trait Watch: Sync {
    fn progress(&self, done: u32, total: u32);
    fn is_cancelled(&self) -> bool;
}

pub struct Playtest {
    pub course: Course,
    pub(crate) policy: Arc<policy::Component>,
    pub(crate) options: Value,
}

impl std::ops::Deref for Playtest {
    type Target = Course;

    fn deref(&self) -> &Course {
        &self.course
    }
}

#[derive(Default)]
pub(crate) struct Outcomes {
    pub played: Vec<Played>,
    /// Each with its run's seed.
    pub faults: Vec<(u64, Fault)>,
}

impl Playtest {
    pub fn new(level: Level, config: Config, policy: &Binary) -> Result<Self> {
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
        Ok(Self {
            course: Course::new(level, config)?,
            policy: Arc::new(policy),
            options: Value::map(options),
        })
    }

    /// The same playtest of another level.
    pub fn of(&self, level: Level) -> Result<Self> {
        Ok(Self {
            course: Course::new(level, self.config.clone())?,
            policy: self.policy.clone(),
            options: self.options.clone(),
        })
    }

    pub fn play(
        &self,
        watch: &dyn Watch,
        pictures: Option<(Wanted, &mut Wardrobe)>,
    ) -> Result<Report> {
        self.prepare();
        let mut heatmap = Heatmap::new(self);
        let outcomes = self.play_seeds(self.config.seed, self.config.runs, watch, |played| {
            heatmap.add(&played.run)
        })?;
        self.report(outcomes, &heatmap, pictures)
    }

    pub(crate) fn play_seeds(
        &self,
        first: u64,
        runs: u32,
        watch: &dyn Watch,
        mut each: impl FnMut(&Played),
    ) -> Result<Outcomes> {
        self.prepare();
        let seeds: Vec<u64> = (0..runs).map(|run| first.wrapping_add(run.into())).collect();
        let (opening, rest) = seeds.split_at(FIRST_BATCH.min(seeds.len()));
        let (mut outcomes, done) = (Outcomes::default(), AtomicU32::new(0));
        for batch in [opening].into_iter().chain(rest.chunks(BATCH)) {
            let play = |seed: &u64| {
                let outcome = self.run(*seed, watch).map_err(|fault| (*seed, fault));
                watch.progress(done.fetch_add(1, Relaxed) + 1, runs);
                outcome
            };
            for outcome in batch.par_iter().with_max_len(1).map(play).collect::<Vec<_>>() {
                match outcome.inspect(&mut each) {
                    Ok(mut played) => {
                        if outcomes.played.len() >= DETAILED_RUNS {
                            (played.run.trajectory, played.run.events) = (Vec::new(), Vec::new());
                        }
                        outcomes.played.push(played);
                    }
                    Err(fault) => outcomes.faults.push(fault),
                }
            }
            if watch.is_cancelled() {
                return Err(
                    Code::Cancelled.error("the playtest was cancelled, and nothing was saved")
                );
            }
            if outcomes.played.is_empty() {
                break;
            }
        }
        Ok(outcomes)
    }
}

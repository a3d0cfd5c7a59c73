//! A playtest: many runs of one level by one policy, on every core.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use playcrew_project::{Code, Error, Result};
use playcrew_render::RenderAssets;
use playcrew_sandbox::{Binary, Fault, policy};
use playcrew_scene::Value;
use playcrew_sim::Level;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::heatmap::Heatmap;
use crate::run::Played;
use crate::screenshots::Wanted;
use crate::{Config, Course, Report};

/// Only this many runs keep their trajectory and events.
const DETAILED_RUNS: usize = 20;
/// If the first runs all fault, the rest are not played.
pub(crate) const FIRST_BATCH: u32 = 4;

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

#[derive(Default, Serialize, Deserialize)]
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
        pictures: Option<(Wanted, &mut RenderAssets)>,
    ) -> Result<Report> {
        self.prepare();
        let heatmap = Heatmap::new(self);
        let outcomes =
            self.play_seeds(self.config.seed, self.config.runs, watch, |it| heatmap.add(&it.run))?;
        self.report(outcomes, &heatmap, pictures)
    }

    /// `each` sees a run with all its details, on the thread that played it.
    pub(crate) fn play_seeds(
        &self,
        first: u64,
        runs: u32,
        watch: &dyn Watch,
        each: impl Fn(&Played) + Sync,
    ) -> Result<Outcomes> {
        self.play_until((first, runs), watch, each, || true)
    }

    /// `gives_up` is asked once if the first runs all fault.
    pub(crate) fn play_until(
        &self,
        (first, runs): (u64, u32),
        watch: &dyn Watch,
        each: impl Fn(&Played) + Sync,
        gives_up: impl Fn() -> bool,
    ) -> Result<Outcomes> {
        self.prepare();
        let (mut outcomes, done, mut next) = (Outcomes::default(), AtomicU32::new(0), 0);
        while next < runs {
            // Runs go in batches only until those that keep their details are known.
            let wanted = DETAILED_RUNS.saturating_sub(outcomes.played.len());
            let size = match (next, wanted) {
                (0, _) => FIRST_BATCH,
                (_, 0) => runs,
                _ => wanted.max(rayon::current_num_threads()) as u32,
            };
            let play = |run: u32| {
                let seed = first.wrapping_add(run.into());
                let outcome = self.run(seed, watch).map_err(|fault| (seed, fault));
                let outcome = outcome
                    .inspect(&each)
                    .map(|it| if wanted > 0 { it } else { it.without_details() });
                watch.progress(done.fetch_add(1, Relaxed) + 1, runs);
                outcome
            };
            let batch = (next..runs.min(next + size)).into_par_iter().with_max_len(1);
            let batch: Vec<_> = batch.filter(|_| !watch.is_cancelled()).map(play).collect();
            if watch.is_cancelled() {
                return Err(
                    Code::Cancelled.error("the playtest was cancelled, and nothing was saved")
                );
            }
            batch.into_iter().for_each(|outcome| outcomes.add(outcome));
            if next == 0 && outcomes.played.is_empty() && gives_up() {
                break;
            }
            next += size;
        }
        Ok(outcomes)
    }
}

impl Outcomes {
    pub fn add(&mut self, outcome: Result<Played, (u64, Fault)>) {
        match outcome {
            Ok(played) if self.played.len() < DETAILED_RUNS => self.played.push(played),
            Ok(played) => self.played.push(played.without_details()),
            Err(fault) => self.faults.push(fault),
        }
    }
}

//! A search of a level for what would strand or lose a player. It keeps snapshots of the states
//! that it has reached, and has the built-in bots go on from them until nothing is left to try.

mod archive;
mod cells;
mod conclusion;
mod episode;
mod findings;
mod frontier;
mod guidance;
mod relevance;
mod scheduler;
mod softlocks;
mod sweeping;
mod task;
mod trial_sweep;

use glam::Vec3;
use playcrew_game::{Game, TICKS_PER_SECOND};
use playcrew_playtest::TestLevel;
use playcrew_project::{Code, Progress, Result};
use playcrew_results::Report;
use playcrew_routes::{Abilities, LevelAnalysis};
use playcrew_sandbox::{Binary, Kind, policy};
use playcrew_scene::{EntityId, Value};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::features::FeatureReader;
use crate::moves::Answer;
use archive::Archive;
pub use conclusion::limitations;
use guidance::Guidance;
use scheduler::Scheduler;
use sweeping::VastGround;
use trial_sweep::TrialSweeps;
pub use trial_sweep::sweep_shard;

const OPTIONS: [&str; 2] = ["seconds", "policy"];
const DEFAULT_SECONDS: f64 = 20_000.0;
/// The default budget grows by this much for each place of vast ground.
const SECONDS_PER_SWEPT_PLACE: f64 = 0.8;
/// The microseconds of a tick up to which a game gets whole budgets.
const USUAL_TICK_COST: f64 = 60.0;
const MAX_SECONDS: f64 = 1e6;
/// The number of episodes played at once. It is fixed, so that the result is the same on any number
/// of threads.
const JOBS_PER_ROUND: usize = 8;
const MAX_REQUIRED: usize = 64;
/// Exploration stops at this share of the budget, which leaves the rest to test the states found.
const EXPLORATION_SHARE: f64 = 0.9;
/// A quick audit plays at random only until it has played this many seconds in all, and its searches
/// for moves get the budget of an audit that long.
const QUICK_SECONDS: f64 = 2000.0;

pub struct Audited {
    pub report: Report,
    /// The pickups that some run took.
    pub taken: FxHashSet<EntityId>,
    /// Where players stood.
    pub ground: Vec<Vec3>,
    /// It got to all the ground and tried all the things that it knew of.
    pub is_complete: bool,
}

struct Audit<'a> {
    level: &'a TestLevel,
    analysis: &'a LevelAnalysis,
    abilities: &'a Abilities,
    goal_seeker: policy::Component,
    random_policy: policy::Component,
    /// A user's bot that explores beside those, with its options.
    own_bot: Option<(policy::Component, Value)>,
    /// The checkpoints that must not be skipped. Only the first `MAX_REQUIRED` are watched.
    required: Vec<EntityId>,
    pickups: Vec<EntityId>,
    feature_reader: FeatureReader,
    guidance: Guidance,
    vast_ground: VastGround,
    trial_sweeps: Option<TrialSweeps<'a>>,
    progress: &'a dyn Progress,
}

/// The share of the usual budgets that a game gets, which is less if its ticks are slow.
fn budget_share(game: &dyn Game) -> f64 {
    game.tick_cost().map_or(1.0, |it| (USUAL_TICK_COST / f64::from(it)).min(1.0))
}

/// The simulated seconds that an audit of this level plays by default.
pub fn default_seconds(level: &TestLevel) -> f64 {
    seconds_for(level, &level.analysis().map(VastGround::of).unwrap_or_default())
}

fn seconds_for(level: &TestLevel, vast_ground: &VastGround) -> f64 {
    let seconds = DEFAULT_SECONDS + SECONDS_PER_SWEPT_PLACE * vast_ground.places as f64;
    (seconds * budget_share(&*level.game)).round().min(MAX_SECONDS)
}

/// The simulated seconds that the audit may play.
fn budget(level: &TestLevel) -> Result<f64> {
    let config = &level.config;
    if let Some(other) = config.options.keys().find(|it| !OPTIONS.contains(&it.as_str())) {
        return Err(playcrew_project::Error::unknown("`audit` option", other, OPTIONS));
    }
    let seconds = config
        .options
        .get("seconds")
        .map_or_else(|| Some(default_seconds(level)), |it| it.as_f64());
    seconds.filter(|it| (1.0..=MAX_SECONDS).contains(it)).ok_or_else(|| {
        Code::InvalidArguments.error(format!("an audit's `seconds` are 1 to {MAX_SECONDS}"))
    })
}

impl<'a> Audit<'a> {
    fn new(
        level: &'a TestLevel,
        seconds: f64,
        known: Option<Answer>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        level.prepare();
        let analysis =
            level.analysis().ok_or_else(|| Code::NoPlayer.error("an audit needs a player"))?;
        analysis.prove_jumps();
        let load = |name| policy::Component::load(&Kind::Policy.built_in(name)?);
        let all = level.rules.initial().scene().active();
        let required = all.filter(|it| it.has_tag("checkpoint") && it.has_tag("required"));
        let required = Vec::from_iter(required.map(|it| it.id));
        let guidance = Guidance::find(level, &required, seconds, known, progress)?;
        _ = level.guide.set(guidance.guide.clone());
        Ok(Self {
            level,
            analysis,
            abilities: analysis.abilities(),
            goal_seeker: load("goal_seeker")?,
            random_policy: load("random")?,
            own_bot: None,
            required,
            pickups: level.pickups(),
            feature_reader: FeatureReader::new(level, analysis),
            guidance,
            vast_ground: VastGround::of(analysis),
            trial_sweeps: TrialSweeps::of(level)?,
            progress,
        })
    }

    /// The watched checkpoints, each with its bit in a state's key.
    fn watched_checkpoints(&self) -> impl Iterator<Item = (usize, EntityId)> {
        self.required.iter().copied().take(MAX_REQUIRED).enumerate()
    }

    /// It plays at random, once nothing is due, until `exploration` seconds have been played.
    fn search(&self, seconds: f64, exploration: f64) -> Result<(Archive<'a>, Scheduler)> {
        let progress = self.progress;
        let start = || {
            let mut archive = Archive::new(self.first_episode());
            for win in &self.guidance.wins {
                archive.add(self.replayed_episode(&archive, win), None);
            }
            (archive, Scheduler::new(self.level.config.seed))
        };
        let (mut archive, mut scheduler) = start();
        while archive.seconds() < seconds {
            if progress.is_cancelled() {
                return Err(Code::Cancelled.error("the audit was cancelled, and nothing was saved"));
            }
            let may_explore = archive.seconds() < exploration;
            let jobs = scheduler.next_round(self, &archive, may_explore);
            if jobs.is_empty() {
                break;
            }
            let ticks_left = ((seconds - archive.seconds()) * f64::from(TICKS_PER_SECOND)) as u32;
            let ticks_per_job = ticks_left.div_ceil(jobs.len() as u32).max(1);
            let results: Vec<_> = jobs
                .par_iter()
                .with_max_len(1)
                .map(|it| self.play(it, &archive, ticks_per_job))
                .collect();
            for (job, result) in jobs.into_iter().zip(results) {
                let result = result
                    .map_err(|fault| Code::GuestFault.error(format!("the policy {fault}")))?;
                scheduler.record_result(&job, &result);
                archive.add(result, Some((job.from, &job.task)));
            }
            if archive.winning_inputs().is_some() && archive.features.has_deferred() {
                // The deferred features can now be tested on a finished run, so start the search
                // again.
                let earlier = archive;
                (archive, scheduler) = start();
                archive.inherit(earlier);
            }
            self.test_features(&mut archive);
            progress.progress(archive.seconds().min(seconds) as u32, seconds as u32);
        }
        scheduler.update(self, &archive);
        Ok((archive, scheduler))
    }
}

/// Audits a level. The report has a run for each finding, and no pictures yet. `own_bot` explores
/// beside the built-in ones.
pub fn audit(
    level: &TestLevel,
    own_bot: Option<&Binary>,
    progress: &dyn Progress,
) -> Result<Report> {
    let load = |binary| {
        let bot = policy::Component::load(binary)?;
        let options = Value::map(bot.describe()?.options);
        Result::<_>::Ok((bot, options))
    };
    let (seconds, own_bot) = (budget(level)?, own_bot.map(load).transpose()?);
    let audit = Audit { own_bot, ..Audit::new(level, seconds, None, progress)? };
    let (archive, scheduler) = audit.search(seconds, EXPLORATION_SHARE * seconds)?;
    audit.report(&archive, &scheduler)
}

/// An audit that stops once it has nothing left to try. `known` is the level's search for its goal.
pub fn quick_audit(
    level: &TestLevel,
    known: Option<Answer>,
    progress: &dyn Progress,
) -> Result<Audited> {
    let quick_seconds = QUICK_SECONDS * budget_share(&*level.game);
    let audit = Audit::new(level, quick_seconds, known, progress)?;
    let (archive, scheduler) =
        audit.search(seconds_for(level, &audit.vast_ground), quick_seconds)?;
    Ok(Audited {
        report: audit.report(&archive, &scheduler)?,
        is_complete: audit.unfinished_work(&archive, &scheduler, false).is_empty(),
        ground: archive.nodes.iter().map(|it| it.feet).collect(),
        taken: archive.seen.taken,
    })
}

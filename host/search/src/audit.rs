//! A search of a level for what would strand or lose a player. It keeps snapshots of the states
//! that it has reached, and has the built-in bots go on from them until nothing is left to try.

mod agenda;
mod archive;
mod conclusion;
mod episode;
mod features;
mod inputs;
mod judging;
mod motion;
mod picking;
mod relevance;
mod softlocks;
mod task;

use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::TestLevel;
use playcrew_project::{Code, Progress, Result};
use playcrew_results::{Config, Report};
use playcrew_routes::{Abilities, LevelAnalysis};
use playcrew_sandbox::{Kind, policy};
use playcrew_scene::EntityId;
use rayon::prelude::*;

use archive::Archive;
use features::Watchlist;
use inputs::Input;
use picking::Picker;

/// The simulated seconds that an audit plays by default.
pub const USUAL_SECONDS: f64 = 20_000.0;
const MAX_SECONDS: f64 = 1e6;
/// Episodes that are played at once. It is fixed, so that the result is the same on any number of threads.
const ROUND: usize = 8;
const MAX_REQUIRED: usize = 64;
/// The share of the budget after which no random play starts, so that what it found can be decided.
const EXPLORING: f64 = 0.9;

struct Audit<'a> {
    level: &'a TestLevel,
    analysis: &'a LevelAnalysis,
    abilities: &'a Abilities,
    seeker: policy::Component,
    random: policy::Component,
    /// The checkpoints that must not be skipped. Only the first `MAX_REQUIRED` are watched.
    required: Vec<EntityId>,
    watchlist: Watchlist,
    /// All that the level's scripts read.
    inputs: Vec<Input>,
}

/// The simulated seconds that it may play.
fn budget(config: &Config) -> Result<f64> {
    if let Some(other) = config.options.keys().find(|it| *it != "seconds") {
        return Err(playcrew_project::Error::unknown("`audit` option", other, ["seconds"]));
    }
    let seconds = config.options.get("seconds").map_or(Some(USUAL_SECONDS), |it| it.as_f64());
    seconds.filter(|it| (1.0..=MAX_SECONDS).contains(it)).ok_or_else(|| {
        Code::InvalidArguments.error(format!("an audit's `seconds` are 1 to {MAX_SECONDS}"))
    })
}

impl<'a> Audit<'a> {
    fn new(level: &'a TestLevel) -> Result<Self> {
        level.prepare();
        let analysis =
            level.analysis().ok_or_else(|| Code::NoPlayer.error("an audit needs a player"))?;
        let load = |name| policy::Component::load(&Kind::Policy.built_in(name)?);
        let all = level.rules.initial().scene().active();
        let required = all.filter(|it| it.has_tag("checkpoint") && it.has_tag("required"));
        Ok(Self {
            level,
            analysis,
            abilities: analysis.abilities(),
            seeker: load("goal_seeker")?,
            random: load("random")?,
            required: required.map(|it| it.id).collect(),
            watchlist: Watchlist::new(level, analysis),
            inputs: inputs::read_by_scripts(level),
        })
    }

    /// Each with its bit in a state's key.
    fn watched_checkpoints(&self) -> impl Iterator<Item = (usize, EntityId)> {
        self.required.iter().copied().take(MAX_REQUIRED).enumerate()
    }

    fn search(&self, seconds: f64, progress: &dyn Progress) -> Result<(Archive<'a>, Picker)> {
        let start = || (Archive::new(self.first_episode()), Picker::new(self.level.config.seed));
        let (mut archive, mut picker) = start();
        while archive.seconds() < seconds {
            if progress.is_cancelled() {
                return Err(Code::Cancelled.error("the audit was cancelled, and nothing was saved"));
            }
            let may_explore = archive.seconds() < EXPLORING * seconds;
            let jobs = picker.round(self, &archive, may_explore);
            if jobs.is_empty() {
                break;
            }
            let left = ((seconds - archive.seconds()) * f64::from(TICKS_PER_SECOND)) as u32;
            let each = left.div_ceil(jobs.len() as u32).max(1);
            let stories: Vec<_> =
                jobs.par_iter().with_max_len(1).map(|it| self.play(it, &archive, each)).collect();
            for (job, story) in jobs.into_iter().zip(stories) {
                let story =
                    story.map_err(|fault| Code::GuestFault.error(format!("the policy {fault}")))?;
                picker.note(&job, &story);
                archive.add(story, Some((job.from, &job.task)));
            }
            if archive.way_to_finish().is_some() && archive.features.has_guesses() {
                // Now that there is a way to test them by, the states are told apart anew.
                let earlier;
                (earlier, (archive, picker)) = (archive, start());
                archive.inherit(earlier);
            }
            self.weigh_features(&mut archive);
            progress.progress(archive.seconds().min(seconds) as u32, seconds as u32);
        }
        picker.update(self, &archive);
        Ok((archive, picker))
    }
}

/// The report has a run for each finding, and no pictures yet.
pub fn audit(level: &TestLevel, progress: &dyn Progress) -> Result<Report> {
    let (seconds, audit) = (budget(&level.config)?, Audit::new(level)?);
    let (archive, picker) = audit.search(seconds, progress)?;
    Ok(audit.report(&archive, &picker))
}

//! Plays one attempt after another until the player quits, and stores them if asked to.

use std::sync::Arc;

use playcrew_playtest::{Arguments, Attempt, Config, Course, Run};
use playcrew_project::Result;
use playcrew_studio::PlaytestId;
use playcrew_tools::Workbench;

use crate::options::Options;
use crate::session::{Session, Stop};

pub struct PlayResult {
    pub last_run: Run,
    /// The playtests that were recorded.
    pub stored: Vec<PlaytestId>,
}

fn load_level(bench: &Workbench, options: &Options) -> Result<Course> {
    let level = bench.level()?;
    for warning in &level.warnings {
        (options.log)(&format!("warning: {warning}"));
    }
    let seed = options.seed.or(Some(level.stage.scene.seed));
    let arguments = Arguments { policy: Some(Config::HUMAN.into()), seed, ..Arguments::default() };
    Course::new(level, arguments.settle(&mut Vec::new())?)
}

/// Must be called on the main thread, since only that one may open a window.
pub fn play(bench: &Workbench, options: &Options) -> Result<PlayResult> {
    let (mut course, replay) = match options.replay {
        Some(it) => {
            let (course, replay, _) = bench.stored_run(it.playtest, it.run, it.on_current_scene)?;
            (course, Some(replay))
        }
        None => (load_level(bench, options)?, None),
    };
    options.display.apply(Arc::make_mut(&mut course.level.settings));
    let last_tick = replay.as_ref().map(|it| it.ticks);
    let mut session = Session::open(&bench.project, &course, options, last_tick)?;
    let (mut recorded, mut stored) = (Vec::new(), Vec::new());
    loop {
        let mut attempt = match &replay {
            Some(replay) => Attempt::replaying(&course, replay)?,
            None => Attempt::new(&course, course.config.seed),
        };
        let stop = session.play(&mut attempt, || load_level(bench, options));
        let (run, recording) = attempt.finish();
        if options.record && run.distance.0 > 0.0 {
            recorded.push(recording);
        }
        // All runs of a playtest use the same files, so a reload begins a new playtest.
        if !matches!(stop, Ok(Stop::Restart)) && !recorded.is_empty() {
            stored.push(bench.store_play(&course, &std::mem::take(&mut recorded))?);
        }
        match stop? {
            Stop::Restart => {}
            Stop::Reload(new) => {
                course = *new;
                options.display.apply(Arc::make_mut(&mut course.level.settings));
            }
            Stop::Quit => return Ok(PlayResult { last_run: run, stored }),
        }
    }
}

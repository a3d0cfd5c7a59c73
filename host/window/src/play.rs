//! Plays one attempt after another until the player quits, and stores them if asked to.

use playcrew_playtest::Attempt;
use playcrew_project::Result;
use playcrew_results::{Arguments, Config, Run};
use playcrew_studio::PlaytestId;
use playcrew_tools::{Playable, Workbench};

use crate::open_level::OpenLevel;
use crate::options::Options;
use crate::session::{Session, Stop};

pub struct PlayResult {
    pub last_run: Run,
    /// The playtests that were recorded.
    pub stored: Vec<PlaytestId>,
}

fn load_level(bench: &Workbench, options: &Options) -> Result<OpenLevel> {
    let level = bench.level()?;
    for warning in &level.warnings {
        (options.log)(&format!("warning: {warning}"));
    }
    let seed = options.seed.or(Some(level.state.scene.seed));
    let arguments = Arguments { policy: Some(Config::HUMAN.into()), seed, ..Arguments::default() };
    OpenLevel::new(level, arguments.into_config(&mut Vec::new())?, &options.display)
}

/// Must be called on the main thread, since only that one may open a window.
pub fn play(bench: &Workbench, options: &Options) -> Result<PlayResult> {
    let (mut open, replay) = match options.replay {
        Some(it) => {
            let run = bench.stored_run(it.playtest, it.run, it.on_current_scene)?;
            match run.level {
                Playable::Own(level) => {
                    (OpenLevel::new(*level, run.config, &options.display)?, Some(run.replay))
                }
                Playable::Godot(level) => {
                    let last_run = crate::godot::watch(&level, run.config, &run.replay)?;
                    return Ok(PlayResult { last_run, stored: Vec::new() });
                }
            }
        }
        None => (load_level(bench, options)?, None),
    };
    let last_tick = replay.as_ref().map(|it| it.ticks);
    let mut session = Session::open(&bench.project, &open.level, options, last_tick)?;
    let (mut recorded, mut stored) = (Vec::new(), Vec::new());
    loop {
        let mut attempt = match &replay {
            Some(replay) => Attempt::replaying(&open.tested, replay)?,
            None => Attempt::new(&open.tested, open.tested.config.seed),
        };
        let stop = session.play(&open.level, &mut attempt, || load_level(bench, options));
        let (run, recording) = attempt.finish();
        if options.record && run.distance.0 > 0.0 {
            recorded.push(recording);
        }
        // All runs of a playtest use the same files, so a reload begins a new playtest.
        if !matches!(stop, Ok(Stop::Restart)) && !recorded.is_empty() {
            stored.push(bench.store_play(
                &open.level,
                &open.tested,
                &std::mem::take(&mut recorded),
            )?);
        }
        match stop? {
            Stop::Restart => {}
            Stop::Reload(new) => open = *new,
            Stop::Quit => return Ok(PlayResult { last_run: run, stored }),
        }
    }
}

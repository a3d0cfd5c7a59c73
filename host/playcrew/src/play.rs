//! `playcrew play`: the game in a window.

mod saves;
mod session;
mod showing;
mod window;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use playcrew_playtest::{Arguments, Attempt, Config, Course};
use playcrew_project::{Result, json};
use playcrew_tools::Workbench;

use crate::cli::{Common, Ending};
use session::{Session, Stop};
pub use showing::Showing;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Camera {
    /// The scene's primary camera, if it has one
    Game,
    /// Above and behind the player
    Follow,
}

#[derive(Args)]
pub struct Play {
    /// [default: the project's start scene]
    #[arg(value_name = "SCENE")]
    file: Option<PathBuf>,
    /// F2 switches it
    #[arg(long, value_enum, default_value = "game")]
    camera: Camera,
    /// [default: the scene's]
    #[arg(long)]
    seed: Option<u64>,
    /// Store your play as a playtest. Each start is a run
    #[arg(long)]
    record: bool,
    /// Watch a stored playtest, such as P-3
    #[arg(long, value_name = "ID", conflicts_with_all = ["record", "seed", "file"])]
    replay: Option<playcrew_studio::PlaytestId>,
    /// Which of its runs, from 0
    #[arg(long, default_value_t = 0, requires = "replay")]
    run: usize,
    /// Watch it on today's scene
    #[arg(long, requires = "replay")]
    current: bool,
    #[command(flatten)]
    showing: Showing,
    #[arg(skip)]
    is_shipped: bool,
}

impl Play {
    pub fn shipped(showing: Showing) -> Self {
        Self {
            file: None,
            camera: Camera::Game,
            seed: None,
            record: false,
            replay: None,
            run: 0,
            current: false,
            showing,
            is_shipped: true,
        }
    }

    fn course(&self, bench: &Workbench) -> Result<Course> {
        let level = bench.level()?;
        level.warnings.iter().for_each(|warning| remark!("warning: {warning}"));
        let seed = self.seed.or(Some(level.stage.scene.seed));
        Course::new(
            level,
            Arguments { policy: Some(Config::HUMAN.into()), seed, ..Arguments::default() }
                .settle(&mut Vec::new())?,
        )
    }

    pub fn run(self, common: &Common) -> Result<Ending> {
        let bench = common.open_scene(self.file.clone())?;
        let stored =
            self.replay.map(|id| bench.stored_run(id, self.run, self.current)).transpose()?;
        let (mut course, tape) = stored.map_or_else(
            || self.course(&bench).map(|it| (it, None)),
            |(course, tape, _)| Ok((course, Some(tape))),
        )?;
        self.showing.apply(std::sync::Arc::make_mut(&mut course.level.settings));
        let mut session =
            Session::open(&bench.project, &course, &self, tape.as_ref().map(|it| it.ticks))?;
        let (mut tapes, mut stored) = (Vec::new(), Vec::new());
        loop {
            let mut attempt = tape.as_ref().map_or_else(
                || Ok(Attempt::new(&course, course.config.seed)),
                |it| Attempt::replaying(&course, it),
            )?;
            let stop = session.play(&mut attempt, || self.course(&bench));
            let (run, played) = attempt.finish();
            tapes.extend((self.record && run.distance.0 > 0.0).then_some(played));
            // The runs of one playtest are all of the same files.
            if !matches!(stop, Ok(Stop::Restart)) && !tapes.is_empty() {
                stored.push(bench.store_play(&course, &std::mem::take(&mut tapes))?.to_string());
            }
            match stop? {
                Stop::Restart => {}
                Stop::Reload(new) => {
                    course = *new;
                    self.showing.apply(std::sync::Arc::make_mut(&mut course.level.settings));
                }
                Stop::Quit => {
                    let outcome =
                        run.time_to_goal.map_or("The goal was not reached".into(), |it| {
                            format!("Completed in {it} s")
                        });
                    let kept = if stored.is_empty() {
                        String::new()
                    } else {
                        format!(" Stored as {}.", stored.join(", "))
                    };
                    let mut data = json::to_value(&run);
                    json::merge(
                        &mut data,
                        serde_json::json!({"trajectory": null, "events": null, "playtests": stored}),
                    );
                    common.show(data, || {
                        format!(
                            "{outcome}. Deaths: {}. Played for {} s.{kept}",
                            run.deaths.len(),
                            run.duration
                        )
                    });
                    return Ok(Ending::Done);
                }
            }
        }
    }
}

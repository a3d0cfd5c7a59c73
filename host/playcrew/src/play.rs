//! `playcrew play`: the game in a window.

mod saves;
mod session;
mod window;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use playcrew_playtest::{Arguments, Attempt, Config, Course};
use playcrew_project::Result;
use playcrew_tools::Workbench;

use crate::cli::{Common, Ending};
use session::{Session, Stop};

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
}

impl Play {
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
        let mut course = self.course(&bench)?;
        let mut session = Session::open(&bench.project, &course, self.camera == Camera::Follow)?;
        loop {
            let mut attempt = Attempt::new(&course, course.config.seed);
            match session.play(&mut attempt, || self.course(&bench))? {
                Stop::Restart => {}
                Stop::Reload(new) => course = *new,
                Stop::Quit => {
                    let (mut run, _) = attempt.finish();
                    (run.trajectory, run.events) = (Vec::new(), Vec::new());
                    let outcome =
                        run.time_to_goal.map_or("The goal was not reached".into(), |it| {
                            format!("Completed in {it} s")
                        });
                    common.show(&run, || {
                        format!(
                            "{outcome}. Deaths: {}. Played for {} s.",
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

//! `playcrew play`: the game in a window.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use playcrew_project::{Result, json};
use playcrew_window::{Options, PlayResult, StoredRun};

use crate::common::{Common, Exit};
use crate::window_args::WindowArgs;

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
    window: WindowArgs,
    #[arg(skip)]
    is_built_game: bool,
}

impl Play {
    pub fn built_game(window: WindowArgs) -> Self {
        Self {
            file: None,
            camera: Camera::Game,
            seed: None,
            record: false,
            replay: None,
            run: 0,
            current: false,
            window,
            is_built_game: true,
        }
    }

    pub fn run(self, common: &Common) -> Result<Exit> {
        let stored_run =
            |playtest| StoredRun { playtest, run: self.run, on_current_scene: self.current };
        let options = Options {
            follow_camera: self.camera == Camera::Follow,
            seed: self.seed,
            record: self.record,
            replay: self.replay.map(stored_run),
            is_built_game: self.is_built_game,
            display: self.window.display(),
            log: |line| print_err!("{line}"),
        };
        let PlayResult { last_run: run, stored } =
            playcrew_window::play(&common.open_scene(self.file)?, &options)?;
        let stored = Vec::from_iter(stored.iter().map(ToString::to_string));
        let mut data = json::to_value(&run);
        json::merge(
            &mut data,
            serde_json::json!({"trajectory": null, "events": null, "playtests": stored}),
        );
        common.show(data, || {
            let mut text = match run.time_to_goal {
                Some(seconds) => format!("Completed in {seconds} s."),
                None => "The goal was not reached.".into(),
            };
            text += &format!(" Deaths: {}. Played for {} s.", run.deaths.len(), run.duration);
            if !stored.is_empty() {
                text += &format!(" Stored as {}.", stored.join(", "));
            }
            text
        });
        Ok(Exit::Done)
    }
}

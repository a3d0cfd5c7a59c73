//! `playcrew run`: a scene, with nobody playing.

use std::path::PathBuf;

use clap::Args;
use playcrew_project::{Result, json};
use playcrew_render::RenderScene;
use playcrew_sim::World;
use serde_json::json;

use crate::common::{Common, Exit};
use crate::render::PictureArgs;
use crate::terminal::print_warnings;

#[derive(Args)]
pub struct Run {
    /// [default: the project's start scene]
    #[arg(value_name = "SCENE")]
    file: Option<PathBuf>,
    /// There are 60 in a second
    #[arg(long, default_value_t = 60)]
    ticks: u32,
    #[command(flatten)]
    picture: PictureArgs,
}

impl Run {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let bench = common.open_scene(self.file)?;
        let level = bench.level()?;
        print_warnings(&level.warnings);
        let (mut world, mut messages) = (World::new(&level, level.state.scene.seed), Vec::new());
        for _ in 0..self.ticks {
            world.step();
            messages.append(&mut world.state.messages);
            if !common.json {
                for message in messages.drain(..) {
                    print_out!("{}", json::to_value(message));
                }
            }
        }
        let stage = &world.state;
        if let Some(path) = &self.picture.output {
            self.picture.save_png(
                RenderScene { scene: &stage.scene, models: &stage.models },
                &bench.project,
                path,
            )?;
        }
        let (ticks, time, entities, errors) = (
            stage.frame,
            json::round(stage.clock.time, 4),
            stage.scene.count(),
            stage.script_errors,
        );
        common.show(json!({"ticks": ticks, "time": time, "entities": entities, "script_errors": errors, "messages": messages}), || {
            format!("Ran {ticks} ticks of {} ({time} s). Entities: {entities}. Script errors: {errors}.", level.path)
        });
        Ok(Exit::Done)
    }
}

//! `playcrew render`, and the flags that it shares with `run`.

use std::path::PathBuf;

use clap::Args;
use glam::UVec2;
use playcrew_project::{Code, Error, Project, Result};
use playcrew_render::{Orbit, RenderAssets, RenderScene, Renderer, Shot, View};
use playcrew_scene::{Inputs, Models};
use serde_json::json;

use crate::common::{Common, Exit};
use crate::terminal::print_warnings;

#[derive(Args)]
#[command(next_help_heading = "The picture")]
pub struct PictureArgs {
    /// The PNG file to write
    #[arg(short, long, value_name = "PNG")]
    pub output: Option<PathBuf>,
    #[arg(long, default_value_t = 1280, value_parser = clap::value_parser!(u32).range(16..=8192))]
    width: u32,
    #[arg(long, default_value_t = 720, value_parser = clap::value_parser!(u32).range(16..=8192))]
    height: u32,
    /// 1 turns anti-aliasing off
    #[arg(long, default_value_t = 8)]
    samples: u32,
    /// Draw boxes with ids and names
    #[arg(long)]
    annotate: bool,
    /// Use the game's camera, and do not frame everything
    #[arg(long)]
    scene_camera: bool,
}

impl PictureArgs {
    /// Draws the scene to a file. Prints the warnings, and returns them too.
    pub fn save_png(
        &self,
        set: RenderScene,
        project: &Project,
        path: &PathBuf,
    ) -> Result<Vec<String>> {
        let size = UVec2::new(self.width, self.height);
        let view = match (self.scene_camera, set.scene.game_camera()) {
            (false, _) => Orbit::default().framing(&set.framing_points(None), size).view(),
            (true, Some(camera)) => View::of(set.scene, camera),
            (true, None) => {
                return Err(Code::NotFound
                    .error("the scene has no active primary camera")
                    .hint("add one, or leave out --scene-camera"));
            }
        };
        let (shot, mut assets) = (
            Shot { is_antialiased: self.samples > 1, ..Shot::new(view, size) },
            RenderAssets::new(Inputs::new(project)),
        );
        let mut canvas = Renderer::shared()?.draw(set, shot, &mut assets);
        if self.annotate {
            canvas.annotate(&set.visible(shot));
        }
        std::fs::write(path, canvas.png())
            .map_err(|cause| Error::io("write", path.display(), cause))?;
        print_warnings(&assets.warnings);
        Ok(assets.warnings.into_iter().collect())
    }
}

#[derive(Args)]
pub struct Render {
    /// [default: the project's start scene]
    #[arg(value_name = "SCENE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    picture: PictureArgs,
}

impl Render {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (bench, path) = (
            common.open_scene(self.file)?,
            self.picture.output.clone().unwrap_or("render.png".into()),
        );
        let file = bench.scene()?;
        print_warnings(&file.warnings);
        let models = Models::load(&file, &mut Inputs::new(&bench.project))?;
        let warnings = self.picture.save_png(
            RenderScene { scene: &file.scene, models: &models },
            &bench.project,
            &path,
        )?;
        let (renderer, PictureArgs { width, height, .. }) =
            (&Renderer::shared()?.name, self.picture);
        common.show(json!({"file": path, "width": width, "height": height, "renderer": renderer, "warnings": warnings}), || {
            format!("Wrote {}, {width} by {height}, with {renderer}.", path.display())
        });
        Ok(Exit::Done)
    }
}

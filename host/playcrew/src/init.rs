//! `playcrew init`.

use std::path::{Path, PathBuf};

use clap::Args;
use include_dir::{Dir, include_dir};
use playcrew_import::Options;
use playcrew_project::{Code, Error, Project, Result, json};
use playcrew_tools::embedded::{files_of, write_new};
use serde_json::json;

use crate::common::{Common, Exit};
use crate::godot::GodotArgs;
use crate::import::open_level;
use crate::terminal::print_warnings;

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples");

#[derive(Args)]
pub struct Init {
    /// Where [default: --project]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// `starter` is a floor, a player and a goal; `cinder_run` is the demo's game
    #[arg(long, value_name = "NAME", default_value = "starter")]
    example: String,
    /// A glb, gltf, obj or map file to make the level of, or with Blender a blend or fbx one
    #[arg(long, value_name = "LEVEL", conflicts_with = "example")]
    from: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    godot: GodotArgs,
}

impl Init {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let folder = self.folder.as_ref().unwrap_or(&common.project);
        let (options, mut data, mut summary_text) =
            (self.options, json!({"project": folder}), String::new());
        let has_only_a_goal = Options { goal: None, ..options.clone() } == Options::default();
        match (&self.from, options.check()) {
            (_, Err(error)) => return Ok(Exit::UsageError(error)),
            (Some(level), _) => {
                let summary = playcrew_import::init(folder, open_level(level)?, options)?;
                json::merge(&mut data, json::to_value(&summary));
                summary_text = format!("{summary}\n");
            }
            (None, _) if let (Some(game), true) = (self.godot.godot.clone(), has_only_a_goal) => {
                let found = self.godot.init(&game, options.goal, folder)?;
                json::merge(&mut data, json::to_value(&found));
                common.show(data, || {
                    format!(
                        "{found}Made a project in {}. In that folder, try:\n  playcrew review",
                        folder.display()
                    )
                });
                print_warnings(&found.warnings);
                return Ok(Exit::Done);
            }
            (None, _) if options != Options::default() => {
                return Ok(Exit::UsageError(
                    Code::InvalidArguments
                        .error("the flags for a level and its player need --from"),
                ));
            }
            (None, _) => copy_example(&self.example, folder)?,
        }
        let shown = folder.display();
        common.show(data, || format!("{summary_text}Made a project in {shown}. In that folder, try:\n  playcrew review\n  playcrew play\n  playcrew setup claude"));
        Ok(Exit::Done)
    }
}

pub fn copy_example(name: &str, folder: &Path) -> Result<()> {
    let projects = || EXAMPLES.dirs().filter(|it| !it.contains(it.path().join("project.godot")));
    let example = projects().find(|it| it.path() == Path::new(name));
    let example = example.ok_or_else(|| {
        Error::unknown("example", name, projects().map(|it| it.path().to_string_lossy()))
    })?;
    std::fs::create_dir_all(folder)
        .map_err(|cause| Error::io("create", folder.display(), cause))?;
    write_new(&Project::open(folder)?, files_of(example))
}

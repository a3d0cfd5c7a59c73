//! The tool that brings a whole level into the scene.

use playcrew_import::{Options, Source};
use playcrew_project::{Code, ProjectPath, Result, json, retrying};
use playcrew_scene::Inputs;
use playcrew_studio::rights::{Reach, ToolCategory::Asset};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::workbench::history_entry;
use crate::{Reply, Tool};

const NAME: &str = "level_import";

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        NAME,
        Asset,
        Reach::Mutating,
        import,
        "Brings a level from Blender, Godot, Unity or TrenchBroom into the scene, with its player, goals and mechanics, as one undo step. Importing it again keeps your edits, and the settings that you leave out.",
    )]
}

#[derive(Deserialize, JsonSchema)]
struct Import {
    /// A glb, gltf, obj or map file in the project.
    path: String,
    #[serde(flatten)]
    options: Options,
}

fn import(call: &Call, Import { path, options }: Import) -> Result<Reply> {
    call.require_editing("import a level")?;
    let (path, scene) = (ProjectPath::new(path)?, call.bench.scene_path()?);
    if ["blend", "fbx"].contains(&path.extension().as_str()) {
        return Err(Code::InvalidArguments
            .error(format!("only Blender can read {path}"))
            .hint("make a .glb of it with `dcc_convert`, and import that"));
    }
    let source = Source::in_project(&path, &mut Inputs::new(call.project))?;
    let summary = retrying(|| {
        call.change_game(|writes| {
            let entry = history_entry(&call.actor, NAME);
            playcrew_import::refresh(call.project, &scene, (&source, &options), entry, writes)
        })
    })?;
    let text = format!("Imported {path}. Entities: {}.", summary.entities);
    Ok(Reply::new(text, json::to_value(summary)))
}

//! The tool that brings a whole level into the scene.

use playcrew_import::{Options, Source};
use playcrew_project::{Code, ProjectPath, Result, json, retrying};
use playcrew_scene::Inputs;
use playcrew_studio::rights::{Reach, ToolCategory::Asset};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::new_scene::places_for;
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
    /// Imports into the scene named after the file, making that if need be, and opens it.
    #[serde(default)]
    own_scene: bool,
    #[serde(flatten)]
    options: Options,
}

/// The scene with this name, or a free place for it.
fn scene_named(call: &Call, name: &str) -> Result<ProjectPath> {
    let has_the_name = |path: &ProjectPath| {
        let file = call.project.view(|| Inputs::new(call.project).scene(Some(path)));
        file.is_ok_and(|it| it.scene.name == name)
    };
    let mut places = call
        .bench
        .scene_path()
        .ok()
        .filter(has_the_name)
        .map(Ok)
        .into_iter()
        .chain(places_for(name));
    let found = places.find(|it| {
        it.as_ref().map_or(true, |it| !call.project.exists(it.as_str()) || has_the_name(it))
    });
    found.expect("there is no end of places")
}

fn import(call: &Call, Import { path, own_scene, options }: Import) -> Result<Reply> {
    call.require_editing("import a level")?;
    let path = ProjectPath::new(path)?;
    if ["blend", "fbx"].contains(&path.extension().as_str()) {
        return Err(Code::InvalidArguments
            .error(format!("only Blender can read {path}"))
            .hint("make a .glb of it with `dcc_convert`, and import that"));
    }
    let source = Source::in_project(&path, &mut Inputs::new(call.project))?;
    let scene =
        if own_scene { scene_named(call, &source.title)? } else { call.bench.scene_path()? };
    let summary = retrying(|| {
        call.change_game(|writes| {
            let entry = history_entry(&call.actor, NAME);
            playcrew_import::refresh(call.project, &scene, (&source, &options), entry, writes)
        })
    })?;
    if own_scene {
        call.bench.switch_scene(scene.clone())?;
    }
    let text = format!("Imported {path} into {scene}. Entities: {}.", summary.entities);
    Ok(Reply::new(text, json::to_value(summary)))
}

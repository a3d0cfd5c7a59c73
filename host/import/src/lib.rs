//! Turns a level that was made in another program into a playable scene, and brings later versions
//! of it into that scene. Works out the edits that take the scene's changes back. Knows nothing of
//! physics, bots or the studio.

mod editor;
mod edits;
mod export;
mod geometry;
mod manifest;
mod map_edits;
mod mechanics;
mod merge;
mod movement;
mod naming;
mod nodes;
mod options;
mod placement;
mod plan;
mod properties;
mod quake;
mod rotation;
mod scripts;
mod sensors;
mod source;
mod summary;

use std::path::Path;

use playcrew_project::{Code, Project, ProjectPath, Result, Writes, json};
use playcrew_scene::history::{Contents, Entry, History};
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{Editor, Inputs, SceneFile};

pub use editor::editor_axes;
pub use edits::{Change, Edit, SceneEdits, Standing, Stretch, Version};
use manifest::ImportManifest;
pub use map_edits::edited_map;
pub use options::{Options, Place};
use plan::Plan;
pub use source::Source;
pub use summary::ImportSummary;

/// Makes a project's files. Nothing is written unless the level is good.
pub fn init(folder: &Path, source: Source, options: Options) -> Result<ImportSummary> {
    let scene = ProjectPath::new(playcrew_scene::GameSettings::DEFAULT_SCENE)?;
    let plan = Plan::new(&source, &scene, &options, false)?;
    std::fs::create_dir_all(folder)
        .map_err(|cause| playcrew_project::Error::io("create", folder.display(), cause))?;
    let (project, settings) =
        (Project::open(folder)?, ProjectPath::new(playcrew_scene::GameSettings::FILE)?);
    project.change(|writes| {
        if let Some(taken) = [&scene, &settings].into_iter().find(|it| project.exists(it.as_str()))
        {
            let error = Code::Conflict
                .error(format!("{} is there already", folder.join(taken.as_str()).display()));
            return Err(error.hint("choose another folder, or use `playcrew import` in this one"));
        }
        let mut inputs = Inputs::new(&project);
        inputs
            .override_file(scene.clone(), SceneFile::text_of(&source.title, serde_json::json!([])));
        writes.put(
            settings,
            json::tidy(serde_json::json!({"title": source.title, "startScene": scene})),
        );
        let editor = Editor::open(inputs.scene(Some(&scene))?)?;
        let (summary, files) = apply(plan, editor, ImportManifest::new(options), &mut inputs)?;
        files.into_iter().for_each(|(path, contents)| writes.put(path, contents));
        Ok(summary)
    })
}

/// Options that are not given stay as the last import had them. It is one undo step, `entry`.
/// A scene that does not exist is made.
pub fn refresh(
    project: &Project,
    scene: &ProjectPath,
    (source, options): (&Source, &Options),
    entry: Entry,
    writes: &mut Writes,
) -> Result<ImportSummary> {
    scene.check_is_game_file()?;
    let mut inputs = Inputs::new(project);
    if !project.exists(scene.as_str()) {
        inputs
            .override_file(scene.clone(), SceneFile::text_of(&source.title, serde_json::json!([])));
    }
    let editor = Editor::open(inputs.scene(Some(scene))?)?;
    let mut manifest =
        ImportManifest::load(scene, &mut inputs)?.unwrap_or_else(|| ImportManifest {
            has_own_player: editor.scene().iter().any(|it| it.has_tag("player")),
            ..ImportManifest::new(Options::default())
        });
    manifest.options = options.clone().or(manifest.options);
    let plan = Plan::new(source, scene, &manifest.options, manifest.has_own_player)?;
    let (summary, files) = apply(plan, editor, manifest, &mut inputs)?;
    History::record(project, entry, files, writes).map(|()| summary)
}

/// The project's input map with the action `dash`, if it lacks that.
fn with_dash_action(inputs: &mut Inputs) -> Result<Option<String>> {
    let stored = inputs.optional_text(InputMap::FILE)?.map(|it| it.parse()).transpose()?;
    let mut map: serde_json::Value = stored.unwrap_or_else(InputMap::standard_json);
    let lacks_it = map["actions"]["dash"].is_null();
    json::merge(
        &mut map,
        serde_json::json!({"actions": {"dash": {"bindings": ["key:q", "pad:east"]}}}),
    );
    Ok(lacks_it.then(|| json::tidy(map)))
}

/// Returns the files to write.
fn apply(
    mut plan: Plan,
    mut editor: Editor,
    mut manifest: ImportManifest,
    inputs: &mut Inputs,
) -> Result<(ImportSummary, Vec<(ProjectPath, Contents)>)> {
    let is_first = manifest.entities.is_empty();
    let changes = merge::merge(&plan, &mut editor, &mut manifest, inputs)?;
    for path in inputs.search(Editor::PREFAB_SUFFIX) {
        let text = inputs.optional_text(&path).ok().flatten().map(|it| it.text).unwrap_or_default();
        let stale = text
            .split(&plan.prefix)
            .skip(1)
            .filter_map(|it| it.split('"').next())
            .find(|it| !plan.meshes.contains_key(*it));
        if let Some(mesh) = stale {
            plan.summary
                .notes
                .warnings
                .say(format!("{path} uses the mesh {mesh}, which the level no longer has"));
        }
    }
    let mut files = vec![
        (ImportManifest::path(&editor.path)?, Contents::Text(json::tidy(manifest))),
        (editor.path.clone(), Contents::Text(editor.into_checked_text(inputs)?)),
    ];
    let behaviors = plan.behaviors();
    if behaviors.iter().any(|it| it == "Dash")
        && let Some(text) = with_dash_action(inputs)?
    {
        files.push((ProjectPath::new(InputMap::FILE)?, Contents::Text(text)));
    }
    for (path, text) in scripts::files(&behaviors) {
        let path = ProjectPath::new(path)?;
        if inputs.optional_text(path.as_str())?.is_none_or(|it| scripts::is_superseded(&it.text)) {
            files.push((path, Contents::Text(text.into())));
        }
    }
    files.extend(plan.files.into_iter().map(|(path, it)| (path, Contents::Binary(it.to_vec()))));
    Ok((ImportSummary { changes: (!is_first).then_some(changes), ..plan.summary }, files))
}

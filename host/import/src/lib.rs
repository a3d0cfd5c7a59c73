//! Turns a level that was exported from another program into a playable scene, and brings later
//! exports into that scene. Knows nothing of physics, bots or the studio.

mod cast;
mod ledger;
mod merge;
mod naming;
mod options;
mod plan;
mod source;
mod survey;

use std::path::Path;

use playcrew_project::{Code, Project, ProjectPath, Result, json, retrying};
use playcrew_scene::history::{Contents, Entry, History};
use playcrew_scene::{Editor, Inputs, SceneFile};
use serde::Serialize;

use ledger::Ledger;
pub use merge::Changes;
pub use options::{Options, Place, Solid};
use plan::Plan;
pub use source::Source;

#[derive(Debug, Default, Serialize)]
pub struct ImportSummary {
    pub entities: usize,
    pub triangles: usize,
    /// In metres.
    pub size: [f64; 3],
    pub found: Vec<String>,
    pub assumed: Vec<String>,
    pub warnings: Vec<String>,
    /// `None` for a scene's first import.
    pub changes: Option<Changes>,
}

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
        let (account, files) = apply(plan, editor, Ledger::new(options), &mut inputs)?;
        files.into_iter().for_each(|(path, contents)| writes.put(path, contents));
        Ok(account)
    })
}

/// Options that are not given stay as the last import had them. It is one undo step, `entry`.
pub fn refresh(
    project: &Project,
    scene: &ProjectPath,
    source: Source,
    options: Options,
    entry: Entry,
) -> Result<ImportSummary> {
    scene.check_is_game_file()?;
    let refresh = |writes: &mut _| {
        let mut inputs = Inputs::new(project);
        let editor = Editor::open(inputs.scene(Some(scene))?)?;
        let mut ledger = Ledger::load(scene, &mut inputs)?.unwrap_or_else(|| Ledger {
            has_own_player: editor.scene().iter().any(|it| it.has_tag("player")),
            ..Ledger::new(Options::default())
        });
        ledger.options = options.clone().or(ledger.options);
        let plan = Plan::new(&source, scene, &ledger.options, ledger.has_own_player)?;
        let (account, files) = apply(plan, editor, ledger, &mut inputs)?;
        History::record(project, entry.clone(), files, writes).map(|()| account)
    };
    retrying(|| project.change(refresh))
}

/// Returns the files to write.
fn apply(
    mut plan: Plan,
    mut editor: Editor,
    mut ledger: Ledger,
    inputs: &mut Inputs,
) -> Result<(ImportSummary, Vec<(ProjectPath, Contents)>)> {
    let is_first = ledger.entities.is_empty();
    let changes = merge::merge(&plan, &mut editor, &mut ledger, inputs)?;
    for path in inputs.search(Editor::PREFAB_SUFFIX) {
        let text = inputs.optional_text(&path).ok().flatten().map(|it| it.text).unwrap_or_default();
        let stale = text
            .split(&plan.prefix)
            .skip(1)
            .filter_map(|it| it.split('"').next())
            .find(|it| !plan.meshes.contains(*it));
        plan.account.warnings.extend(
            stale.map(|mesh| format!("{path} uses the mesh {mesh}, which the level no longer has")),
        );
    }
    let mut files = vec![
        (Ledger::path(&editor.path)?, Contents::Text(json::tidy(ledger))),
        (editor.path.clone(), Contents::Text(editor.into_checked_text(inputs)?)),
    ];
    for (path, text) in plan.scripts() {
        let path = ProjectPath::new(path)?;
        if inputs.optional_text(path.as_str())?.is_none_or(|it| plan::is_superseded(&it.text)) {
            files.push((path, Contents::Text(text.into())));
        }
    }
    files.extend(plan.files.into_iter().map(|(path, it)| (path, Contents::Binary(it.to_vec()))));
    Ok((ImportSummary { changes: (!is_first).then_some(changes), ..plan.account }, files))
}

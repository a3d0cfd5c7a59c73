//! Takes a scene's edits back to the file in which its level is made, for `playcrew fix --to`.
//!
//! A copy is imported again before it is kept, and holds only the edits that came through.

mod blend;
mod copy;
mod outcome;

use std::collections::HashMap;
use std::path::Path;

use playcrew_import::{Change, Edit, SceneEdits, Source, Standing, Version, edited_map};
use playcrew_project::{Code, Result, list_names};
use playcrew_scene::Inputs;
use playcrew_tools::Workbench;

use crate::import::open_level;
use copy::Draft;
use outcome::LeftOut;
pub use outcome::WrittenBack;

const NOT_TAKEN: &str = "the file has no way to say it that an import reads back";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Blend,
    Map,
}

impl Format {
    /// `None` for an export, which is not where a level is made.
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_string_lossy().to_lowercase().as_str() {
            "blend" => Some(Self::Blend),
            "map" => Some(Self::Map),
            _ => None,
        }
    }
}

/// The contents of a level's file after some edits.
#[derive(Default)]
struct Edited {
    bytes: Vec<u8>,
    /// Why the editor refused to edit a node, by its name.
    refusals: HashMap<String, String>,
    warning: Option<String>,
}

/// The designer's file.
struct Original<'a> {
    path: &'a Path,
    format: Format,
    source: Source,
    version: Version,
}

impl Original<'_> {
    fn edited(&self, scene: &SceneEdits, edits: &[&Edit]) -> Result<Edited> {
        match self.format {
            Format::Blend => blend::edited(self.path, scene.axes, edits),
            Format::Map => edited_map(&self.source, &self.version, scene.axes, edits)
                .map(|bytes| Edited { bytes, ..Edited::default() }),
        }
    }
}

/// Refuses a file that could not be written back to, before any time is spent on a fix.
pub fn check(source: &Path) -> Result<()> {
    if !source.is_file() {
        return Err(Code::NotFound
            .error(format!("the level {} is missing", source.display()))
            .hint("give `--to` the file that the level was imported from"));
    }
    match Format::of(source) {
        Some(Format::Blend) => playcrew_external::blender::Blender::find().map(drop),
        _ => Ok(()),
    }
}

/// Writes a copy of `source` that has all the scene's edits since its last import.
pub fn write_back(bench: &Workbench, source: &Path) -> Result<WrittenBack> {
    check(source)?;
    let scene = SceneEdits::since_import(&bench.scene_path()?, &mut Inputs::new(&bench.project))?;
    let mut outcome = WrittenBack::to(source);
    let Some(format) = Format::of(source).filter(|_| !scene.edits.is_empty()) else {
        outcome.changes = scene.edits.iter().map(|it| scene.words(it)).collect();
        return Ok(outcome);
    };
    let level = open_level(source)?;
    let original =
        Original { path: source, format, version: scene.version(&level)?, source: level };
    let wanted = wanted_edits(&scene, &original, &mut outcome);
    if let Some(draft) = proven_draft(&scene, &original, wanted, &mut outcome)? {
        outcome.copy = Some(draft.keep(&bench.project, &scene.import_hash())?);
        let label = format!(
            "{} also differs from the last import, and so does the copy, in",
            source.display()
        );
        outcome.warnings.extend(list_names(&label, scene.other_differences(&original.version)));
    }
    Ok(outcome)
}

/// The edits that the file lacks, and that would undo no work of the designer's.
fn wanted_edits<'a>(
    scene: &'a SceneEdits,
    original: &Original,
    outcome: &mut WrittenBack,
) -> Vec<&'a Edit> {
    let mut wanted = Vec::new();
    for edit @ Edit { name, change, .. } in &scene.edits {
        let reason = match (scene.standing(edit, &original.version), change) {
            (Standing::Made, _) => continue,
            (Standing::Missing, _) => format!("the file has no {name}"),
            (Standing::Changed, Change::Add { .. }) => format!("the file has another {name}"),
            (Standing::Changed, _) => {
                format!("{name} has changed in the file since the last import")
            }
            (Standing::Wanting, Change::Other) => {
                "only moves, stretches, boxes and numbers go back".into()
            }
            (Standing::Wanting, _) => {
                wanted.push(edit);
                continue;
            }
        };
        outcome.left_out.push(LeftOut { change: scene.words(edit), reason });
    }
    wanted
}

/// Edits the file until an import of it has every edit that was tried. `None` if none is left.
fn proven_draft<'a>(
    scene: &SceneEdits,
    original: &Original<'a>,
    mut edits: Vec<&Edit>,
    outcome: &mut WrittenBack,
) -> Result<Option<Draft<'a>>> {
    while !edits.is_empty() {
        let Edited { bytes, refusals, warning } = original.edited(scene, &edits)?;
        let draft = Draft::beside(original.path, &bytes)?;
        let version = scene.version(&open_level(draft.path())?)?;
        let (made, failed): (Vec<&Edit>, _) =
            edits.iter().partition(|it| scene.standing(it, &version) == Standing::Made);
        for edit in &failed {
            let reason = refusals.get(&edit.name).map_or(NOT_TAKEN, String::as_str).into();
            outcome.left_out.push(LeftOut { change: scene.words(edit), reason });
        }
        // An edit that was refused has left no trace, but one that went wrong has.
        if !made.is_empty() && failed.iter().all(|it| refusals.contains_key(&it.name)) {
            outcome.changes = made.iter().map(|it| scene.words(it)).collect();
            let strays = made.iter().filter(|it| scene.leaves_its_path(it, &version));
            let label = "the waypoints of these have not moved with them, so move those too";
            outcome
                .warnings
                .extend(warning.into_iter().chain(list_names(label, strays.map(|it| &it.name))));
            return Ok(Some(draft));
        }
        edits = made;
    }
    Ok(None)
}

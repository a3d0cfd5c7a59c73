//! Finds the source of a script, on an entity or in a file.

use playcrew_project::{Code, Error, ProjectPath, Result, TextFile};
use playcrew_scene::{Behavior, Entity, Inputs};

pub const SUFFIX: &str = ".wander";

/// `None` for a component.
pub fn source_of(behavior: &Behavior, inputs: &mut Inputs) -> Result<Option<TextFile>> {
    match behavior.file.as_ref().map(ProjectPath::new).transpose()? {
        Some(path) if path.extension() == "wasm" => {
            inputs.required("behavior", &path).map(|_| None)
        }
        Some(path) => inputs.text("script", &path).map(Some),
        None => Ok(Some(TextFile { name: behavior.name.clone(), text: behavior.source.clone() })),
    }
}

pub fn position(entity: &Entity, name: &str) -> Result<usize> {
    let names = || entity.behaviors.iter().map(|it| &it.name);
    names()
        .position(|it| it == name)
        .ok_or_else(|| Error::unknown(&format!("script of {} named", entity.name), name, names()))
}

pub fn script_path(given: &str) -> Result<ProjectPath> {
    let refusal =
        || Code::PermissionDenied.error(format!("this reads only {SUFFIX} files, not `{given}`"));
    Some(ProjectPath::new(given)?).filter(|_| given.ends_with(SUFFIX)).ok_or_else(refusal)
}

//! What can be loaded into a project.

use playcrew_project::{Project, Result};
use playcrew_sandbox::{Kind, behavior, policy};
use playcrew_studio::loop_machine::templates;
use serde_json::{Value as Json, json};

/// Describes the components of one kind. A broken one is listed with its error.
pub fn listed(project: &Project, kind: Kind) -> Result<Vec<Json>> {
    let describe = |name: &str| match kind {
        Kind::LoopTemplate => Ok(json!({"description": templates::describe(project, name)?})),
        Kind::Behavior => behavior::Component::load(&kind.find(project, name)?)
            .map(|_| json!({"description": ""})),
        Kind::Policy => {
            let it = policy::Component::load(&kind.find(project, name)?)?.describe()?;
            Ok(
                json!({"description": it.summary, "options": playcrew_scene::Value::map(it.options).to_json()}),
            )
        }
    };
    let suffixes: &[&str] =
        if kind == Kind::LoopTemplate { &[".loop.json", ".wasm", ".json"] } else { &[".wasm"] };
    let entry = |name: String| {
        let file = suffixes
            .iter()
            .map(|suffix| format!("{}/{name}{suffix}", kind.folder()))
            .find(|path| project.exists(path));
        let mut entry = json!({"name": name, "origin": file.unwrap_or("built-in".into())});
        playcrew_project::json::merge(
            &mut entry,
            describe(&name)
                .unwrap_or_else(|error| json!({"description": "", "error": error.message})),
        );
        entry
    };
    let names = match kind {
        Kind::LoopTemplate => {
            templates::names(project)?.into_iter().chain(templates::misnamed(project)?).collect()
        }
        _ => kind.names(project)?,
    };
    Ok(names.into_iter().map(entry).collect())
}

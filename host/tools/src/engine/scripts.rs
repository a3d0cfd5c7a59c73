//! Tools that put scripts on entities, and read and write their files.

use playcrew_project::{Code, ProjectPath, Result, TextFile, json};
use playcrew_scene::{EntityId, EntityRef, Inputs, Property};
use playcrew_studio::Object;
use playcrew_studio::rights::Reach::ReadOnly;
use playcrew_studio::rights::ToolCategory::Wander;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::script_source::{SUFFIX, position, script_path, source_of};
use super::wander::ScriptCheck;
use crate::call::Call;
use crate::draft::Draft;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::edit(
            "behavior_set",
            Wander,
            set,
            "Adds a script to an entity, or changes the given parts of the one of that name. In play, the script starts again and the vars stay.",
        ),
        Tool::edit("behavior_remove", Wander, remove, "Removes a script from an entity.")
            .destructive(),
        Tool::new(
            "script_read",
            Wander,
            ReadOnly,
            read,
            "The text of a `.wander` file in the project.",
        ),
        Tool::edit(
            "script_write",
            Wander,
            write,
            "Writes a `.wander` file in the project, if it compiles.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Set {
    entity: EntityRef,
    name: String,
    source: Option<String>,
    /// A `.wander` or `.wasm` file in the project, in place of `source`.
    file: Option<String>,
    /// What it is for, in plain words.
    intent: Option<String>,
    /// Kept with the script.
    spec: Option<Object>,
    enabled: Option<bool>,
    /// Saves a source that does not compile.
    #[serde(default)]
    allow_errors: bool,
}

impl Draft<'_> {
    /// The entity's script records as they are written, and where the named one is.
    fn behaviors(
        &mut self,
        entity: &EntityRef,
        name: &str,
    ) -> Result<(EntityId, Vec<Json>, Result<usize>)> {
        let editor = self.editor()?;
        let entity = editor.scene().resolve(entity)?;
        Ok((
            entity.id,
            editor.written(entity.id)["behaviors"].as_array().cloned().unwrap_or_default(),
            position(entity, name),
        ))
    }
}

fn set(draft: &mut Draft, it: Set) -> Result<Reply> {
    if it.source.is_some() && it.file.is_some() {
        return Err(Code::InvalidArguments.error("give `source` or `file`, not both"));
    }
    let (id, mut records, index) = draft.behaviors(&it.entity, &it.name)?;
    let index = index.unwrap_or(records.len());
    records.resize(records.len().max(index + 1), json!({}));
    let mut given = json!({});
    json::merge(
        &mut given,
        json!({"name": it.name, "intent": it.intent, "source": it.source, "file": it.file, "spec": it.spec, "enabled": it.enabled}),
    );
    match (&it.source, &it.file) {
        (Some(_), _) => given["file"] = Json::Null,
        (_, Some(_)) => given["source"] = Json::Null,
        _ => {}
    }
    json::merge(&mut records[index], given);
    let source = source_of(&crate::arguments::parsed(&records[index])?, &mut draft.inputs)?;
    let script_check = ScriptCheck::of(
        &source.map(|file| file.text).unwrap_or_default(),
        &mut draft.inputs,
        false,
        false,
    );
    draft.editor()?.set(id, &Property::Key("behaviors"), records.into())?;
    Ok(script_check
        .reply(&format!("{} is set on #{id}.", it.name))
        .failing_if(!script_check.ok && !it.allow_errors))
}

#[derive(Deserialize, JsonSchema)]
struct Remove {
    entity: EntityRef,
    name: String,
}

fn remove(draft: &mut Draft, Remove { entity, name }: Remove) -> Result<Reply> {
    let (id, mut records, index) = draft.behaviors(&entity, &name)?;
    records.remove(index?);
    draft.editor()?.set(id, &Property::Key("behaviors"), records.into())?;
    Ok(Reply::text_only(format!("{name} is removed from #{id}.")))
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    path: String,
}

fn read(call: &Call, Read { path }: Read) -> Result<Reply> {
    let path = script_path(&path)?;
    let source = call.project.view(|| Inputs::new(call.project).text("script", &path))?.text;
    Ok(Reply::new(
        format!("{path} has {} lines.", source.lines().count()),
        json!({"path": path, "source": source}),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct Write {
    /// A `.wander` file.
    path: String,
    source: String,
    /// Saves a source that does not compile.
    #[serde(default)]
    allow_errors: bool,
}

fn write(draft: &mut Draft, Write { path, source, allow_errors }: Write) -> Result<Reply> {
    let path = ProjectPath::for_writing(&path, SUFFIX)?;
    let text = TextFile::decode(&path, source.as_bytes())?.text;
    draft.write(path.clone(), text.clone());
    let script_check = ScriptCheck::of(&text, &mut draft.inputs, false, false);
    Ok(script_check.reply(&format!("Saved {path}.")).failing_if(!script_check.ok && !allow_errors))
}

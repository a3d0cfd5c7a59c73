//! Tools for Wander scripts.

use playcrew_project::{Code, Error, ProjectPath, Result, TextFile, json};
use playcrew_scene::{Behavior, Entity, EntityId, EntityRef, Inputs, Property, Value};
use playcrew_sim::{Diagnostic, Message, Param, TICKS_PER_SECOND, TestOutcome, Testbed, compile};
use playcrew_studio::Object;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Draft;
use super::entity::One;
use crate::bench::{Call, locked};
use crate::{Reply, Tool};

pub const REFERENCE: &str = include_str!("../../../../docs/wander.md");
const SUFFIX: &str = ".wander";

pub fn tools() -> Vec<Tool> {
    use Reach::ReadOnly;
    use ToolCategory::Wander;
    vec![
        Tool::new(
            "wander_reference",
            Wander,
            ReadOnly,
            reference,
            "The guide to Wander, the scripting language. Read it before writing a script.",
        )
        .core(),
        Tool::new(
            "wander_check",
            Wander,
            ReadOnly,
            check,
            "Compiles a script and lists its errors. Changes nothing.",
        ),
        Tool::edit(
            "behavior_set",
            Wander,
            set,
            "Adds a script to an entity, or changes the given parts of the one of that name.",
        )
        .core(),
        Tool::edit("behavior_remove", Wander, remove, "Removes a script from an entity.")
            .destructive(),
        Tool::new(
            "wander_test",
            Wander,
            ReadOnly,
            test,
            "Runs the `test` blocks of a source, or of an entity's script.",
        ),
        Tool::new(
            "wander_inspect",
            Wander,
            ReadOnly,
            inspect,
            "An entity's scripts, their params with values and ranges, and its vars.",
        )
        .core(),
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
struct Reference {
    /// Only the sections that mention this.
    topic: Option<String>,
}

fn reference(_: &Call, Reference { topic }: Reference) -> Result<Reply> {
    let Some(topic) = topic.map(|it| it.to_lowercase()) else {
        return Ok(Reply::text_only(REFERENCE));
    };
    let entries: Vec<_> = REFERENCE
        .split("\n## ")
        .skip(1)
        .filter(|section| section.to_lowercase().contains(&topic))
        .collect();
    Ok(Reply::new(format!("Sections: {}.", entries.len()), json!({"entries": entries})))
}

fn diagnostics(source: &str) -> Vec<Diagnostic> {
    compile(source).err().unwrap_or_default()
}

fn report(errors: &[Diagnostic], if_sound: &str) -> Reply {
    let summary = errors.first().map_or(if_sound.into(), |it| {
        format!("Errors: {}. The first, at {}:{}: {}", errors.len(), it.line, it.column, it.message)
    });
    Reply::new(
        summary,
        json!({"ok": errors.is_empty(), "errors": errors.len(), "diagnostics": errors}),
    )
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    source: String,
    /// Not available yet.
    #[serde(default)]
    format: bool,
    /// Not available yet.
    #[serde(default)]
    disassemble: bool,
}

fn check(_: &Call, Check { source, format, disassemble }: Check) -> Result<Reply> {
    let caveat = if format || disassemble {
        " Formatting and disassembly are not available yet."
    } else {
        ""
    };
    Ok(report(&diagnostics(&source), &format!("The script compiles.{caveat}")))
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

/// `None` for a component.
fn source_of(behavior: &Behavior, inputs: &mut Inputs) -> Result<Option<TextFile>> {
    match behavior.file.as_ref().map(ProjectPath::new).transpose()? {
        Some(path) if path.extension() == "wasm" => {
            inputs.required("behavior", &path).map(|_| None)
        }
        Some(path) => inputs.text("script", &path).map(Some),
        None => Ok(Some(TextFile { name: behavior.name.clone(), text: behavior.source.clone() })),
    }
}

fn position(entity: &Entity, name: &str) -> Result<usize> {
    let names = || entity.behaviors.iter().map(|it| &it.name);
    names()
        .position(|it| it == name)
        .ok_or_else(|| Error::unknown(&format!("script of {} named", entity.name), name, names()))
}

impl Draft<'_> {
    /// The entity's script records as they are written, and where the named one is.
    fn behaviors(
        &mut self,
        entity: &EntityRef,
        name: &str,
    ) -> Result<(EntityId, Vec<Json>, Result<usize>)> {
        self.require_editing("change an entity's scripts")?;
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
    let source = source_of(&crate::arguments::typed(records[index].clone())?, &mut draft.inputs)?;
    let errors = source.map(|file| diagnostics(&file.text)).unwrap_or_default();
    draft.editor()?.set(id, &Property::Key("behaviors"), records.into())?;
    Ok(report(&errors, &format!("{} is set on #{id}.", it.name))
        .failing_if(!errors.is_empty() && !it.allow_errors))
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

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Entity,
    Scene,
    Isolated,
}

#[derive(Deserialize, JsonSchema)]
struct Test {
    entity: Option<EntityRef>,
    /// Which of the entity's scripts. Default: its first.
    name: Option<String>,
    source: Option<String>,
    /// Only the tests whose names contain this.
    #[serde(default)]
    filter: String,
    /// What is there: a copy of the entity (the default), the whole scene, or a bare cube. No other script runs.
    #[serde(default)]
    mode: Mode,
    /// For each test. Default 600.
    max_seconds: Option<f64>,
}

fn test(
    call: &Call,
    Test { entity, name, mut source, filter, mode, max_seconds }: Test,
) -> Result<Reply> {
    let mut bed = Testbed::default();
    if let Some(entity) = entity {
        let scene = call.bench.scene()?.scene;
        let entity = scene.resolve(&entity)?;
        if let Some(behavior) = entity
            .behaviors
            .get(name.map_or(Ok(0), |name| position(entity, &name))?)
            .filter(|_| source.is_none())
        {
            source = source_of(behavior, &mut Inputs::new(call.project))?.map(|file| file.text);
        }
        match mode {
            Mode::Entity => bed = Testbed::of(entity),
            Mode::Scene => (bed.subject, bed.scene) = (entity.id, scene.clone()),
            Mode::Isolated => {}
        }
    }
    let text = source.ok_or_else(|| {
        Code::InvalidArguments.error("give a `source`, or an `entity` that has a Wander script")
    })?;
    (bed.filter, bed.max_ticks) = (
        filter,
        (max_seconds.unwrap_or(600.0).clamp(0.1, 600.0) * f64::from(TICKS_PER_SECOND)) as u32,
    );
    let errors = diagnostics(&text);
    let outcomes = if errors.is_empty() {
        bed.run(&TextFile { name: "source".into(), text })?
    } else {
        Vec::new()
    };
    let shown = |it: &TestOutcome| {
        let failure = |it: &Message| json!({"line": it.origin.as_ref().map_or(0, |origin| origin.line), "message": it.text});
        json!({"name": it.name, "passed": it.failures.is_empty(), "ticks": it.ticks, "seconds": json::round(f64::from(it.ticks) / f64::from(TICKS_PER_SECOND), 3),
            "failures": it.failures.iter().map(failure).collect::<Json>(), "logs": it.logs.iter().map(|log| log.text.as_str()).collect::<Json>()})
    };
    let (total, passed) =
        (outcomes.len(), outcomes.iter().filter(|it| it.failures.is_empty()).count());
    let summary = report(&errors, &format!("{passed} passed, {} failed", total - passed)).summary;
    let tests: Json = outcomes.iter().map(shown).collect();
    Ok(Reply::new(
        summary,
        json!({"compiled": errors.is_empty(), "passed": passed, "failed": total - passed, "total": total, "diagnostics": errors, "tests": tests}),
    ))
}

fn inspect(call: &Call, One { entity }: One) -> Result<Reply> {
    let (editor, is_playing) = (call.look()?, locked(&call.play()).world().is_some());
    let entity = editor.scene().resolve(&entity)?;
    let param = |it: &Param| {
        let (value, (min, max)) =
            (entity.vars.get(&it.name).unwrap_or(&it.default), it.range.unzip());
        json!({"name": it.name, "value": value.to_json(), "default": it.default.to_json(), "min": min, "max": max, "description": it.description})
    };
    let script = |it: &Behavior| {
        let (params, errors) =
            match source_of(it, &mut Inputs::new(call.project))?.map(|file| compile(&file.text)) {
                Some(Ok(program)) => (program.params.iter().map(param).collect(), Vec::new()),
                other => (Vec::new(), other.and_then(Result::err).unwrap_or_default()),
            };
        Ok(
            json!({"name": it.name, "enabled": it.enabled, "file": it.file, "intent": it.intent, "params": params, "diagnostics": errors}),
        )
    };
    let scripts = entity.behaviors.iter().map(script).collect::<Result<Vec<_>>>()?;
    let summary = format!("Scripts of {}: {}.", entity.name, scripts.len());
    Ok(Reply::new(
        summary,
        json!({"entity": entity.id, "playing": is_playing, "scripts": scripts, "vars": Value::map(entity.vars.clone()).to_json()}),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    path: String,
}

fn read(call: &Call, Read { path }: Read) -> Result<Reply> {
    let path = ProjectPath::new(path)?;
    if !path.as_str().ends_with(SUFFIX) {
        return Err(
            Code::PermissionDenied.error(format!("this reads only {SUFFIX} files, not `{path}`"))
        );
    }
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
    let errors = diagnostics(&text);
    let reply =
        report(&errors, &format!("Saved {path}.")).failing_if(!errors.is_empty() && !allow_errors);
    draft.write(path, text);
    Ok(reply)
}

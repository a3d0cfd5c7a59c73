//! Tools that explain, check, test and inspect Wander scripts.

use playcrew_game::{Message, TICKS_PER_SECOND};
use playcrew_project::{Code, Result, TextFile, counted, json};
use playcrew_scene::{Behavior, EntityRef, Inputs, Value};
use playcrew_sim::{Diagnostic, Outline, Param, Severity, TestOutcome, Testbed, wander};
use playcrew_studio::rights::Reach::ReadOnly;
use playcrew_studio::rights::ToolCategory::Wander;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::entity::EntityArgument;
use super::script_source::{position, script_path, source_of};
use crate::call::Call;
use crate::workbench::locked;
use crate::{Reply, Tool};

pub const REFERENCE: &str = include_str!("../../../../docs/wander.md");

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "wander_reference",
            Wander,
            ReadOnly,
            reference,
            "The guide to Wander, the scripting language. Read it before writing a script.",
        ),
        Tool::new(
            "wander_check",
            Wander,
            ReadOnly,
            check,
            "Compiles a script and lists its errors and warnings. Changes nothing.",
        ),
        Tool::new(
            "wander_test",
            Wander,
            ReadOnly,
            test,
            "Runs the `test` blocks of a source, a file or an entity's script, with physics.",
        ),
        Tool::new(
            "wander_inspect",
            Wander,
            ReadOnly,
            inspect,
            "An entity's scripts, their params with values and ranges, and its vars. In play, also their states and waits.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Reference {
    /// Only the signatures and sections that mention this.
    topic: Option<String>,
}

fn reference(_: &Call, Reference { topic }: Reference) -> Result<Reply> {
    let Some(topic) = topic.map(|it| it.to_lowercase()) else {
        return Ok(Reply::text_only(REFERENCE));
    };
    let signatures = playcrew_sim::signatures()
        .filter(|it| it.split('(').next().is_some_and(|name| name.contains(&topic)));
    let mut sections: Vec<_> =
        REFERENCE.split("\n## ").skip(1).filter(|it| it.to_lowercase().contains(&topic)).collect();
    sections.sort_by_key(|it| {
        !it.lines().next().is_some_and(|heading| heading.to_lowercase().contains(&topic))
    });
    let entries: Vec<_> = signatures.chain(sections).collect();
    let names = playcrew_sim::signatures().filter_map(|it| it.split('(').next());
    let guess = playcrew_project::closest(&topic, names)
        .filter(|_| entries.is_empty())
        .map(|it| format!(" Did you mean `{it}`?"));
    Ok(Reply::new(
        format!("Entries: {}.{}", entries.len(), guess.unwrap_or_default()),
        json!({"entries": entries}),
    ))
}

/// The result of checking a script's source.
#[derive(Serialize)]
pub struct ScriptCheck {
    pub ok: bool,
    errors: usize,
    warnings: usize,
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    behaviors: Vec<Outline>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formatted: Option<String>,
    /// As WebAssembly text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytecode: Option<String>,
}

impl ScriptCheck {
    pub fn of(source: &str, inputs: &mut Inputs, formats: bool, disassembles: bool) -> Self {
        let compiled = wander::compile(source, inputs);
        let errors = compiled.errors().count();
        Self {
            ok: errors == 0,
            errors,
            warnings: compiled.diagnostics.len() - errors,
            formatted: formats.then(|| playcrew_sim::format(source).ok()).flatten(),
            bytecode: compiled.program.as_ref().filter(|_| disassembles).map(|it| it.disassemble()),
            behaviors: compiled.program.map(|it| it.outline).unwrap_or_default(),
            diagnostics: compiled.diagnostics,
        }
    }

    pub fn tally(&self) -> String {
        format!("{}, {}", counted(self.errors, "error"), counted(self.warnings, "warning"))
    }

    fn summary(&self, success_text: &str) -> String {
        match self.diagnostics.iter().find(|it| it.severity == Severity::Error) {
            Some(first) => format!(
                "{}. The first, at {}:{}: {}",
                self.tally(),
                first.line,
                first.column,
                first.message
            ),
            None if self.warnings > 0 => format!("{success_text} Warnings: {}.", self.warnings),
            None => success_text.into(),
        }
    }

    pub(super) fn reply(&self, success_text: &str) -> Reply {
        Reply::new(self.summary(success_text), self).rest_by("use `playcrew check`")
    }
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    source: String,
    /// Also gives the source tidily laid out, with its comments.
    #[serde(default)]
    format: bool,
    /// Also gives the WebAssembly that it compiles to, as text.
    #[serde(default)]
    disassemble: bool,
}

fn check(call: &Call, Check { source, format, disassemble }: Check) -> Result<Reply> {
    Ok(ScriptCheck::of(&source, &mut Inputs::new(call.project), format, disassemble)
        .reply("The script compiles."))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ScriptRef {
    entity: Option<EntityRef>,
    /// Which of the entity's scripts. Default: its first.
    name: Option<String>,
    source: Option<String>,
    /// A `.wander` file in the project.
    path: Option<String>,
}

impl ScriptRef {
    pub fn read(&self, call: &Call, inputs: &mut Inputs) -> Result<TextFile> {
        let found = match self {
            Self { source: Some(text), name, .. } => {
                Some(TextFile { name: name.clone().unwrap_or("source".into()), text: text.clone() })
            }
            Self { path: Some(path), .. } => Some(inputs.text("script", &script_path(path)?)?),
            Self { entity: Some(entity), name, .. } => {
                let scene = call.bench.scene()?.scene;
                let entity = scene.resolve(entity)?;
                let behavior = entity
                    .behaviors
                    .get(name.as_ref().map_or(Ok(0), |name| position(entity, name))?);
                behavior.map(|it| source_of(it, inputs)).transpose()?.flatten()
            }
            _ => None,
        };
        found.ok_or_else(|| {
            Code::InvalidArguments
                .error("give a `source`, a `path`, or an `entity` that has a Wander script")
        })
    }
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
    #[serde(flatten)]
    script: ScriptRef,
    /// Only the tests whose names contain this.
    #[serde(default)]
    filter: String,
    /// What is there: a copy of the entity alone (the default), the whole scene with its other scripts, or a bare cube.
    #[serde(default)]
    mode: Mode,
    /// For each test. Default 600.
    max_seconds: Option<f64>,
}

fn testbed(call: &Call, script: &ScriptRef, mode: Mode) -> Result<Testbed> {
    let (entity, mut scene) = match (&script.entity, &mode) {
        (None, Mode::Entity) | (_, Mode::Isolated) => return Ok(Testbed::default()),
        (entity, _) => (entity, call.bench.scene()?.scene),
    };
    let bare = Testbed::default();
    let subject = match entity {
        Some(entity) => scene.resolve(entity)?.id,
        None => scene.instantiate(&bare.scene).map_err(|why| Code::TooLarge.error(why))?[0],
    };
    let own = scene.get_mut(subject).expect("it has just been found");
    if matches!(mode, Mode::Entity) {
        return Ok(Testbed::of(own));
    }
    // The tested script takes the place of the one that it is a version of.
    let is_given = script.source.is_some() || script.path.is_some();
    let replaced = script
        .name
        .clone()
        .or_else(|| own.behaviors.first().filter(|_| !is_given).map(|it| it.name.clone()));
    own.behaviors.retain(|it| {
        Some(&it.name) != replaced.as_ref() && (it.file.is_none() || it.file != script.path)
    });
    Ok(Testbed { scene, subject, ..bare })
}

fn test(call: &Call, Test { script, filter, mode, max_seconds }: Test) -> Result<Reply> {
    let mut inputs = Inputs::new(call.project);
    let max_ticks =
        (max_seconds.unwrap_or(600.0).clamp(0.1, 600.0) * f64::from(TICKS_PER_SECOND)) as u32;
    let (file, bed) = (
        script.read(call, &mut inputs)?,
        Testbed { filter, max_ticks, ..testbed(call, &script, mode)? },
    );
    let script_check = ScriptCheck::of(&file.text, &mut inputs, false, false);
    let outcomes = if script_check.ok { bed.run(&file, &mut inputs)? } else { Vec::new() };
    let shown = |it: &TestOutcome| {
        let failure = |it: &Message| {
            let (line, script) =
                it.origin.as_ref().map(|origin| (origin.line, &origin.script)).unzip();
            json!({"line": line.unwrap_or(0), "script": script, "message": it.text})
        };
        json!({"name": it.name, "passed": it.failures.is_empty(), "ticks": it.ticks,
            "seconds": json::round(f64::from(it.ticks) / f64::from(TICKS_PER_SECOND), 3), "expectations": it.expectations,
            "failures": it.failures.iter().map(failure).collect::<Json>(), "logs": it.logs.iter().map(|log| log.text.as_str()).collect::<Json>()})
    };
    let (total, passed) =
        (outcomes.len(), outcomes.iter().filter(|it| it.failures.is_empty()).count());
    let tests: Json = outcomes.iter().map(shown).collect();
    Ok(Reply::new(
        script_check.summary(&format!("{passed} passed, {} failed.", total - passed)),
        json!({"compiled": script_check.ok, "passed": passed, "failed": total - passed, "total": total, "diagnostics": script_check.diagnostics, "tests": tests}),
    ))
}

fn inspect(call: &Call, EntityArgument { entity }: EntityArgument) -> Result<Reply> {
    let editor = call.current_scene()?;
    let entity = editor.scene().resolve(&entity)?;
    let live = locked(&call.live_game()).world().map(|world| world.inspect(entity.id));
    let param = |it: &Param| {
        let (value, (min, max)) =
            (entity.vars.get(&it.name).unwrap_or(&it.default), it.range.unzip());
        json!({"name": it.name, "value": value.to_json(), "default": it.default.to_json(), "min": min, "max": max, "description": it.description})
    };
    let script = |it: &Behavior| {
        let mut inputs = Inputs::new(call.project);
        let compiled =
            source_of(it, &mut inputs)?.map(|file| wander::compile(&file.text, &mut inputs));
        let (program, diagnostics) =
            compiled.map(|it| (it.program, it.diagnostics)).unwrap_or_default();
        let (params, behaviors) = program
            .map(|it| (it.params.iter().map(param).collect::<Vec<_>>(), it.outline))
            .unwrap_or_default();
        let mut shown = json!({"name": it.name, "enabled": it.enabled, "file": it.file, "intent": it.intent, "params": params, "behaviors": behaviors, "diagnostics": diagnostics});
        if let Some((_, state)) = live.iter().flatten().rfind(|(name, _)| *name == it.name) {
            shown["live"] = state.to_json();
        }
        Ok(shown)
    };
    let scripts = entity.behaviors.iter().map(script).collect::<Result<Vec<_>>>()?;
    Ok(Reply::new(
        format!("Scripts of {}: {}.", entity.name, scripts.len()),
        json!({"entity": entity.id, "playing": live.is_some(), "scripts": scripts, "vars": Value::map(entity.vars.clone()).to_json()}),
    ))
}

//! A scene's behaviors: compiled, checked, and linked into components.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use playcrew_project::{Code, Error, ProjectPath, Result};
use playcrew_sandbox::Binary;
use playcrew_sandbox::behavior::{Component, SLOTS};
use playcrew_scene::{Behavior, Entity, EntityId, Inputs, SceneFile, components};
use playcrew_wander::{ComponentFields, Diagnostic, Param, Program};

pub fn compile(source: &str) -> Result<Program, Vec<Diagnostic>> {
    static COMPONENTS: LazyLock<Vec<ComponentFields>> = LazyLock::new(|| {
        components::names().map(|name| (name, components::fields_of(name))).collect()
    });
    playcrew_wander::compile(source, &COMPONENTS)
}

/// The first of a script's errors, with its excerpt. `place` words its line and column.
pub fn compile_error(
    errors: &[Diagnostic],
    source: &str,
    place: impl FnOnce(u32, u32) -> String,
) -> Error {
    let (first, others) = (&errors[0], errors.len() - 1);
    let others = if others > 0 { format!(" (and {others} more)") } else { String::new() };
    let message = format!("{} [{}]{others}\n{}", first.message, first.code, first.excerpt(source));
    Error {
        hint: first.hint.clone(),
        ..Code::CompileError.error(message).at(place(first.line, first.column))
    }
}

#[derive(Clone)]
pub(crate) enum Body {
    Wander(Arc<Program>),
    Component(ProjectPath),
}

/// One enabled behavior record.
#[derive(Clone)]
pub struct Script {
    pub entity: EntityId,
    pub name: String,
    /// What messages call it.
    pub(crate) label: String,
    pub(crate) body: Body,
}

impl Script {
    pub fn params(&self) -> &[Param] {
        if let Body::Wander(program) = &self.body { &program.params } else { &[] }
    }
}

#[derive(Default)]
pub struct Scripts {
    /// In scene order.
    pub all: Vec<Script>,
    /// By source.
    pub(crate) programs: BTreeMap<String, Arc<Program>>,
    components: BTreeMap<ProjectPath, Component>,
}

pub(crate) struct Linked {
    pub scripts: Vec<Script>,
    /// In the order in which they tick, each with the numbers of the scripts that it runs.
    pub guests: Vec<(Component, Vec<u32>)>,
}

impl Scripts {
    pub fn load(scene: &SceneFile, inputs: &mut Inputs) -> Result<Self> {
        let mut scripts = Self::default();
        for entity in scene.scene.iter() {
            for (index, behavior) in
                entity.behaviors.iter().enumerate().filter(|(_, it)| it.enabled)
            {
                let key = if behavior.file.is_some() { "file" } else { "source" };
                let place = || scene.place(entity.id, &["behaviors", &index.to_string(), key]);
                let (file, body) =
                    scripts.body(entity, behavior, inputs).map_err(|error| error.at(place()))?;
                let label = format!(
                    "{}: script {} of {}",
                    file.as_ref().unwrap_or(&scene.path),
                    behavior.name,
                    entity.name
                );
                scripts.all.push(Script {
                    entity: entity.id,
                    name: behavior.name.clone(),
                    label,
                    body,
                });
            }
        }
        Ok(scripts)
    }

    fn body(
        &mut self,
        entity: &Entity,
        behavior: &Behavior,
        inputs: &mut Inputs,
    ) -> Result<(Option<ProjectPath>, Body)> {
        let Some(path) = behavior.file.as_ref().map(ProjectPath::new).transpose()? else {
            let place = |line, column| {
                format!("script {} of {}, line {line}:{column}", behavior.name, entity.name)
            };
            return Ok((None, self.program(&behavior.source, place)?));
        };
        let body = if path.extension() == "wasm" {
            if !self.components.contains_key(&path) {
                let binary =
                    Binary::of_file(path.as_str(), &path, inputs.required("behavior", &path)?)?;
                self.components.insert(path.clone(), Component::load(&binary)?);
            }
            Body::Component(path.clone())
        } else {
            self.program(&inputs.text("script", &path)?.text, |line, column| {
                format!("{path}:{line}:{column}")
            })?
        };
        Ok((Some(path), body))
    }

    pub(crate) fn program(
        &mut self,
        source: &str,
        place: impl FnOnce(u32, u32) -> String,
    ) -> Result<Body> {
        if !self.programs.contains_key(source) {
            let program =
                compile(source).map_err(|errors| compile_error(&errors, source, place))?;
            self.programs.insert(source.into(), Arc::new(program));
        }
        Ok(Body::Wander(self.programs[source].clone()))
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &String> {
        self.programs.values().flat_map(|program| program.texts())
    }

    pub(crate) fn link(self) -> Result<Linked> {
        let numbers = |runs: &dyn Fn(&Body) -> bool| {
            (0..).zip(&self.all).filter(|(_, it)| runs(&it.body)).map(|(n, _)| n).collect()
        };
        let mut guests = Vec::new();
        if !self.programs.is_empty() {
            let modules = std::array::from_fn(|slot| {
                let is_in_slot = |it: &&Program| {
                    it.key().bytes().map(usize::from).sum::<usize>() % SLOTS == slot
                };
                playcrew_wander::link(
                    &self.programs.values().map(Arc::as_ref).filter(is_in_slot).collect::<Vec<_>>(),
                )
            });
            guests.push((
                Component::wander(&modules)?,
                numbers(&|body| matches!(body, Body::Wander(_))),
            ));
        }
        for (path, component) in &self.components {
            guests.push((
                component.clone(),
                numbers(&|body| matches!(body, Body::Component(own) if own == path)),
            ));
        }
        Ok(Linked { scripts: self.all, guests })
    }
}

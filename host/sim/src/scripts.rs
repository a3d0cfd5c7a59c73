//! A game's behaviors, its prefabs' included: compiled, checked, and linked into components.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use playcrew_game::input::is_a_common_key;
use playcrew_game::{ScriptInfo, ScriptInput};
use playcrew_project::{ProjectPath, Result};
use playcrew_sandbox::Binary;
use playcrew_sandbox::behavior::{Answer, Component, SLOTS};
use playcrew_scene::{Behavior, Entity, EntityId, Inputs, Models, Scene, Value, prefab};
use playcrew_wander::{InputName, Param, Program};

use crate::errors::one_line;
use crate::wander::{self, PREFAB_PREFIX};

#[derive(Clone)]
pub(crate) enum Body {
    Wander(Arc<Program>),
    Component(ProjectPath),
}

/// One enabled behavior record.
#[derive(Clone)]
pub struct Script {
    /// The entity's id in its scene or its prefab.
    pub entity: EntityId,
    /// Empty for a script that is being tested.
    pub name: String,
    /// Where its source is.
    pub(crate) file: String,
    pub(crate) body: Body,
    pub(crate) guest: usize,
}

impl ScriptInfo for Script {
    fn entity(&self) -> EntityId {
        self.entity
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn texts(&self) -> Option<Vec<&str>> {
        Some(self.program()?.texts().collect())
    }

    fn inputs(&self) -> Option<Vec<ScriptInput<'_>>> {
        let input = |name| match name {
            InputName::Key(key) => Some(ScriptInput::Key(key)),
            InputName::PossibleKey(text) => is_a_common_key(text).then_some(ScriptInput::Key(text)),
            InputName::Action(name) | InputName::PossibleAction(name) => {
                Some(ScriptInput::Action(name))
            }
            InputName::Click => Some(ScriptInput::Click),
        };
        Some(self.program()?.inputs().into_iter().filter_map(input).collect())
    }

    fn param_defaults(&self) -> Vec<(&str, &Value)> {
        self.params().iter().map(|it| (it.name.as_str(), &it.default)).collect()
    }

    fn param_ranges(&self) -> Vec<(&str, [f64; 2])> {
        self.params().iter().filter_map(|it| Some((it.name.as_str(), it.range?.into()))).collect()
    }
}

impl Script {
    /// `None` for a compiled component.
    fn program(&self) -> Option<&Program> {
        if let Body::Wander(program) = &self.body { Some(program) } else { None }
    }

    pub fn params(&self) -> &[Param] {
        self.program().map_or(&[], |it| &it.params)
    }
}

pub(crate) struct Prefab {
    pub scene: Scene,
    /// The numbers of its scripts.
    pub scripts: Range<usize>,
}

/// Everything that can run. A script's number is its place in `scripts`.
#[derive(Clone, Default)]
pub(crate) struct LinkedScripts {
    pub scripts: Vec<Script>,
    /// In the order in which they tick.
    pub guests: Vec<Component>,
    /// The prefabs by path. An error says why that prefab cannot be used.
    pub prefabs: BTreeMap<String, Answer<Arc<Prefab>>>,
}

/// Adds scripts to what is linked.
#[derive(Default)]
pub(crate) struct Linker {
    linked: LinkedScripts,
    /// How many of its scripts already have a guest.
    already_linked: usize,
    /// The compiled programs, by their source text.
    programs: BTreeMap<String, Arc<Program>>,
    components: BTreeMap<ProjectPath, Component>,
    /// Models and prefabs that scripts name, not yet loaded.
    references: Vec<String>,
    may_spawn_any_prefab: bool,
}

impl Linker {
    pub fn extending(linked: &LinkedScripts) -> Self {
        Self { linked: linked.clone(), already_linked: linked.scripts.len(), ..Self::default() }
    }

    pub fn count(&self) -> usize {
        self.linked.scripts.len()
    }

    /// `scene_file` is the file that holds the scene. `place` describes where a key of an entity's
    /// record is in that file, for errors.
    pub fn add_scene(
        &mut self,
        scene: &Scene,
        scene_file: &str,
        inputs: &mut Inputs,
        place: impl Fn(EntityId, &[&str]) -> String,
    ) -> Result<()> {
        for entity in scene.iter() {
            for (index, behavior) in entity.behaviors.iter().enumerate() {
                let key = if behavior.file.is_some() { "file" } else { "source" };
                let added = self.add(entity, behavior, scene_file, inputs);
                added.map_err(|error| {
                    error.at(place(entity.id, &["behaviors", &index.to_string(), key]))
                })?;
            }
        }
        Ok(())
    }

    pub fn add(
        &mut self,
        entity: &Entity,
        behavior: &Behavior,
        scene_file: &str,
        inputs: &mut Inputs,
    ) -> Result<()> {
        if !behavior.enabled {
            return Ok(());
        }
        let body = match behavior.file.as_ref().map(ProjectPath::new).transpose()? {
            Some(path) if path.extension() == "wasm" => self.component(path, inputs)?,
            Some(path) => {
                self.program(&inputs.text("script", &path)?.text, inputs, |line, column| {
                    format!("{path}:{line}:{column}")
                })?
            }
            None => {
                let place = |line, column| {
                    format!("script {} of {}, line {line}:{column}", behavior.name, entity.name)
                };
                self.program(&behavior.source, inputs, place)?
            }
        };
        self.add_body(
            entity.id,
            &behavior.name,
            behavior.file.as_deref().unwrap_or(scene_file),
            body,
        );
        Ok(())
    }

    pub fn add_body(&mut self, entity: EntityId, name: &str, file: &str, body: Body) {
        self.linked.scripts.push(Script {
            entity,
            name: name.into(),
            file: file.into(),
            body,
            guest: 0,
        });
    }

    fn component(&mut self, path: ProjectPath, inputs: &mut Inputs) -> Result<Body> {
        if !self.components.contains_key(&path) {
            let component = Component::load(&Binary::of_file(
                path.as_str(),
                &path,
                inputs.required("behavior", &path)?,
            )?)?;
            self.references.extend(component.references.iter().cloned());
            self.components.insert(path.clone(), component);
            self.may_spawn_any_prefab = true;
        }
        Ok(Body::Component(path))
    }

    pub fn program(
        &mut self,
        source: &str,
        inputs: &mut Inputs,
        place: impl FnOnce(u32, u32) -> String,
    ) -> Result<Body> {
        if !self.programs.contains_key(source) {
            let program = wander::program_of(wander::compile(source, inputs), place)?;
            self.references.extend(wander::references(&program).map(String::from));
            self.may_spawn_any_prefab |= program.spawns_computed_names;
            self.programs.insert(source.into(), Arc::new(program));
        }
        Ok(Body::Wander(self.programs[source].clone()))
    }

    fn prefab(&mut self, path: &str, models: &mut Models, inputs: &mut Inputs) -> Result<Prefab> {
        let (scene, first) = (prefab::load(&ProjectPath::new(path)?, inputs)?, self.count());
        models.add_all(&scene, inputs)?;
        self.add_scene(&scene, path, inputs, |_, _| path.into())?;
        Ok(Prefab { scene, scripts: first..self.count() })
    }

    /// A run reads no files, so all that can be spawned is loaded now. What is missing or broken
    /// is an error only when a script spawns it.
    fn load_references(&mut self, models: &mut Models, inputs: &mut Inputs) {
        let mut has_listed = false;
        loop {
            if self.may_spawn_any_prefab && !std::mem::replace(&mut has_listed, true) {
                let all = inputs.search(prefab::SUFFIX);
                self.references.extend(all.iter().map(|path| format!("{PREFAB_PREFIX}{path}")));
            }
            let Some(reference) = self.references.pop() else { break };
            match reference.strip_prefix(PREFAB_PREFIX).map(prefab::path_of) {
                Some(path) if !self.linked.prefabs.contains_key(&path) => {
                    let prefab = self.prefab(&path, models, inputs).map(Arc::new).map_err(one_line);
                    self.linked.prefabs.insert(path, prefab);
                }
                _ => _ = models.add(&reference, inputs),
            }
        }
    }

    pub fn link(mut self, models: &mut Models, inputs: &mut Inputs) -> Result<LinkedScripts> {
        self.load_references(models, inputs);
        let Self { mut linked, programs, components, already_linked, .. } = self;
        let wander_guest = linked.guests.len();
        if !programs.is_empty() {
            let distinct: BTreeMap<_, _> =
                programs.values().map(|it| (it.key(), it.as_ref())).collect();
            let modules = std::array::from_fn(|slot| {
                let is_in_slot = |it: &&Program| {
                    it.key().bytes().map(usize::from).sum::<usize>() % SLOTS == slot
                };
                playcrew_wander::link(
                    &distinct.values().copied().filter(is_in_slot).collect::<Vec<_>>(),
                )
            });
            linked.guests.push(Component::wander(&modules)?);
        }
        for script in &mut linked.scripts[already_linked..] {
            script.guest = match &script.body {
                Body::Wander(_) => wander_guest,
                Body::Component(path) => {
                    linked.guests.len() + components.keys().take_while(|it| *it != path).count()
                }
            };
        }
        linked.guests.extend(components.into_values());
        Ok(linked)
    }
}

//! A scene with everything that it needs, checked and compiled once for any number of runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_project::{Project, ProjectPath, Result};
use playcrew_scene::components::{Motion, Shape};
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{Entity, EntityId, GameSettings, Inputs, Models, Scene, SceneFile};

use crate::scripts::{Linked, Linker};
use crate::{Script, Stage};

#[derive(Clone)]
pub struct Level {
    /// The game before its first tick.
    pub stage: Stage,
    pub path: ProjectPath,
    pub settings: Arc<GameSettings>,
    pub warnings: Vec<String>,
    /// Every file that it was made from.
    pub files: BTreeMap<ProjectPath, Arc<[u8]>>,
    pub(crate) linked: Arc<Linked>,
    /// How many of the linked scripts are the scene's. The rest are its prefabs'.
    own_scripts: usize,
}

impl Level {
    /// The named scene, else the project's start scene.
    pub fn load(project: &Project, scene: Option<&ProjectPath>) -> Result<Self> {
        let mut inputs = Inputs::new(project);
        let file = inputs.scene(scene)?;
        let (models, mut linker) = (Models::load(&file, &mut inputs)?, Linker::default());
        linker.add_scene(&file.scene, file.path.as_str(), &mut inputs, |id, steps| {
            file.place(id, steps)
        })?;
        let SceneFile { path, scene, mut warnings, .. } = file;
        warnings.extend(not_simulated(&scene));
        let level = Self::assemble(
            path,
            (scene, models, InputMap::load(&mut inputs)?),
            linker,
            &mut inputs,
        )?;
        Ok(Self {
            settings: Arc::new(GameSettings::load(&mut inputs)?),
            files: inputs.into_files(),
            warnings,
            ..level
        })
    }

    pub(crate) fn assemble(
        path: ProjectPath,
        (scene, mut models, input_map): (Scene, Models, InputMap),
        linker: Linker,
        inputs: &mut Inputs,
    ) -> Result<Self> {
        let (own_scripts, linked) = (linker.count(), Arc::new(linker.link(&mut models, inputs)?));
        let stage = Stage::new(scene, models, input_map);
        Ok(Self {
            stage,
            path,
            settings: Arc::default(),
            warnings: Vec::new(),
            files: BTreeMap::new(),
            linked,
            own_scripts,
        })
    }

    /// Those of the scene itself, in its order.
    pub(crate) fn scripts(&self) -> impl Iterator<Item = &Script> {
        self.linked.scripts[..self.own_scripts].iter()
    }

    pub fn scripts_of(&self, entity: EntityId) -> impl Iterator<Item = &Script> {
        self.scripts().filter(move |script| script.entity == entity)
    }
}

/// A playtest must not pass off as fact what rests on something that we do not run.
fn not_simulated(scene: &Scene) -> Vec<String> {
    let is_dynamic = |it: &Entity| {
        let only_senses =
            it.components.collider.as_ref().is_some_and(|collider| collider.is_trigger);
        it.components.body.as_ref().is_some_and(|body| body.motion == Motion::Dynamic)
            && !only_senses
    };
    let is_heightfield = |it: &Entity| {
        it.components.collider.as_ref().is_some_and(|it| it.shape == Shape::Heightfield)
    };
    let is_moved = |it: &Entity| {
        let movers = ["joint", "nav_agent", "vehicle", "terrain", "body2d", "character2d"];
        movers.iter().any(|component| it.components.has(component))
    };
    let warn = |applies: &dyn Fn(&Entity) -> bool, what: &str| {
        let mut affected = scene.iter().filter(|it| applies(it));
        let (first, others) = (affected.next()?, affected.count());
        let others = if others > 0 { format!(" and {others} more") } else { String::new() };
        Some(format!("{}{others}: {what}", first.name))
    };
    let warnings = [
        warn(
            &is_dynamic,
            "dynamic bodies are not simulated yet, and move only when a script moves them",
        ),
        warn(
            &is_heightfield,
            "heightfields are not read yet, so the entity's mesh collides instead",
        ),
        warn(&is_moved, "joints, nav agents, vehicles, terrain and 2D physics have no effect yet"),
    ];
    warnings.into_iter().flatten().collect()
}

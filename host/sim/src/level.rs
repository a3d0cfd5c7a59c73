//! A scene with everything that it needs, checked and compiled once for any number of runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_project::{Project, ProjectPath, Result};
use playcrew_scene::components::{Motion, Shape};
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{Entity, EntityId, GameSettings, Inputs, Models, Scene, SceneFile};

use crate::scripts::Linked;
use crate::{Script, Scripts, Stage};

#[derive(Clone)]
pub struct Level {
    /// The game before its first tick.
    pub stage: Stage,
    pub path: ProjectPath,
    pub settings: Arc<GameSettings>,
    pub warnings: Vec<String>,
    /// Every file that it was made from.
    pub files: BTreeMap<ProjectPath, Arc<[u8]>>,
    pub(crate) scripts: Arc<Linked>,
}

impl Level {
    /// The named scene, else the project's start scene.
    pub fn load(project: &Project, scene: Option<&ProjectPath>) -> Result<Self> {
        let mut inputs = Inputs::new(project);
        let file = inputs.scene(scene)?;
        let mut models = Models::load(&file, &mut inputs)?;
        let scripts = Scripts::load(&file, &mut inputs)?;
        // A run reads no files. One that is missing now is an error when a script spawns it.
        scripts.texts().for_each(|text| _ = models.add(text, &mut inputs));
        let (input_map, settings) =
            (InputMap::load(&mut inputs)?, GameSettings::load(&mut inputs)?);
        let SceneFile { path, scene, mut warnings, .. } = file;
        warnings.extend(not_simulated(&scene));
        Ok(Self {
            stage: Stage::new(scene, models, input_map),
            scripts: Arc::new(scripts.link()?),
            settings: Arc::new(settings),
            files: inputs.into_files(),
            path,
            warnings,
        })
    }

    pub fn scripts_of(&self, entity: EntityId) -> impl Iterator<Item = &Script> {
        self.scripts.scripts.iter().filter(move |script| script.entity == entity)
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
        let movers =
            ["joint", "nav_agent", "vehicle", "process", "terrain", "body2d", "character2d"];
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
        warn(
            &is_moved,
            "joints, nav agents, vehicles, terrain, `process` and 2D physics have no effect yet",
        ),
    ];
    warnings.into_iter().flatten().collect()
}

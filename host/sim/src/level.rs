//! A scene with everything that it needs, checked and compiled once for any number of runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_project::{Project, ProjectPath, Result};
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{EntityId, GameSettings, Inputs, Models, Scene, SceneFile};

use crate::scripts::{LinkedScripts, Linker};
use crate::{Script, WorldState};

#[derive(Clone)]
pub struct Level {
    /// The game before its first tick.
    pub state: WorldState,
    pub path: ProjectPath,
    pub settings: Arc<GameSettings>,
    pub warnings: Vec<String>,
    /// Every file that it was made from.
    pub files: BTreeMap<ProjectPath, Arc<[u8]>>,
    pub(crate) linked: Arc<LinkedScripts>,
    /// How many of the linked scripts are the scene's. The rest are its prefabs'.
    pub(crate) own_scripts: usize,
}

impl Level {
    /// The named scene, else the project's start scene.
    pub fn load(project: &Project, scene: Option<&ProjectPath>) -> Result<Self> {
        Self::read(Inputs::new(project), scene)
    }

    pub fn read(mut inputs: Inputs, scene: Option<&ProjectPath>) -> Result<Self> {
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
        let state = WorldState::new(scene, models, input_map);
        Ok(Self {
            state,
            path,
            settings: Arc::default(),
            warnings: Vec::new(),
            files: BTreeMap::new(),
            linked,
            own_scripts,
        })
    }

    /// Why each of the prefabs that a script could spawn cannot be used.
    pub fn prefab_errors(&self) -> impl Iterator<Item = &String> {
        self.linked.prefabs.values().filter_map(|it| it.as_ref().err())
    }

    /// The compiled machine code of its scripts and behaviors, by file name.
    pub fn machine_code(&self) -> BTreeMap<String, Vec<u8>> {
        self.linked.guests.iter().flat_map(|it| it.machine_code()).collect()
    }

    /// The scripts of the scene itself, in scene order. Those of prefabs are left out.
    pub fn scripts(&self) -> impl Iterator<Item = &Script> {
        self.linked.scripts[..self.own_scripts].iter()
    }

    pub fn scripts_of(&self, entity: EntityId) -> impl Iterator<Item = &Script> {
        self.scripts().filter(move |script| script.entity == entity)
    }
}

/// Names the entities with components that this engine does not simulate, so that a playtest can
/// warn that its results may be wrong.
pub(crate) fn not_simulated(scene: &Scene) -> Option<String> {
    let movers = ["vehicle", "terrain", "body2d", "character2d"];
    let mut affected =
        scene.iter().filter(|it| movers.iter().any(|component| it.components.has(component)));
    let (first, others) = (affected.next()?, affected.count());
    let others = if others > 0 { format!(" and {others} more") } else { String::new() };
    Some(format!("{}{others}: vehicles, terrain and 2D physics have no effect yet", first.name))
}

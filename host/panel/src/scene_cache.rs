//! The open scene with its models, kept loaded for as long as no file changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock};

use playcrew_project::Result;
use playcrew_render::{Meshes, RenderAssets, RenderScene};
use playcrew_scene::{Inputs, Models, Scene, SceneFile};
use playcrew_sim::{Level, World};
use playcrew_studio::playtests::{Recorded, content_of};
use playcrew_tools::{Workbench, locked};

use crate::fingerprint;

#[derive(Default)]
pub struct SceneCache(Mutex<Option<Arc<LoadedScene>>>);
pub struct LoadedScene {
    pub stamp: u64,
    pub file: SceneFile,
    /// The scene after its first tick, once scripts have placed and sized things.
    shown: Scene,
    models: Arc<Models>,
    /// A scene whose scripts are broken can still be looked at.
    pub level: Result<Level>,
    meshes: OnceLock<Meshes>,
    content: OnceLock<Option<String>>,
    pub assets: Mutex<RenderAssets<'static>>,
}

impl LoadedScene {
    pub fn set(&self) -> RenderScene<'_> {
        RenderScene { scene: &self.shown, models: &self.models }
    }

    /// Whether a playtest was of these very files.
    pub fn was_played_in(&self, playtest: &Recorded) -> bool {
        let content =
            self.content.get_or_init(|| self.level.as_ref().ok().map(|it| content_of(&it.files)));
        *content == Some(playtest.content())
    }

    pub fn meshes(&self) -> &Meshes {
        self.meshes.get_or_init(|| Meshes::of(self.set()))
    }
}

impl SceneCache {
    /// Loads the scene again if a file has changed.
    pub fn current(&self, bench: &'static Workbench) -> Result<Arc<LoadedScene>> {
        let (project, mut hasher) = (&bench.project, DefaultHasher::new());
        (fingerprint::of_game(project), bench.scene_path()?).hash(&mut hasher);
        let (stamp, mut cached) = (hasher.finish(), locked(&self.0));
        if let Some(loaded) = cached.as_ref().filter(|it| it.stamp == stamp) {
            return Ok(loaded.clone());
        }
        let file = bench.scene()?;
        let (level, assets) = (bench.level(), RenderAssets::new(Inputs::new(project)).into());
        let (shown, models) = match &level {
            Ok(level) => {
                let mut world = World::new(level, 1);
                world.step();
                (world.state.scene.clone(), world.state.models.clone())
            }
            Err(_) => (
                file.scene.clone(),
                project.view(|| Models::load(&file, &mut Inputs::new(project)))?.into(),
            ),
        };
        let loaded = LoadedScene {
            stamp,
            file,
            shown,
            models,
            level,
            meshes: OnceLock::new(),
            content: OnceLock::new(),
            assets,
        };
        Ok(cached.insert(Arc::new(loaded)).clone())
    }

    /// Does not check the files. The page has just done so, and a moving camera cannot wait for it.
    pub fn last(&self, bench: &'static Workbench) -> Result<Arc<LoadedScene>> {
        let cached = locked(&self.0).clone();
        cached.map_or_else(|| self.current(bench), Ok)
    }
}

//! `game.json`: the parts that we act on.

use std::collections::BTreeMap;

use playcrew_project::{Code, Project, ProjectPath, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// What an event means to a playtest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventClass {
    Checkpoint,
    Death,
    Fail,
    Damage,
    Objective,
    Pickup,
    None,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GameSettings {
    start_scene: String,
    /// Classes for events whose names do not show what they mean.
    pub playtest_events: BTreeMap<String, EventClass>,
    /// Mounted folders, keyed by the first part of the paths that lead into them.
    #[serde(deserialize_with = "or_default")]
    pub(crate) mounts: BTreeMap<String, String>,
    #[serde(deserialize_with = "or_default")]
    pub title: String,
    /// The path of an image.
    #[serde(deserialize_with = "or_default")]
    pub icon: String,
    #[serde(deserialize_with = "or_default")]
    pub window: Window,
    #[serde(deserialize_with = "or_default")]
    pub quality: Quality,
    /// A fraction of the window's size. Zero lets the renderer choose.
    #[serde(deserialize_with = "or_default")]
    pub render_scale: f32,
    #[serde(deserialize_with = "or_default")]
    pub quit_on_escape: bool,
    #[serde(deserialize_with = "or_default")]
    pub pause_on_focus_loss: Option<bool>,
}

/// Uses the default for an invalid value, since a display setting must not make the game
/// unplayable.
fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    from: D,
) -> Result<T, D::Error> {
    serde_json::Value::deserialize(from).map(|it| serde_json::from_value(it).unwrap_or_default())
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Window {
    pub width: u32,
    pub height: u32,
    pub fullscreen: bool,
    pub resizable: bool,
}

impl Default for Window {
    fn default() -> Self {
        Self { width: 1280, height: 720, fullscreen: false, resizable: true }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quality {
    Low,
    Medium,
    #[default]
    High,
    Ultra,
}

impl GameSettings {
    pub const FILE: &str = "game.json";
    /// Where a new project keeps its scene.
    pub const DEFAULT_SCENE: &str = "scenes/main.sky.json";

    pub fn start_scene(&self, project: &Project) -> Result<ProjectPath> {
        if !self.start_scene.is_empty() {
            return ProjectPath::new(&self.start_scene).map_err(|error| error.at("game.json"));
        }
        let scenes = project.list("scenes", ".sky.json")?;
        let chosen = scenes.iter().find(|name| *name == "main").or(scenes.first());
        let name = chosen.ok_or_else(|| {
            let root = project.root().join("scenes");
            Code::NotFound
                .error(format!("there is no project here: {} has no *.sky.json", root.display()))
                .hint("name a project with --project, or make one with `playcrew init` or the tool `scene_new`")
        })?;
        ProjectPath::new(format!("scenes/{name}.sky.json"))
    }
}

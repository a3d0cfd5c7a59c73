//! `game.json`: the parts that we act on.

use std::collections::BTreeMap;

use playcrew_project::{Code, Project, ProjectPath, Result};
use serde::Deserialize;

use crate::Inputs;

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

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GameSettings {
    start_scene: String,
    /// The classes of events whose names do not tell.
    pub playtest_events: BTreeMap<String, EventClass>,
}

impl GameSettings {
    pub const FILE: &str = "game.json";
    /// Where a new project keeps its scene.
    pub const USUAL_SCENE: &str = "scenes/main.sky.json";

    pub fn load(inputs: &mut Inputs) -> Result<Self> {
        inputs.optional_text(Self::FILE)?.map_or_else(|| Ok(Self::default()), |file| file.parse())
    }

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

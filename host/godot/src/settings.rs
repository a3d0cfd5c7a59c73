//! The `godot` part of `game.json`.

use std::path::PathBuf;

use glam::Vec3;
use playcrew_project::{Code, Error, Project, Result};
use playcrew_scene::{GameSettings, Inputs};
use serde::{Deserialize, Serialize};

/// The lists hold selectors: a node's name or path, `group:` and a group, or a `res://` file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The game's folder, from the project's.
    pub path: PathBuf,
    /// The scene to start with, if not the main one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub scene: String,
    /// Inputs to tap, to get from that scene to the level.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub menu: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub player: String,
    pub goal: String,
    pub hazards: Vec<String>,
    pub checkpoints: Vec<String>,
    pub pickups: Vec<String>,
    pub portals: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal<'a> {
    None,
    Nodes(&'a str),
    Signal(&'a str),
    Point(Vec3),
    AllPickups,
}

impl Settings {
    /// `None` if the project is not about a Godot game.
    pub fn read(inputs: &mut Inputs) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct File {
            godot: Option<Settings>,
        }
        let file = inputs.optional_text(GameSettings::FILE)?;
        Ok(file.map(|it| it.parse::<File>()).transpose()?.and_then(|it| it.godot))
    }

    /// The game's folder, as consent names it.
    pub fn folder(&self, project: &Project) -> Result<PathBuf> {
        let folder = project.root().join(&self.path);
        if !folder.join("project.godot").is_file() {
            let error = Code::NotFound.error(format!("{} has no project.godot", folder.display()));
            return Err(error.hint("name the folder of a Godot 4 project"));
        }
        folder.canonicalize().map_err(|cause| Error::io("open", folder.display(), cause))
    }

    pub(crate) fn goal(&self) -> Goal<'_> {
        let numbers = self.goal.split(',').map(|it| it.trim().parse::<f32>().ok());
        let numbers: Option<Vec<_>> = numbers.map(|it| it.filter(|it| it.is_finite())).collect();
        match (self.goal.as_str(), numbers.as_deref()) {
            (_, Some(&[x, y, z])) => Goal::Point(Vec3::new(x, y, z)),
            ("", _) => Goal::None,
            ("pickups", _) => Goal::AllPickups,
            (other, _) => other.strip_prefix("signal:").map_or(Goal::Nodes(other), Goal::Signal),
        }
    }
}

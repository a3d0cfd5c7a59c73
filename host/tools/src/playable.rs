//! The level that bots play: a scene of the project's own, or one of a Godot game.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_game::Game;
use playcrew_project::{Project, ProjectPath, Result};
use playcrew_sandbox::{Binary, Kind};
use playcrew_scene::Inputs;

#[derive(Clone)]
pub enum Playable {
    Own(Box<playcrew_sim::Level>),
    Godot(Box<playcrew_godot::Level>),
}

type Files = BTreeMap<ProjectPath, Arc<[u8]>>;

macro_rules! either {
    ($playable:expr, $level:ident => $result:expr) => {
        match $playable {
            Playable::Own($level) => $result,
            Playable::Godot($level) => $result,
        }
    };
}

impl Playable {
    /// `scene` is asked only if the project is not about a Godot game.
    pub fn read(mut inputs: Inputs, scene: impl FnOnce() -> Result<ProjectPath>) -> Result<Self> {
        Ok(match playcrew_godot::Settings::read(&mut inputs)? {
            Some(settings) => Self::Godot(playcrew_godot::Level::read(inputs, &settings)?.into()),
            None => Self::Own(playcrew_sim::Level::read(inputs, Some(&scene()?))?.into()),
        })
    }

    pub fn game(&self) -> Arc<dyn Game> {
        either!(self, it => Arc::new((**it).clone()))
    }

    pub fn path(&self) -> &ProjectPath {
        either!(self, it => &it.path)
    }

    /// Every file that a playtest needs to be played again.
    pub fn files(&self) -> &Files {
        either!(self, it => &it.files)
    }

    /// A bot as it was when the level was played, if it is among its files.
    pub(crate) fn bot(&self, project: &Project, name: &str) -> Result<Binary> {
        let path = Kind::Policy.path(name)?;
        match self.files().get(&path) {
            Some(bytes) => Binary::of_file(name, &path, bytes.clone()),
            None => Kind::Policy.built_in(name).or_else(|_| Kind::Policy.find(project, name)),
        }
    }

    pub fn files_mut(&mut self) -> &mut Files {
        either!(self, it => &mut it.files)
    }

    pub fn warnings_mut(&mut self) -> &mut Vec<String> {
        either!(self, it => &mut it.warnings)
    }
}

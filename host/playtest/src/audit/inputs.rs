//! The input that a level's scripts read, so that an audit can say what it never gave.

use std::collections::BTreeSet;

use glam::Vec2;
use playcrew_scene::EntityId;
use playcrew_scene::input_map::{ActionKind, key_name};
use playcrew_sim::{Gesture, InputName, Script, Stage};

use super::Audit;
use crate::Course;
use crate::ability::{self, Control};

/// These steer the view or the program, and not the player.
const NOT_PLAY: [&str; 4] = ["look", "cursor", "pause", "escape"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Action(String),
    Key(String),
    Click(EntityId),
    /// Whatever a compiled behavior of the player reads, which cannot be told. By its name.
    Unknown(String),
}

pub fn read_by_scripts(course: &Course) -> Vec<Input> {
    let (level, mut all) = (&course.level, BTreeSet::new());
    let (scene, map) = (&level.stage.scene, &level.stage.input.map);
    let mut add = |script: &Script, owner: Option<EntityId>| {
        let Some(names) = script.inputs() else {
            let is_the_players = owner.is_some() && owner == course.player();
            return all.extend(is_the_players.then(|| Input::Unknown(script.name.clone())));
        };
        all.extend(names.into_iter().filter_map(|name| match name {
            InputName::Key(key) => Some(Input::Key(key_name(key))),
            InputName::PossibleKey(text) => {
                ability::is_a_key(text).then(|| Input::Key(key_name(text)))
            }
            InputName::Action(name) | InputName::PossibleAction(name) => {
                map.actions.contains_key(name).then(|| Input::Action(name.into()))
            }
            InputName::Click => owner.map(Input::Click),
        }));
    };
    let is_a_camera = |id| {
        Some(id) != course.player()
            && scene.get(id).is_some_and(|it| it.components.camera.is_some())
    };
    level.scripts().filter(|it| !is_a_camera(it.entity)).for_each(|it| add(it, Some(it.entity)));
    level.prefab_scripts().for_each(|it| add(it, None));
    let is_for_play = |it: &Input| match it {
        Input::Action(name) | Input::Key(name) => !NOT_PLAY.contains(&name.as_str()),
        _ => true,
    };
    all.into_iter().filter(is_for_play).collect()
}

impl Input {
    /// Whether it was held on the last tick. A key or a click is told by its gesture.
    pub fn is_held(&self, stage: &Stage) -> bool {
        matches!(self, Self::Action(name) if stage.input.action(name).is_ok_and(|it| it.held))
    }

    pub fn is_given_by(&self, gesture: &Gesture) -> bool {
        match (self, gesture) {
            (Self::Key(own), Gesture::Press(key) | Gesture::Hold(key)) => *own == key_name(key),
            (Self::Click(own), Gesture::Click(id)) => own == id,
            _ => false,
        }
    }
}

impl Audit<'_> {
    /// In words. One that only does what another does, as arrows beside letters, is left out.
    pub fn untried_inputs(&self, tried: &BTreeSet<usize>) -> Vec<String> {
        let (course, kit) = (self.course, &self.scout.kit);
        let is_a_button =
            |name: &str| course.level.stage.input.map.actions[name].kind == ActionKind::Button;
        let words = |input: &Input| match input {
            Input::Action(name)
                if is_a_button(name)
                    && kit.has_one_like(course, &Control::Action(name.clone(), Vec2::X)) =>
            {
                None
            }
            Input::Key(key) if kit.has_one_like(course, &Control::Key(key.clone())) => None,
            Input::Action(name) => Some(format!("the action `{name}`")),
            Input::Key(key) => Some(format!("the key `{key}`")),
            Input::Click(id) => Some(format!("a click on {}", course.yardstick.name(*id))),
            Input::Unknown(name) => Some(format!("whatever the compiled behavior {name} reads")),
        };
        let untried = self.inputs.iter().enumerate().filter(|it| !tried.contains(&it.0));
        untried.filter_map(|it| words(it.1)).collect()
    }
}

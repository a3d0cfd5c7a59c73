//! The input that a level's scripts read, so that an audit can say what it never gave.

use std::collections::BTreeSet;

use glam::Vec2;
use playcrew_game::{Observation, ScriptInfo, ScriptInput};
use playcrew_playtest::TestLevel;
use playcrew_routes::Control;
use playcrew_scene::input_map::{ActionKind, key_name};
use playcrew_scene::{EntityId, InputEvent};

use super::Audit;

/// These steer the view or the program, and not the player.
const NON_GAMEPLAY: [&str; 4] = ["look", "cursor", "pause", "escape"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Action(String),
    Key(String),
    Click(EntityId),
    /// The unknown inputs of one of the player's compiled behaviors, which has this name.
    Unknown(String),
}

pub fn read_by_scripts(level: &TestLevel) -> Vec<Input> {
    let (game, mut all) = (&level.game, BTreeSet::new());
    let (scene, map) = (game.loaded().scene(), &game.loaded().input().map);
    let mut add = |script: &dyn ScriptInfo, owner: Option<EntityId>| {
        let Some(names) = script.inputs() else {
            if owner.is_some() && owner == level.player() {
                all.insert(Input::Unknown(script.name().into()));
            }
            return;
        };
        all.extend(names.into_iter().filter_map(|name| match name {
            ScriptInput::Key(key) => Some(Input::Key(key_name(key))),
            ScriptInput::Action(name) => {
                map.actions.contains_key(name).then(|| Input::Action(name.into()))
            }
            ScriptInput::Click => owner.map(Input::Click),
        }));
    };
    let is_a_camera = |id| {
        Some(id) != level.player() && scene.get(id).is_some_and(|it| it.components.camera.is_some())
    };
    for script in game.scripts().filter(|it| !is_a_camera(it.entity())) {
        add(script, Some(script.entity()));
    }
    for script in game.spawnable_scripts() {
        add(script, None);
    }
    let is_for_play = |it: &Input| match it {
        Input::Action(name) | Input::Key(name) => !NON_GAMEPLAY.contains(&name.as_str()),
        _ => true,
    };
    all.into_iter().filter(is_for_play).collect()
}

impl Input {
    /// Whether this action was held on the last tick. Keys and clicks go by `is_given_by`.
    pub fn is_held(&self, state: &dyn Observation) -> bool {
        matches!(self, Self::Action(name) if state.input().action(name).is_ok_and(|it| it.held))
    }

    pub fn is_given_by(&self, event: &InputEvent) -> bool {
        match (self, event) {
            (Self::Key(own), InputEvent::Press(key) | InputEvent::Hold(key)) => {
                *own == key_name(key)
            }
            (Self::Click(own), InputEvent::Click(id)) => own == id,
            _ => false,
        }
    }
}

impl Audit<'_> {
    /// Describes the inputs that were never given. One that does the same as a known control, as
    /// arrow keys often do, is left out.
    pub fn untried_inputs(&self, tried: &BTreeSet<usize>) -> Vec<String> {
        let (level, abilities) = (self.level, self.abilities);
        let is_a_button =
            |name: &str| level.game.loaded().input().map.actions[name].kind == ActionKind::Button;
        let describe = |input: &Input| match input {
            Input::Action(name)
                if is_a_button(name)
                    && abilities
                        .has_equivalent(level.setup(), &Control::Action(name.clone(), Vec2::X)) =>
            {
                None
            }
            Input::Key(key)
                if abilities.has_equivalent(level.setup(), &Control::Key(key.clone())) =>
            {
                None
            }
            Input::Action(name) => Some(format!("the action `{name}`")),
            Input::Key(key) => Some(format!("the key `{key}`")),
            Input::Click(id) => Some(format!("a click on {}", level.rules.name(*id))),
            Input::Unknown(name) => Some(format!("whatever the compiled behavior {name} reads")),
        };
        let untried = self.inputs.iter().enumerate().filter(|it| !tried.contains(&it.0));
        untried.filter_map(|it| describe(it.1)).collect()
    }
}

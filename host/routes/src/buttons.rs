//! Every input besides movement that the level's scripts read.

use glam::Vec2;
use indexmap::IndexSet;
use playcrew_game::{ScriptInfo, ScriptInput};
use playcrew_scene::EntityId;
use playcrew_scene::input_map::{ActionKind, key_name};

use crate::abilities::{Abilities, Control};
use crate::setup::Setup;

/// A step keeps its buttons as a bit set.
const MAX_BUTTONS: usize = u32::BITS as usize;
/// These steer the view or the program, and not the player.
const NON_GAMEPLAY: [&str; 4] = ["look", "cursor", "pause", "escape"];

pub struct Button {
    pub control: Control,
    /// On open ground it walks or jumps just as a known control does, as arrow keys often do.
    pub is_duplicate: bool,
}

pub struct Buttons {
    /// The jump comes first, if there is one.
    pub all: Vec<Button>,
    /// The entities whose scripts answer a click.
    pub clickable: Vec<EntityId>,
    /// How many were left out for lack of room.
    pub omitted: usize,
}

fn controls_of_action(setup: Setup, name: &str) -> Vec<Control> {
    let values: &[Vec2] = match setup.game.loaded().input().map.actions.get(name).map(|it| it.kind)
    {
        None => &[],
        Some(ActionKind::Button) => &[Vec2::X],
        Some(ActionKind::Axis) => &[Vec2::X, Vec2::NEG_X],
        Some(ActionKind::Axis2d) => &[Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y],
    };
    values.iter().map(|value| Control::Action(name.into(), *value)).collect()
}

impl Buttons {
    pub(crate) fn learn(setup: Setup, abilities: &Abilities) -> Self {
        let (game, scene) = (setup.game, setup.game.loaded().scene());
        let (mut keys, mut actions, mut clickable) = (IndexSet::new(), IndexSet::new(), Vec::new());
        let mut has_unreadable_scripts = false;
        let mut add = |script: &dyn ScriptInfo, owner: Option<EntityId>| {
            has_unreadable_scripts |= script.inputs().is_none();
            for input in script.inputs().into_iter().flatten() {
                match input {
                    ScriptInput::Key(key) => _ = keys.insert(key_name(key)),
                    ScriptInput::Action(name) => _ = actions.insert(name.to_owned()),
                    ScriptInput::Click => clickable.extend(owner),
                }
            }
        };
        let is_a_camera = |id| {
            id != abilities.player && scene.get(id).is_some_and(|it| it.components.camera.is_some())
        };
        for script in game.scripts().filter(|it| !is_a_camera(it.entity())) {
            add(script, Some(script.entity()));
        }
        game.spawnable_scripts().for_each(|script| add(script, None));
        if has_unreadable_scripts {
            actions.extend(game.loaded().input().map.actions.keys().cloned());
            keys.extend(abilities.keys_with_an_effect(setup));
        }

        let is_for_play = |name: &String| !NON_GAMEPLAY.contains(&name.as_str());
        let actions = actions.into_iter().filter(is_for_play);
        let read = actions
            .flat_map(|name| controls_of_action(setup, &name))
            .chain(keys.into_iter().filter(is_for_play).map(Control::Key));
        let moves = abilities.move_inputs.iter().map(|it| &it.control);
        let known = Vec::from_iter(moves.chain(&abilities.jump).chain(&abilities.sprint));
        let others = Vec::from_iter(read.filter(|it| !known.contains(&it)));
        let duplicates = abilities.duplicates(setup, &others);
        let jump = abilities.jump.iter().map(|it| (it.clone(), false));
        let mut all = Vec::from_iter(
            jump.chain(others.into_iter().zip(duplicates))
                .map(|(control, is_duplicate)| Button { control, is_duplicate }),
        );
        all.sort_by_key(|it| it.is_duplicate);
        let omitted = all.iter().skip(MAX_BUTTONS).filter(|it| !it.is_duplicate).count();
        all.truncate(MAX_BUTTONS);
        Self { all, clickable, omitted }
    }
}

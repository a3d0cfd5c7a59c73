//! The tools that read, edit and run the game.

mod draft;
mod entity;
mod history;
mod input;
mod native;
mod physics;
mod play;
mod prefab;
mod scene;
mod scripts;
mod settings;
mod settle;
mod sim;
pub mod wander;

pub(crate) use draft::Draft;
pub(crate) use play::Play;
pub use scene::new_scene;

use crate::Tool;

pub fn tools() -> Vec<Tool> {
    let groups = [
        scene::tools,
        entity::tools,
        history::tools,
        wander::tools,
        scripts::tools,
        native::tools,
        sim::tools,
        input::tools,
        physics::tools,
        settle::tools,
        prefab::tools,
        settings::tools,
    ];
    groups.into_iter().flat_map(|group| group()).collect()
}

//! The tools that read, edit and run the game.

pub(crate) mod asset;
mod camera;

mod entity;
mod environment;
mod fields;
mod history;
mod input;
mod level_import;
mod material;
mod native;
mod navigation;
mod physics;

mod prefab;
mod scene;
mod script_source;
mod scripts;
mod settings;
mod settle;
mod sim;
mod view;
pub mod wander;
mod wireframe;
mod world;

pub(crate) use environment::check_image;

pub(crate) use settings::stored;

use crate::Tool;

pub fn tools() -> Vec<Tool> {
    let groups = [
        scene::tools,
        entity::tools,
        history::tools,
        view::tools,
        camera::tools,
        wander::tools,
        scripts::tools,
        native::tools,
        sim::tools,
        input::tools,
        physics::tools,
        settle::tools,
        wireframe::tools,
        navigation::tools,
        world::tools,
        environment::tools,
        asset::tools,
        level_import::tools,
        material::tools,
        prefab::tools,
        settings::tools,
    ];
    groups.into_iter().flat_map(|group| group()).collect()
}

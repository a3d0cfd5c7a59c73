//! Levels that other people made, which are kept outside the repository.
//!
//! A test that needs one is ignored by default, and its name starts with `external_level_`, which is
//! how `tests/run` finds it.

use std::path::PathBuf;

use crate::game::{Game, checkout};

const SOURCES: &str = "Name their folder with PLAYCREW_LEVELS_DIR. tests/levels/README.md has its \
    layout. They come from https://github.com/KenneyNL/Starter-Kit-3D-Platformer, \
    https://github.com/recastnavigation/recastnavigation and https://github.com/pnahratow/LibreQuake";

/// The folder that holds the levels, or a message that says where to get them.
pub fn folder() -> Result<PathBuf, String> {
    let named = std::env::var("PLAYCREW_LEVELS_DIR").ok().filter(|it| !it.is_empty());
    let named = named.as_deref().unwrap_or("../shared/levels");
    let folder = checkout(named);
    if folder.is_dir() {
        Ok(folder)
    } else {
        Err(format!("there are no external levels in {named}. {SOURCES}"))
    }
}

#[track_caller]
pub fn copy(name: &str) -> Game {
    Game::copy_of(folder().unwrap().join(name))
}

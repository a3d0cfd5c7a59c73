//! What is needed to learn a level.

use std::sync::Arc;

use playcrew_game::{Game, LevelRules};
use playcrew_scene::Controls;

use crate::memo::Memo;

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub game: &'a Arc<dyn Game>,
    pub rules: &'a LevelRules,
    /// The playtest's keys. They are used if they are not the defaults, or if no input is found to
    /// move the player.
    pub controls: &'a Controls,
    pub seed: u64,
    pub memo: &'a Arc<Memo>,
}

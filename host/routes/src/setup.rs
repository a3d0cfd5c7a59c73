//! What is needed to learn a level.

use std::sync::Arc;

use playcrew_game::{Game, LevelRules};
use playcrew_scene::Controls;

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub game: &'a Arc<dyn Game>,
    pub rules: &'a LevelRules,
    /// The keys to use where they were chosen, or where no input is found to move the player.
    pub controls: &'a Controls,
    pub seed: u64,
}

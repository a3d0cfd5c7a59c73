//! A version of the level that a review plays: as it is, or as if some findings were mended.

use std::sync::Arc;

use playcrew_game::Game;
use playcrew_playtest::Playtest;
use playcrew_project::{Progress, Result};
use playcrew_results::{Config, Edit, Fingerprint};
use playcrew_routes::Memo;
use playcrew_sandbox::Kind;
use playcrew_scene::{EditorAxes, EntityId};

use crate::edits::apply;

/// What a review or a fix is asked with.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// Its seed, player, controls and goal radius are used.
    pub config: &'a Config,
    pub axes: EditorAxes,
    pub memo: &'a Arc<Memo>,
    pub progress: &'a dyn Progress,
    /// Is told the name of each part of the work as it begins.
    pub announce: &'a dyn Fn(&str),
}

pub struct Stage {
    pub playtest: Playtest,
    /// The findings that it takes as mended.
    pub beyond: Vec<Fingerprint>,
}

impl Stage {
    pub(crate) fn first(game: Arc<dyn Game>, job: Job) -> Result<Self> {
        let config = Config { seconds: None, ..job.config.for_goal_seeker() };
        let bot = Kind::Policy.built_in(&config.policy)?;
        let mut playtest = Playtest::new(game, config, &bot)?;
        playtest.level.memo = job.memo.clone();
        Ok(Self { playtest, beyond: Vec::new() })
    }

    /// The stage after it, with the edits made and an entity out of the way.
    pub(crate) fn next(
        &self,
        mended: Fingerprint,
        edits: &[Edit],
        removed: Option<EntityId>,
    ) -> Result<Self> {
        let mut scene = self.playtest.game.loaded().scene().clone();
        apply(edits, &mut scene);
        if let Some(entity) = removed.and_then(|id| scene.get_mut(id)) {
            entity.enabled = false;
        }
        let beyond = self.beyond.iter().cloned().chain([mended]).collect();
        Ok(Self { playtest: self.playtest.of(self.playtest.game.with_scene(scene))?, beyond })
    }
}

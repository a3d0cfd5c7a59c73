//! The searches for moves that an audit runs, so that its bots can do all that a player can.

use std::sync::Arc;

use playcrew_game::TICKS_PER_SECOND;
use playcrew_playtest::TestLevel;
use playcrew_project::{Progress, Result};
use playcrew_routes::Guide;
use playcrew_scene::EntityId;

use crate::history::InputHistory;
use crate::moves::{Answer, Doubt, Query, search};

/// A search for moves may play this many times the audit's own budget, and fewer in another engine,
/// where restoring a state is slow too.
const BUDGET_FACTORS: [f64; 2] = [30.0, 6.0];
/// A way round is sought for only this many required checkpoints.
const MAX_CHECKPOINTS: usize = 16;

pub struct Guidance {
    pub guide: Arc<Guide>,
    /// Runs that finish the level: any one, and those that go round a required checkpoint.
    pub wins: Vec<Arc<InputHistory>>,
    /// Why there may be a way to the goal, though none was found.
    pub goal_doubts: Vec<Doubt>,
    /// Some ground, or some way round a checkpoint, may not have been found.
    pub is_partial: bool,
    max_ticks: u64,
}

impl Guidance {
    /// `known` is the answer of a search for the goal, if one has been run.
    pub fn find(
        level: &TestLevel,
        required: &[EntityId],
        seconds: f64,
        known: Option<Answer>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let factor = BUDGET_FACTORS[usize::from(level.game.is_external())];
        let max_ticks = (factor * seconds * f64::from(TICKS_PER_SECOND)) as u64;
        let mut it = Self {
            guide: Arc::default(),
            wins: Vec::new(),
            goal_doubts: Vec::new(),
            is_partial: false,
            max_ticks,
        };
        if !level.rules.goals.is_empty() {
            let answer = known.map_or_else(|| search(level, None, it.query(), progress), Ok)?;
            (it.guide, it.wins, it.goal_doubts) =
                (Arc::new(answer.guide), Vec::from_iter(answer.win), answer.doubts);
        }
        // A search that found no finish has already been everywhere that it could.
        if it.wins.is_empty() && !level.rules.goals.is_empty() {
            it.is_partial = it.goal_doubts.contains(&Doubt::OutOfBudget);
            return Ok(it);
        }
        let others = required.iter().take(MAX_CHECKPOINTS).filter(|_| !it.wins.is_empty());
        for forbidden in Vec::from_iter([None].into_iter().chain(others.copied().map(Some))) {
            let answer = search(
                level,
                None,
                Query { explores: forbidden.is_none(), forbidden, ..it.query() },
                progress,
            )?;
            it.is_partial |= answer.doubts.contains(&Doubt::OutOfBudget);
            it.wins.extend(answer.win.clone());
            if forbidden.is_none() {
                it.guide = Arc::new(answer.with_errands_of(&it.guide));
            }
        }
        Ok(it)
    }

    /// A search that starts from all that is known.
    pub fn query(&self) -> Query {
        Query {
            max_ticks: Some(self.max_ticks),
            guide: Guide::clone(&self.guide),
            ..Query::default()
        }
    }
}

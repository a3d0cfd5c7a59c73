//! Drops the errands that a level can be finished without.

use playcrew_routes::Guide;
use rayon::prelude::*;

use super::Context;
use super::playing::Played;

/// A run with fewer errands is given this many times as long as the best so far.
const TIME_MARGIN: f32 = 1.25;
/// The runs that are played at once. It is fixed, so that the result is the same on any number of threads.
const RUNS_PER_ROUND: usize = 2;

impl<'a> Context<'a> {
    /// Leaves out runs of errands, first long ones and then shorter, while the rest still finish.
    pub fn prune(
        &self,
        start: &Played<'a>,
        guide: &Guide,
        mut best: Played<'a>,
        max_ticks: u64,
    ) -> Played<'a> {
        let (mut length, end) = (best.errands.len(), self.spent() + max_ticks);
        while length > 0 {
            // The errands from this index on are known to be needed at this length.
            let mut needed = best.errands.len();
            while needed > 0 && self.spent() < end {
                let limit =
                    ((best.history.ticks - start.history.ticks) as f32 * TIME_MARGIN) as u32;
                let ends = Vec::from_iter((1..=needed).rev().step_by(length).take(RUNS_PER_ROUND));
                let without = |&end: &usize| {
                    let mut errands = best.errands.clone();
                    let mut left_out = errands.drain(end.saturating_sub(length)..end);
                    // Without it, a bot may come near enough to a goal and yet not set off its script.
                    if left_out.any(|id| {
                        guide.links[id]
                            .touches
                            .is_some_and(|it| self.level.rules.goals.contains(&it))
                    }) {
                        return None;
                    }
                    drop(left_out);
                    self.play_through(start, Guide { errands, ..guide.clone() }, limit).ok()
                };
                let runs: Vec<_> = ends.par_iter().map(without).collect();
                for (end, run) in ends.into_iter().zip(runs) {
                    needed = end.saturating_sub(length);
                    if let Some(run) = run {
                        best = run;
                        break;
                    }
                }
            }
            length = (length / 2).min(best.errands.len());
        }
        best
    }
}

//! The input of a run, in pieces that the states of a search share.

use std::sync::Arc;

use playcrew_playtest::Attempt;
use playcrew_results::Replay;
use playcrew_scene::InputEvent;

#[derive(Default)]
pub struct InputHistory {
    before: Option<Arc<InputHistory>>,
    events: Vec<(u32, InputEvent)>,
    pub ticks: u32,
}

impl InputHistory {
    /// This history, followed by the input that is taken from the attempt.
    pub fn extended(self: &Arc<Self>, attempt: &mut Attempt) -> Arc<Self> {
        Arc::new(Self {
            before: Some(self.clone()),
            events: attempt.take_inputs(),
            ticks: attempt.tick(),
        })
    }

    /// A replay that has no digest yet.
    pub fn replay(&self, seed: u64) -> Replay {
        Replay::new(seed, self.ticks, 0, &self.events_after(None))
    }

    /// The input that came after an earlier history of the same run, each event with its tick.
    pub fn events_after(&self, earlier: Option<&Self>) -> Vec<(u32, InputEvent)> {
        let pieces = std::iter::successors(Some(self), |it| it.before.as_deref());
        let later =
            pieces.take_while(|it| earlier.is_none_or(|earlier| !std::ptr::eq(*it, earlier)));
        Vec::from_iter(later).into_iter().rev().flat_map(|it| it.events.clone()).collect()
    }
}

//! What the host has said as it asked for a decision, and so need not be asked for.

use std::cell::Cell;

use super::bindings::Stance;

#[derive(Clone, Copy)]
pub struct Briefing {
    pub footing: Option<Stance>,
    pub completed: bool,
    pub deaths: u32,
}

thread_local! {
    static CURRENT: Cell<Option<Briefing>> = const { Cell::new(None) };
}

impl Briefing {
    pub fn hold_during(self, decide: impl FnOnce()) {
        CURRENT.set(Some(self));
        decide();
        CURRENT.set(None);
    }

    #[inline]
    pub(super) fn current() -> Option<Self> {
        CURRENT.get()
    }
}

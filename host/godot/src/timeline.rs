//! How a session came to be as it is, so that any process can be brought to the same state.

use std::sync::Arc;

use playcrew_project::Result;

use crate::pool::Lease;
use crate::protocol::{Launch, Request, Step};

#[derive(Clone, Default)]
pub struct Timeline {
    seed: u32,
    /// A saved state to begin from, and the way to it for when it cannot be restored.
    saved: Option<(Arc<str>, Arc<Timeline>)>,
    /// Copies of a timeline share these.
    earlier: Vec<Arc<[Step]>>,
    latest: Vec<Step>,
}

impl Timeline {
    pub fn from_start(seed: u32) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn from_saved(state: Arc<str>, way: Arc<Self>) -> Self {
        Self { saved: Some((state, way)), ..Self::default() }
    }

    /// Whether it is one unbroken run, and so can be repeated exactly.
    pub fn is_exact(&self) -> bool {
        self.saved.is_none()
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.earlier.iter().flat_map(|it| it.iter()).chain(&self.latest)
    }

    /// Since its start, or its saved state.
    pub fn ticks(&self) -> u32 {
        self.steps().map(|it| it.ticks).sum()
    }

    pub fn push(&mut self, step: Step) {
        match self.latest.last_mut() {
            Some(last) if step.only_waits() => last.ticks += step.ticks,
            _ => self.latest.push(step),
        }
    }

    /// A copy that takes little memory.
    pub fn share(&mut self) -> Arc<Self> {
        if !self.latest.is_empty() {
            self.earlier.push(std::mem::take(&mut self.latest).into());
        }
        Arc::new(self.clone())
    }

    pub fn play(&self, lease: &mut Lease, settings: &Launch) -> Result<()> {
        match &self.saved {
            None => _ = lease.call(&Request::Reset { settings, seed: self.seed })?,
            Some((state, way)) => {
                if !lease.call(&Request::Restore { settings, state })?.restored {
                    way.play(lease, settings)?;
                }
            }
        }
        let steps = Vec::from_iter(self.steps().cloned());
        if !steps.is_empty() {
            lease.call(&Request::Step { steps: &steps })?;
        }
        Ok(())
    }
}

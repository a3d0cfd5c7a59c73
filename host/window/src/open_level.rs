//! The level that the window plays.

use std::sync::Arc;

use playcrew_playtest::TestLevel;
use playcrew_project::Result;
use playcrew_results::Config;
use playcrew_sim::Level;

use crate::options::Display;

pub struct OpenLevel {
    pub level: Level,
    /// The same level, with the rules that its runs are recorded by.
    pub tested: TestLevel,
}

impl OpenLevel {
    pub fn new(mut level: Level, config: Config, display: &Display) -> Result<Self> {
        display.apply(Arc::make_mut(&mut level.settings));
        Ok(Self { tested: TestLevel::new(Arc::new(level.clone()), config)?, level })
    }
}

//! The run being played, and what a bot may say about it.

use super::bindings::playcrew::guest::run as wit;
use super::briefing::Briefing;
use crate::{Bounds, Vec3};

pub use wit::{
    Ending, Finding, Keys, Severity, controls, end, goals, hazards, pickups, play_on, player,
    record_metric, stuck, warn,
};

/// Whether the run has met the level's win condition.
pub fn completed() -> bool {
    Briefing::current().map_or_else(wit::completed, |it| it.completed)
}

/// The player's deaths so far.
pub fn deaths() -> u32 {
    Briefing::current().map_or_else(wit::deaths, |it| it.deaths)
}

pub fn level_bounds() -> Bounds {
    wit::level_bounds().into()
}

/// The bot is not asked to decide again until this many seconds into the run, or the tick before.
pub fn sleep_until(time: f32) {
    wit::sleep_until((time * super::TICKS_PER_SECOND) as u32);
}

impl Finding {
    /// The WIT lists the categories.
    pub fn new(category: &str, severity: Severity, summary: &str) -> Self {
        Self {
            category: category.into(),
            severity,
            summary: summary.into(),
            details: String::new(),
            fingerprint: summary.into(),
            position: None,
        }
    }

    pub fn at(self, position: Vec3) -> Self {
        Self { position: Some(position.into()), ..self }
    }

    /// Adds it to the playtest's findings.
    pub fn file(&self) {
        wit::file_finding(self);
    }
}

//! The run being played, and what a bot may say about it.

use super::bindings::playcrew::guest::run as wit;
use crate::{Bounds, Vec3};

pub use wit::{
    Ending, Finding, Keys, Severity, completed, controls, deaths, end, goals, hazards, pickups,
    play_on, player, record_metric, stuck, warn,
};

pub fn level_bounds() -> Bounds {
    wit::level_bounds().into()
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

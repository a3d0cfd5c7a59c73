//! A playtest's figures, by name.

use std::fmt;
use std::ops::RangeInclusive;

use indexmap::IndexMap;
use playcrew_project::json::round;
use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;

pub const COMPLETION: &str = "completion_rate";
pub const SCRIPT_ERRORS: &str = "script_errors";
const HIGHER_IS_BETTER: [&str; 4] = ["completion_rate", "objectives", "coverage", "est_fps"];
const LOWER_IS_BETTER: [&str; 15] = [
    "hard_jumps",
    "unreachable_pickups",
    "unreachable_goals",
    "softlocks",
    "leaks",
    "skips",
    "deaths",
    "fails",
    "damage",
    "time_to_goal",
    "stuck_seconds",
    "quit_rate",
    "script_errors",
    "avg_tick_ms",
    "p95_tick_ms",
];
const UNDIRECTED: [&str; 8] = [
    "shortcuts",
    "runs",
    "goals_total",
    "distance",
    "bot_faults",
    "audit_seconds",
    "states",
    "cells_reached",
];
const FRACTIONS: [&str; 4] = ["completion_rate", "quit_rate", "coverage", "cells_reached"];

/// A figure that is written without a fraction when it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize, schemars::JsonSchema)]
#[schemars(description = "")]
pub struct Number(pub f64);

impl Number {
    /// Rounds to three decimals.
    pub fn of(number: impl Into<f64>) -> Self {
        Self(round(number, 3))
    }

    pub fn or_never(figure: Option<Self>) -> String {
        figure.map_or("never".into(), |it| it.to_string())
    }
}

impl Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        playcrew_scene::Value::Number(self.0).to_json().serialize(serializer)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `None` means never, as for the time to a goal that no run reached.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Metrics(pub IndexMap<String, Option<Number>>);

impl Metrics {
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied().flatten().map(|number| number.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` for a metric that is neither better nor worse when higher.
    pub fn higher_is_better(name: &str) -> Option<bool> {
        match Fingerprint::from(name.to_owned()) {
            _ if HIGHER_IS_BETTER.contains(&name) => Some(true),
            _ if LOWER_IS_BETTER.contains(&name) => Some(false),
            Fingerprint::Completion
            | Fingerprint::Quit
            | Fingerprint::SlowTicks
            | Fingerprint::Other(_) => None,
            // The row of a single finding is named by its fingerprint.
            _ => Some(false),
        }
    }

    /// The metrics that playtests and audits report. A bot may record more.
    pub fn standard() -> impl Iterator<Item = &'static str> + Clone {
        HIGHER_IS_BETTER.into_iter().chain(LOWER_IS_BETTER).chain(UNDIRECTED)
    }

    /// The standard metric that `name` is probably a misspelling or the first word of.
    pub fn likely_meant(name: &str) -> Option<&'static str> {
        let nearest = playcrew_project::closest(name, Self::standard())
            .filter(|it| it.len().abs_diff(name.len()) <= 1 && it.get(..2) == name.get(..2));
        let by_first_word = || Self::standard().find(|it| it.split('_').next() == Some(name));
        nearest.or_else(by_first_word).filter(|it| *it != name)
    }

    /// The values that the metric can have.
    pub(crate) fn range(name: &str) -> RangeInclusive<f64> {
        let is_built_in = Self::standard().any(|it| it == name)
            || Fingerprint::from(name.to_owned()).counts_incidents();
        match name {
            _ if FRACTIONS.contains(&name) => 0.0..=1.0,
            "est_fps" => 0.0..=Self::frame_rate(0.0),
            _ if is_built_in => 0.0..=f64::MAX,
            _ => f64::MIN..=f64::MAX,
        }
    }

    /// The `est_fps` of a frame that takes this long.
    pub fn frame_rate(milliseconds: f64) -> f64 {
        (1000.0 / milliseconds).min(1000.0)
    }

    /// Whether the metric depends on the machine's speed, and so differs between two runs of one
    /// seed.
    pub fn is_timing(name: &str) -> bool {
        name == "est_fps" || name.ends_with("_ms")
    }
}

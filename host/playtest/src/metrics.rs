//! A playtest's figures, by name.

use std::fmt;

use indexmap::IndexMap;
use playcrew_project::json::round;
use serde::{Deserialize, Serialize};

const HIGHER_IS_BETTER: [&str; 4] = ["completion_rate", "objectives", "coverage", "est_fps"];
const LOWER_IS_BETTER: [&str; 13] = [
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

/// A figure that is written without a fraction when it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize, schemars::JsonSchema)]
#[schemars(description = "")]
pub struct Number(pub f64);

impl Number {
    /// To three decimals.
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
        if name.starts_with("deaths:") || name.starts_with("stuck:") {
            return Some(false);
        }
        HIGHER_IS_BETTER
            .contains(&name)
            .then_some(true)
            .or(LOWER_IS_BETTER.contains(&name).then_some(false))
    }

    /// One of ours that `name` misses by a letter.
    pub fn misspelt(name: &str) -> Option<&'static str> {
        let nearest =
            playcrew_project::closest(name, HIGHER_IS_BETTER.into_iter().chain(LOWER_IS_BETTER));
        nearest.filter(|it| {
            *it != name && it.len().abs_diff(name.len()) <= 1 && it.get(..2) == name.get(..2)
        })
    }

    /// Whether it measures the machine, and so differs between two plays of one seed.
    pub fn is_timing(name: &str) -> bool {
        name == "est_fps" || name.ends_with("_ms")
    }
}

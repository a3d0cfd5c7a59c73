//! What is wrong with a level, as data. Only `record` puts it into words.

mod record;

use playcrew_scene::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fingerprint::{Fingerprint, Place};
use crate::metrics::Number;
use crate::run::Point;
pub use record::{Evidence, FindingRecord, Measure};

/// A hazard that kills no more often a run than the second is a fair challenge. A fix that eases one
/// aims no lower than the first, so that the challenge stays.
pub const FAIR_DEATHS: [f64; 2] = [0.9, 1.5];
/// A fix of a level that players do not finish aims for this share of them to.
pub const FAIR_COMPLETION: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Fun,
    Difficulty,
    Clarity,
    Visuals,
    Audio,
    Performance,
    Bug,
    Narrative,
    Accessibility,
}

impl Category {
    /// The metrics that show whether feedback of this kind was met.
    pub fn metrics(self) -> &'static [&'static str] {
        match self {
            Self::Difficulty => &["deaths", "completion_rate", "time_to_goal", "fails", "damage"],
            Self::Clarity | Self::Accessibility => {
                &["stuck_seconds", "completion_rate", "time_to_goal"]
            }
            Self::Performance => &["est_fps", "avg_tick_ms", "p95_tick_ms"],
            Self::Bug => &[
                "script_errors",
                "fails",
                "stuck_seconds",
                "unreachable_goals",
                "softlocks",
                "leaks",
                "skips",
                "unreachable_pickups",
            ],
            Self::Fun => &["completion_rate", "quit_rate", "coverage"],
            Self::Visuals | Self::Audio | Self::Narrative => &[],
        }
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    /// A few of the places where it was seen. The first is the main one.
    pub positions: Vec<Point>,
    /// The run whose replay shows it. `None` if it concerns the playtest as a whole.
    pub run: Option<usize>,
}

/// Entities go by the names that the designer gave them. `runs` is how many were played in all.
#[derive(Clone, Debug)]
pub enum FindingKind {
    Deaths {
        cause: String,
        deaths: u32,
        affected_runs: usize,
        runs: usize,
    },
    Stuck {
        place: Place,
        seconds_a_run: f64,
        times: usize,
    },
    /// Runs that ended short of the goal, because the bot quit or the player was lost.
    Unfinished {
        unfinished: usize,
        quit: usize,
        lost: usize,
        runs: usize,
    },
    Quits {
        quit: usize,
        runs: usize,
        patience: f64,
    },
    /// `tally` is the number of errors and of runs. An audit has none.
    ScriptErrors {
        first: String,
        others: Vec<String>,
        tally: Option<(f64, usize)>,
    },
    SlowTicks {
        p95_ms: f64,
    },
    /// `nearest` is the metres from the goal's box to the nearest ground that was reached.
    Unreachable {
        goal: String,
        starts_disabled: bool,
        nearest: Option<f32>,
        effort: SearchEffort,
    },
    /// `tries` is how often bots failed to get out.
    Softlock {
        place: Place,
        tries: u32,
        trap: Trap,
    },
    /// `cells` is the number of 3 m squares from which a player fell out of the world.
    Leak {
        place: Place,
        cells: usize,
    },
    Skip {
        checkpoint: String,
    },
    /// A finding of a bot or of a review, already as text.
    Worded(Box<FindingRecord>),
}

#[derive(Clone, Copy, Debug)]
pub struct SearchEffort {
    /// Seconds of simulated play.
    pub seconds: f64,
    pub states: usize,
}

#[derive(Clone, Debug)]
pub enum Trap {
    /// The player is alive but cannot make progress. The list says how the level differs from its
    /// initial state.
    Stranded(Vec<StateChange>),
    /// The player dies after every respawn. `checkpoint` is `None` if it respawns at the start.
    DeathLoop { checkpoint: Option<String>, cause: String, deaths: usize },
}

#[derive(Clone, Debug)]
pub enum StateChange {
    /// A variable of an entity, or of the game if `entity` is `None`.
    Var {
        entity: Option<String>,
        name: String,
        value: Value,
    },
    State {
        entity: String,
        value: Value,
    },
    Gone {
        entity: String,
    },
}

impl FindingKind {
    pub fn fingerprint(&self) -> Fingerprint {
        match self {
            Self::Deaths { cause, .. } => Fingerprint::Deaths(cause.clone()),
            Self::Stuck { place, .. } => Fingerprint::Stuck(*place),
            Self::Unfinished { .. } => Fingerprint::Completion,
            Self::Quits { .. } => Fingerprint::Quit,
            Self::ScriptErrors { .. } => Fingerprint::ScriptErrors,
            Self::SlowTicks { .. } => Fingerprint::SlowTicks,
            Self::Unreachable { goal, .. } => Fingerprint::Unreachable(goal.clone()),
            Self::Softlock { place, .. } => Fingerprint::Softlock(*place),
            Self::Leak { place, .. } => Fingerprint::Leak(*place),
            Self::Skip { checkpoint } => Fingerprint::Skip(checkpoint.clone()),
            Self::Worded(record) => record.fingerprint.clone(),
        }
    }

    pub fn category(&self) -> Category {
        match self {
            Self::Stuck { .. } => Category::Clarity,
            Self::Unfinished { unfinished, runs, .. } if unfinished == runs => Category::Clarity,
            Self::Deaths { .. } | Self::Unfinished { .. } => Category::Difficulty,
            Self::Quits { .. } => Category::Fun,
            Self::SlowTicks { .. } => Category::Performance,
            Self::ScriptErrors { .. }
            | Self::Unreachable { .. }
            | Self::Softlock { .. }
            | Self::Leak { .. }
            | Self::Skip { .. } => Category::Bug,
            Self::Worded(record) => record.category,
        }
    }

    pub fn severity(&self) -> Severity {
        match *self {
            Self::Deaths { deaths, runs, .. } => match f64::from(deaths) / runs as f64 {
                2.0.. => Severity::High,
                0.7.. => Severity::Medium,
                _ => Severity::Low,
            },
            Self::Unfinished { unfinished, runs, .. } if unfinished == runs => Severity::High,
            Self::Unfinished { unfinished, runs, .. } if 2 * unfinished > runs => Severity::Medium,
            Self::Unfinished { .. } => Severity::Low,
            Self::Stuck { seconds_a_run, .. } if seconds_a_run > 6.0 => Severity::High,
            Self::SlowTicks { p95_ms } if p95_ms > 16.0 => Severity::High,
            Self::Stuck { .. }
            | Self::SlowTicks { .. }
            | Self::Quits { .. }
            | Self::Skip { .. } => Severity::Medium,
            Self::Softlock { .. } | Self::Leak { .. } => Severity::High,
            Self::ScriptErrors { .. } | Self::Unreachable { .. } => Severity::Critical,
            Self::Worded(ref record) => record.severity,
        }
    }

    /// `None` for the findings of audits and of bots.
    pub fn measure(&self) -> Option<Measure> {
        let (metric, amount) = match *self {
            Self::Deaths { deaths, runs, .. } => ("deaths", f64::from(deaths) / runs as f64),
            Self::Stuck { seconds_a_run, .. } => ("stuck_seconds", seconds_a_run),
            Self::Unfinished { unfinished, runs, .. } => {
                ("completion_rate", unfinished as f64 / runs as f64)
            }
            Self::Quits { quit, runs, .. } => ("quit_rate", quit as f64 / runs as f64),
            Self::ScriptErrors { tally: Some((errors, _)), .. } => ("script_errors", errors),
            Self::SlowTicks { p95_ms } => ("p95_tick_ms", p95_ms),
            _ => return None,
        };
        Some(Measure { metric: metric.into(), amount: Number::of(amount) })
    }
}

//! Findings in words, for files, replies and pages.

use std::fmt;

use playcrew_project::json::{round, to_value};
use playcrew_project::{counted, shorten};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Category, FAIR_COMPLETION, FAIR_DEATHS, Finding, FindingKind, SearchEffort, Severity,
    StateChange, Trap,
};
use crate::fingerprint::Fingerprint;
use crate::metrics::{COMPLETION, Metrics, Number};
use crate::review::Diagnosis;
use crate::run::Point;

const MAX_OTHER_ERRORS: usize = 20;
const MAX_CHANGES: usize = 6;

/// How much of which metric a finding accounts for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub metric: String,
    pub amount: Number,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub metrics: Metrics,
    /// The call that repeats the playtest.
    pub repro: Value,
    pub playtest: String,
    pub captures: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub positions: Vec<Point>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<Measure>,
}

impl Evidence {
    /// Whether it shows deaths that are no more than a fair challenge, in a level that players finish.
    pub fn shows_a_fair_challenge(&self) -> bool {
        let is_few = |it: &Measure| it.metric == "deaths" && it.amount.0 <= FAIR_DEATHS[1];
        self.measure.as_ref().is_some_and(is_few) && self.is_finished_enough()
    }

    pub fn is_finished_enough(&self) -> bool {
        self.metrics.get(COMPLETION).is_none_or(|it| it >= FAIR_COMPLETION)
    }

    /// The studio stores evidence as free JSON, since people file it too.
    pub fn into_map(self) -> Map<String, Value> {
        if let Value::Object(map) = to_value(self) { map } else { Map::new() }
    }
}

/// A finding in words, as files and replies have it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindingRecord {
    pub category: Category,
    pub severity: Severity,
    pub summary: String,
    pub details: String,
    pub target: String,
    pub fingerprint: Fingerprint,
    pub evidence: Evidence,
    /// Only a review's findings have one.
    #[serde(flatten)]
    pub diagnosis: Option<Diagnosis>,
}

impl Finding {
    /// Its evidence has only what the finding itself knows. A report adds the rest.
    pub fn to_record(&self) -> FindingRecord {
        let ([summary, details, target], kind) = (self.text(), &self.kind);
        let worded = if let FindingKind::Worded(it) = kind { Some(it) } else { None };
        FindingRecord {
            diagnosis: worded.and_then(|it| it.diagnosis.clone()),
            category: kind.category(),
            severity: kind.severity(),
            summary,
            details,
            target,
            fingerprint: kind.fingerprint(),
            evidence: Evidence {
                positions: self.positions.clone(),
                measure: kind.measure(),
                ..Evidence::default()
            },
        }
    }

    /// The summary, the details and the target.
    fn text(&self) -> [String; 3] {
        let near = to_value(self.positions.first());
        let position = format!("position {near}");
        match &self.kind {
            FindingKind::Deaths { cause, deaths, affected_runs, runs } => [
                format!(
                    "Players die {} a run to {cause}",
                    counted(round(f64::from(*deaths) / *runs as f64, 2), "time")
                ),
                format!(
                    "{} in {affected_runs} of {}. The heatmap marks each with a cross.",
                    counted(deaths, "death"),
                    counted(runs, "run")
                ),
                cause.clone(),
            ],
            FindingKind::Stuck { seconds_a_run, times, .. } => [
                format!("Players are stuck for {} s a run near {near}", round(*seconds_a_run, 1)),
                format!(
                    "{}, a player pushed on for 2 s or more and got nowhere.",
                    counted(times, "time")
                ),
                position,
            ],
            FindingKind::Unfinished { unfinished, quit, lost, runs } => [
                format!("{unfinished} of {runs} runs do not reach the goal"),
                format!("{quit} gave up and {lost} lost the player."),
                "goal".into(),
            ],
            FindingKind::Quits { quit, runs, patience } => [
                format!("{quit} of {runs} players give up"),
                format!("Their patience was {patience} s without progress."),
                "pacing".into(),
            ],
            FindingKind::ScriptErrors { first, others, tally } => {
                let details = tally.map_or("The replay ends with it.".into(), |(errors, runs)| {
                    let (errors, runs) = (counted(errors, "error"), counted(runs, "run"));
                    format!("{errors} over {runs}. Each run lists its first ones under `errors`.")
                });
                let others = others.iter().take(MAX_OTHER_ERRORS).map(|it| format!("\nAlso: {it}"));
                [
                    format!("Script error: {first}"),
                    details + &String::from_iter(others),
                    first.clone(),
                ]
            }
            FindingKind::SlowTicks { p95_ms } => [
                format!("One tick in twenty takes {p95_ms} ms or more"),
                "A frame at 60 Hz has 16.7 ms for the tick and the drawing together.".into(),
                "simulation".into(),
            ],
            FindingKind::Unreachable { goal, starts_disabled, nearest, effort } => {
                let mut details = format!("The search ran out of things to try in {effort}.");
                if *starts_disabled {
                    details += " It is disabled at the start.";
                }
                if let Some(metres) = nearest.map(|it| round(it, 1)) {
                    details += &format!(
                        " The nearest ground reached is {metres} m from its box, where the replay ends."
                    );
                }
                [format!("No way to {goal} was found"), details, goal.clone()]
            }
            FindingKind::Softlock { tries, trap: Trap::Stranded(changes), .. } => {
                let mut details = format!(
                    "The replay ends there, alive. None of {tries} tries from there reached the goal, or any place that leads to it."
                );
                if !changes.is_empty() {
                    let listed =
                        Vec::from_iter(changes.iter().take(MAX_CHANGES).map(ToString::to_string));
                    details += &format!(" By then {}.", listed.join(", "));
                }
                [format!("A player can be stranded near {near}"), details, position]
            }
            FindingKind::Softlock {
                tries,
                trap: Trap::DeathLoop { checkpoint, cause, deaths },
                ..
            } => [
                format!(
                    "A player who comes back at {} dies again and again, near {near}",
                    checkpoint.as_deref().unwrap_or("the start")
                ),
                format!(
                    "The cause is {cause} each time, and none of {tries} tries got away from it. The replay ends with {deaths} such deaths."
                ),
                position,
            ],
            FindingKind::Leak { cells, .. } => [
                format!("A player can fall out of the world near {near}"),
                format!(
                    "No ground, hazard or script of the level's own catches the fall. Cells of 3 m where this happened: {cells}."
                ),
                position,
            ],
            FindingKind::Skip { checkpoint } => [
                format!("The goal can be reached without {checkpoint}"),
                "The replay finishes the level, and never touches that required checkpoint.".into(),
                checkpoint.clone(),
            ],
            FindingKind::Worded(it) => [&it.summary, &it.details, &it.target].map(String::clone),
        }
    }
}

impl fmt::Display for SearchEffort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} s of simulated play, which reached {} states", self.seconds, self.states)
    }
}

impl fmt::Display for StateChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short =
            |value: &playcrew_scene::Value| shorten(&value.to_json().to_string(), 60).to_owned();
        match self {
            Self::Var { entity: Some(entity), name, value } => {
                write!(f, "{entity}.{name} is {}", short(value))
            }
            Self::Var { entity: None, name, value } => {
                write!(f, "the game's {name} is {}", short(value))
            }
            Self::State { entity, value } => write!(f, "{entity} is in the state {}", short(value)),
            Self::Gone { entity } => write!(f, "{entity} is gone"),
        }
    }
}

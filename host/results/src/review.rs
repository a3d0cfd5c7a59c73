//! What a review measures along a level's route.

use indexmap::IndexMap;
use playcrew_scene::EditorAxes;
use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::metrics::Number;
use crate::remedy::Remedy;
use crate::run::Point;

/// What a review adds to a finding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnosis {
    pub position: Point,
    pub entities: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<StoredRun>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// The findings that were taken as mended, in order to get to this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub beyond: Vec<Fingerprint>,
    /// Only a shortcut or a skip has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds_saved: Option<Number>,
}

/// The arguments of `playtest_replay`. An empty `playtest` is the one that holds the finding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredRun {
    pub playtest: String,
    pub run: usize,
}

/// A jump, a drop or any other move through the air on the way to the goal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Jump {
    pub from: String,
    pub to: String,
    /// The level metres from edge to edge.
    pub gap: Number,
    pub rise: Number,
    /// The widest gap that a plain jump clears at that rise. `None` if none gets that high.
    pub reach: Option<Number>,
    /// The share of the default persona's tries that fail. `None` if it made none.
    pub fail_rate: Option<Number>,
    pub tries: u32,
    /// The same share for each persona that tried it.
    pub fail_rates: IndexMap<String, Number>,
    /// No player can make it. The figures beyond it are of the level as if it were mended.
    pub blocked: bool,
    /// The middle of the gap.
    pub position: Point,
    /// How far along the route it is.
    pub metres: Number,
}

/// One persona's figures in one section. `time` and `deaths` are means over the runs that got there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SectionFigures {
    pub runs: u32,
    pub time: Number,
    pub deaths: Number,
    pub quits: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Section {
    pub name: String,
    pub from: String,
    pub to: String,
    /// Where it begins and ends along the route.
    pub metres: [Number; 2],
    pub personas: IndexMap<String, SectionFigures>,
    /// Players die or quit far more here than in the rest of the level.
    pub spike: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pickup {
    pub name: String,
    pub position: Point,
    /// `None` if the review could not tell.
    pub reachable: Option<bool>,
    /// The share of the personas' runs that took it.
    pub taken_rate: Number,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoutePoint {
    pub position: Point,
    pub metres: Number,
    /// Each persona's deaths a run between this point and the next. Zeros are left out.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub deaths: IndexMap<String, Number>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PersonaFigures {
    pub runs: u32,
    pub completion_rate: Number,
    pub deaths: Number,
    pub time_to_goal: Option<Number>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Review {
    pub axes: EditorAxes,
    /// What is worth knowing, and is no fault.
    pub notes: Vec<String>,
    /// The share of the reachable ground that its search stood on.
    #[serde(default)]
    pub ground_reached: Number,
    pub personas: IndexMap<String, PersonaFigures>,
    pub jumps: Vec<Jump>,
    pub sections: Vec<Section>,
    pub pickups: Vec<Pickup>,
    pub route: Vec<RoutePoint>,
}

/// A figure of one section or one jump, in two versions of a level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub name: String,
    pub metric: String,
    pub before: Number,
    pub after: Number,
}

/// Where two versions differ by more than luck.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Differences {
    pub sections: Vec<Difference>,
    pub jumps: Vec<Difference>,
}

//! A finding of a review, as data. Only `words` puts it into text.

mod words;

use glam::Vec3;
use playcrew_results::{Category, Finding, Fingerprint, Place, Replay, Severity};

use crate::barriers::{LowWall, Opening};
use crate::gap::Gap;

use crate::obstacle::Obstacle;
use crate::remedies::Candidates;
use crate::site::Object;
use crate::tally::Tally;
pub use words::Words;

/// Two findings of one kind within this many metres are the same.
const SAME_PLACE: f32 = 3.0;

#[derive(Clone, Debug)]
pub enum Leak {
    Hole {
        floors: Vec<Object>,
        size: [f32; 2],
    },
    LowWall(LowWall),
    WallGap(Opening),
    /// `places` is how many separate places a player fell past it from.
    ShortHazard {
        hazard: Object,
        places: usize,
    },
    OpenEdges {
        floors: Vec<Object>,
    },
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// `is_goal` is false for a checkpoint that the goal can be reached without.
    Blocked {
        target: Object,
        obstacle: Obstacle,
        is_goal: bool,
    },
    /// With no tally, not even a perfect bot made it.
    HardJump {
        gap: Gap,
        tally: Option<Tally>,
    },
    Trap {
        floor: Object,
        obstacle: Obstacle,
    },
    Leak(Leak),
    /// `required` is a bypassed checkpoint that must not be skipped.
    Shortcut {
        by: Vec<Object>,
        bypassed: Vec<Object>,
        required: Option<Object>,
        seconds: f32,
    },
    Pickup {
        pickup: Object,
        obstacle: Obstacle,
    },
    /// A finding of an audit or a playtest, which the review found no deeper cause for.
    Plain {
        finding: Finding,
        objects: Vec<Object>,
    },
}

/// A cause of death that a `param` may ease.
#[derive(Clone)]
pub struct Tunable {
    pub cause: String,
    pub persona: &'static str,
    /// The most deaths a run that are a fair challenge.
    pub limit: f64,
}

#[derive(Clone)]
pub struct Fault {
    pub cause: Cause,
    pub position: Vec3,
    pub fingerprint: Fingerprint,
    pub candidates: Candidates,
    pub tunable: Option<Tunable>,
    /// The stage that it was found in, which the replay is of.
    pub stage: usize,
    pub replay: Option<Replay>,
}

fn joined<'a>(objects: impl IntoIterator<Item = &'a Object>) -> String {
    Vec::from_iter(objects.into_iter().map(|it| it.name.as_str())).join(",")
}

impl Fault {
    /// `place` names the position, for a cause that has no better name.
    pub fn new(cause: Cause, (position, place): (Vec3, Place), candidates: Candidates) -> Self {
        let fingerprint = match &cause {
            Cause::Blocked { obstacle, .. } => Fingerprint::Unreachable(joined(obstacle.objects())),
            Cause::HardJump { gap, .. } => Fingerprint::HardJump(joined(distinct(gap.objects()))),
            Cause::Trap { .. } => Fingerprint::Softlock(place),
            Cause::Leak(_) => Fingerprint::Leak(place),
            Cause::Shortcut { required: Some(it), .. } => Fingerprint::Skip(it.name.clone()),
            Cause::Shortcut { by, .. } => Fingerprint::Shortcut(joined(by)),
            Cause::Pickup { pickup, .. } => Fingerprint::UnreachablePickup(pickup.name.clone()),
            Cause::Plain { finding, .. } => finding.kind.fingerprint(),
        };
        Self { cause, position, fingerprint, candidates, tunable: None, stage: 0, replay: None }
    }

    pub fn with_replay(self, replay: Replay) -> Self {
        Self { replay: Some(replay), ..self }
    }

    /// The jump or the ledge that it is about.
    pub fn gap(&self) -> Option<&Gap> {
        match &self.cause {
            Cause::HardJump { gap, .. }
            | Cause::Blocked { obstacle: Obstacle::Gap(gap), .. }
            | Cause::Trap { obstacle: Obstacle::Gap(gap), .. }
            | Cause::Pickup { obstacle: Obstacle::Gap(gap), .. } => Some(gap),
            _ => None,
        }
    }

    pub fn objects(&self) -> Vec<&Object> {
        let all = match &self.cause {
            Cause::Blocked { obstacle, .. } => obstacle.all_objects(),
            Cause::HardJump { gap, .. } => gap.objects(),
            Cause::Trap { floor: first, obstacle } | Cause::Pickup { pickup: first, obstacle } => {
                [vec![first], obstacle.all_objects()].concat()
            }
            Cause::Leak(Leak::Hole { floors, .. } | Leak::OpenEdges { floors }) => {
                floors.iter().collect()
            }
            Cause::Leak(Leak::LowWall(it)) => vec![&it.wall, &it.from],
            Cause::Leak(Leak::WallGap(it)) => it.sides.iter().collect(),
            Cause::Leak(Leak::ShortHazard { hazard, .. }) => vec![hazard],
            Cause::Shortcut { by, bypassed, .. } => by.iter().chain(bypassed).collect(),
            Cause::Plain { objects, .. } => objects.iter().collect(),
        };
        distinct(all)
    }

    pub fn severity(&self) -> Severity {
        match &self.cause {
            _ if self.blocks_the_way() => Severity::Critical,
            Cause::HardJump { tally: Some(it), .. } if it.rate() >= Some(0.5) => Severity::High,
            Cause::Trap { .. } | Cause::Leak(_) => Severity::High,
            Cause::Shortcut { required: None, .. } => Severity::Low,
            Cause::Blocked { .. }
            | Cause::HardJump { .. }
            | Cause::Shortcut { .. }
            | Cause::Pickup { .. } => Severity::Medium,
            Cause::Plain { finding, .. } => finding.kind.severity().max(Severity::Medium),
        }
    }

    pub fn category(&self) -> Category {
        match &self.cause {
            Cause::HardJump { .. } => Category::Difficulty,
            Cause::Shortcut { required: None, .. } => Category::Fun,
            Cause::Plain { finding, .. } => finding.kind.category(),
            _ => Category::Bug,
        }
    }

    pub fn blocks_the_way(&self) -> bool {
        matches!(
            self.cause,
            Cause::Blocked { is_goal: true, .. } | Cause::HardJump { tally: None, .. }
        )
    }

    /// A shortcut may be meant, so it does not make a level faulty.
    pub fn may_be_meant(&self) -> bool {
        matches!(self.fingerprint, Fingerprint::Shortcut(_))
    }

    /// Whether a finding of another review of much the same level is this one.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_near = self.position.distance(other.position) < SAME_PLACE;
        let is_a_pickup = matches!(self.cause, Cause::Pickup { .. });
        // A wall or a pool is one cause, wherever along it a player fell.
        let is_one_object =
            matches!(self.cause, Cause::Leak(Leak::LowWall(_) | Leak::ShortHazard { .. }))
                && self.objects().first() == other.objects().first();
        self.fingerprint.is_same_kind(&other.fingerprint)
            && (is_near && !is_a_pickup || is_one_object || self.fingerprint == other.fingerprint)
    }
}

pub fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for it in all {
        if !kept.contains(&it) {
            kept.push(it);
        }
    }
    kept
}

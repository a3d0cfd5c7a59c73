//! Ways between two places that were found by trying inputs in the real game. A link is only data:
//! nothing here knows why it works.

use glam::{Vec2, Vec3};
use playcrew_scene::EntityId;
use serde::{Deserialize, Serialize};

/// An index into [`Guide::links`].
pub type LinkId = usize;

/// A link's path has a point for each this many ticks.
pub const TICKS_PER_PATH_POINT: u32 = 6;

/// Where the player steers during a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Aim {
    /// No movement input.
    Rest,
    /// A direction in X and Z.
    Along(Vec2),
    /// To a point, and to stay over it.
    At(Vec3),
    /// The same for a point that moves and turns with an entity.
    On(EntityId, Vec3),
    /// Behind an entity, to push it to a point. The step ends early once it goes no nearer.
    Push(EntityId, Vec3),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub ticks: u32,
    pub aim: Aim,
    /// The buttons that are held, with a bit for each of the level's.
    pub buttons: u32,
    /// What is clicked as the step begins.
    pub click: Option<EntityId>,
}

impl Step {
    pub fn new(ticks: u32, aim: Aim, buttons: u32) -> Self {
        Self { ticks, aim, buttons, click: None }
    }
}

/// The error that a link forgives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    /// The seconds by which its tightest input may be early or late.
    pub timing: f32,
    /// The radians by which the player may steer wrong throughout.
    pub aim: f32,
}

/// How the moments come and go at which a link can be begun, in ticks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recurrence {
    pub window: u32,
    pub longest_wait: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// The player's feet, at rest.
    pub start: Vec3,
    pub end: Vec3,
    pub steps: Vec<Step>,
    /// Where the feet went when it worked.
    pub path: Vec<Vec3>,
    /// What has to be touched on the way.
    pub touches: Option<EntityId>,
    pub tolerance: Tolerance,
    pub recurrence: Option<Recurrence>,
    /// It does not work as the level starts, so it is tried before a route relies on it.
    pub is_conditional: bool,
    /// The ticks that the level takes to change after it.
    pub settling_ticks: u32,
}

impl Link {
    pub fn ticks(&self) -> u32 {
        self.path.len() as u32 * TICKS_PER_PATH_POINT
    }

    pub fn pushes(&self) -> bool {
        self.steps.iter().any(|it| matches!(it.aim, Aim::Push(..)))
    }
}

/// A way that the geometry offers, and that failed in the real game.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Obstruction {
    /// A jump, a drop or a transfer between about these points.
    Leap([Vec3; 2]),
    /// Any leap that ends in the box with these corners.
    Landing([Vec3; 2]),
    /// A walk over this point.
    Ground(Vec3),
}

/// What a search of the real game has added to the geometry's routes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Guide {
    pub links: Vec<Link>,
    /// The links that lead to other ground, and so are part of routes.
    pub passages: Vec<LinkId>,
    /// The links to perform in this order, after which the goals can be reached.
    pub errands: Vec<LinkId>,
    pub obstructions: Vec<Obstruction>,
    /// How long a perfect player takes to finish with it, or 0 if none has.
    pub ticks: u32,
    /// The grip on each kind of ground that the same player stood on. It is kept for another
    /// engine's games, where trying it again in every run would be slow.
    #[serde(default, skip_serializing_if = "Grips::is_empty")]
    pub grips: Grips,
}

/// By a hash of the kind of ground. `None` where the player starts and stops at once.
pub type Grips = std::collections::BTreeMap<u64, Option<f32>>;

impl Guide {
    pub fn is_needed(&self) -> bool {
        !self.passages.is_empty() || !self.errands.is_empty()
    }
}

//! What the host has learned of the player and the level. The WIT says what each item means.

use super::bindings::playcrew::guest::routes as wit;
use super::briefing::Briefing;
use crate::{Bounds, Entity, Vec3};

pub use wit::{
    Control, Gait, Prospect, Skills, Stride, abilities, bearing, changed, curiosities, threatened,
};

/// The seconds between the points of a path for [`danger`].
pub const PATH_STEP: f32 = 0.05;

#[derive(Clone, Copy, Debug)]
pub struct Footing {
    pub feet: Vec3,
    pub velocity: Vec3,
    pub grounded: bool,
    /// What it stands on, and how fast that moves.
    pub ground: Option<Entity>,
    pub carry: Vec3,
}

#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub gait: Gait,
    pub start: Vec3,
    pub end: Vec3,
    pub room: f32,
    pub onto: Option<Entity>,
    pub effort: f32,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub target: usize,
    pub prospect: Prospect,
    pub legs: Vec<Leg>,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub point: Vec3,
    pub returns: bool,
}

pub fn footing() -> Option<Footing> {
    Briefing::current().map_or_else(wit::footing, |it| it.footing).map(|it| Footing {
        feet: it.feet.into(),
        velocity: it.velocity.into(),
        grounded: it.grounded,
        ground: it.ground,
        carry: it.carry.into(),
    })
}

impl From<wit::Leg> for Leg {
    fn from(wit::Leg { gait, start, end, room, onto, effort }: wit::Leg) -> Self {
        Self { gait, start: start.into(), end: end.into(), room, onto, effort }
    }
}

impl From<wit::Place> for Place {
    fn from(it: wit::Place) -> Self {
        Self { point: it.point.into(), returns: it.returns }
    }
}

pub(super) fn boxes(all: &[Bounds]) -> Vec<wit::Bounds> {
    all.iter().map(|it| wit::Bounds { min: it.min.into(), max: it.max.into() }).collect()
}

/// The best way to within `reach` of any target. It keeps out of `shunned` where it can.
pub fn find(targets: &[Bounds], reach: f32, shunned: &[Bounds]) -> Option<Plan> {
    wit::find(&boxes(targets), reach, &boxes(shunned)).map(|it| Plan {
        target: it.target as usize,
        prospect: it.prospect,
        legs: it.legs.into_iter().map(Into::into).collect(),
    })
}

pub fn places() -> Vec<Place> {
    wit::places().into_iter().map(Into::into).collect()
}

/// The box of a moving platform, up to 3 s ahead.
pub fn deck(id: Entity, seconds: f32) -> Option<Bounds> {
    wit::deck(id, seconds).map(Into::into)
}

/// The first point of the path at which a moving hazard or wall would be met.
pub fn danger(path: &[Vec3], ignoring: &[Entity]) -> Option<usize> {
    wit::danger(&Vec::from_iter(path.iter().map(|it| (*it).into())), ignoring).map(|it| it as usize)
}

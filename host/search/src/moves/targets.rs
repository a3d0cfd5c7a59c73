//! What a move may be sought to: ground that no known way leads to, and things.

use glam::{IVec3, Vec3, Vec3Swizzles};
use playcrew_nav::PatchId;
use playcrew_scene::{Bounds, EntityId};
use rayon::prelude::*;

use super::Context;
use super::situation::{Launch, Nature, Situation, Thing, remoteness};
use crate::features::hash;

/// Ground of fewer square metres is not worth landing on.
const MIN_AREA: f32 = 0.35;
/// On a vast level, a piece of fewer square metres is scenery, unless it may lead to something.
const MAX_PROP_AREA: f32 = 25.0;
/// Ground is not sought from further than this many metres.
const MAX_REMOTENESS: f32 = 60.0;
/// The targets on one piece of ground are at least this many metres apart.
const TARGET_SPACING: f32 = 6.0;
const MAX_TARGETS_PER_PIECE: usize = 6;
/// Of a large piece of ground, or of much reached ground, only about this many patches are compared.
const MAX_SAMPLES: usize = 1500;
const MAX_PLACES_CHECKED: usize = 60;
const LAUNCHES: usize = 5;
/// The things within this many metres may help, and so may a change there.
const NEIGHBOURHOOD: f32 = 25.0;
const MAX_THINGS: usize = 10;
/// A wall within this many metres of the way to a target may help.
const WALL_RANGE: f32 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TargetId {
    Ground([i32; 3]),
    Thing(EntityId),
}

#[derive(Clone)]
pub struct Target {
    pub id: TargetId,
    /// Where to steer the feet to.
    pub point: Vec3,
    /// The feet are there when they are in one of these.
    pub boxes: Vec<Bounds>,
    pub thing: Option<Thing>,
    pub launches: Vec<Launch>,
    /// What is near, nearest first.
    pub helpers: Vec<Thing>,
    /// It is a goal, or there is a goal or a thing on its ground.
    pub is_promising: bool,
    /// It is far to one side, and there is no wall on the way that a move could use.
    pub is_across_open_air: bool,
    /// In square metres.
    pub area: f32,
    /// A hash of all that is likely to decide whether it can be got to.
    pub circumstances: u64,
}

impl Target {
    /// How far the feet are from it. Height that is lacking counts for more than height to spare.
    pub fn miss(&self, feet: Vec3, radius: f32) -> f32 {
        let miss = |it: &Bounds| {
            let offset = it.nearest(feet) - feet;
            let rise = if offset.y > 0.0 { 1.5 * offset.y } else { 0.3 * offset.y };
            glam::Vec2::new((offset.xz().length() - radius).max(0.0), rise).length()
        };
        self.boxes.iter().map(miss).fold(f32::MAX, f32::min)
    }

    pub fn is_in_sight(&self) -> bool {
        self.launches.iter().any(|it| it.is_in_sight)
    }
}

impl Situation<'_> {
    fn target(
        &self,
        id: TargetId,
        point: Vec3,
        boxes: Vec<Bounds>,
        launches: Vec<Launch>,
    ) -> Target {
        let launch = launches.first().map_or(point, |it| self.graph.point(it.spot));
        let distance = |it: &Thing| it.bounds.distance(point).min(it.bounds.distance(launch));
        let is_near = |it: &&Thing| distance(it) < NEIGHBOURHOOD && TargetId::Thing(it.id) != id;
        let mut helpers = Vec::from_iter(self.things.iter().filter(is_near).copied());
        helpers.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let is_relevant =
            |owner: Option<EntityId>| owner.is_none_or(|id| helpers.iter().any(|it| it.id == id));
        let facts = Vec::from_iter(self.settled.facts.iter().filter(|it| is_relevant(it.owner)));
        let starts =
            Vec::from_iter(launches.iter().map(|it| (self.graph.point(it.spot) / 2.0).as_ivec3()));
        let circumstances = hash((facts, starts));
        helpers.truncate(MAX_THINGS);
        let (heading, length) = (point - launch).with_y(0.0).normalize_and_length();
        let is_clear = |metres: f32| {
            let (at, aside) =
                (launch + heading * metres + Vec3::Y, heading.cross(Vec3::Y) * WALL_RANGE);
            self.graph.is_in_sight(at, at + aside) && self.graph.is_in_sight(at, at - aside)
        };
        Target {
            is_across_open_air: length > 2.0 * WALL_RANGE
                && [1.0, 2.0].into_iter().all(|it| is_clear(it * WALL_RANGE)),
            id,
            point,
            boxes,
            thing: None,
            launches,
            helpers,
            is_promising: true,
            area: 0.0,
            circumstances,
        }
    }

    pub fn thing_target(&self, context: &Context, thing: Thing) -> Target {
        let (bounds, height) = (thing.bounds, context.abilities.body.height);
        let touching = Bounds { min: bounds.min - Vec3::Y * height, max: bounds.max };
        let point = bounds.centre().with_y(touching.centre().y.min(bounds.min.y));
        let launches = self.launches_for(context, &thing, 3);
        Target {
            thing: Some(thing),
            ..self.target(TargetId::Thing(thing.id), point, vec![touching], launches)
        }
    }

    pub fn goals(&self, pending: impl Iterator<Item = EntityId>) -> Vec<Thing> {
        let active = pending.filter(|id| self.state().scene().is_active(*id));
        active
            .map(|id| Thing {
                id,
                bounds: self.state().bounds(id),
                nature: Nature::Fixed,
                is_solid: false,
            })
            .collect()
    }

    /// The new ground, in pieces that hang together on foot.
    fn pieces(&self) -> Vec<Vec<PatchId>> {
        let surface = &self.graph.surface;
        let (mut is_taken, mut all) = (vec![false; surface.patches().len()], Vec::new());
        for seed in 0..surface.patches().len() as PatchId {
            let (mut piece, mut waiting) = (Vec::new(), vec![seed]);
            while let Some(id) = waiting.pop() {
                if self.is_new(id) && !std::mem::replace(&mut is_taken[id as usize], true) {
                    piece.push(id);
                    waiting.extend(surface.patch(id).neighbours.iter().map(|it| it.0));
                }
            }
            all.extend(Some(piece).filter(|it| !it.is_empty()));
        }
        all
    }

    /// A few targets on each piece of new ground, where it is nearest to the player's.
    pub fn ground_targets(&self, attractions: &[Bounds]) -> Vec<Target> {
        let (surface, reached) = (&self.graph.surface, &self.reach.patches);
        let reached =
            reached.iter().step_by(reached.len() / MAX_SAMPLES + 1).filter(|id| self.is_safe(**id));
        let reached = Vec::from_iter(reached.map(|id| self.centre(*id)));
        let box_of =
            |id: &PatchId| Bounds { min: surface.patch(*id).min, max: surface.patch(*id).max };
        let nearest = |id: &PatchId| {
            let to = self.centre(*id);
            let best = reached
                .iter()
                .map(|from| (remoteness(*from, to), *from))
                .min_by(|a, b| a.0.total_cmp(&b.0))?;
            Some((best.0, best.1, *id)).filter(|it| it.0 < MAX_REMOTENESS)
        };
        let mut all = Vec::new();
        for piece in self.pieces() {
            let area: f32 = piece.iter().map(|id| surface.area(surface.patch(*id))).sum();
            if area < MIN_AREA {
                continue;
            }
            let is_promising = attractions
                .iter()
                .any(|it| piece.iter().any(|id| box_of(id).gap(it).length() < 2.0));
            let is_near_an_attraction =
                || attractions.iter().any(|it| box_of(&piece[0]).gap(it).length() < NEIGHBOURHOOD);
            if self.graph.is_vast() && area < MAX_PROP_AREA && !is_near_an_attraction() {
                continue;
            }
            let samples = piece.par_iter().step_by(piece.len() / MAX_SAMPLES + 1);
            let mut places: Vec<_> = samples.with_min_len(32).filter_map(nearest).collect();
            places.sort_by(|a, b| a.0.total_cmp(&b.0));
            let is_clear = |&(_, from, id): &(f32, Vec3, PatchId)| {
                self.has_clear_way(from, self.graph.point(self.nearest_spot(id, from)))
            };
            let in_sight = places.iter().take(MAX_PLACES_CHECKED).filter(|it| is_clear(it));
            let mut points: Vec<Vec3> = Vec::new();
            for &(distance, from, id) in in_sight.chain(places.first()) {
                let point =
                    self.graph.point(surface.toward_clearance(self.nearest_spot(id, from), 0.6));
                let is_apart =
                    points.iter().all(|it| it.distance(point) > TARGET_SPACING.max(distance));
                if is_apart && points.len() < MAX_TARGETS_PER_PIECE.min(1 + area as usize / 25) {
                    points.push(point);
                }
            }
            for point in points {
                let boxes =
                    piece.iter().map(box_of).filter(|it| it.distance(point) < 3.0).collect();
                let launches = self.launches(Bounds::around(point, Vec3::ZERO), LAUNCHES, |from| {
                    self.has_clear_way(from, point)
                });
                let id = TargetId::Ground(IVec3::to_array(&point.floor().as_ivec3()));
                all.push(Target { is_promising, area, ..self.target(id, point, boxes, launches) });
            }
        }
        all
    }
}

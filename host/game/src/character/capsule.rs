//! The distances from a character's capsule to the shapes near it.
//!
//! Distances are measured from the capsule's axis, which stays clear of every surface, so
//! normals stay exact where a swept capsule's would be noise.

use glam::{Quat, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::math::Pose;
use parry3d::query::{self, PointProjection, PointQuery, Ray};
use parry3d::shape::{Segment, Shape};
use playcrew_scene::EntityId;
use playcrew_scene::components::{Character, Layer};

use crate::collision::{Collider, Colliders, Part, Surroundings};

/// A moving collider that has been stopped for one character, because it would crush it.
#[derive(Clone)]
pub struct StoppedMover {
    pub entity: EntityId,
    /// The collider as it was when the character last had room. `None` if it has only just
    /// appeared.
    pub collider: Option<Collider>,
}

#[derive(Clone, Copy)]
pub struct Proximity<'a> {
    pub collider: &'a Collider,
    /// The nearest point on the collider.
    pub point: Vec3,
    /// Points from the collider toward the capsule.
    pub normal: Vec3,
    /// Negative when they overlap.
    pub gap: f32,
}

/// The part's closest point to the axis, the direction from it to the axis, and the distance.
type Nearest = (Vec3, Vec3, f32);

fn pose_and_shape<'a>(collider: &'a Collider, part: &'a Part) -> (&'a Pose, &'a dyn Shape) {
    match &part.triangle {
        Some(triangle) => (&Pose::IDENTITY, triangle),
        None => (&collider.pose, &*collider.shape),
    }
}

pub struct CapsuleQuery<'a> {
    pub radius: f32,
    /// The distance from the centre to either end of the axis.
    pub half_axis: f32,
    id: EntityId,
    layer: Layer,
    colliders: &'a Colliders,
    region: Aabb,
    fixed: &'a [(u32, Part)],
    changing: Vec<(&'a Collider, Part)>,
}

impl<'a> CapsuleQuery<'a> {
    /// Collects the shapes within `reach` of the character's capsule. The `stopped` movers are
    /// taken where they stopped, and not where they are now.
    #[inline]
    pub fn new(
        (colliders, surroundings): (&'a Colliders, &'a mut Surroundings),
        id: EntityId,
        character: &Character,
        centre: Vec3,
        reach: f32,
        stopped: &'a [StoppedMover],
    ) -> Self {
        let (radius, half_axis) =
            (character.radius, (character.height / 2.0 - character.radius).max(1e-3));
        let region = Aabb::from_half_extents(centre, Vec3::Y * half_axis + radius + reach);
        let (fixed, layer) = (colliders.fixed_parts(&region, surroundings), character.layer);
        let mut query =
            Self { radius, half_axis, id, layer, colliders, region, fixed, changing: Vec::new() };
        for it in colliders.changing_near(&region).filter(|it| it.owner != id) {
            if stopped.iter().all(|mover| mover.entity != it.entity) {
                query.add(it);
            }
        }
        stopped.iter().filter_map(|it| it.collider.as_ref()).for_each(|it| query.add(it));
        query
    }

    #[inline(never)]
    fn add(&mut self, collider: &'a Collider) {
        if self.is_blocked_by(collider) {
            collider.parts_in(&self.region, |part| self.changing.push((collider, part)));
        }
    }

    fn is_blocked_by(&self, it: &Collider) -> bool {
        it.owner != self.id && self.colliders.layers_collide(self.layer, it.layer)
    }

    /// Visits the parts that pass a quick test.
    #[inline(always)]
    fn parts(&self, is_near: impl Fn(&Part) -> bool, mut visit: impl FnMut(&'a Collider, &Part)) {
        for (leaf, part) in self.fixed {
            if is_near(part)
                && part.aabb.intersects(&self.region)
                && let Some(it) = self.colliders.solid_at(*leaf).filter(|it| self.is_blocked_by(it))
            {
                visit(it, part);
            }
        }
        self.changing.iter().filter(|it| is_near(&it.1)).for_each(|(it, part)| visit(it, part));
    }

    /// Visits everything within `margin` of the capsule when it is at `centre`.
    #[inline(always)]
    pub fn around(&self, centre: Vec3, margin: f32, mut visit: impl FnMut(Proximity<'a>)) {
        let (reach, half) = (self.radius + margin, Vec3::Y * self.half_axis);
        let is_near = |it: &Part| {
            let outside = (it.aabb.mins - centre - half).max(centre - half - it.aabb.maxs);
            // A plane rejects many positions that a large triangle's box does not.
            outside.max(Vec3::ZERO).length_squared() <= reach * reach
                && it.triangle.is_none_or(|own| {
                    it.normal.dot(centre - own.a).abs() - it.normal.dot(half).abs() <= reach + 1e-3
                })
        };
        self.parts(is_near, |collider, part| {
            let found = nearest(collider, part, centre, half, reach).filter(|it| it.2 <= reach);
            if let Some((point, normal, distance)) = found {
                visit(Proximity { collider, point, normal, gap: distance - self.radius });
            }
        });
    }

    /// Whether the line between two points hits an entity that `include` accepts.
    pub fn is_blocked(&self, from: Vec3, to: Vec3, include: impl Fn(EntityId) -> bool) -> bool {
        let (ray, mut is_blocked) = (Ray::new(from, to - from), false);
        self.parts(
            |_| from != to,
            |collider, part| {
                let (pose, shape) = pose_and_shape(collider, part);
                is_blocked |= include(collider.entity) && shape.intersects_ray(pose, &ray, 1.0);
            },
        );
        is_blocked
    }

    /// The height and the normal of the first surface under `from`.
    pub(crate) fn surface_below(&self, from: Vec3, reach: f32) -> Option<(f32, Vec3)> {
        let (ray, mut first) = (Ray::new(from, Vec3::NEG_Y), None::<query::RayIntersection>);
        let line = Aabb::new(from - Vec3::Y * reach, from).loosened(1e-3);
        self.parts(
            |it| it.aabb.intersects(&line),
            |collider, part| {
                let (pose, shape) = pose_and_shape(collider, part);
                let hit = shape.cast_ray_and_get_normal(pose, &ray, reach, true);
                first = hit
                    .filter(|it| first.is_none_or(|first| it.time_of_impact < first.time_of_impact))
                    .or(first);
            },
        );
        let first = first.filter(|it| it.time_of_impact > 0.0)?;
        Some((from.y - first.time_of_impact, first.normal))
    }
}

#[inline(never)]
fn nearest(
    collider: &Collider,
    part: &Part,
    centre: Vec3,
    half: Vec3,
    reach: f32,
) -> Option<Nearest> {
    let (pose, shape) = pose_and_shape(collider, part);
    // If an end of the axis is nearest, a projection finds it exactly, however large the shape.
    for (end, inward) in [(centre - half, 1.0), (centre + half, -1.0)] {
        let found = match &part.triangle {
            Some(triangle) => triangle.project_local_point(end, true),
            None if pose.rotation == Quat::IDENTITY => {
                let local = shape.project_local_point(end - pose.translation, true);
                PointProjection { point: local.point + pose.translation, ..local }
            }
            None => shape.project_point(pose, end, true),
        };
        let (normal, distance) = (end - found.point).normalize_and_length();
        if !found.is_inside && distance > 1e-4 && normal.y * inward > -1e-4 {
            return Some((found.point, normal, distance));
        }
    }
    let (at, axis) = (Pose::from_translation(centre), Segment::new(-half, half));
    let contact = query::contact(&at, &axis, pose, shape, reach).ok()??;
    contact.normal2.is_normalized().then_some((contact.point2, contact.normal2, contact.dist))
}

//! The distances from a character's capsule to the shapes near it.
//!
//! Distances are measured from the capsule's axis, which stays clear of every surface, so
//! normals stay exact where a swept capsule's would be noise.

use std::cell::Cell;

use glam::{Quat, Vec3};
use parry3d::bounding_volume::Aabb;
use parry3d::math::Pose;
use parry3d::query::{self, PointProjection, PointQuery, Ray};
use parry3d::shape::{Segment, Shape, Triangle};
use playcrew_scene::EntityId;
use playcrew_scene::components::Character;

use crate::collision::{Collider, Colliders, Role};

/// About how many of a mesh's triangles are near a character.
const USUAL_TRIANGLES: usize = 24;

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

/// A convex collider, or one triangle of a mesh in world space.
struct Piece<'a> {
    collider: &'a Collider,
    triangle: Option<Triangle>,
    aabb: Aabb,
    /// The triangle's normal, or zero for a convex collider. A plane test rejects many positions
    /// that a large triangle's bounding box does not.
    normal: Vec3,
    /// Caches the last query, since a move asks about the same position several times.
    last: Cell<Option<(Vec3, Option<Nearest>)>>,
}

/// The piece's closest point to the axis, the direction from it to the axis, and the distance.
type Nearest = (Vec3, Vec3, f32);

impl Piece<'_> {
    fn pose_and_shape(&self) -> (&Pose, &dyn Shape) {
        match &self.triangle {
            Some(triangle) => (&Pose::IDENTITY, triangle),
            None => (&self.collider.pose, &*self.collider.shape),
        }
    }
}

pub struct CapsuleQuery<'a> {
    pub radius: f32,
    /// The distance from the centre to either end of the axis.
    pub half_axis: f32,
    pieces: Vec<Piece<'a>>,
}

impl<'a> CapsuleQuery<'a> {
    /// Collects the shapes within `reach` of the character's capsule. The `stopped` movers are
    /// taken where they stopped, and not where they are now.
    pub fn new(
        colliders: &'a Colliders,
        id: EntityId,
        character: &Character,
        centre: Vec3,
        reach: f32,
        stopped: &'a [StoppedMover],
    ) -> Self {
        let (radius, half_axis) =
            (character.radius, (character.height / 2.0 - character.radius).max(1e-3));
        let region = Aabb::from_half_extents(centre, Vec3::Y * half_axis + radius + reach);
        let blocks = |it: &Collider| {
            it.role != Role::Trigger
                && it.owner != id
                && colliders.layers_collide(character.layer, it.layer)
        };
        let mut pieces = Vec::with_capacity(6);
        let current = colliders
            .near(&region)
            .filter(|it| stopped.iter().all(|mover| mover.entity != it.entity));
        let earlier = stopped.iter().filter_map(|it| it.collider.as_ref());
        for collider in current.chain(earlier).filter(|it| blocks(it)) {
            let Some(mesh) = collider.shape.as_trimesh() else {
                pieces.push(Piece {
                    collider,
                    triangle: None,
                    aabb: collider.aabb,
                    normal: Vec3::ZERO,
                    last: Cell::default(),
                });
                continue;
            };
            pieces.reserve(USUAL_TRIANGLES);
            let Pose { translation, rotation, .. } = collider.pose;
            for index in mesh.bvh().intersect_aabb(&region.transform_by(&collider.pose.inverse())) {
                let own @ Triangle { a, b, c } = mesh.triangle(index);
                let triangle = match rotation == Quat::IDENTITY {
                    true => Triangle::new(a + translation, b + translation, c + translation),
                    false => own.transformed(&collider.pose),
                };
                pieces.push(Piece {
                    collider,
                    aabb: triangle.local_aabb(),
                    normal: triangle.normal().unwrap_or_default(),
                    triangle: Some(triangle),
                    last: Cell::default(),
                });
            }
        }
        Self { radius, half_axis, pieces }
    }

    /// Everything within `margin` of the capsule when it is at `centre`.
    pub fn around(&self, centre: Vec3, margin: f32) -> impl Iterator<Item = Proximity<'a>> {
        let (reach, half) = (self.radius + margin, Vec3::Y * self.half_axis);
        let is_near = move |it: &&Piece| {
            let plane_distance = it
                .triangle
                .map_or(0.0, |own| it.normal.dot(centre - own.a).abs() - it.normal.dot(half).abs());
            plane_distance <= reach + 1e-3
                && (it.aabb.mins - centre - half)
                    .max(centre - half - it.aabb.maxs)
                    .max(Vec3::ZERO)
                    .length_squared()
                    <= reach * reach
        };
        self.pieces.iter().filter(is_near).filter_map(move |piece| {
            let (point, normal, distance) = nearest(piece, centre, half, reach)?;
            (distance <= reach).then_some(Proximity {
                collider: piece.collider,
                point,
                normal,
                gap: distance - self.radius,
            })
        })
    }

    /// Whether the line between two points hits an entity that `include` accepts.
    pub fn is_blocked(&self, from: Vec3, to: Vec3, include: impl Fn(EntityId) -> bool) -> bool {
        let ray = Ray::new(from, to - from);
        let pieces = self.pieces.iter().filter(|it| include(it.collider.entity));
        from != to
            && pieces.map(Piece::pose_and_shape).any(|(at, it)| it.intersects_ray(at, &ray, 1.0))
    }

    /// The height and the normal of the first surface under `from`.
    pub(crate) fn surface_below(&self, from: Vec3, reach: f32) -> Option<(f32, Vec3)> {
        let ray = Ray::new(from, Vec3::NEG_Y);
        let hits = self
            .pieces
            .iter()
            .map(Piece::pose_and_shape)
            .filter_map(|(pose, shape)| shape.cast_ray_and_get_normal(pose, &ray, reach, true));
        let first = hits.min_by(|a, b| a.time_of_impact.total_cmp(&b.time_of_impact))?;
        (first.time_of_impact > 0.0).then_some((from.y - first.time_of_impact, first.normal))
    }
}

/// If an end of the axis is nearest, a projection finds it exactly, however large the shape.
fn nearest_to_an_end(piece: &Piece, centre: Vec3, half: Vec3) -> Option<Nearest> {
    let (pose, shape) = piece.pose_and_shape();
    [(centre - half, 1.0), (centre + half, -1.0)].into_iter().find_map(|(end, inward)| {
        let found = match &piece.triangle {
            Some(triangle) => triangle.project_local_point(end, true),
            None if pose.rotation == Quat::IDENTITY => {
                let local = shape.project_local_point(end - pose.translation, true);
                PointProjection { point: local.point + pose.translation, ..local }
            }
            None => shape.project_point(pose, end, true),
        };
        let (normal, distance) = (end - found.point).normalize_and_length();
        (!found.is_inside && distance > 1e-4 && normal.y * inward > -1e-4).then_some((
            found.point,
            normal,
            distance,
        ))
    })
}

fn nearest(piece: &Piece, centre: Vec3, half: Vec3, reach: f32) -> Option<Nearest> {
    let known = piece.last.get().filter(|it| it.0 == centre);
    let known = known.unwrap_or_else(|| (centre, nearest_to_an_end(piece, centre, half)));
    piece.last.set(Some(known));
    if known.1.is_some() {
        return known.1;
    }
    let (pose, shape) = piece.pose_and_shape();
    let contact = query::contact(
        &Pose::from_translation(centre),
        &Segment::new(-half, half),
        pose,
        shape,
        reach,
    )
    .ok()??;
    contact.normal2.is_normalized().then_some((contact.point2, contact.normal2, contact.dist))
}

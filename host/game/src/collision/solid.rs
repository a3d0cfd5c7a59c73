//! Copies of single colliders, which a planner can keep after the game has moved on.

use glam::Vec3;
use parry3d::math::Pose;
use parry3d::query;
use parry3d::shape::{Capsule, SharedShape};
use playcrew_scene::components::Layer;
use playcrew_scene::{Bounds, EntityId};

use super::{Collider, Colliders, shapes};

#[derive(Clone)]
pub struct Solid {
    pub entity: EntityId,
    /// The body that it is a part of, or itself.
    pub owner: EntityId,
    pub bounds: Bounds,
    shape: SharedShape,
    pose: Pose,
}

impl Solid {
    fn of(it: &Collider) -> Self {
        Self {
            entity: it.entity,
            owner: it.owner,
            bounds: Bounds { min: it.aabb.mins, max: it.aabb.maxs },
            shape: it.shape.clone(),
            pose: it.pose,
        }
    }

    /// A stand-in for an entity that has no collider.
    pub(crate) fn from_bounds(entity: EntityId, bounds: Bounds) -> Self {
        let half = bounds.size() / 2.0;
        Self {
            entity,
            owner: entity,
            bounds,
            shape: SharedShape::cuboid(half.x, half.y, half.z),
            pose: Pose::from_translation(bounds.centre()),
        }
    }

    /// Whether it meets an upright capsule.
    pub fn touches(&self, feet: Vec3, radius: f32, height: f32) -> bool {
        let (half, centre) =
            (Vec3::new(radius, height / 2.0, radius), feet + Vec3::Y * height / 2.0);
        let capsule = Capsule::new_y((height / 2.0 - radius).max(1e-3), radius);
        (self.bounds.nearest(centre) - centre).abs().cmple(half).all()
            && query::intersection_test(
                &Pose::from_translation(centre),
                &capsule,
                &self.pose,
                &*self.shape,
            )
            .is_ok_and(|it| it.intersecting)
    }

    /// The box whose top can be stood on: its own, or a smaller one if it is round or rotated.
    pub fn standing_box(&self) -> Bounds {
        let (own, size) = (self.shape.compute_local_aabb().half_extents(), self.bounds.size());
        let is_axis_aligned = (self.pose.rotation * Vec3::X).abs().max_element() > 0.999
            && self.shape.as_cylinder().is_none();
        let inner = Vec3::splat(0.7 * own.x.min(own.z)).with_y(size.y / 2.0).min(size / 2.0);
        if is_axis_aligned { self.bounds } else { Bounds::around(self.bounds.centre(), inner) }
    }

    /// Equal for two solids with the same box and rotation.
    pub fn pose_key(&self) -> [u32; 10] {
        let (Bounds { min, max }, orientation) = (self.bounds, self.pose.rotation);
        [
            min.x,
            min.y,
            min.z,
            max.x,
            max.y,
            max.z,
            orientation.x,
            orientation.y,
            orientation.z,
            orientation.w,
        ]
        .map(f32::to_bits)
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        shapes::triangles(&self.shape).into_iter().map(|it| it.map(|corner| self.pose * corner))
    }
}

impl Colliders {
    /// The non-dynamic colliders that block this layer, sorted by entity id.
    pub fn obstacles(&self, layer: Layer) -> Vec<Solid> {
        let blocks = |it: &&Collider| self.is_an_obstacle(it, layer);
        let mut all: Vec<_> = self.iter().filter(blocks).map(Solid::of).collect();
        all.sort_unstable_by_key(|it| it.entity);
        all
    }

    fn is_an_obstacle(&self, it: &Collider, layer: Layer) -> bool {
        it.role.is_level_geometry() && !it.is_dynamic && self.layers_collide(layer, it.layer)
    }

    pub fn obstacle(&self, id: EntityId, layer: Layer) -> Option<Solid> {
        self.get((id, false)).filter(|it| self.is_an_obstacle(it, layer)).map(Solid::of)
    }

    /// The entities whose obstacles may differ from those of `loaded`, the level before play.
    pub fn changed_since<'a>(&'a self, loaded: &'a Self) -> impl Iterator<Item = EntityId> {
        let others = (self.ignored_pairs != loaded.ignored_pairs).then(|| loaded.leaves.keys());
        let others =
            others.into_iter().flatten().filter(|it| !it.1 && !self.changed.contains(&it.0));
        self.changed.iter().copied().chain(others.map(|it| it.0))
    }

    /// An entity's collider or capsule, trigger or not.
    pub fn solid(&self, id: EntityId) -> Option<Solid> {
        self.get((id, false)).or(self.get((id, true))).map(Solid::of)
    }
}

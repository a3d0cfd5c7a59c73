//! Colliders taken out of their world, for those that plan ways through it.

use glam::Vec3;
use playcrew_scene::components::Layer;
use playcrew_scene::{Bounds, EntityId, Models, Scene};
use rapier3d::math::Pose;
use rapier3d::parry::query;
use rapier3d::parry::shape::{Capsule, SharedShape};

use super::{Collider, Physics, Role, shapes};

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

    /// For a thing that has no collider.
    pub fn filling(entity: EntityId, bounds: Bounds) -> Self {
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

    /// Its box, or a smaller one that is all over it if it is round or turned.
    pub fn deck(&self) -> Bounds {
        let (own, size) = (self.shape.compute_local_aabb().half_extents(), self.bounds.size());
        let is_square = (self.pose.rotation * Vec3::X).abs().max_element() > 0.999
            && self.shape.as_cylinder().is_none();
        let inner = Vec3::splat(0.7 * own.x.min(own.z)).with_y(size.y / 2.0).min(size / 2.0);
        if is_square { self.bounds } else { Bounds::around(self.bounds.centre(), inner) }
    }

    /// The same for two that lie alike.
    pub fn placing(&self) -> [u32; 10] {
        let (Bounds { min, max }, turn) = (self.bounds, self.pose.rotation);
        [min.x, min.y, min.z, max.x, max.y, max.z, turn.x, turn.y, turn.z, turn.w].map(f32::to_bits)
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        shapes::surface(&self.shape).into_iter().map(|it| it.map(|corner| self.pose * corner))
    }
}

impl Physics {
    /// Those that stop this layer and are not dynamic, by their entity's id.
    pub fn obstacles(&self, layer: Layer) -> Vec<Solid> {
        let blocks = |it: &&Collider| self.is_an_obstacle(it, layer);
        let mut all: Vec<_> =
            self.colliders.iter().flatten().filter(blocks).map(Solid::of).collect();
        all.sort_unstable_by_key(|it| it.entity);
        all
    }

    fn is_an_obstacle(&self, it: &Collider, layer: Layer) -> bool {
        matches!(it.role, Role::Static | Role::Moving)
            && !it.is_dynamic
            && self.collide(layer, it.layer)
    }

    pub fn obstacle(&self, id: EntityId, layer: Layer) -> Option<Solid> {
        self.collider((id, false)).filter(|it| self.is_an_obstacle(it, layer)).map(Solid::of)
    }

    /// The entities that may be other obstacles than they were in `loaded`, the level before play.
    pub fn disturbed<'a>(&'a self, loaded: &'a Self) -> impl Iterator<Item = EntityId> {
        let others = (self.ignored_pairs != loaded.ignored_pairs).then(|| loaded.leaves.keys());
        let others =
            others.into_iter().flatten().filter(|it| !it.1 && !self.disturbed.contains(&it.0));
        self.disturbed.iter().copied().chain(others.map(|it| it.0))
    }

    /// An entity's collider or capsule, trigger or not.
    pub fn solid(&self, id: EntityId) -> Option<Solid> {
        self.collider((id, false)).or(self.collider((id, true))).map(Solid::of)
    }

    /// A world that has only these entities' colliders.
    pub fn of_only(
        scene: &Scene,
        models: &Models,
        ids: impl IntoIterator<Item = EntityId>,
    ) -> Self {
        let mut physics = Self::default();
        ids.into_iter()
            .filter_map(|id| scene.get(id))
            .for_each(|it| physics.place((it.id, false), shapes::collider(scene, models, it)));
        physics
    }
}

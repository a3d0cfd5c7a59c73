//! Rays, overlaps and triangles.

use std::cell::Cell;

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use parry3d::query::{Ray, RayIntersection};
use playcrew_scene::EntityId;

use super::{Collider, Colliders};

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub entity: EntityId,
    pub point: Vec3,
    pub normal: Vec3,
    pub distance: f32,
}

impl Colliders {
    fn first_on_ray(
        &self,
        ray: &Ray,
        reach: f32,
        include: impl Fn(EntityId) -> bool,
    ) -> Option<(&Collider, RayIntersection)> {
        let first = Cell::new(None::<(&Collider, RayIntersection)>);
        let order = |(it, hit): (&Collider, RayIntersection)| (hit.time_of_impact, it.entity);
        // Looking a little further finds every tie, so that the trees' shapes decide nothing.
        let limit =
            || first.get().map_or(reach, |it| reach.min(it.1.time_of_impact * 1.0001 + 1e-5));
        let visit = |leaf, within| {
            let it = self.solid_at(leaf).filter(|it| include(it.owner))?;
            let hit = it.shape.cast_ray_and_get_normal(&it.pose, ray, within, true)?;
            if hit.time_of_impact < reach
                && first.get().is_none_or(|first| order((it, hit)) < order(first))
            {
                first.set(Some((it, hit)));
            }
            Some(limit())
        };
        for tree in self.trees.both() {
            tree.find_best(limit(), |node, within| node.cast_ray(ray, within), visit);
        }
        first.get()
    }

    /// The first solid collider on the ray whose owner `include` accepts. The lower id wins a tie.
    pub fn raycast(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        include: impl Fn(EntityId) -> bool,
    ) -> Option<Hit> {
        let ray = Ray::new(
            origin,
            direction.try_normalize().filter(|_| origin.is_finite() && reach > 0.0)?,
        );
        let (collider, found) = self.first_on_ray(&ray, reach, include)?;
        Some(Hit {
            entity: collider.owner,
            point: ray.point_at(found.time_of_impact),
            normal: found.normal,
            distance: found.time_of_impact,
        })
    }

    /// The owner of the solid that a point is inside of. A point under a terrain counts as inside it.
    pub fn enclosing(&self, point: Vec3, include: impl Fn(EntityId) -> bool) -> Option<EntityId> {
        let cast = |direction| self.first_on_ray(&Ray::new(point, direction), f32::MAX, &include);
        let (collider, found) = cast(Vec3::NEG_Y).or_else(|| cast(Vec3::Y))?;
        let is_inside = match collider.shape.as_trimesh() {
            Some(mesh) => mesh.is_backface(found.feature),
            None => found.time_of_impact == 0.0,
        };
        is_inside.then_some(collider.owner)
    }

    /// The owners of the colliders, triggers included, that touch a sphere. Nearest first.
    pub fn overlap(
        &self,
        centre: Vec3,
        radius: f32,
        include: impl Fn(EntityId) -> bool,
    ) -> Vec<EntityId> {
        if !(centre.is_finite() && radius >= 0.0) {
            return Vec::new();
        }
        let region = Aabb::from_half_extents(centre, Vec3::splat(radius.min(1e9)));
        let measure = |it: &Collider| {
            Some((it.shape.distance_to_point(&it.pose, centre, true), it.owner))
                .filter(|found| found.0 <= radius)
        };
        let mut found: Vec<_> =
            self.near(&region).filter(|it| include(it.owner)).filter_map(measure).collect();
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        found.into_iter().map(|(_, id)| id).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The triangles of the solid colliders whose entity `include` accepts, in world space and
    /// facing outward.
    pub fn triangles(&self, include: impl Fn(EntityId) -> bool) -> Vec<[Vec3; 3]> {
        let solid = self.iter().filter(|it| it.role.is_level_geometry());
        solid.filter(|it| include(it.entity)).flat_map(Collider::triangles).collect()
    }
}

//! The convex parts of the solids in a region, for something that asks about one place many times.

use std::sync::Arc;

use glam::{Quat, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::math::Pose;
use parry3d::partitioning::Bvh;
use parry3d::shape::Triangle;

use super::{Collider, Colliders, Role};

/// How many metres the region may move before the fixed parts are gathered again.
const SLACK: f32 = 0.6;

/// A convex collider, or one triangle of a mesh in world space.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub triangle: Option<Triangle>,
    pub aabb: Aabb,
    /// The triangle's normal, or zero for a convex collider.
    pub normal: Vec3,
}

struct Gathered {
    /// Any change to a fixed collider makes another tree.
    tree: Arc<Bvh>,
    region: Aabb,
    /// Each with the leaf of its collider.
    parts: Vec<(u32, Part)>,
}

/// The parts of fixed colliders in and around the region that was last asked about.
#[derive(Clone, Default)]
pub struct Surroundings(Option<Arc<Gathered>>);

impl Collider {
    /// Visits its parts that may be in the region.
    pub(crate) fn parts_in(&self, region: &Aabb, mut visit: impl FnMut(Part)) {
        let Some(mesh) = self.shape.as_trimesh() else {
            return visit(Part { triangle: None, aabb: self.aabb, normal: Vec3::ZERO });
        };
        let Pose { translation, rotation, .. } = self.pose;
        for index in mesh.bvh().intersect_aabb(&region.transform_by(&self.pose.inverse())) {
            let own @ Triangle { a, b, c } = mesh.triangle(index);
            let triangle = match rotation == Quat::IDENTITY {
                true => Triangle::new(a + translation, b + translation, c + translation),
                false => own.transformed(&self.pose),
            };
            let normal = triangle.normal().unwrap_or_default();
            visit(Part { triangle: Some(triangle), aabb: triangle.local_aabb(), normal });
        }
    }
}

impl Colliders {
    #[cold]
    fn gather(&self, region: Aabb) -> Arc<Gathered> {
        let (tree, mut parts) = (self.trees.fixed.clone(), Vec::new());
        for leaf in tree.intersect_aabb(&region) {
            if let Some(it) = self.solid_at(leaf) {
                it.parts_in(&region, |part| parts.push((leaf, part)));
            }
        }
        Arc::new(Gathered { tree, region, parts })
    }

    /// The parts of fixed solids that are in a region, among others, each with its collider's leaf.
    #[inline]
    pub(crate) fn fixed_parts<'a>(
        &self,
        region: &Aabb,
        Surroundings(known): &'a mut Surroundings,
    ) -> &'a [(u32, Part)] {
        known.take_if(|it| {
            !(Arc::ptr_eq(&it.tree, &self.trees.fixed) && it.region.contains(region))
        });
        &known.get_or_insert_with(|| self.gather(region.loosened(SLACK))).parts
    }

    /// The solids that are not fixed, and may be in a region.
    #[inline]
    pub(crate) fn changing_near<'a: 'r, 'r>(
        &'a self,
        region: &'r Aabb,
    ) -> impl Iterator<Item = &'a Collider> + use<'a, 'r> {
        self.trees.changing.intersect_aabb(region).filter_map(|leaf| self.solid_at(leaf))
    }

    #[inline]
    pub(crate) fn solid_at(&self, leaf: u32) -> Option<&Collider> {
        self.by_leaf.get(leaf).filter(|it| it.role != Role::Trigger)
    }
}

//! Rays among meshes: for picking, for placing things, and for the CPU preview.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, UVec2, Vec2, Vec3};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::Ray;
use playcrew_scene::{Bounds, EntityId, Geometry};
use rustc_hash::FxHashMap;

use crate::{RenderScene, View};

/// Some triangles of a geometry. Their tree is built when a ray first comes near.
struct MeshPart {
    geometry: Arc<Geometry>,
    triangles: Range<usize>,
    tree: OnceLock<Bvh>,
}

/// Kept between pictures, since building a large mesh's tree costs more than drawing it.
#[derive(Default)]
pub(crate) struct BvhCache(FxHashMap<(usize, Range<usize>), Arc<MeshPart>>);

pub(crate) struct Tracer {
    /// Each mesh part, with the matrix from world space to its local space.
    placed: Vec<(Arc<MeshPart>, Affine3A)>,
    tree: Bvh,
}

#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub item: usize,
    pub distance: f32,
    pub triangle: [u32; 3],
    pub weights: Vec3,
    pub is_front: bool,
}

impl parry3d::partitioning::BvhLeafCost for Hit {
    fn cost(&self) -> f32 {
        self.distance
    }
}

fn tree(boxes: impl Iterator<Item = Bounds>) -> Bvh {
    Bvh::from_iter(BvhBuildStrategy::Binned, boxes.map(|it| Aabb::new(it.min, it.max)).enumerate())
}

fn nearest(
    tree: &Bvh,
    ray: &Ray,
    reach: f32,
    cast: impl Fn(usize, f32) -> Option<Hit>,
) -> Option<Hit> {
    let inverse = glam::Vec3A::from(ray.dir.map(|it| 1.0 / if it == 0.0 { 1e-20 } else { it }));
    let entry = |node: &parry3d::partitioning::BvhNode, _| {
        let [a, b] = [node.mins(), node.maxs()].map(|it| glam::Vec3A::from(it - ray.origin));
        // A ray along a face of the box counts as inside it.
        let (a, b) = ((a - 1e-5) * inverse, (b + 1e-5) * inverse);
        let entry = a.min(b).max_element().max(0.0);
        if entry <= a.max(b).min_element() * 1.000_001 { entry } else { f32::MAX }
    };
    tree.find_best(reach, entry, |leaf, best| cast(leaf as usize, best)).map(|(_, hit)| hit)
}

impl Tracer {
    /// Entries of `bvh_cache` that these items do not use are dropped.
    pub fn new<'a>(
        items: impl Iterator<Item = (&'a Arc<Geometry>, Range<usize>, Affine3A)>,
        bvh_cache: &mut BvhCache,
    ) -> Self {
        let (mut placed, mut boxes) = (Vec::new(), Vec::new());
        for (geometry, triangles, matrix) in items {
            let key = (Arc::as_ptr(geometry) as usize, triangles.clone());
            let new = || {
                Arc::new(MeshPart { geometry: geometry.clone(), triangles, tree: OnceLock::new() })
            };
            placed.push((bvh_cache.0.entry(key).or_insert_with(new).clone(), matrix.inverse()));
            boxes.push(geometry.bounds.transformed(&matrix));
        }
        bvh_cache.0.retain(|_, part| Arc::strong_count(part) > 1);
        Self { placed, tree: tree(boxes.into_iter()) }
    }

    /// The nearest hit that `counts`.
    pub fn cast(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        counts: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        nearest(&self.tree, &Ray::new(origin, direction), reach, |item, reach| {
            let (part, inward) = &self.placed[item];
            let ray =
                Ray::new(inward.transform_point3(origin), inward.transform_vector3(direction));
            let triangles = &part.geometry.triangles[part.triangles.clone()];
            let corners =
                |triangle: [u32; 3]| triangle.map(|index| part.geometry.vertices[index as usize]);
            let tree = part.tree.get_or_init(|| {
                tree(triangles.iter().filter_map(|it| Bounds::of_points(corners(*it))))
            });
            nearest(tree, &ray, reach, |number, reach| {
                let [a, b, c] = corners(triangles[number]);
                let (normal, start) = ((b - a).cross(c - a), ray.origin - a);
                let (facing, cross) = (-ray.dir.dot(normal), start.cross(ray.dir));
                let (u, v) = ((c - a).dot(cross) / facing, -(b - a).dot(cross) / facing);
                let (weights, distance) =
                    (Vec3::new(1.0 - u - v, u, v), start.dot(normal) / facing);
                let hit = Hit {
                    item,
                    distance,
                    triangle: triangles[number],
                    weights,
                    is_front: facing > 0.0,
                };
                (weights.min_element() >= -1e-5 && (0.0..reach).contains(&distance) && counts(&hit))
                    .then_some(hit)
            })
        })
    }

    /// From an item's own space to the world.
    pub fn normal(&self, item: usize, own: Vec3) -> Vec3 {
        self.placed[item].1.matrix3.transpose().mul_vec3(own).normalize_or_zero()
    }

    /// The face normal on the side that the ray came from.
    pub fn face_normal(&self, hit: &Hit) -> Vec3 {
        let [a, b, c] =
            hit.triangle.map(|index| self.placed[hit.item].0.geometry.vertices[index as usize]);
        self.normal(hit.item, (b - a).cross(c - a)) * if hit.is_front { 1.0 } else { -1.0 }
    }
}

/// A scene's visible meshes.
pub struct Meshes {
    tracer: Tracer,
    /// Each mesh's entity and layer mask.
    entities: Vec<(EntityId, u32)>,
}

#[derive(Clone, Copy, Debug)]
pub struct MeshHit {
    pub entity: EntityId,
    pub point: Vec3,
    pub normal: Vec3,
    pub distance: f32,
}

impl Meshes {
    pub fn of(content: RenderScene) -> Self {
        let items =
            content.placed().map(|it| (it.geometry, 0..it.geometry.triangles.len(), it.matrix));
        let entities = content.placed().map(|it| (it.entity.id, it.mesh.layers as u32)).collect();
        Self { tracer: Tracer::new(items, &mut BvhCache::default()), entities }
    }

    fn first(
        &self,
        origin: Vec3,
        direction: Vec3,
        counts: impl Fn(&Hit) -> bool,
    ) -> Option<MeshHit> {
        let hit = self.tracer.cast(origin, direction, f32::MAX, counts)?;
        Some(MeshHit {
            entity: self.entities[hit.item].0,
            point: origin + direction * hit.distance,
            normal: self.tracer.face_normal(&hit),
            distance: hit.distance,
        })
    }

    /// `direction` has length 1. Either side of a face is hit.
    pub fn cast(
        &self,
        origin: Vec3,
        direction: Vec3,
        counts: impl Fn(EntityId) -> bool,
    ) -> Option<MeshHit> {
        self.first(origin, direction, |hit| counts(self.entities[hit.item].0))
    }

    /// What a picture shows at this pixel. A camera inside a mesh sees through it.
    pub fn pick(
        &self,
        view: &View,
        pixel: Vec2,
        size: UVec2,
        counts: impl Fn(EntityId) -> bool,
    ) -> Option<MeshHit> {
        let (origin, direction) = view.ray(pixel, size);
        let is_shown = |hit: &Hit| {
            let (id, layers) = self.entities[hit.item];
            layers & view.mask != 0 && counts(id)
        };
        let is_around_eye = |item: usize| {
            let (part, inward) = &self.tracer.placed[item];
            part.geometry.bounds.distance(inward.transform_point3(origin)) == 0.0
        };
        self.first(origin, direction, |hit| {
            is_shown(hit) && (hit.is_front || !is_around_eye(hit.item))
        })
    }
}

//! Colliders as lines to draw, and set-ups that do not do what they seem to.

use glam::Vec3;
use playcrew_game::collision::{Collider, Role};
use playcrew_scene::components::Shape;
use playcrew_scene::{Entity, EntityId, Models, Scene};
use rustc_hash::FxHashMap;

use super::Physics;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ColliderKind {
    Static,
    Kinematic,
    Dynamic,
    Sleeping,
    Character,
    Trigger,
}

playcrew_project::display_by_name!(ColliderKind);

pub struct Outline {
    pub entity: EntityId,
    pub kind: ColliderKind,
    pub lines: Vec<[Vec3; 2]>,
}

/// The edges of the triangles, except those that only divide a flat face.
fn feature_edges(triangles: Vec<[Vec3; 3]>) -> Vec<[Vec3; 2]> {
    let (mut seen, mut lines) = (FxHashMap::default(), Vec::new());
    for [a, b, c] in triangles {
        let normal = (b - a).cross(c - a).normalize_or_zero();
        for line in [[a, b], [b, c], [c, a]] {
            // Adding zero turns -0.0 into 0.0, so that equal points have equal bits.
            let mut key = line.map(|end| (end + 0.0).to_array().map(f32::to_bits));
            key.sort_unstable();
            let (at, first) = *seen.entry(key).or_insert((lines.len(), normal));
            if at == lines.len() {
                lines.push(Some(line));
            } else if first.dot(normal) > 0.9999 {
                lines[at] = None;
            }
        }
    }
    lines.into_iter().flatten().collect()
}

impl Physics {
    pub fn outlines(&self) -> impl Iterator<Item = Outline> {
        self.colliders.iter().map(|it| Outline {
            entity: it.entity,
            kind: match it.role {
                Role::Static => ColliderKind::Static,
                Role::Moving if !it.is_dynamic => ColliderKind::Kinematic,
                Role::Moving if self.dynamics.is_some() && self.is_asleep(it.owner) => {
                    ColliderKind::Sleeping
                }
                Role::Moving => ColliderKind::Dynamic,
                Role::Character => ColliderKind::Character,
                Role::Trigger => ColliderKind::Trigger,
            },
            lines: feature_edges(it.local_triangles())
                .into_iter()
                .map(|line| line.map(|end| it.pose * end))
                .collect(),
        })
    }

    pub fn setup_warnings(&self, scene: &Scene, models: &Models) -> Vec<String> {
        let warning = |it: &Entity| {
            let (own, built) = (&it.components, self.colliders.get((it.id, false)));
            let is_solid = own.collider.as_ref().is_some_and(|it| !it.is_trigger);
            let is_model = own.mesh.as_ref().is_some_and(|mesh| models.has(&mesh.mesh));
            let is_stuck = |capsule: &Collider| {
                let inner = super::Volume::Sphere(capsule.aabb.half_extents().x / 2.0);
                let filter = super::Filter {
                    counts: &|id| id != it.id,
                    layers: Vec::new(),
                    triggers: false,
                };
                !self
                    .touching(inner, capsule.pose.translation, glam::Quat::IDENTITY, &filter)
                    .is_empty()
            };
            let why = if (own.body.is_some() || is_solid)
                && scene.lineage(it.id).any(|it| it.components.character.is_some())
            {
                "a body or solid collider on or under a character has no effect"
            } else if own.body.is_some()
                && scene.lineage(it.id).skip(1).any(|it| it.components.body.is_some())
            {
                "a body under another body is not simulated"
            } else if built.is_some() && scene.world_scale(it.id).abs().min_element() == 0.0 {
                "its scale is zero, so its collider is a millimetre thin"
            } else if own.joint.as_ref().is_some_and(|joint| {
                !joint.target.is_empty() && joint.target.resolve(scene, it.id).is_none()
            }) {
                "its joint's target is not in the scene"
            } else if own.joint.is_some() && own.body.is_none() {
                "it has a joint and no body"
            } else if is_model
                && built.is_some_and(|it| it.is_dynamic)
                && own.collider.as_ref().is_some_and(|it| it.shape == Shape::Mesh)
            {
                "a dynamic body collides as its convex hull, not as its triangles"
            } else if self.colliders.get((it.id, true)).is_some_and(is_stuck) {
                "the character is inside a collider"
            } else {
                return None;
            };
            Some(format!("{} (#{}): {why}", it.name, it.id))
        };
        scene.active().filter_map(warning).collect()
    }
}

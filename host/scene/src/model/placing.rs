//! Where meshes lie in a scene.

use glam::{Vec3, Vec3Swizzles};
use playcrew_project::Result;

use crate::{Bounds, Entity, EntityId, Inputs, Models, Scene};

impl Models {
    /// For a scene that is being edited, and so has no text to point into.
    pub fn of(scene: &Scene, inputs: &mut Inputs) -> Result<Self> {
        let mut models = Self::default();
        models.add_all(scene, inputs).map(|()| models)
    }

    /// Round an entity's own mesh, in world space.
    pub fn bounds(&self, scene: &Scene, entity: &Entity) -> Option<Bounds> {
        Some(
            self.geometry(&entity.components.mesh.as_ref()?.mesh)
                .bounds
                .transformed(&scene.world_matrix(entity.id)),
        )
    }

    /// Round the meshes of an entity and its descendants.
    pub fn subtree_bounds(&self, scene: &Scene, id: EntityId) -> Option<Bounds> {
        scene.subtree(id).filter_map(|it| self.bounds(scene, it)).reduce(Bounds::union)
    }

    /// How far a subtree's underside is above the highest visible mesh that is lower than its top.
    pub fn gap_below(&self, scene: &Scene, id: EntityId) -> Option<f32> {
        let own = self
            .subtree_bounds(scene, id)
            .unwrap_or(Bounds::around(scene.world_position(id), Vec3::ZERO));
        let others = scene.active().filter(|it| !scene.is_within(it.id, id));
        let meshes = others.filter_map(|it| {
            Some((
                it.components.mesh.as_ref().filter(|mesh| mesh.visible)?,
                scene.world_matrix(it.id),
            ))
        });
        let triangles = meshes.flat_map(|(mesh, matrix)| {
            self.geometry(&mesh.mesh)
                .corners()
                .map(move |it| it.map(|corner| matrix.transform_point3(corner)))
        });
        let heights = triangles.filter_map(|triangle| height_over(triangle, own.centre().xz()));
        heights
            .filter(|height| *height <= own.max.y)
            .reduce(f32::max)
            .map(|height| own.min.y - height)
    }
}

/// The height of a triangle at a point of the ground plane, if it covers that point.
fn height_over(corners: [Vec3; 3], at: glam::Vec2) -> Option<f32> {
    let [a, b, c] = corners.map(|corner| corner.xz() - at);
    let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / (b - a).perp_dot(c - a);
    (weights.is_finite() && weights.min_element() >= -1e-4)
        .then(|| weights.dot(Vec3::from_array(corners.map(|corner| corner.y))))
}

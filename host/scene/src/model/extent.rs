//! Where meshes lie in a scene.

use glam::Vec3;
use playcrew_project::Result;

use crate::{Bounds, Entity, EntityId, Inputs, Models, Scene};

impl Models {
    /// Loads the models of a scene that is being edited. Errors name no line, since there is no
    /// file text.
    pub fn of(scene: &Scene, inputs: &mut Inputs) -> Result<Self> {
        let mut models = Self::default();
        models.add_all(scene, inputs).map(|()| models)
    }

    /// The world-space bounds of an entity's own mesh.
    pub fn bounds(&self, scene: &Scene, entity: &Entity) -> Option<Bounds> {
        Some(
            self.geometry(&entity.components.mesh.as_ref()?.mesh)
                .bounds
                .transformed(&scene.world_matrix(entity.id)),
        )
    }

    /// The world-space bounds of the meshes of an entity and its descendants.
    pub fn subtree_bounds(&self, scene: &Scene, id: EntityId) -> Option<Bounds> {
        scene.subtree(id).filter_map(|it| self.bounds(scene, it)).reduce(Bounds::union)
    }

    /// An entity's mesh in world space, facing outward.
    pub fn triangles<'a>(
        &'a self,
        scene: &Scene,
        entity: &'a Entity,
    ) -> impl Iterator<Item = [Vec3; 3]> + use<'a> {
        let matrix = scene.world_matrix(entity.id);
        let corners =
            entity.components.mesh.iter().flat_map(|mesh| self.geometry(&mesh.mesh).corners());
        let is_mirrored = matrix.matrix3.determinant() < 0.0;
        corners.map(move |[a, b, c]| {
            if is_mirrored { [c, b, a] } else { [a, b, c] }.map(|it| matrix.transform_point3(it))
        })
    }
}

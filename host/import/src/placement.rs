//! Where an entity lies under its parent, and whether an export has it in the same place.

use glam::{Affine3A, Vec3};
use playcrew_scene::components::{Shape, Transform};
use playcrew_scene::{Bounds, Entity, Inputs, Models, Scene, Value};
use serde_json::Value as Json;

use crate::plan::{Plan, PlannedEntity};

/// Places that are within this many metres of each other are the same.
pub const TOLERANCE: f32 = 1e-3;

#[derive(Clone)]
pub struct Placement {
    pub transform: Transform,
    /// The box around its mesh or its collider, in its own space.
    pub shape: Bounds,
}

pub fn vector_or(value: &Json, default: Vec3) -> Vec3 {
    match Value::from_json(value) {
        Value::Vector(it) => it,
        _ => default,
    }
}

fn unit_box() -> Bounds {
    Bounds::around(Vec3::ZERO, Vec3::splat(0.5))
}

/// The transform that takes an entity's parent's space to the world.
pub fn parent_matrix(scene: &Scene, entity: &Entity) -> Affine3A {
    entity.parent().map(|it| scene.world_matrix(it)).unwrap_or_default()
}

impl PlannedEntity {
    pub fn transform(&self) -> Transform {
        let fields = &self.record["components"]["transform"];
        Transform {
            position: vector_or(&fields["position"], Vec3::ZERO),
            rotation: vector_or(&fields["rotation"], Vec3::ZERO),
            scale: vector_or(&fields["scale"], Vec3::ONE),
        }
    }
}

impl Placement {
    pub fn in_plan(plan: &Plan, planned: &PlannedEntity) -> Self {
        let components = &planned.record["components"];
        let mesh = components["mesh"]["mesh"].as_str().and_then(|it| it.strip_prefix(&plan.prefix));
        let collider = &components["collider"];
        let own_box = Bounds::around(
            vector_or(&collider["offset"], Vec3::ZERO),
            vector_or(&collider["size"], Vec3::ONE) / 2.0,
        );
        let shape = mesh.and_then(|it| plan.meshes.get(it).copied()).unwrap_or(own_box);
        Self { transform: planned.transform(), shape }
    }

    /// An entity whose model cannot be read counts as its collider, since an import is how such a
    /// project is mended.
    pub fn in_scene(entity: &Entity, models: &mut Models, inputs: &mut Inputs) -> Self {
        let mesh = entity.components.mesh.as_ref().map(|it| it.mesh.as_str());
        let model =
            mesh.filter(|it| it.starts_with(Models::PREFIX) && models.add(it, inputs).is_ok());
        let collider = entity.components.collider.as_ref().filter(|it| it.shape == Shape::Box);
        let shape = match (model, collider) {
            (Some(model), _) => models.geometry(model).bounds,
            (None, Some(it)) => Bounds::around(it.offset, it.size / 2.0),
            (None, None) => unit_box(),
        };
        Self { transform: entity.components.transform.clone(), shape }
    }

    /// The same shape, under another transform.
    pub fn with(&self, transform: Transform) -> Self {
        Self { transform, shape: self.shape }
    }

    /// The box around it, in its parent's space.
    pub fn bounds(&self) -> Bounds {
        self.shape.transformed(&self.transform.matrix())
    }

    /// Whether the two have the same transform, or else fill the same space. A map has no scales,
    /// and so has a stretch in its brushes.
    pub fn agrees_with(&self, other: &Self, parent: Affine3A) -> bool {
        let corners = |it: &Self| {
            let matrix = parent * it.transform.matrix();
            it.shape.corners().map(|corner| matrix.transform_point3(corner))
        };
        let are_close = |a: &Self, b: &Self| {
            corners(a).iter().zip(corners(b)).all(|(a, b)| a.abs_diff_eq(b, TOLERANCE))
        };
        // A turned box need not have its corners in the same order, so only its bounds can tell.
        let is_turned_into_its_mesh = |turned: &Self, plain: &Self| {
            let [a, b] = [turned, plain].map(|it| it.bounds().transformed(&parent));
            turned.shape == unit_box()
                && plain.shape != unit_box()
                && a.min.abs_diff_eq(b.min, TOLERANCE)
                && a.max.abs_diff_eq(b.max, TOLERANCE)
        };
        are_close(self, other)
            || are_close(self, &self.with(other.transform.clone()))
            || is_turned_into_its_mesh(self, other)
    }

    /// Whether the scene has stretched this since `imported`, along an axis on which the export's
    /// shape has another size too. The two would multiply.
    pub fn is_resized_twice(&self, imported: &Transform, export: &Self) -> bool {
        let is_stretched =
            (self.transform.scale / imported.scale - 1.0).abs().cmpgt(Vec3::splat(1e-4));
        let growth = (export.shape.size() - self.shape.size()) * imported.scale;
        (is_stretched & growth.abs().cmpgt(Vec3::splat(TOLERANCE))).any()
    }
}

/// Whether two numbers differ only in how an editor rounded them.
pub fn is_same_number(a: &Json, b: &Json) -> bool {
    a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 1e-5 * a.abs().max(1.0))
}

//! Which shape an entity collides as.

use std::sync::Arc;

use glam::{Mat3, Quat, Vec3};
use parry3d::math::Pose;
use parry3d::shape::{SharedShape, TypedShape};
use parry3d::transformation::try_convex_hull;
use playcrew_scene::components::{self, Layer, Motion, Shape, rotation_of};
use playcrew_scene::{Bounds, Entity, EntityId, Geometry, Models, Primitive, Scene};

use super::Role;

/// A shape flattened to nothing would have no normals.
const MIN_SIZE: f32 = 1e-3;
const MAX_SIZE: f32 = 1e7;
/// A smaller scale flattens a model. A quantised model's is about 1e-4, or less.
const MIN_SCALE: f32 = 1e-9;

/// A collider as the scene describes it, before its shape is built.
pub struct ColliderSpec {
    pub owner: EntityId,
    pub role: Role,
    pub is_dynamic: bool,
    pub layer: Layer,
    pub material: [f32; 2],
    pub spec: ShapeSpec,
    pub pose: Pose,
}

#[derive(Clone)]
pub struct Model(Arc<Geometry>);

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// What a shape is built from. It is cheap to make and to compare, so that a shape is rebuilt only
/// when it has changed.
#[derive(Clone, PartialEq)]
pub enum ShapeSpec {
    Box(Vec3),
    Sphere(f32),
    Capsule { radius: f32, height: f32 },
    Cylinder { radius: f32, height: f32 },
    Hull(Model, Mat3),
    Triangles(Model, Mat3),
}

impl ShapeSpec {
    pub fn build(&self) -> Option<SharedShape> {
        let clamp_size = |length: f32| length.abs().clamp(MIN_SIZE, MAX_SIZE);
        let scaled = |Model(geometry): &Model, scale: Mat3| -> Vec<_> {
            geometry.vertices.iter().map(|vertex| scale * *vertex).collect()
        };
        Some(match self {
            Self::Box(size) => SharedShape::cuboid(
                clamp_size(size.x) / 2.0,
                clamp_size(size.y) / 2.0,
                clamp_size(size.z) / 2.0,
            ),
            Self::Sphere(radius) => SharedShape::ball(clamp_size(*radius)),
            Self::Capsule { radius, height } => SharedShape::capsule_y(
                clamp_size((height / 2.0 - radius).max(0.0)),
                clamp_size(*radius),
            ),
            Self::Cylinder { radius, height } => {
                SharedShape::cylinder(clamp_size(*height) / 2.0, clamp_size(*radius))
            }
            Self::Hull(model, scale) => {
                let hull = try_convex_hull(&scaled(model, *scale))
                    .ok()
                    .and_then(|(points, faces)| SharedShape::convex_mesh(points, &faces));
                // Flat geometry has no hull.
                hull.or_else(|| Self::Triangles(model.clone(), *scale).build())?
            }
            Self::Triangles(model, scale) => {
                let is_mirrored = scale.determinant() < 0.0;
                let faces = model
                    .0
                    .triangles
                    .iter()
                    .map(|&[a, b, c]| if is_mirrored { [c, b, a] } else { [a, b, c] });
                SharedShape::trimesh(scaled(model, *scale), faces.collect()).ok()?
            }
        })
    }
}

pub fn capsule(scene: &Scene, entity: &Entity) -> Option<ColliderSpec> {
    let it = entity.components.character.as_ref()?;
    let pose = Pose::from_translation(scene.world_position(entity.id) + it.offset);
    let spec = ShapeSpec::Capsule { radius: it.radius, height: it.height };
    Some(ColliderSpec {
        owner: entity.id,
        role: Role::Character,
        is_dynamic: false,
        material: [0.0; 2],
        layer: it.layer,
        spec,
        pose,
    })
}

pub fn collider(scene: &Scene, models: &Models, entity: &Entity) -> Option<ColliderSpec> {
    if entity.components.collider.is_none() && entity.components.body.is_none() {
        return None;
    }
    let automatic = components::Collider::default();
    let has_parts = || {
        scene
            .subtree(entity.id)
            .any(|it| it.components.collider.as_ref().is_some_and(|it| !it.is_trigger))
    };
    let implied =
        entity.components.body.is_some() && (entity.components.mesh.is_some() || !has_parts());
    let collider = entity.components.collider.as_deref().or(implied.then_some(&automatic))?;

    let body = scene
        .lineage(entity.id)
        .filter_map(|it| Some((it.id, it.components.body.as_ref()?)))
        .last();
    let (owner, role, layer) = match body {
        _ if collider.is_trigger => (entity.id, Role::Trigger, Layer::Trigger),
        _ if scene.lineage(entity.id).any(|it| it.components.character.is_some()) => return None,
        Some((owner, body)) => (
            owner,
            if body.motion == Motion::Static { Role::Static } else { Role::Moving },
            body.layer,
        ),
        None => (entity.id, Role::Static, Layer::Static),
    };
    let scale = scene.world_scale(entity.id);
    let is_dynamic =
        role == Role::Moving && body.is_some_and(|(_, it)| it.motion == Motion::Dynamic);
    let (spec, centre) = match shape_of(scene, models, entity, collider, scale) {
        (ShapeSpec::Triangles(model, scale), centre) if is_dynamic => {
            (ShapeSpec::Hull(model, scale), centre)
        }
        other => other,
    };
    let inherited = body.map_or([0.5, 0.0], |(_, it)| [it.friction, it.restitution]);
    let own = [collider.friction, collider.restitution.min(1.0)];
    // A negative value on the collider means that it uses the body's.
    let material = [0, 1].map(|at| if own[at] < 0.0 { inherited[at] } else { own[at] });
    let (orientation, local_rotation) =
        (scene.world_rotation(entity.id), rotation_of(collider.rotation));
    let position = scene.world_position(entity.id)
        + orientation * (collider.offset * scale + local_rotation * centre);
    let rotation: Quat = (orientation * local_rotation).normalize();
    scale.is_finite().then(|| ColliderSpec {
        owner,
        role,
        is_dynamic,
        material,
        layer,
        spec,
        pose: Pose::from_parts(position, rotation),
    })
}

/// The shape, and the offset of its centre from the collider's centre.
fn shape_of(
    scene: &Scene,
    models: &Models,
    entity: &Entity,
    collider: &components::Collider,
    scale: Vec3,
) -> (ShapeSpec, Vec3) {
    let size = scale.abs();
    let (horizontal_scale, mesh) =
        (size.x.max(size.z), entity.components.mesh.as_ref().map(|it| it.mesh.as_str()));
    let model = || Model(models.geometry(mesh.unwrap_or_default()).clone());
    let primitive = mesh
        .filter(|name| !models.has(name))
        .map(|name| Primitive::from_word(name).unwrap_or(Primitive::Cube));
    let spec = match (collider.shape, primitive) {
        (Shape::Heightfield, _) if let Some(ground) = models.heightfield(collider) => {
            ShapeSpec::Triangles(Model(ground.clone()), scale_matrix(collider.size * scale))
        }
        (Shape::Box, _) => ShapeSpec::Box(collider.size * size),
        (Shape::Sphere, _) => ShapeSpec::Sphere(collider.radius * size.max_element()),
        (Shape::Capsule, _) => ShapeSpec::Capsule {
            radius: collider.radius * horizontal_scale,
            height: collider.height * size.y,
        },
        (Shape::Cylinder, _) => ShapeSpec::Cylinder {
            radius: collider.radius * horizontal_scale,
            height: collider.height * size.y,
        },
        (Shape::Auto, _) if mesh.is_none() && entity.components.collider.is_none() => {
            let around = children_bounds(scene, models, entity)
                .unwrap_or(Bounds::around(Vec3::ZERO, Vec3::splat(0.5)));
            return (ShapeSpec::Box(around.size() * size), around.centre() * scale);
        }
        _ if mesh.is_none() => ShapeSpec::Box(size),
        (Shape::Auto, Some(Primitive::Plane)) => {
            return (ShapeSpec::Box(size * Vec3::new(1.0, 0.2, 1.0)), Vec3::Y * -0.1 * scale.y);
        }
        (Shape::Auto, Some(Primitive::Quad)) => ShapeSpec::Box(size * Vec3::new(1.0, 1.0, 0.02)),
        (_, Some(Primitive::Cube)) => ShapeSpec::Box(size),
        (Shape::Auto, Some(Primitive::Sphere)) => ShapeSpec::Sphere(size.max_element() / 2.0),
        (Shape::Auto, Some(Primitive::Cylinder)) => {
            ShapeSpec::Cylinder { radius: horizontal_scale / 2.0, height: size.y }
        }
        (Shape::Auto, Some(Primitive::Capsule)) => {
            ShapeSpec::Capsule { radius: horizontal_scale / 4.0, height: size.y }
        }
        (Shape::Auto, Some(Primitive::Cone)) | (Shape::Convex, _) => {
            ShapeSpec::Hull(model(), rendered_scale(scene, entity.id, scale))
        }
        _ => ShapeSpec::Triangles(model(), rendered_scale(scene, entity.id, scale)),
    };
    (spec, Vec3::ZERO)
}

fn scale_matrix(scale: Vec3) -> Mat3 {
    let factor = |it: f32| if it.abs() < MIN_SCALE { MIN_SIZE } else { it.abs().min(MAX_SIZE) };
    Mat3::from_diagonal(scale.map(|it| factor(it).copysign(it)))
}

/// A rotated child of an unevenly scaled parent is drawn sheared, so its collision triangles must
/// be sheared too.
fn rendered_scale(scene: &Scene, id: EntityId, scale: Vec3) -> Mat3 {
    let (plain, orientation) =
        (scale_matrix(scale), Mat3::from_quat(scene.world_rotation(id).inverse()));
    let exact = orientation * Mat3::from(scene.world_matrix(id).matrix3);
    // Ignore rounding errors, so that a rotating entity does not have its shape rebuilt on every
    // tick.
    let slack = MIN_SIZE * scale.abs().max_element().min(1.0);
    let is_close =
        |axis| exact.col(axis).abs_diff_eq(plain.col(axis), slack + 1e-4 * scale[axis].abs());
    if (0..3).all(is_close) || !exact.determinant().is_normal() { plain } else { exact }
}

/// The bounds of the meshes of an entity and its descendants, in the entity's local space.
fn children_bounds(scene: &Scene, models: &Models, entity: &Entity) -> Option<Bounds> {
    let to_local = scene.world_matrix(entity.id).inverse();
    let of_mesh = |it: &Entity| {
        Some(
            models
                .geometry(&it.components.mesh.as_ref()?.mesh)
                .bounds
                .transformed(&(to_local * scene.world_matrix(it.id))),
        )
    };
    scene
        .subtree(entity.id)
        .filter_map(of_mesh)
        .reduce(Bounds::union)
        .filter(|it| it.size().is_finite())
}

/// Converts a shape to triangles that face outward.
pub fn triangles(shape: &SharedShape) -> Vec<[Vec3; 3]> {
    const FACETS: u32 = 16;
    let (points, faces) = match shape.as_typed_shape() {
        TypedShape::Cuboid(it) => it.to_trimesh(),
        TypedShape::Ball(it) => it.to_trimesh(FACETS, FACETS),
        TypedShape::Capsule(it) => it.to_trimesh(FACETS, FACETS),
        TypedShape::Cylinder(it) => it.to_trimesh(FACETS),
        TypedShape::ConvexPolyhedron(it) => it.to_trimesh(),
        TypedShape::TriMesh(it) => (it.vertices().into(), it.indices().into()),
        _ => unreachable!("a `ShapeSpec` builds no other shape"),
    };
    let outward = |[a, b, c]: [Vec3; 3]| {
        let faces_in = shape.is_convex()
            && (b - a).cross(c - a).dot(a - points.iter().sum::<Vec3>() / points.len() as f32)
                < 0.0;
        if faces_in { [c, b, a] } else { [a, b, c] }
    };
    faces.iter().map(|face| outward(face.map(|index| points[index as usize]))).collect()
}

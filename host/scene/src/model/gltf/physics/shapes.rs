//! The shapes of the physics extensions, as colliders.

use glam::Vec3;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::Primitive;
use crate::components::{Collider, Shape};
use crate::geometry::RawMesh;
use crate::model::gltf::document::{index, number};

/// Where a collider's size or triangles come from.
pub enum Form {
    /// The collider's own fields say it all.
    Primitive,
    EndlessPlane,
    Mesh(usize),
    /// The meshes of a node and its descendants.
    MeshesOf(usize),
    Triangles(RawMesh),
}

pub struct Part {
    pub collider: Collider,
    pub form: Form,
}

/// A capsule or a cylinder, whose ends may differ in radius.
struct Round {
    is_capsule: bool,
    /// For a capsule, between the centres of its ends.
    height: f32,
    /// At the bottom and at the top.
    radii: [f32; 2],
}

impl Round {
    fn of(kind: &str, fields: &Json, height: f32, radius: f32) -> Self {
        Self {
            is_capsule: kind == "capsule",
            height: number(&fields["height"]).unwrap_or(height),
            radii: ["radiusBottom", "radiusTop"].map(|it| number(&fields[it]).unwrap_or(radius)),
        }
    }

    fn into_part(self, is_trigger: bool) -> Part {
        let (Self { is_capsule, height, radii }, plain) = (self, Collider::default());
        if radii[0] == radii[1] {
            let (shape, height) = match is_capsule {
                true => (Shape::Capsule, height + 2.0 * radii[0]),
                false => (Shape::Cylinder, height),
            };
            let collider = Collider { shape, height, radius: radii[0], is_trigger, ..plain };
            return Part { collider, form: Form::Primitive };
        }
        let unit = if is_capsule { Primitive::Sphere } else { Primitive::Cylinder }.geometry();
        let place = |vertex: &Vec3| {
            let (is_top, outward) =
                (vertex.y > 0.0, if is_capsule { *vertex } else { vertex.with_y(0.0) });
            let centre = Vec3::Y * if is_top { height } else { -height } / 2.0;
            (centre + outward * 2.0 * radii[usize::from(is_top)], crate::Attributes::default())
        };
        let hull =
            RawMesh::of(unit.vertices.iter().map(place).collect(), unit.triangles.clone(), None);
        Part::with_triangles(Form::Triangles(hull), true, is_trigger)
    }
}

impl Part {
    fn with_triangles(form: Form, is_convex: bool, is_trigger: bool) -> Self {
        let shape = if is_convex { Shape::Convex } else { Shape::Mesh };
        Self { collider: Collider { shape, is_trigger, ..Collider::default() }, form }
    }

    /// A box or a sphere, which all the extensions describe alike.
    fn simple(kind: &str, fields: &Json, is_trigger: bool) -> Option<Self> {
        let plain = Collider { is_trigger, ..Collider::default() };
        let collider = match kind {
            "box" => {
                let size = Vec3::deserialize(&fields["size"]).unwrap_or(plain.size);
                Collider { shape: Shape::Box, size, ..plain }
            }
            "sphere" => {
                let radius = number(&fields["radius"]).unwrap_or(plain.radius);
                Collider { shape: Shape::Sphere, radius, ..plain }
            }
            _ => return None,
        };
        Some(Self { collider, form: Form::Primitive })
    }

    /// A slab whose top is the plane.
    pub fn endless_plane(is_trigger: bool) -> Self {
        let slab = Collider { shape: Shape::Box, offset: Vec3::NEG_Y / 2.0, ..Collider::default() };
        Self { collider: Collider { is_trigger, ..slab }, form: Form::EndlessPlane }
    }

    /// A shape of `OMI_physics_shape` or `OMI_collider`.
    pub fn omi(shape: &Json, is_trigger: bool) -> Option<Self> {
        let kind = shape["type"].as_str()?;
        let fields = shape.get(kind).unwrap_or(shape);
        match kind {
            "capsule" | "cylinder" => {
                let mut round =
                    Round::of(kind, fields, if kind == "capsule" { 1.0 } else { 2.0 }, 0.5);
                // The earlier form, which Godot writes, has one radius and the whole height.
                if let Some(radius) = number(&fields["radius"]) {
                    let ends = if round.is_capsule { 2.0 * radius } else { 0.0 };
                    let height = number(&fields["height"]).unwrap_or(2.0) - ends;
                    round = Round { height, radii: [radius; 2], ..round };
                }
                Some(round.into_part(is_trigger))
            }
            "convex" | "hull" | "trimesh" => {
                let form = Form::Mesh(index(&fields["mesh"])?);
                Some(Self::with_triangles(form, kind != "trimesh", is_trigger))
            }
            _ => Self::simple(kind, fields, is_trigger),
        }
    }

    /// A shape of `KHR_implicit_shapes`.
    pub fn implicit(shape: &Json, is_trigger: bool) -> Option<Self> {
        let kind = shape["type"].as_str()?;
        let fields = &shape[kind];
        match kind {
            "capsule" | "cylinder" => {
                Some(Round::of(kind, fields, 0.5, 0.25).into_part(is_trigger))
            }
            "plane" => {
                let mut plane = Self::endless_plane(is_trigger);
                if let Some((x, z)) = number(&fields["sizeX"]).zip(number(&fields["sizeZ"])) {
                    (plane.collider.size, plane.form) = (Vec3::new(x, 1.0, z), Form::Primitive);
                }
                Some(plane)
            }
            _ => Self::simple(kind, fields, is_trigger),
        }
    }

    /// A `geometry` of `KHR_physics_rigid_bodies` that names a node or a mesh.
    pub fn khr_mesh(geometry: &Json, is_trigger: bool) -> Option<Self> {
        let form = index(&geometry["mesh"]).map(Form::Mesh);
        let form = form.or(index(&geometry["node"]).map(Form::MeshesOf))?;
        Some(Self::with_triangles(form, geometry["convexHull"] == true, is_trigger))
    }
}

//! The built-in meshes, each centred on the origin.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::{Arc, LazyLock};

use glam::{Vec2, Vec3};

use crate::Geometry;
use crate::fields::choice;

choice!(Primitive {
    Cube = "cube", Sphere = "sphere", Cylinder = "cylinder", Capsule = "capsule", Cone = "cone",
    Torus = "torus", Plane = "plane", Quad = "quad",
});

const SEGMENTS: u32 = 24;

impl Primitive {
    /// Names that `spawn` takes and that we draw as cubes, like any unknown name.
    pub const DECORATIONS: &[&str] =
        &["grass", "grass_tall", "fern", "flowers", "pebbles", "shell", "rock"];

    pub fn geometry(self) -> &'static Arc<Geometry> {
        static ALL: LazyLock<Vec<Arc<Geometry>>> = LazyLock::new(|| {
            let all = Primitive::WORDS.iter().filter_map(|word| Primitive::from_word(word));
            all.map(|primitive| Arc::new(primitive.build())).collect()
        });
        &ALL[self as usize]
    }

    fn build(self) -> Geometry {
        let point = Vec2::new;
        match self {
            Self::Cube => {
                let sides = [Vec3::X, Vec3::Y, Vec3::Z].into_iter().flat_map(|axis| [axis, -axis]);
                squares(sides.map(|normal| (normal / 2.0, normal)))
            }
            Self::Plane => squares([(Vec3::ZERO, Vec3::Y)]),
            Self::Quad => squares([(Vec3::ZERO, Vec3::Z)]),
            Self::Sphere => lathe(arc(Vec2::ZERO, 0.5, -FRAC_PI_2, PI)),
            Self::Torus => lathe(arc(point(0.35, 0.0), 0.15, 0.0, TAU)),
            Self::Cone => lathe([point(0.0, -0.5), point(0.5, -0.5), point(0.0, 0.5)]),
            Self::Cylinder => {
                lathe([point(0.0, -0.5), point(0.5, -0.5), point(0.5, 0.5), point(0.0, 0.5)])
            }
            Self::Capsule => {
                let bottom = arc(point(0.0, -0.25), 0.25, -FRAC_PI_2, FRAC_PI_2);
                lathe(bottom.chain(arc(point(0.0, 0.25), 0.25, 0.0, FRAC_PI_2)))
            }
        }
    }
}

/// Unit squares, each given by its centre and an axis that it faces.
fn squares(faces: impl IntoIterator<Item = (Vec3, Vec3)>) -> Geometry {
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for (centre, normal) in faces {
        let across = Vec3::new(normal.y, normal.z, normal.x) / 2.0;
        let up = normal.cross(across);
        let first = vertices.len() as u32;
        vertices
            .extend([-across - up, across - up, across + up, up - across].map(|it| centre + it));
        triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }
    Geometry::new(vertices, triangles)
}

fn arc(centre: Vec2, radius: f32, start: f32, sweep: f32) -> impl Iterator<Item = Vec2> {
    let steps = (sweep / TAU * SEGMENTS as f32).round();
    (0..=steps as u32)
        .map(move |step| centre + radius * Vec2::from_angle(start + sweep * step as f32 / steps))
}

/// Turns an outline of (radius, height) points, bottom first, about the Y axis.
fn lathe(outline: impl IntoIterator<Item = Vec2>) -> Geometry {
    let ring = |point: Vec2| {
        let circle = arc(Vec2::ZERO, point.x, 0.0, TAU).take(SEGMENTS as usize);
        circle.map(move |at| Vec3::new(at.x, point.y, -at.y))
    };
    let vertices: Vec<_> = outline.into_iter().flat_map(ring).collect();
    let triangles = (0..vertices.len() as u32 - SEGMENTS).flat_map(|here| {
        let next = here - here % SEGMENTS + (here + 1) % SEGMENTS;
        [[here, next, next + SEGMENTS], [here, next + SEGMENTS, here + SEGMENTS]]
    });
    let triangles = triangles.collect();
    Geometry::new(vertices, triangles)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solids_have_the_stated_size_and_face_outward() {
        let solids = [
            (Primitive::Cube, Vec3::ONE, 1.0),
            (Primitive::Sphere, Vec3::ONE, PI / 6.0),
            (Primitive::Cylinder, Vec3::ONE, PI / 4.0),
            (Primitive::Cone, Vec3::ONE, PI / 12.0),
            (Primitive::Capsule, Vec3::new(0.5, 1.0, 0.5), PI * 5.0 / 96.0),
            (Primitive::Torus, Vec3::new(1.0, 0.3, 1.0), 2.0 * PI * PI * 0.35 * 0.15 * 0.15),
        ];
        for (primitive, size, volume) in solids {
            let geometry = primitive.geometry();
            let signed: f32 = geometry.corners().map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
            assert!(geometry.bounds.size().abs_diff_eq(size, 1e-5), "{primitive:?}");
            assert!((signed / volume - 1.0).abs() < 0.04, "{primitive:?} holds {signed}");
        }
    }
}

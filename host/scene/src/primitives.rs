//! The built-in meshes, each centred on the origin.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::{Arc, LazyLock};

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::fields::choice;
use crate::{Attributes, Geometry};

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
            Self::Sphere => lathe([curve(Vec2::ZERO, 0.5, -FRAC_PI_2, PI)]),
            Self::Torus => lathe([curve(point(0.35, 0.0), 0.15, 0.0, TAU)]),
            Self::Cone => lathe(lines(&[point(0.0, -0.5), point(0.5, -0.5), point(0.0, 0.5)])),
            Self::Cylinder => lathe(lines(&[
                point(0.0, -0.5),
                point(0.5, -0.5),
                point(0.5, 0.5),
                point(0.0, 0.5),
            ])),
            Self::Capsule => {
                let bottom = curve(point(0.0, -0.25), 0.25, -FRAC_PI_2, FRAC_PI_2);
                lathe([[bottom, curve(point(0.0, 0.25), 0.25, 0.0, FRAC_PI_2)].concat()])
            }
        }
    }
}

/// Unit squares, each given by its centre and an axis that it faces.
fn squares(faces: impl IntoIterator<Item = (Vec3, Vec3)>) -> Geometry {
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for (centre, normal) in faces {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z * normal.y };
        let corner = |[u, v]: [f32; 2]| {
            let attributes = Attributes { normal, uv: Vec2::new(u, v), ..Attributes::default() };
            (centre + up.cross(normal) * (u - 0.5) + up * (0.5 - v), attributes)
        };
        let first = vertices.len() as u32;
        vertices.extend([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(corner));
        triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }
    Geometry::new(vertices, triangles)
}

/// A smooth part of a lathe profile: (radius, height) points from the bottom up, each with its
/// normal.
type ProfileSegment = Vec<(Vec2, Vec2)>;

fn curve(centre: Vec2, radius: f32, start: f32, sweep: f32) -> ProfileSegment {
    let steps = (sweep / TAU * SEGMENTS as f32).round();
    let normals =
        (0..=steps as u32).map(|step| Vec2::from_angle(start + sweep * step as f32 / steps));
    normals.map(|normal| (centre + radius * normal, normal)).collect()
}

fn lines(points: &[Vec2]) -> impl Iterator<Item = ProfileSegment> {
    points.windows(2).map(|ends| {
        let normal = -(ends[1] - ends[0]).perp().normalize();
        vec![(ends[0], normal), (ends[1], normal)]
    })
}

/// Turns an outline about the Y axis.
fn lathe(outline: impl IntoIterator<Item = ProfileSegment>) -> Geometry {
    const RING: u32 = SEGMENTS + 1;
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for segment in outline {
        let first = vertices.len() as u32;
        for (point, normal) in &segment {
            vertices.extend((0..RING).map(|step| {
                let way = Vec2::from_angle(TAU * (step % SEGMENTS) as f32 / SEGMENTS as f32);
                let turned = |it: &Vec2| Vec3::new(it.x * way.x, it.y, -it.x * way.y);
                let is_cap = segment.iter().all(|(_, normal)| normal.x == 0.0);
                let around = Vec2::new(step as f32 / SEGMENTS as f32, 0.5 - point.y);
                let uv = if is_cap { turned(point).xz() + 0.5 } else { around };
                (turned(point), Attributes { normal: turned(normal), uv, ..Attributes::default() })
            }));
        }
        let corners = (first..vertices.len() as u32 - RING).filter(|at| at % RING < SEGMENTS);
        triangles.extend(
            corners.flat_map(|at| [[at, at + 1, at + 1 + RING], [at, at + 1 + RING, at + RING]]),
        );
    }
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

//! The geometry that a game's processes have sent, shared by all its sessions.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::Vec3;
use playcrew_project::locked;
use playcrew_scene::{Attributes, Geometry};

use crate::protocol::Shape;

#[derive(Clone)]
pub struct Mesh {
    pub geometry: Arc<Geometry>,
    pub is_convex: bool,
}

#[derive(Default)]
pub struct Shapes(Mutex<BTreeMap<String, Mesh>>);

fn points(text: &str) -> Option<Vec<Vec3>> {
    let bytes = BASE64_STANDARD.decode(text).ok()?;
    let numbers = Vec::from_iter(bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)));
    let points = Vec::from_iter(numbers.as_chunks().0.iter().map(|it| Vec3::from_array(*it)));
    points.iter().all(|it| it.is_finite()).then_some(points)
}

fn mesh(shape: &Shape) -> Option<Mesh> {
    let (vertices, triangles) = match shape {
        Shape::Hull(text) => parry3d::transformation::try_convex_hull(&points(text)?).ok()?,
        Shape::Triangles(text) => {
            let corners = points(text)?;
            let faces = (0..corners.len() as u32 / 3).map(|it| [0, 1, 2].map(|at| 3 * it + at));
            (corners, faces.collect())
        }
    };
    let vertices = vertices.into_iter().map(|it| (it, Attributes::default())).collect();
    let (geometry, is_convex) =
        (Geometry::new(vertices, triangles), matches!(shape, Shape::Hull(_)));
    (!geometry.triangles.is_empty()).then(|| Mesh { geometry: Arc::new(geometry), is_convex })
}

impl Shapes {
    pub fn add(&self, shapes: BTreeMap<String, Shape>) {
        for (key, shape) in shapes {
            if let (None, Some(mesh)) = (self.get(&key), mesh(&shape)) {
                locked(&self.0).entry(key).or_insert(mesh);
            }
        }
    }

    /// `None` for a shape with no volume or area.
    pub fn get(&self, key: &str) -> Option<Mesh> {
        locked(&self.0).get(key).cloned()
    }
}

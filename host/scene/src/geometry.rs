//! Triangles, and what it takes to draw them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};
use playcrew_project::{Code, Error, Result};

use crate::fields::is_in_range;

use crate::{Bounds, Material};

pub(crate) const MAX_TRIANGLES: usize = 5_000_000;

pub(crate) fn check_triangles(count: usize) -> Result<()> {
    if count > MAX_TRIANGLES {
        let message = format!("a model has at most {MAX_TRIANGLES} triangles");
        return Err(Code::TooLarge.error(message).hint("split or simplify it"));
    }
    Ok(())
}

/// Encoded images that a model's file holds, by the names that its materials use.
pub type EmbeddedImages = Arc<BTreeMap<String, Arc<[u8]>>>;

#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    /// Zero where faces are flat.
    pub normal: Vec3,
    pub uv: Vec2,
    /// In linear RGB.
    pub color: Vec3,
}

impl Default for Attributes {
    fn default() -> Self {
        Self { normal: Vec3::ZERO, uv: Vec2::ZERO, color: Vec3::ONE }
    }
}

/// Consecutive triangles that share a material.
#[derive(Debug)]
pub struct Part {
    pub triangles: Range<usize>,
    pub material: Option<Arc<Material>>,
}

#[derive(Debug)]
pub struct Geometry {
    pub vertices: Vec<Vec3>,
    /// One for each vertex.
    pub attributes: Vec<Attributes>,
    pub triangles: Vec<[u32; 3]>,
    pub parts: Vec<Part>,
    pub images: EmbeddedImages,
    pub bounds: Bounds,
}

impl Geometry {
    pub fn new(vertices: Vec<(Vec3, Attributes)>, triangles: Vec<[u32; 3]>) -> Self {
        let triangles = triangles.into_iter().map(|it| (it, None)).collect();
        RawMesh { vertices, triangles }.finish(&[], EmbeddedImages::default())
    }

    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize]))
    }
}

/// Triangles as they were read from a file, before degenerate ones are dropped.
#[derive(Clone, Debug, Default)]
pub(crate) struct RawMesh {
    pub vertices: Vec<(Vec3, Attributes)>,
    /// Each with the number of its material.
    pub triangles: Vec<([u32; 3], Option<usize>)>,
}

impl RawMesh {
    pub fn of(
        vertices: Vec<(Vec3, Attributes)>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
        material: Option<usize>,
    ) -> Self {
        Self { vertices, triangles: triangles.into_iter().map(|it| (it, material)).collect() }
    }

    pub fn add(&mut self, other: Self) -> Result<()> {
        let mut used = other.triangles.iter().flat_map(|(triangle, _)| triangle);
        if used.any(|index| *index as usize >= other.vertices.len()) {
            return Err(invalid_model("a face uses a vertex that does not exist"));
        }
        if !other.vertices.iter().all(|(position, _)| is_in_range(*position)) {
            return Err(invalid_model("a vertex is not a number (NaN), or is absurdly far away"));
        }
        let vertices = self.vertices.len() + other.vertices.len();
        check_triangles((self.triangles.len() + other.triangles.len()).max(vertices / 3))?;
        let first = self.vertices.len() as u32;
        let renumbered = |(it, material): ([u32; 3], _)| (it.map(|index| first + index), material);
        let sanitized = |(position, it): (Vec3, Attributes)| {
            let uv = if it.uv.is_finite() { it.uv } else { Vec2::ZERO };
            let color = it.color.max(Vec3::ZERO).min(Vec3::ONE);
            (position, Attributes { normal: it.normal.normalize_or_zero(), uv, color })
        };
        self.vertices.extend(other.vertices.into_iter().map(sanitized));
        self.triangles.extend(other.triangles.into_iter().map(renumbered));
        Ok(())
    }

    pub fn transformed(mut self, matrix: Affine3A) -> Self {
        let for_normals = matrix.matrix3.inverse().transpose();
        for (position, attributes) in &mut self.vertices {
            *position = matrix.transform_point3(*position);
            attributes.normal = (for_normals * attributes.normal).normalize_or_zero();
        }
        if matrix.matrix3.determinant() < 0.0 {
            self.triangles.iter_mut().for_each(|(triangle, _)| triangle.reverse());
        }
        self
    }

    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::of_points(self.vertices.iter().map(|(position, _)| *position))
    }

    /// Drops triangles with no area, and vertices that no triangle uses.
    pub fn finish(mut self, materials: &[Arc<Material>], images: EmbeddedImages) -> Geometry {
        self.triangles.retain(|(triangle, _)| {
            let [a, b, c] = triangle.map(|index| self.vertices[index as usize].0);
            (b - a).cross(c - a).length()
                > 1e-6 * (b - a).length_squared().max((c - a).length_squared())
        });
        let (mut parts, mut start) = (Vec::new(), 0);
        for run in self.triangles.chunk_by(|a, b| a.1 == b.1) {
            let material = run[0].1.and_then(|number| materials.get(number)).cloned();
            parts.push(Part { triangles: start..start + run.len(), material });
            start += run.len();
        }
        let mut triangles: Vec<_> = self.triangles.iter().map(|(it, _)| *it).collect();
        let (mut kept, mut renumbered) = (Vec::new(), vec![None; self.vertices.len()]);
        for index in triangles.as_flattened_mut() {
            *index = *renumbered[*index as usize].get_or_insert_with(|| {
                kept.push(self.vertices[*index as usize]);
                kept.len() as u32 - 1
            });
        }
        let (vertices, attributes): (Vec<_>, _) = kept.into_iter().unzip();
        let bounds = Bounds::of_points(vertices.iter().copied())
            .unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ZERO));
        Geometry { vertices, attributes, triangles, parts, images, bounds }
    }
}

pub(crate) fn invalid_model(why: impl std::fmt::Display) -> Error {
    Code::InvalidFile.error(why.to_string()).hint("mend the model, and export it again")
}

//! Triangles, packed small enough for a page.

use base64::Engine;
use glam::Vec3;
use playcrew_scene::Bounds;
use serde::Serialize;

pub type Triangle = [Vec3; 3];

#[derive(Serialize)]
pub struct Shape {
    min: Vec3,
    size: Vec3,
    /// Base64 of a little-endian `u16` for each coordinate, as a share of `size`.
    corners: String,
}

impl Shape {
    /// `None` if there is nothing to draw.
    pub fn new(triangles: &[Triangle]) -> Option<Self> {
        let corners = || triangles.iter().filter(|it| it.iter().all(|it| it.is_finite())).flatten();
        let bounds = Bounds::of_points(corners().copied())?;
        let (min, size) = (bounds.min, bounds.size().max(Vec3::splat(1e-3)));
        let steps = corners().flat_map(|it| ((*it - min) / size * 65535.0).round().to_array());
        let bytes = Vec::from_iter(steps.flat_map(|it| (it as u16).to_le_bytes()));
        Some(Self { min, size, corners: base64::prelude::BASE64_STANDARD.encode(bytes) })
    }
}

/// Keeps the `limit` items that `cost` is least for.
pub fn keep_cheapest<T>(all: &mut Vec<T>, limit: usize, cost: impl Fn(&T) -> f32) {
    if all.len() > limit {
        all.select_nth_unstable_by(limit, |a, b| cost(a).total_cmp(&cost(b)));
        all.truncate(limit);
    }
}

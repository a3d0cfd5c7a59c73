//! Pictures without a graphics adapter, by casting rays. They have no bloom and no normal maps.

mod grading;
mod shading;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::rays::{BvhCache, Tracer};
use shading::Shader;

/// A pixel that differs from a neighbour by more than this is on an edge, and gets more rays.
const EDGE_THRESHOLD: f32 = 0.06;
const OFFSETS: [[f32; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

/// RGBA, row by row.
pub fn draw(frame: &Frame, bvh_cache: &mut BvhCache) -> Vec<u8> {
    let items = frame
        .draws
        .iter()
        .map(|it| (&it.geometry, it.geometry.parts[it.part].triangles.clone(), it.matrix));
    let shader = Shader::new(frame, Tracer::new(items, bvh_cache));
    let (size, width) = (frame.shot.size, frame.shot.size.x as usize);
    let corner = |at: usize| Vec2::new((at % width) as f32, (at / width) as f32);
    let shade = |pixel: Vec2| grading::grade(frame, shader.pixel(pixel), pixel / size.as_vec2());
    let count = size.element_product() as usize;
    let first: Vec<_> = (0..count).into_par_iter().map(|at| shade(corner(at) + 0.5)).collect();
    let refined = |at: usize| {
        let mut around = [at + 1, at + width, at.wrapping_sub(1), at.wrapping_sub(width)]
            .into_iter()
            .filter_map(|it| first.get(it));
        let color = match frame.shot.is_antialiased
            && around.any(|it| !it.abs_diff_eq(first[at], EDGE_THRESHOLD))
        {
            true => OFFSETS.map(|it| shade(corner(at) + Vec2::from(it))).iter().sum::<Vec3>() / 4.0,
            false => first[at],
        };
        color.extend(1.0).to_array().map(|it| (it * 255.0).round() as u8)
    };
    (0..count).into_par_iter().map(refined).collect::<Vec<_>>().into_flattened()
}

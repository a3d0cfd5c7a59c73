//! A square of heights, as ground that is 1 across and 0 to 1 high.

use glam::{Vec2, Vec3};
use playcrew_project::{Code, ProjectPath, Result};

use crate::{Attributes, Geometry, Inputs, picture};

/// The heights row by row, and how many make a side.
fn read(path: &ProjectPath, inputs: &mut Inputs) -> Result<(Vec<f32>, usize)> {
    let invalid = |why: &str| {
        Code::InvalidFile.error(format!("the heightmap {path} {why}")).hint(
            "export a square: 16-bit little-endian heights as .r16 or .raw, or 0 to 1 as .hdr",
        )
    };
    let (heights, side): (Vec<_>, _) = match path.extension().as_str() {
        "r16" | "raw" => {
            let bytes = inputs.required("heightmap", path)?;
            let height = |it: &[u8; 2]| f32::from(u16::from_le_bytes(*it)) / f32::from(u16::MAX);
            (bytes.as_chunks().0.iter().map(height).collect(), bytes.len().div_ceil(2).isqrt())
        }
        "hdr" => {
            let image = picture::decode(path.as_str(), &inputs.required("heightmap", path)?)?;
            let side = image.width() as usize;
            (image.into_rgb32f().pixels().map(|it| it[0].clamp(0.0, 1.0)).collect(), side)
        }
        _ => return Err(invalid("is of a kind that is not supported")),
    };
    if side < 2 || side * side != heights.len() {
        return Err(invalid("is not square, or is cut short"));
    }
    Ok((heights, side))
}

pub(super) fn load(path: &ProjectPath, resolution: usize, inputs: &mut Inputs) -> Result<Geometry> {
    let (heights, side) = read(path, inputs)?;
    let count = resolution.clamp(2, side);
    let height = |x: usize, z: usize| heights[z.min(side - 1) * side + x.min(side - 1)];
    let vertex = |index: usize| {
        let [u, v] = [index % count, index / count].map(|it| it as f32 / (count - 1) as f32);
        let [x, z] = [u, v].map(|it| it * (side - 1) as f32);
        let blend = |a: f32, b: f32, t: f32| a + (b - a) * t.fract();
        let row = |z| blend(height(x as usize, z), height(x as usize + 1, z), x);
        let position = Vec3::new(u - 0.5, blend(row(z as usize), row(z as usize + 1), z), v - 0.5);
        (position, Attributes { uv: Vec2::new(u, v), ..Attributes::default() })
    };
    let cells = (0..count * (count - 1)).filter(|index| index % count < count - 1);
    let triangles = cells
        .flat_map(|at| [[at, at + count, at + 1], [at + 1, at + count, at + count + 1]])
        .map(|it| it.map(|index| index as u32));
    Ok(Geometry::new((0..count * count).map(vertex).collect(), triangles.collect()))
}

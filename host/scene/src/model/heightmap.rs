//! A square of 16-bit heights, as ground that is 1 across and 0 to 1 high.

use glam::Vec3;
use playcrew_project::{Code, ProjectPath, Result};

use super::Geometry;
use crate::Inputs;

pub(super) fn load(path: &ProjectPath, resolution: usize, inputs: &mut Inputs) -> Result<Geometry> {
    let invalid = |why: &str| {
        Code::InvalidFile
            .error(format!("the heightmap {path} {why}"))
            .hint("export it as a square of 16-bit little-endian heights, in a .r16 or .raw file")
    };
    if !["r16", "raw"].contains(&path.extension().as_str()) {
        return Err(invalid("is of a kind that is not supported"));
    }
    let bytes = inputs.required("heightmap", path)?;
    let (heights, side) = (bytes.as_chunks::<2>().0, (bytes.len() / 2).isqrt());
    if side < 2 || side * side * 2 != bytes.len() {
        return Err(invalid("is not square, or is cut short"));
    }
    let count = resolution.clamp(2, side);
    let height = |x: usize, z: usize| {
        f32::from(u16::from_le_bytes(heights[z.min(side - 1) * side + x.min(side - 1)]))
            / f32::from(u16::MAX)
    };
    let vertex = |index: usize| {
        let [u, v] = [index % count, index / count].map(|it| it as f32 / (count - 1) as f32);
        let [x, z] = [u, v].map(|it| it * (side - 1) as f32);
        let blend = |a: f32, b: f32, t: f32| a + (b - a) * t.fract();
        let row = |z| blend(height(x as usize, z), height(x as usize + 1, z), x);
        Vec3::new(u - 0.5, blend(row(z as usize), row(z as usize + 1), z), v - 0.5)
    };
    let cells = (0..count * (count - 1)).filter(|index| index % count < count - 1);
    let triangles = cells
        .flat_map(|at| [[at, at + count, at + 1], [at + 1, at + count, at + count + 1]])
        .map(|it| it.map(|index| index as u32));
    Ok(Geometry::new((0..count * count).map(vertex).collect(), triangles.collect()))
}

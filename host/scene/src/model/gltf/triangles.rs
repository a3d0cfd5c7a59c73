//! The vertices and faces of a glTF mesh.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::{Mode, Semantic};
use playcrew_project::Result;

use super::MaterialData;
use crate::Attributes;
use crate::geometry::{MAX_TRIANGLES, RawMesh, invalid_model};

const FRACTIONS: [DataType; 3] = [DataType::U8, DataType::U16, DataType::F32];

pub(super) fn read(
    mesh: &gltf::Mesh,
    buffers: &[Arc<[u8]>],
    materials: &MaterialData,
) -> Result<RawMesh> {
    let mut raw_mesh = RawMesh::default();
    for primitive in mesh.primitives() {
        raw_mesh.add(read_primitive(&primitive, buffers, materials)?)?;
    }
    Ok(raw_mesh)
}

fn read_primitive(
    it: &gltf::Primitive,
    buffers: &[Arc<[u8]>],
    materials: &MaterialData,
) -> Result<RawMesh> {
    let cut_short = || invalid_model("its vertex data is cut short, sparse or of the wrong type");
    let has = |semantic, types: &[DataType], dimensions: &[Dimensions]| {
        let accessor = it.get(&semantic);
        dimensions
            .iter()
            .any(|size| accessor.as_ref().is_some_and(|it| is_readable(it, types, *size)))
    };
    let whole = [DataType::U8, DataType::U16, DataType::U32];
    if !has(Semantic::Positions, &[DataType::F32], &[Dimensions::Vec3])
        || it.indices().is_some_and(|it| !is_readable(&it, &whole, Dimensions::Scalar))
    {
        return Err(cut_short());
    }
    let reader = it.reader(|buffer| buffers.get(buffer.index()).map(AsRef::as_ref));
    let positions = reader.read_positions().ok_or_else(cut_short)?;
    let mut vertices: Vec<_> = positions.map(|it| (it.into(), Attributes::default())).collect();

    let (material, (set, mapping)) =
        (it.material().index(), materials.mapping(it.material().index()));
    if has(Semantic::Normals, &[DataType::F32], &[Dimensions::Vec3]) {
        let normals = reader.read_normals().into_iter().flatten();
        vertices.iter_mut().zip(normals).for_each(|(it, normal)| it.1.normal = normal.into());
    }
    if has(Semantic::TexCoords(set), &FRACTIONS, &[Dimensions::Vec2]) {
        let all = reader.read_tex_coords(set).into_iter().flat_map(|it| it.into_f32());
        let mapped = all.map(|uv| mapping.transform_point2(Vec2::from(uv)));
        vertices.iter_mut().zip(mapped).for_each(|(it, uv)| it.1.uv = uv);
    }
    if has(Semantic::Colors(0), &FRACTIONS, &[Dimensions::Vec3, Dimensions::Vec4]) {
        let colors = reader.read_colors(0).into_iter().flat_map(|it| it.into_rgb_f32());
        vertices.iter_mut().zip(colors).for_each(|(it, color)| it.1.color = Vec3::from(color));
    }

    let indices: Vec<u32> = match it.indices() {
        Some(_) => reader.read_indices().ok_or_else(cut_short)?.into_u32().collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    let runs = indices.windows(3);
    let triangles: Vec<[u32; 3]> = match it.mode() {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleStrip => {
            runs.enumerate().map(|(at, run)| [run[at % 2], run[1 - at % 2], run[2]]).collect()
        }
        Mode::TriangleFan => runs.map(|run| [indices[0], run[1], run[2]]).collect(),
        _ => return Ok(RawMesh::default()),
    };
    Ok(RawMesh::of(vertices, triangles, material))
}

/// Whether an accessor is safe to read. The library's readers panic on the others.
pub(super) fn is_readable(
    accessor: &gltf::Accessor,
    types: &[DataType],
    dimensions: Dimensions,
) -> bool {
    let fits = |view: gltf::buffer::View| {
        view.stride().is_none_or(|stride| stride >= accessor.size())
            && [view.offset(), view.length(), accessor.offset()].iter().all(|it| *it < 1 << 31)
    };
    types.contains(&accessor.data_type())
        && accessor.dimensions() == dimensions
        && (1..=3 * MAX_TRIANGLES).contains(&accessor.count())
        && accessor.sparse().is_none()
        && accessor.view().is_some_and(fits)
}

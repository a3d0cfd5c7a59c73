//! glTF and GLB, with their nodes flattened to one mesh.

use std::sync::Arc;

use base64::Engine;
use glam::{Mat4, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::{Mode, Semantic};
use playcrew_project::{ProjectPath, Result};

use super::{Soup, broken};
use crate::Inputs;

/// Extensions that change how vertices are stored. The others only change how a model looks.
const COMPRESSIONS: [&str; 3] = ["draco", "meshopt", "mesh_quantization"];

pub(super) fn read(path: &ProjectPath, bytes: &[u8], inputs: &mut Inputs) -> Result<Soup> {
    let gltf::Gltf { document, blob } = parse(bytes)?;
    let blob: Option<Arc<[u8]>> = blob.map(Arc::from);
    let buffers = document.buffers().map(|buffer| match buffer.source() {
        gltf::buffer::Source::Bin => {
            blob.clone().ok_or_else(|| broken("its binary part is missing"))
        }
        gltf::buffer::Source::Uri(uri) => {
            match uri.strip_prefix("data:").and_then(|it| it.split_once(',')) {
                Some((_, data)) => {
                    base64::prelude::BASE64_STANDARD.decode(data).map(Arc::from).map_err(broken)
                }
                None => {
                    let file = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
                    inputs.required("buffer", &path.sibling(&file)?)
                }
            }
        }
    });
    let buffers = buffers.collect::<Result<Vec<_>>>()?;

    let scene = document.default_scene().or_else(|| document.scenes().next());
    let mut waiting: Vec<_> =
        scene.iter().flat_map(|it| it.nodes()).map(|it| (it, Mat4::IDENTITY)).collect();
    let mut visited = vec![false; document.nodes().len()];
    let mut soup = Soup::default();
    while let Some((node, above)) = waiting.pop() {
        if std::mem::replace(&mut visited[node.index()], true) {
            return Err(broken("its nodes do not form a tree"));
        }
        let matrix = above * Mat4::from_cols_array_2d(&node.transform().matrix());
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            add_primitive(&mut soup, &primitive, matrix, &buffers)?;
        }
        waiting.extend(node.children().map(|child| (child, matrix)));
    }
    Ok(soup)
}

fn parse(bytes: &[u8]) -> Result<gltf::Gltf> {
    let is_binary = bytes.starts_with(b"glTF");
    // The library subtracts its header's size from the stated length unchecked.
    if is_binary && bytes.get(8..12).is_none_or(|length| length[0] < 12 && length[1..] == [0; 3]) {
        return Err(broken("its header is damaged"));
    }
    let text = (!is_binary).then(|| encoding_rs::UTF_8.decode(bytes).0);
    let bytes = text.as_ref().map_or(bytes, |text| text.as_bytes());
    let gltf::Gltf { document, blob } =
        gltf::Gltf::from_slice_without_validation(bytes).map_err(broken)?;
    let mut root = document.into_json();
    let required = std::mem::take(&mut root.extensions_required);
    if let Some(name) = required.iter().find(|name| COMPRESSIONS.iter().any(|it| name.contains(it)))
    {
        return Err(broken(format!("it needs the extension {name}, which is not supported")));
    }
    // Its validation indexes with these before it checks them.
    let mut used =
        root.meshes.iter().flat_map(|it| &it.primitives).flat_map(|it| it.attributes.values());
    if used.any(|accessor| accessor.value() >= root.accessors.len()) {
        return Err(broken("a mesh uses an accessor that does not exist"));
    }
    Ok(gltf::Gltf { document: gltf::Document::from_json(root).map_err(broken)?, blob })
}

fn add_primitive(
    soup: &mut Soup,
    primitive: &gltf::Primitive,
    matrix: Mat4,
    buffers: &[Arc<[u8]>],
) -> Result<()> {
    let cut_short = || broken("its vertex data is cut short or of the wrong type");
    let whole = [DataType::U8, DataType::U16, DataType::U32];
    if !primitive
        .get(&Semantic::Positions)
        .is_some_and(|it| is_readable(&it, &[DataType::F32], Dimensions::Vec3))
        || primitive.indices().is_some_and(|it| !is_readable(&it, &whole, Dimensions::Scalar))
    {
        return Err(cut_short());
    }
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(AsRef::as_ref));
    let positions = reader.read_positions().ok_or_else(cut_short)?;
    let vertices: Vec<_> =
        positions.map(|it| matrix.transform_point3(Vec3::from_array(it))).collect();
    let indices: Vec<u32> = match primitive.indices() {
        Some(_) => reader.read_indices().ok_or_else(cut_short)?.into_u32().collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    let runs = indices.windows(3);
    let mut triangles: Vec<[u32; 3]> = match primitive.mode() {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleStrip => {
            runs.enumerate().map(|(at, run)| [run[at % 2], run[1 - at % 2], run[2]]).collect()
        }
        Mode::TriangleFan => runs.map(|run| [indices[0], run[1], run[2]]).collect(),
        _ => return Ok(()),
    };
    if matrix.determinant() < 0.0 {
        triangles.iter_mut().for_each(|triangle| triangle.reverse());
    }
    soup.add(vertices, triangles, primitive.material().index())
}

/// The library's readers panic on what this refuses.
fn is_readable(accessor: &gltf::Accessor, types: &[DataType], dimensions: Dimensions) -> bool {
    let fits = |view: gltf::buffer::View| {
        view.stride().is_none_or(|stride| stride >= accessor.size())
            && [view.offset(), view.length(), accessor.offset()].iter().all(|it| *it < 1 << 31)
    };
    types.contains(&accessor.data_type())
        && accessor.dimensions() == dimensions
        && (1..=3 * super::MAX_TRIANGLES).contains(&accessor.count())
        && accessor.sparse().is_none()
        && accessor.view().is_some_and(fits)
}

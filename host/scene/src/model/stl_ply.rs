//! STL and PLY, which hold one mesh and no materials.

use glam::Vec3;
use playcrew_project::Result;
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{DefaultElement, Property};

use crate::geometry::{RawMesh, check_triangles, invalid_model};
use crate::{Attributes, Color};

pub(super) fn read_stl(bytes: &[u8]) -> Result<RawMesh> {
    let mesh = stl_io::read_stl(&mut std::io::Cursor::new(bytes)).map_err(invalid_model)?;
    let vertices = mesh.vertices.iter().map(|it| (it.0.into(), Attributes::default()));
    let faces = mesh.faces.iter().map(|face| face.vertices.map(|index| index as u32));
    Ok(RawMesh::of(vertices.collect(), faces, None))
}

pub(super) fn read_ply(mut bytes: &[u8]) -> Result<RawMesh> {
    let parser = Parser::<DefaultElement>::new();
    let (size, mut reader) = (bytes.len(), ply_rs_bw::parser::Reader::new(&mut bytes));
    let header = parser.read_header(&mut reader).map_err(invalid_model)?;
    // The library sets memory aside for whatever the header claims.
    if header.elements.values().any(|element| element.count > size) {
        return Err(invalid_model("it is cut short"));
    }
    let count = |name: &str| header.elements.get(name).map_or(0, |it| it.count);
    check_triangles(count("face").max(count("vertex") / 3))?;
    let payload = parser.read_payload(&mut reader, &header).map_err(invalid_model)?;
    let all = |name: &str| payload.get(name).into_iter().flatten();
    let vertex = |it: &DefaultElement| {
        let vector = |keys: [&str; 3]| {
            let [x, y, z] = keys.map(|key| it.get(key).and_then(number));
            Some(Vec3::new(x?, y?, z?))
        };
        let color =
            vector(["red", "green", "blue"]).map(|rgb| Color((rgb / 255.0).extend(1.0).into()));
        let attributes = Attributes {
            normal: vector(["nx", "ny", "nz"]).unwrap_or_default(),
            color: color.map_or(Vec3::ONE, Color::linear),
            ..Attributes::default()
        };
        (vector(["x", "y", "z"]).unwrap_or(Vec3::NAN), attributes)
    };
    let fans = all("face").flat_map(|it| {
        let corners =
            it.get("vertex_indices").or(it.get("vertex_index")).map_or(Vec::new(), indices);
        (2..corners.len()).map(move |at| [corners[0], corners[at - 1], corners[at]])
    });
    Ok(RawMesh::of(all("vertex").map(vertex).collect(), fans, None))
}

fn number(property: &Property) -> Option<f32> {
    match property {
        Property::Float(it) => Some(*it),
        Property::Double(it) => Some(*it as f32),
        Property::Int(it) => Some(*it as f32),
        Property::UChar(it) => Some((*it).into()),
        _ => None,
    }
}

fn indices(property: &Property) -> Vec<u32> {
    match property {
        Property::ListUInt(all) => all.clone(),
        Property::ListInt(all) => all.iter().map(|it| *it as u32).collect(),
        Property::ListUShort(all) => all.iter().map(|it| (*it).into()).collect(),
        _ => Vec::new(),
    }
}

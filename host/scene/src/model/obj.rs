//! Wavefront OBJ, and its MTL.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::Read;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use indexmap::IndexSet;
use playcrew_project::{ProjectPath, Result, decode_text};

use super::file::{Fetch, ModelFile, Node, Shape};
use crate::geometry::{RawMesh, check_triangles, invalid_model};
use crate::{Attributes, Color, Material};

/// In radians, between a face and its corner's normal.
const HARD_EDGE_ANGLE: f32 = 0.4;
const USED_MATERIALS: &str = "(used)";

pub(super) fn read(path: &ProjectPath, bytes: &[u8], fetch: Fetch) -> Result<ModelFile> {
    // Exporters write names and comments in local encodings, so invalid bytes are no error.
    let text = decode_text(bytes).0;
    // Counted first, since the parser would take many times the file's size in memory.
    let faces = text.lines().map(str::split_whitespace).filter_map(|mut words| {
        (words.next() == Some("f")).then(|| words.count().saturating_sub(2))
    });
    check_triangles(faces.sum())?;
    let text = name_all_materials(&text);
    let mut unread = text.as_bytes();
    // The parser forgets the name of a material that no library has, so it is first given a
    // library that has them all.
    let used = IndexSet::<&str>::from_iter(text.lines().filter_map(material_name));
    let header = format!("mtllib {USED_MATERIALS}\n");
    let options =
        tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    let (fetch, warnings) = (RefCell::new(fetch), RefCell::new(Vec::new()));
    let loaded = tobj::load_obj_buf(&mut header.as_bytes().chain(&mut unread), &options, |name| {
        let name = name.to_string_lossy();
        if name == USED_MATERIALS {
            let named = |it: &&str| tobj::Material { name: (*it).into(), ..Default::default() };
            let numbers = used.iter().enumerate().map(|(at, it)| ((*it).into(), at));
            return Ok((used.iter().map(named).collect(), numbers.collect()));
        }
        let library = fetch.borrow_mut()("material library", &name)
            .map_err(|it| it.message)
            .and_then(|bytes| {
                tobj::load_mtl_buf(&mut decode_text(&bytes).0.as_bytes())
                    .map_err(|cause| format!("the material library {name} cannot be read: {cause}"))
            });
        Ok(library.map_err(|why| warnings.borrow_mut().push(why)).unwrap_or_default())
    });
    let (models, materials) = loaded.map_err(|cause| {
        let line = text[..text.len() - unread.len()].lines().count();
        invalid_model(format!("line {line}: {cause}"))
    })?;
    let mut file = ModelFile { warnings: warnings.into_inner(), ..ModelFile::default() };
    let materials = materials.unwrap_or_default();
    for material in materials.iter().skip(used.len()) {
        let converted = convert(material, path, &mut file);
        file.materials.push(Arc::new(converted));
    }
    // An object is split wherever its material changes.
    for pieces in models.chunk_by(|a, b| a.name == b.name) {
        let (name, mut raw_mesh) = (&pieces[0].name, RawMesh::default());
        pieces
            .iter()
            .try_for_each(|it| raw_mesh.add(triangles(&it.mesh, used.len())))
            .map_err(|it| it.at(name))?;
        let pivot = raw_mesh.bounds().map_or(Vec3::ZERO, |it| it.centre());
        file.nodes.push(Node { mesh: Some(file.meshes.len()), ..Node::named(name) });
        let material_of =
            |it: &tobj::Model| Some(materials.get(it.mesh.material_id?)?.name.clone());
        let material_names = pieces.iter().map(|it| material_of(it).unwrap_or_default()).collect();
        file.meshes.push(Shape { name: name.clone(), raw_mesh, pivot, material_names });
    }
    Ok(file)
}

fn material_name(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix("usemtl")?;
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim())
}

/// The parser refuses a `usemtl` with no name, which exporters write for a face with no material.
fn name_all_materials(text: &str) -> Cow<'_, str> {
    let has_no_name = |line: &str| material_name(line) == Some("");
    if !text.lines().any(has_no_name) {
        return text.into();
    }
    text.split_inclusive('\n')
        .map(|it| if has_no_name(it) { "usemtl (none)\n" } else { it })
        .collect()
}

/// Each corner has its own vertex, since OBJ numbers positions, normals and coordinates apart. The
/// parser's first `stand_ins` materials are only names.
fn triangles(mesh: &tobj::Mesh, stand_ins: usize) -> RawMesh {
    fn pick<const N: usize>(all: &[f32], numbers: &[u32], at: usize) -> Option<[f32; N]> {
        all.as_chunks().0.get(*numbers.get(at)? as usize).copied()
    }
    let vertex = |at: usize| {
        let attributes = Attributes {
            normal: pick(&mesh.normals, &mesh.normal_indices, at).map_or(Vec3::ZERO, Vec3::from),
            uv: pick(&mesh.texcoords, &mesh.texcoord_indices, at)
                .map_or(Vec2::ZERO, |[u, v]| Vec2::new(u, 1.0 - v)),
            color: pick(&mesh.vertex_color, &mesh.indices, at).map_or(Vec3::ONE, Vec3::from),
        };
        (pick(&mesh.positions, &mesh.indices, at).map_or(Vec3::NAN, Vec3::from), attributes)
    };
    let (mut vertices, mut first) = (Vec::new(), 0);
    // The parser leaves `face_arities` empty when every face is a triangle.
    let threes = std::iter::repeat_n(
        3,
        if mesh.face_arities.is_empty() { mesh.indices.len() / 3 } else { 0 },
    );
    for count in mesh.face_arities.iter().map(|it| *it as usize).chain(threes) {
        let corners = Vec::from_iter((first..first + count).map(vertex));
        vertices.extend(
            split(&Vec::from_iter(corners.iter().map(|it| it.0))).into_iter().map(|at| corners[at]),
        );
        first += count;
    }
    let faces = (0..vertices.len() as u32 / 3).map(|face| [0, 1, 2].map(|it| 3 * face + it));
    // Many tools smooth an OBJ's normals across hard edges too, which makes boxes look melted.
    for corners in vertices.as_chunks_mut::<3>().0 {
        let [a, b, c] = corners.map(|(position, _)| position);
        if corners
            .iter()
            .any(|(_, it)| it.normal.angle_between((b - a).cross(c - a)) > HARD_EDGE_ANGLE)
        {
            corners.iter_mut().for_each(|(_, it)| it.normal = Vec3::ZERO);
        }
    }
    RawMesh::of(vertices, faces, mesh.material_id.and_then(|it| it.checked_sub(stand_ins)))
}

/// Triangulates a face, and returns indices into `corners`. A concave face needs ear clipping,
/// since a fan would fill it in.
fn split(corners: &[Vec3]) -> Vec<usize> {
    let fan = Vec::from_iter((2..corners.len()).flat_map(|at| [0, at - 1, at]));
    let facing =
        |it: &[usize]| (corners[it[1]] - corners[it[0]]).cross(corners[it[2]] - corners[it[0]]);
    let normal = fan.chunks(3).map(facing).sum::<Vec3>().normalize_or_zero();
    if normal == Vec3::ZERO || fan.chunks(3).all(|it| facing(it).dot(normal) >= 0.0) {
        return fan;
    }
    let ((across, along), mut cut) = (normal.any_orthonormal_pair(), Vec::<usize>::new());
    earcut::Earcut::new().earcut(
        corners.iter().map(|it| [it.dot(across), it.dot(along)]),
        &[],
        &mut cut,
    );
    cut.chunks_mut(3).filter(|it| facing(it).dot(normal) < 0.0).for_each(<[usize]>::reverse);
    cut
}

fn convert(it: &tobj::Material, path: &ProjectPath, file: &mut ModelFile) -> Material {
    let plain = Material::default();
    let texture = it.diffuse_texture.as_ref().map(|name| file.texture(path, name));
    let color = if texture.is_some() { Some([1.0; 3]) } else { it.diffuse };
    Material {
        color: color.map_or(plain.color, |rgb| {
            Color::from_linear(Vec3::from(rgb).extend(it.dissolve.unwrap_or(1.0)))
        }),
        emissive: it
            .emissive
            .map_or(plain.emissive, |rgb| Color::from_linear(Vec3::from(rgb).extend(1.0))),
        roughness: it
            .shininess
            .map_or(plain.roughness, |power| 1.0 - (power.max(0.0) / 1000.0).sqrt()),
        texture: texture.unwrap_or_default(),
        // Options such as `-bm 1` come before the name.
        normal_map: it.normal_texture.as_ref().map_or(String::new(), |it| {
            file.texture(
                path,
                if it.starts_with('-') { it.splitn(3, ' ').last().unwrap_or(it) } else { it },
            )
        }),
        alpha_cutoff: if it.dissolve_texture.is_some() { 0.5 } else { 0.0 },
        ..plain
    }
}

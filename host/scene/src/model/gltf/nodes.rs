//! The tree of a glTF scene, with its lights, cameras and extras.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use gltf::accessor::{DataType, Dimensions, Item, Iter};
use gltf::camera::Projection;
use gltf::khr_lights_punctual::Kind;
use playcrew_project::{Code, Result};

use super::{MaterialData, triangles};
use crate::components::{Camera, Light, LightKind};
use crate::fields::is_in_range;
use crate::geometry::invalid_model;
use crate::model::file::{ModelFile, Node, Shape};
use crate::{Color, MAX_ENTITIES};

/// Blender writes photometric units, and other exporters their engine's own, which are near 1.
const MIN_PHOTOMETRIC_INTENSITY: f32 = 100.0;
const LUMENS_PER_WATT: f32 = 683.0;

pub(super) fn add_to(
    file: &mut ModelFile,
    document: &gltf::Document,
    buffers: &[Arc<[u8]>],
    materials: &MaterialData,
) -> Result<()> {
    let scene = document.default_scene().or_else(|| document.scenes().next());
    let mut waiting: Vec<_> = scene.iter().flat_map(|it| it.nodes()).map(|it| (it, None)).collect();
    waiting.reverse();
    let (mut visited, mut meshes) = (vec![false; document.nodes().len()], HashMap::new());
    while let Some((source, parent)) = waiting.pop() {
        if std::mem::replace(&mut visited[source.index()], true) {
            return Err(invalid_model("its nodes do not form a tree"));
        }
        let mut node = Node { parent, ..convert(&source, document) };
        if let Some(mesh) = source.mesh() {
            if let Entry::Vacant(number) = meshes.entry(mesh.index()) {
                let raw_mesh =
                    triangles::read(&mesh, buffers, materials).map_err(|it| it.at(&node.name))?;
                let name = mesh.name().filter(|it| !it.is_empty()).unwrap_or(&node.name).into();
                number.insert(file.meshes.len());
                file.meshes.push(Shape { name, raw_mesh, pivot: Vec3::ZERO });
            }
            node.mesh = Some(meshes[&mesh.index()]);
        }
        let (number, copies) = (file.nodes.len(), copies(&source, &node, document, buffers)?);
        node.mesh = node.mesh.filter(|_| copies.is_empty());
        file.nodes.push(node);
        file.nodes.extend(copies.into_iter().map(|it| Node { parent: Some(number), ..it }));
        if let Some(it) = file.nodes[number..]
            .iter()
            .find(|it| !is_in_range(it.position) || !is_in_range(it.scale))
        {
            return Err(invalid_model(format!(
                "the place or scale of {} is NaN, or is absurdly large",
                it.name
            )));
        }
        if file.nodes.len() > MAX_ENTITIES {
            return Err(Code::TooLarge.error(format!("a model has at most {MAX_ENTITIES} nodes")));
        }
        let children: Vec<_> = source.children().collect();
        waiting.extend(children.into_iter().rev().map(|child| (child, Some(number))));
    }
    Ok(())
}

fn rotation(parts: [f32; 4]) -> Quat {
    Quat::from_vec4(Vec4::from(parts).normalize_or(Vec4::W))
}

fn convert(node: &gltf::Node, document: &gltf::Document) -> Node {
    let (position, turn, scale) = match node.transform() {
        gltf::scene::Transform::Matrix { matrix } => {
            let matrix = Affine3A::from_mat4(Mat4::from_cols_array_2d(&matrix));
            let (scale, turn, position) = matrix.to_scale_rotation_translation();
            (position.into(), turn.into(), scale.into())
        }
        parts => parts.decomposed(),
    };
    let name = node.name().or(node.mesh().and_then(|it| it.name())).filter(|it| !it.is_empty());
    let extras = [node.mesh().and_then(|it| it.extras().clone()), node.extras().clone()];
    let entries = |raw: Box<serde_json::value::RawValue>| {
        serde_json::from_str::<serde_json::Map<_, _>>(raw.get()).unwrap_or_default()
    };
    Node {
        position: position.into(),
        rotation: rotation(turn),
        scale: scale.into(),
        extras: extras.into_iter().flatten().flat_map(entries).collect(),
        light: node.light().map(|it| light(&it)),
        camera: node.camera().and_then(|it| camera(&it, document)),
        ..Node::named(name.map_or_else(|| format!("Node {}", node.index()), String::from))
    }
}

fn light(it: &gltf::khr_lights_punctual::Light) -> Light {
    let intensity = match it.intensity() {
        own @ ..MIN_PHOTOMETRIC_INTENSITY => own,
        photometric => photometric / LUMENS_PER_WATT / std::f32::consts::PI,
    };
    let light = Light {
        color: Color::from_linear(Vec3::from(it.color()).extend(1.0)),
        intensity,
        range: it.range().unwrap_or(10.0 * intensity.max(1.0).sqrt()),
        ..Light::default()
    };
    match it.kind() {
        Kind::Point => light,
        Kind::Directional => {
            Light { kind: LightKind::Directional, intensity: intensity.min(2.0), ..light }
        }
        Kind::Spot { inner_cone_angle, outer_cone_angle } => Light {
            kind: LightKind::Spot,
            spot_angle: outer_cone_angle.to_degrees(),
            inner_angle: inner_cone_angle.to_degrees(),
            ..light
        },
    }
}

fn camera(it: &gltf::Camera, document: &gltf::Document) -> Option<Camera> {
    // The library panics on a camera that lacks the part which its type names.
    let stored = &document.as_json().cameras[it.index()];
    let is_perspective = stored.type_
        == gltf::json::validation::Checked::Valid(gltf::json::camera::Type::Perspective);
    let is_whole =
        if is_perspective { stored.perspective.is_some() } else { stored.orthographic.is_some() };
    is_whole.then(|| match it.projection() {
        Projection::Perspective(it) => Camera { fov: it.yfov().to_degrees(), ..Camera::default() },
        Projection::Orthographic(it) => {
            Camera { orthographic: true, ortho_size: it.ymag(), ..Camera::default() }
        }
    })
}

/// What `EXT_mesh_gpu_instancing` puts in place of a node's mesh.
fn copies(
    source: &gltf::Node,
    node: &Node,
    document: &gltf::Document,
    buffers: &[Arc<[u8]>],
) -> Result<Vec<Node>> {
    let Some(extension) = source.extension_value("EXT_mesh_gpu_instancing") else {
        return Ok(Vec::new());
    };
    fn column<T: Item>(
        number: &serde_json::Value,
        size: Dimensions,
        document: &gltf::Document,
        buffers: &[Arc<[u8]>],
    ) -> Result<Vec<T>> {
        let Some(number) = number.as_u64() else { return Ok(Vec::new()) };
        let accessor = document.accessors().nth(number as usize);
        let items = accessor
            .filter(|it| triangles::is_readable(it, &[DataType::F32], size))
            .and_then(|it| Iter::new(it, |buffer| buffers.get(buffer.index()).map(AsRef::as_ref)));
        let items = items
            .ok_or_else(|| invalid_model("its instances are cut short or of the wrong type"))?;
        Ok(items.take(MAX_ENTITIES).collect())
    }
    let named = &extension["attributes"];
    let positions: Vec<[f32; 3]> =
        column(&named["TRANSLATION"], Dimensions::Vec3, document, buffers)?;
    let turns: Vec<[f32; 4]> = column(&named["ROTATION"], Dimensions::Vec4, document, buffers)?;
    let scales: Vec<[f32; 3]> = column(&named["SCALE"], Dimensions::Vec3, document, buffers)?;
    let copy = |at: usize| Node {
        position: positions.get(at).map_or(Vec3::ZERO, |it| (*it).into()),
        rotation: turns.get(at).map_or(Quat::IDENTITY, |it| rotation(*it)),
        scale: scales.get(at).map_or(Vec3::ONE, |it| (*it).into()),
        mesh: node.mesh,
        ..Node::named(format!("{}.{at:03}", node.name))
    };
    Ok((0..positions.len().max(turns.len()).max(scales.len())).map(copy).collect())
}

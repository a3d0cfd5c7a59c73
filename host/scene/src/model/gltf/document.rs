//! The JSON of a glTF file. Only what gives a model its shape is typed, so that a fault in any other
//! part cannot refuse the file.

use std::borrow::Cow;
use std::collections::HashMap;

use glam::{Affine3A, Mat4, Quat, Vec3};
use playcrew_project::{Error, Result, decode_text};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::geometry::invalid_model;
use crate::model::keyframes::rotation;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub asset: Asset,
    scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
    pub skins: Vec<Skin>,
    pub animations: Vec<Json>,
    pub cameras: Vec<Json>,
    pub materials: Vec<Json>,
    pub textures: Vec<Json>,
    pub images: Vec<Json>,
    pub extensions: Json,
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asset {
    pub generator: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub name: Option<String>,
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Option<String>,
    pub children: Vec<usize>,
    matrix: Option<[f32; 16]>,
    translation: Vec3,
    rotation: Option<[f32; 4]>,
    scale: Option<Vec3>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub weights: Option<Vec<f32>>,
    pub camera: Option<usize>,
    pub extensions: Json,
    pub extras: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f32>,
    pub extras: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    pub attributes: HashMap<String, usize>,
    pub indices: Option<usize>,
    pub material: Option<usize>,
    pub mode: Option<u32>,
    pub targets: Vec<HashMap<String, usize>>,
    pub extensions: Json,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<usize>,
    pub byte_offset: usize,
    pub component_type: u32,
    pub normalized: bool,
    pub count: usize,
    #[serde(rename = "type")]
    pub kind: String,
    pub sparse: Option<Sparse>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sparse {
    pub count: usize,
    pub indices: SparsePart,
    pub values: SparsePart,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SparsePart {
    pub buffer_view: usize,
    pub byte_offset: usize,
    pub component_type: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct View {
    pub buffer: usize,
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: Option<usize>,
    pub extensions: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Buffer {
    pub uri: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Skin {
    pub inverse_bind_matrices: Option<usize>,
    pub joints: Vec<usize>,
}

/// The item that another part of the file refers to by its number.
pub fn numbered<'a, T>(all: &'a [T], number: usize, what: &str) -> Result<&'a T> {
    all.get(number).ok_or_else(|| invalid_model(format!("it uses {what} that does not exist")))
}

/// An index in an extension. Godot writes some as `6.0`.
pub fn index(json: &Json) -> Option<usize> {
    json.as_f64().filter(|it| *it >= 0.0).map(|it| it as usize)
}

pub fn number(json: &Json) -> Option<f32> {
    json.as_f64().map(|it| it as f32)
}

impl Node {
    /// Its scale, rotation and position.
    pub fn transform(&self) -> (Vec3, Quat, Vec3) {
        let Some(matrix) = self.matrix else {
            let turn = self.rotation.map_or(Quat::IDENTITY, rotation);
            return (self.scale.unwrap_or(Vec3::ONE), turn, self.translation);
        };
        let (scale, turn, position) =
            Affine3A::from_mat4(Mat4::from_cols_array(&matrix)).to_scale_rotation_translation();
        (scale, rotation(turn), position)
    }

    pub fn matrix(&self) -> Affine3A {
        let (scale, turn, position) = self.transform();
        Affine3A::from_scale_rotation_translation(scale, turn, position)
    }
}

impl Document {
    /// Returns a GLB's binary part too.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Option<Cow<'_, [u8]>>)> {
        let parse = |json: &[u8]| {
            let text = decode_text(json).0;
            // Some exporters pad the JSON with zeros.
            serde_json::from_str(text.trim_end_matches('\0')).map_err(|it| explain(&it, &text))
        };
        if !bytes.starts_with(b"glTF") {
            return Ok((parse(bytes)?, None));
        }
        let stated = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|it| u32::from_le_bytes(*it));
        // The library subtracts its header's size from the stated length unchecked.
        let length = match stated.map_or(usize::MAX, |length| length as usize) {
            ..12 => return Err(invalid_model("its header is damaged")),
            length if length > bytes.len() => {
                return Err(invalid_model(format!("it is cut short, after {} bytes", bytes.len())));
            }
            length => length,
        };
        let glb = gltf::Glb::from_slice(&bytes[..length]).map_err(invalid_model)?;
        Ok((parse(&glb.json)?, glb.bin))
    }

    /// The default scene, or else the first that has any nodes.
    pub fn scene_number(&self) -> Option<usize> {
        let has_nodes =
            |number: &usize| self.scenes.get(*number).is_some_and(|it| !it.nodes.is_empty());
        self.scene.into_iter().chain(0..self.scenes.len()).find(has_nodes)
    }

    pub fn node_name(&self, index: usize) -> String {
        let node = &self.nodes[index];
        let of_mesh = node.mesh.and_then(|it| self.meshes.get(it)?.name.as_ref());
        let name = node.name.as_ref().or(of_mesh).filter(|it| !it.is_empty());
        name.cloned().unwrap_or_else(|| format!("Node {index}"))
    }
}

/// Exporters write NaN as a bare word or as null, and JSON has neither among its numbers.
fn explain(fault: &serde_json::Error, text: &str) -> Error {
    let line = text.as_bytes().split(|byte| *byte == b'\n').nth(fault.line().saturating_sub(1));
    let rest = line.and_then(|it| it.get(fault.column().saturating_sub(1)..)).unwrap_or_default();
    let is_no_number = rest.starts_with(b"NaN")
        || rest.starts_with(b"Inf")
        || fault.to_string().contains("null, expected f32");
    match fault.is_eof() {
        true => invalid_model(format!("it is cut short: {fault}")),
        false if is_no_number => invalid_model(format!("a number is NaN or infinite: {fault}")),
        false => invalid_model(fault),
    }
}

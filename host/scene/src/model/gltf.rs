//! glTF and GLB.

mod materials;
mod nodes;
mod triangles;

use std::sync::Arc;

use base64::Engine;
use playcrew_project::{Code, ProjectPath, Result, decode_text};

use super::file::{Fetch, ModelFile};
use crate::geometry::invalid_model;
use materials::MaterialData;

/// Extensions that change how vertices are stored. The others only change how a model looks.
const COMPRESSIONS: [&str; 3] = ["draco", "meshopt", "mesh_quantization"];

pub(super) fn read(path: &ProjectPath, bytes: &[u8], fetch: Fetch) -> Result<ModelFile> {
    let (gltf::Gltf { document, blob }, materials) = parse(bytes)?;
    let blob: Option<Arc<[u8]>> = blob.map(Arc::from);
    let buffers = document.buffers().map(|buffer| match buffer.source() {
        gltf::buffer::Source::Bin => {
            blob.clone().ok_or_else(|| invalid_model("it is cut short: its binary part is missing"))
        }
        gltf::buffer::Source::Uri(uri) => match UriContent::of(uri)? {
            UriContent::Inline(bytes) => Ok(bytes),
            UriContent::File(name) => fetch("buffer", &name),
        },
    });
    let buffers = buffers.collect::<Result<Vec<_>>>()?;
    let generator = document.as_json().asset.generator.clone().unwrap_or_default();
    let mut file = ModelFile { generator, ..ModelFile::default() };
    materials.add_to(&mut file, path, &document, &buffers);
    nodes::add_to(&mut file, &document, &buffers, &materials)?;
    Ok(file)
}

enum UriContent {
    Inline(Arc<[u8]>),
    File(String),
}

impl UriContent {
    fn of(uri: &str) -> Result<Self> {
        Ok(match uri.strip_prefix("data:").and_then(|it| it.split_once(',')) {
            Some((_, data)) => Self::Inline(
                base64::prelude::BASE64_STANDARD.decode(data).map_err(invalid_model)?.into(),
            ),
            None => {
                Self::File(percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into())
            }
        })
    }
}

fn parse(bytes: &[u8]) -> Result<(gltf::Gltf, MaterialData)> {
    let is_binary = bytes.starts_with(b"glTF");
    if is_binary {
        let stated = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|it| u32::from_le_bytes(*it));
        // The library subtracts its header's size from the stated length unchecked.
        match stated.map_or(usize::MAX, |length| length as usize) {
            ..12 => return Err(invalid_model("its header is damaged")),
            length if length > bytes.len() => {
                return Err(invalid_model(format!("it is cut short, after {} bytes", bytes.len())));
            }
            _ => {}
        }
    }
    let text = (!is_binary).then(|| decode_text(bytes).0);
    let bytes = text.as_ref().map_or(bytes, |text| text.as_bytes());
    let gltf::Gltf { document, blob } =
        gltf::Gltf::from_slice_without_validation(bytes).map_err(|cause| explain(cause, bytes))?;
    let mut root = document.into_json();
    let required = std::mem::take(&mut root.extensions_required);
    if let Some(name) = required.iter().find(|name| COMPRESSIONS.iter().any(|it| name.contains(it)))
    {
        return Err(Code::InvalidFile
            .error(format!("it needs the extension {name}, which is not supported"))
            .hint("export the model again, uncompressed"));
    }
    // The library's validation would panic on an accessor index that is out of range.
    let mut used =
        root.meshes.iter().flat_map(|it| &it.primitives).flat_map(|it| it.attributes.values());
    if used.any(|accessor| accessor.value() >= root.accessors.len()) {
        return Err(invalid_model("a mesh uses an accessor that does not exist"));
    }
    let materials = MaterialData::take(&mut root);
    Ok((
        gltf::Gltf { document: gltf::Document::from_json(root).map_err(invalid_model)?, blob },
        materials,
    ))
}

/// Exporters write NaN as a bare word or as null, and JSON has neither among its numbers.
fn explain(cause: gltf::Error, bytes: &[u8]) -> playcrew_project::Error {
    let gltf::Error::Deserialize(fault) = &cause else { return invalid_model(cause) };
    let json = if bytes.starts_with(b"glTF") { bytes.get(20..).unwrap_or_default() } else { bytes };
    let line = json.split(|byte| *byte == b'\n').nth(fault.line().saturating_sub(1));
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

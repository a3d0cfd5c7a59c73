//! glTF's materials and images, as ours.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};
use gltf::json::material::AlphaMode;
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use playcrew_project::{ProjectPath, content_hash};
use serde::Deserialize;
use serde_json::Value as Json;

use super::data::{Data, UriContent};
use super::document::{Document, index};
use crate::model::file::ModelFile;
use crate::{Color, Material};

/// One that cannot be read is the default material.
pub(super) struct MaterialData {
    materials: Vec<json::Material>,
}

impl MaterialData {
    pub fn of(document: &Document) -> Self {
        let read = |it| json::Material::deserialize(it).unwrap_or_default();
        Self { materials: document.materials.iter().map(read).collect() }
    }

    /// Which set of coordinates a material's textures use, and how they are moved.
    pub fn mapping(&self, material: Option<usize>) -> (u32, Affine2) {
        let texture = material.and_then(|it| {
            self.materials.get(it)?.pbr_metallic_roughness.base_color_texture.as_ref()
        });
        let set = texture.map_or(0, |it| it.tex_coord);
        match texture.and_then(|it| it.extensions.as_ref()?.texture_transform.as_ref()) {
            Some(it) => (
                it.tex_coord.unwrap_or(set),
                Affine2::from_scale_angle_translation(
                    it.scale.0.into(),
                    -it.rotation.0,
                    it.offset.0.into(),
                ),
            ),
            None => (set, Affine2::IDENTITY),
        }
    }

    pub fn add_to(&self, file: &mut ModelFile, path: &ProjectPath, data: &Data) {
        let in_view = |view: &Json| Some(UriContent::Inline(data.view(index(view)?).ok()?.into()));
        let (mut embedded, mut names) = (BTreeMap::new(), Vec::new());
        for (number, image) in data.document.images.iter().enumerate() {
            let address = image["uri"].as_str().and_then(|uri| UriContent::of(uri).ok());
            names.push(match address.or_else(|| in_view(&image["bufferView"])) {
                Some(UriContent::File(reference)) => file.texture(path, &reference),
                Some(UriContent::Inline(bytes)) => {
                    // The hash distinguishes it from the image that an earlier export had at this
                    // index.
                    let name = format!("{number} of {path} ({})", &content_hash(&bytes)[..8]);
                    embedded.insert(name.clone(), bytes);
                    name
                }
                None => String::new(),
            });
        }
        let name_of = |texture: &Json| names.get(index(&texture["source"])?).cloned();
        let stored = &data.document.textures;
        let textures: Vec<_> = stored.iter().map(|it| name_of(it).unwrap_or_default()).collect();
        if stored.iter().any(|it| name_of(it).is_none()) {
            file.warnings.push("a texture that is neither PNG nor JPEG is left out".into());
        }
        file.materials = self.materials.iter().map(|it| Arc::new(convert(it, &textures))).collect();
        file.material_names =
            self.materials.iter().map(|it| it.name.clone().unwrap_or_default()).collect();
        file.images = Arc::new(embedded);
    }
}

fn convert(it: &json::Material, textures: &[String]) -> Material {
    let name = |index: Option<Index<json::Texture>>| {
        index.and_then(|index| textures.get(index.value())).cloned().unwrap_or_default()
    };
    let (pbr, extensions) = (&it.pbr_metallic_roughness, it.extensions.as_ref());
    let mut color = Vec4::from(pbr.base_color_factor.0);
    // Only a color that is not quite opaque is blended.
    color.w =
        if it.alpha_mode == Checked::Valid(AlphaMode::Blend) { color.w.min(0.999) } else { 1.0 };
    let strength = extensions.and_then(|it| it.emissive_strength.as_ref());
    let strength = strength.map_or(1.0, |it| it.emissive_strength.0);
    let orm_map = name(pbr.metallic_roughness_texture.as_ref().map(|it| it.index));
    let occlusion = it.occlusion_texture.as_ref().filter(|it| name(Some(it.index)) == orm_map);
    Material {
        color: Color::from_linear(color),
        metallic: pbr.metallic_factor.0,
        roughness: pbr.roughness_factor.0,
        emissive: Color::from_linear(Vec3::from(it.emissive_factor.0).extend(strength)),
        texture: name(pbr.base_color_texture.as_ref().map(|it| it.index)),
        normal_map: name(it.normal_texture.as_ref().map(|it| it.index)),
        emissive_map: name(it.emissive_texture.as_ref().map(|it| it.index)),
        normal_strength: it.normal_texture.as_ref().map_or(1.0, |it| it.scale),
        occlusion_strength: occlusion.map_or(0.0, |it| it.strength.0),
        orm_map,
        unlit: extensions.is_some_and(|it| it.unlit.is_some()),
        double_sided: it.double_sided,
        alpha_cutoff: match it.alpha_mode {
            Checked::Valid(AlphaMode::Mask) => it.alpha_cutoff.map_or(0.5, |it| it.0),
            _ => 0.0,
        },
        ..Material::default()
    }
}

//! glTF and GLB.

mod animation;
mod data;
mod document;
mod draco;
mod lights;
mod materials;
mod meshopt;
mod nodes;
mod physics;
mod triangles;

use playcrew_project::{ProjectPath, Result};

use super::file::{Fetch, ModelFile};
use data::Data;
use document::Document;
use materials::MaterialData;

/// Parts of the names of the extensions that are read, or that change only how a model looks.
const HARMLESS_EXTENSIONS: &str = "draco meshopt mesh_quantization mesh_gpu_instancing \
    node_visibility animation_pointer physics_body physics_shape physics_rigid_bodies \
    implicit_shapes OMI_collider single_root materials texture lights audio xmp";

pub(super) fn generator(bytes: &[u8]) -> Result<String> {
    Ok(Document::parse(bytes)?.0.asset.generator)
}

pub(super) fn read(path: &ProjectPath, bytes: &[u8], fetch: Fetch) -> Result<ModelFile> {
    let (document, binary) = Document::parse(bytes)?;
    let data = Data::new(&document, binary, fetch);
    let materials = MaterialData::of(&document);
    let mut file =
        ModelFile { generator: document.asset.generator.clone(), ..ModelFile::default() };
    materials.add_to(&mut file, path, &data);
    let mut tree = nodes::Tree::new(&data, &materials, &mut file);
    tree.read()?;
    let numbers = tree.numbers;
    animation::add_to(&mut file, &data, &numbers);

    let is_harmless = |name: &&String| HARMLESS_EXTENSIONS.split(' ').any(|it| name.contains(it));
    let unread = document.extensions_used.iter().chain(&document.extensions_required);
    let unread = indexmap::IndexSet::<_>::from_iter(unread.filter(|it| !is_harmless(it)));
    file.warn("these extensions are not read, so what they add is left out", unread);
    let others =
        document.scenes.iter().enumerate().filter(|(number, it)| {
            !it.nodes.is_empty() && Some(*number) != document.scene_number()
        });
    let others = others.map(|(number, it)| it.name.clone().unwrap_or(format!("scene {number}")));
    file.warn("only the file's active scene is read, and these are left out", others);
    Ok(file)
}

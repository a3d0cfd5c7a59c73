//! A model's file: its nodes, their meshes, and its materials.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use playcrew_project::{ProjectPath, Result, list_names};
use serde_json::{Map, Value as Json};

use super::keyframes::Keyframes;
use crate::components::{Body, Camera, Collider, Light};
use crate::geometry::{EmbeddedImages, RawMesh, check_triangles, invalid_model};
use crate::{Geometry, Material};

/// Loads a file that a model refers to. The arguments are the kind of file, for errors, and the
/// reference as written.
pub type Fetch<'a> = &'a mut dyn FnMut(&str, &str) -> Result<Arc<[u8]>>;

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub parent: Option<usize>,
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    pub mesh: Option<usize>,
    pub extras: Map<String, Json>,
    pub light: Option<Light>,
    pub camera: Option<Camera>,
    /// If its shape is made of triangles, they are those of `mesh`.
    pub collider: Option<Collider>,
    pub body: Option<Body>,
    pub keyframes: Option<Box<Keyframes>>,
    pub is_visible: bool,
    /// It is a bone of a skeleton.
    pub is_joint: bool,
    /// It is one of many copies of a mesh, which the file lists on its parent.
    pub is_instance: bool,
    pub is_named_as_its_mesh: bool,
}

impl Node {
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            parent: None,
            position: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
            mesh: None,
            extras: Map::new(),
            light: None,
            camera: None,
            collider: None,
            body: None,
            keyframes: None,
            is_visible: true,
            is_joint: false,
            is_instance: false,
            is_named_as_its_mesh: false,
        }
    }
}

#[derive(Debug, Default)]
pub struct Shape {
    /// Unique within the file.
    pub name: String,
    pub(super) raw_mesh: RawMesh,
    /// The mesh's origin when it is used alone. Only formats that store all vertices in world space
    /// need it.
    pub pivot: Vec3,
    /// The names of the materials that its faces use.
    pub material_names: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct ModelFile {
    /// Parents come first.
    pub nodes: Vec<Node>,
    pub meshes: Vec<Shape>,
    pub materials: Vec<Arc<Material>>,
    pub(super) images: EmbeddedImages,
    /// Each texture file that it uses: the reference as written, and the path relative to the
    /// model's folder.
    pub textures: Vec<(String, String)>,
    pub generator: String,
    pub warnings: Vec<String>,
    /// The name of each of `materials`, in a format that names them there.
    pub(super) material_names: Vec<String>,
    /// The triangles of all `meshes`.
    pub(super) triangles: usize,
}

impl ModelFile {
    /// Returns the mesh's number.
    pub(super) fn add_mesh(&mut self, name: String, raw_mesh: RawMesh) -> Result<usize> {
        self.triangles += raw_mesh.triangles.len();
        check_triangles(self.triangles)?;
        let runs = raw_mesh.triangles.chunk_by(|a, b| a.1 == b.1);
        let name_of = |number: Option<usize>| self.material_names.get(number?).cloned();
        let material_names = runs.map(|it| name_of(it[0].1).unwrap_or_default()).collect();
        self.meshes.push(Shape { name, raw_mesh, pivot: Vec3::ZERO, material_names });
        Ok(self.meshes.len() - 1)
    }

    /// Adds a warning about these parts of the file, if there are any.
    pub(super) fn warn(&mut self, text: &str, names: impl IntoIterator<Item = impl AsRef<str>>) {
        self.warnings.extend(list_names(text, names));
    }

    /// Registers a texture file and returns its project path, or an empty string if it is outside
    /// the project.
    pub(super) fn texture(&mut self, model: &ProjectPath, reference: &str) -> String {
        // Exporters often write the path that it had on the artist's machine.
        let is_absolute = reference.starts_with(['/', '\\']) || reference.contains(':');
        let near =
            reference.rsplit(['/', '\\']).next().filter(|_| is_absolute).unwrap_or(reference);
        let Ok(path) = model.sibling(near) else {
            self.warnings.push(format!("the texture {reference} is outside the project"));
            return String::new();
        };
        let pair = (reference.to_owned(), near.to_owned());
        if !self.textures.contains(&pair) {
            self.textures.push(pair);
        }
        path.to_string()
    }

    /// The transform of each node, relative to the file's origin.
    pub fn matrices(&self) -> Vec<Affine3A> {
        let mut matrices: Vec<Affine3A> = Vec::new();
        for it in &self.nodes {
            let local =
                Affine3A::from_scale_rotation_translation(it.scale, it.rotation, it.position);
            matrices.push(it.parent.map_or(local, |parent| matrices[parent] * local));
        }
        matrices
    }

    /// One mesh, at the size that the file gives it. It may have no triangles.
    pub fn geometry(&self, mesh: usize) -> Geometry {
        let Shape { raw_mesh, pivot, .. } = &self.meshes[mesh];
        self.finish(raw_mesh.clone().transformed(Affine3A::from_translation(-*pivot)))
    }

    pub(super) fn flattened(&self) -> Result<RawMesh> {
        let mut whole = RawMesh::default();
        for (node, matrix) in self.nodes.iter().zip(self.matrices()) {
            if let Some(mesh) = node.mesh.filter(|_| node.is_visible) {
                whole.add(self.meshes[mesh].raw_mesh.clone().transformed(matrix))?;
            }
        }
        if whole.triangles.is_empty() {
            Err(invalid_model("it has no triangles"))
        } else {
            Ok(whole)
        }
    }

    pub(super) fn finish(&self, raw_mesh: RawMesh) -> Geometry {
        raw_mesh.finish(&self.materials, self.images.clone())
    }
}

/// Makes names unique by numbering repeats.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    repeats: std::collections::HashMap<String, usize>,
}

impl Names {
    pub fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let count = self.repeats.entry(wanted.into()).or_insert(1);
            *count += 1;
            name = format!("{wanted} ({count})");
        }
        name
    }
}

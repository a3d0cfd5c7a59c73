//! A model's file: its nodes, their meshes, and its materials.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use playcrew_project::{Code, ProjectPath, Result};
use serde_json::{Map, Value as Json};

use super::{broken, gltf, obj, scans};
use crate::components::{Camera, Light};
use crate::geometry::{Embedded, Soup};
use crate::{Geometry, Material};

/// Gives the bytes of a file that a model names, by what it is and how the model names it.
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
}

impl Node {
    pub(super) fn named(name: impl Into<String>) -> Self {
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
        }
    }
}

#[derive(Debug, Default)]
pub struct Shape {
    /// No other in the file has it.
    pub name: String,
    pub(super) soup: Soup,
    /// Taken as its origin when it is used alone, for formats in which all lies in world space.
    pub pivot: Vec3,
}

#[derive(Debug, Default)]
pub struct ModelFile {
    /// Parents come first.
    pub nodes: Vec<Node>,
    pub meshes: Vec<Shape>,
    pub materials: Vec<Arc<Material>>,
    pub(super) images: Embedded,
    /// The texture files that it uses: how it names each, and where each is sought from its own folder.
    pub textures: Vec<(String, String)>,
    pub generator: String,
    pub warnings: Vec<String>,
}

impl ModelFile {
    pub const EXTENSIONS: [&str; 5] = ["glb", "gltf", "obj", "ply", "stl"];

    pub fn read(path: &ProjectPath, bytes: &[u8], fetch: Fetch) -> Result<Self> {
        let mut file = match path.extension().as_str() {
            "glb" | "gltf" => gltf::read(path, bytes, fetch),
            "obj" => obj::read(path, bytes, fetch),
            "ply" => scans::read_ply(bytes).and_then(Self::of_one),
            "stl" => scans::read_stl(bytes).and_then(Self::of_one),
            _ => Err(Code::InvalidFile
                .error("this kind of model cannot be read")
                .hint(format!("use one of {}", Self::EXTENSIONS.join(", ")))),
        }?;
        let mut names = Names::default();
        file.meshes.iter_mut().for_each(|mesh| mesh.name = names.unique(&mesh.name));
        Ok(file)
    }

    fn of_one(unchecked: Soup) -> Result<Self> {
        let mut mesh = Shape { name: "Mesh".into(), ..Shape::default() };
        mesh.soup.add(unchecked)?;
        let nodes = vec![Node { mesh: Some(0), ..Node::named("Mesh") }];
        Ok(Self { nodes, meshes: vec![mesh], ..Self::default() })
    }

    /// The name that a material gives a texture file. It is empty for one that cannot be reached.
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

    /// Of each node, in the file's space.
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
        let Shape { soup, pivot, .. } = &self.meshes[mesh];
        self.finish(soup.clone().transformed(Affine3A::from_translation(-*pivot)))
    }

    pub(super) fn flattened(&self) -> Result<Soup> {
        let mut whole = Soup::default();
        for (node, matrix) in self.nodes.iter().zip(self.matrices()) {
            if let Some(mesh) = node.mesh {
                whole.add(self.meshes[mesh].soup.clone().transformed(matrix))?;
            }
        }
        if whole.triangles.is_empty() { Err(broken("it has no triangles")) } else { Ok(whole) }
    }

    pub(super) fn finish(&self, soup: Soup) -> Geometry {
        soup.finish(&self.materials, self.images.clone())
    }
}

/// Hands out names, and numbers those that were handed out before.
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

//! Chooses a model's parser by the file's extension.

use playcrew_project::{Code, ProjectPath, Result};

use super::file::{Fetch, ModelFile, Names, Node, Shape};
use super::{gltf, map, obj, stl_ply};
use crate::Inputs;
use crate::geometry::RawMesh;

impl ModelFile {
    pub fn open(path: &ProjectPath, inputs: &mut Inputs) -> Result<Self> {
        let bytes = inputs.required("model", path)?;
        Self::read(path, &bytes, &mut |what, name| inputs.required(what, &path.sibling(name)?))
            .map_err(|error| error.at(path))
    }

    /// The program that a file says wrote it, or nothing. Its meshes are not read.
    pub fn generator_of(path: &ProjectPath, bytes: &[u8]) -> Result<String> {
        match path.extension().as_str() {
            "glb" | "gltf" => gltf::generator(bytes).map_err(|error| error.at(path)),
            _ => Ok(String::new()),
        }
    }

    pub const EXTENSIONS: [&str; 6] = ["glb", "gltf", "map", "obj", "ply", "stl"];

    pub fn read(path: &ProjectPath, bytes: &[u8], fetch: Fetch) -> Result<Self> {
        let mut file = match path.extension().as_str() {
            "glb" | "gltf" => gltf::read(path, bytes, fetch),
            "map" => map::read(bytes),
            "obj" => obj::read(path, bytes, fetch),
            "ply" => stl_ply::read_ply(bytes).and_then(Self::from_single_mesh),
            "stl" => stl_ply::read_stl(bytes).and_then(Self::from_single_mesh),
            _ => Err(Code::InvalidFile
                .error("this kind of model cannot be read")
                .hint(format!("use one of {}", Self::EXTENSIONS.join(", ")))),
        }?;
        let mut names = Names::default();
        file.meshes.iter_mut().for_each(|mesh| mesh.name = names.unique(&mesh.name));
        Ok(file)
    }

    fn from_single_mesh(unchecked: RawMesh) -> Result<Self> {
        let mut mesh = Shape { name: "Mesh".into(), ..Shape::default() };
        mesh.raw_mesh.add(unchecked)?;
        let nodes = vec![Node { mesh: Some(0), ..Node::named("Mesh") }];
        Ok(Self { nodes, meshes: vec![mesh], ..Self::default() })
    }
}

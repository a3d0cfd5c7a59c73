//! The triangles behind a `mesh` component: a primitive, or a model placed as its sidecar says.

mod extent;
pub(crate) mod file;
mod gltf;
mod heightmap;
pub(crate) mod keyframes;
pub mod map;
mod obj;
mod read;
mod stl_ply;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Mat3, Vec3};
use playcrew_project::{Error, ProjectPath, Result};
use serde::Deserialize;

use crate::components::{Collider, Shape};
use crate::geometry::invalid_model;
use crate::{Entity, Geometry, Inputs, Primitive, Scene, SceneFile, sidecar};
use file::ModelFile;

const MAX_HEIGHTFIELD_SIDE: f32 = 1024.0;

/// The models that a scene uses, by the text of `mesh.mesh`.
#[derive(Clone, Debug, Default)]
pub struct Models {
    by_name: BTreeMap<String, Arc<Geometry>>,
    /// Parsed files whose meshes are used separately, so that each file is parsed once.
    files: BTreeMap<ProjectPath, Arc<ModelFile>>,
}

impl Models {
    pub const PREFIX: &str = "asset:";
    /// Separates a file's path from the name of one of its meshes, which is used at its real size.
    pub const ONE_MESH: &str = "#mesh=";

    /// An argument may name a file as a `mesh` does, with the prefix.
    pub fn without_prefix(name: &str) -> &str {
        name.trim_start_matches(Self::PREFIX)
    }

    /// Whether the game centres this file and makes its longest side 1.
    pub fn is_normalized(path: &ProjectPath, inputs: &mut Inputs) -> Result<bool> {
        Ok(Import::of(path, inputs)?.is_normalized())
    }

    pub fn load(scene: &SceneFile, inputs: &mut Inputs) -> Result<Self> {
        let mut models = Self::default();
        for entity in scene.scene.iter() {
            let place = |steps: &[&str]| scene.place(entity.id, steps);
            models
                .add_mesh(entity, inputs)
                .map_err(|error| error.at(place(&["components", "mesh", "mesh"])))?;
            models
                .add_heightmap(entity, inputs)
                .map_err(|error| error.at(place(&["components", "collider", "heightmap"])))?;
        }
        Ok(models)
    }

    /// Loads the models of a scene that has no file.
    pub fn add_all(&mut self, scene: &Scene, inputs: &mut Inputs) -> Result<()> {
        scene.iter().try_for_each(|entity| {
            self.add_mesh(entity, inputs).and_then(|()| self.add_heightmap(entity, inputs))
        })
    }

    fn add_mesh(&mut self, entity: &Entity, inputs: &mut Inputs) -> Result<()> {
        entity
            .components
            .mesh
            .iter()
            .try_for_each(|it| self.add(&it.mesh, inputs))
            .map_err(|error| error.at(&entity.name))
    }

    fn add_heightmap(&mut self, entity: &Entity, inputs: &mut Inputs) -> Result<()> {
        let has_one = |it: &&Collider| {
            it.shape == Shape::Heightfield
                && !it.heightmap.is_empty()
                && self.heightfield(it).is_none()
        };
        if let Some(collider) = entity.components.collider.as_deref().filter(has_one) {
            let resolution = collider.resolution.min(MAX_HEIGHTFIELD_SIDE) as usize;
            let ground =
                heightmap::load(&ProjectPath::new(&collider.heightmap)?, resolution, inputs);
            self.by_name.insert(
                heightfield_name(collider),
                Arc::new(ground.map_err(|error| error.at(&entity.name))?),
            );
        }
        Ok(())
    }

    /// A collider's terrain mesh, which is 1 wide and from 0 to 1 high.
    pub fn heightfield(&self, collider: &Collider) -> Option<&Arc<Geometry>> {
        self.by_name.get(&heightfield_name(collider))
    }

    /// Loads `name` if it is a model that is not here yet.
    pub fn add(&mut self, name: &str, inputs: &mut Inputs) -> Result<()> {
        self.add_with_warnings(name, inputs).map(drop)
    }

    /// As [`add`](Self::add). If that loads a whole file, this returns the file's warnings.
    pub fn add_with_warnings(&mut self, name: &str, inputs: &mut Inputs) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if let Some(reference) =
            name.strip_prefix(Self::PREFIX).filter(|_| !self.by_name.contains_key(name))
        {
            let geometry = match reference.split_once(Self::ONE_MESH) {
                Some((file, mesh)) => self.load_one(&ProjectPath::new(file)?, mesh, inputs)?,
                None => load_whole(reference, inputs, &mut warnings)?,
            };
            if geometry.triangles.is_empty() {
                return Err(invalid_model(format!(
                    "{reference} has no triangles that have an area"
                )));
            }
            self.by_name.insert(name.into(), Arc::new(geometry));
        }
        Ok(warnings)
    }

    fn load_one(
        &mut self,
        path: &ProjectPath,
        mesh: &str,
        inputs: &mut Inputs,
    ) -> Result<Geometry> {
        if !self.files.contains_key(path) {
            self.files.insert(path.clone(), Arc::new(ModelFile::open(path, inputs)?));
        }
        let file = &self.files[path];
        let names = || file.meshes.iter().map(|it| it.name.as_str());
        let number = names().position(|name| name == mesh);
        Ok(file.geometry(number.ok_or_else(|| Error::unknown("mesh", mesh, names()).at(path))?))
    }

    /// Adds geometry that comes from no file.
    pub fn insert(&mut self, name: String, geometry: Arc<Geometry>) {
        self.by_name.insert(name, geometry);
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Returns a cube for an unknown name.
    pub fn geometry(&self, name: &str) -> &Arc<Geometry> {
        self.by_name
            .get(name)
            .unwrap_or_else(|| Primitive::from_word(name).unwrap_or(Primitive::Cube).geometry())
    }
}

fn heightfield_name(collider: &Collider) -> String {
    format!("heights:{}:{}", collider.resolution, collider.heightmap)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sidecar {
    import: Import,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Import {
    normalize: Option<bool>,
    z_up: bool,
    turn_around: bool,
}

impl Import {
    fn of(path: &ProjectPath, inputs: &mut Inputs) -> Result<Self> {
        let sidecar = sidecar::read(path, inputs)?.map(|file| file.parse::<Sidecar>());
        Ok(sidecar.transpose()?.unwrap_or_default().import)
    }

    fn is_normalized(&self) -> bool {
        self.normalize.unwrap_or(true)
    }
}

/// A whole file as one mesh, or with `#N` the triangles of its material N.
fn load_whole(
    reference: &str,
    inputs: &mut Inputs,
    warnings: &mut Vec<String>,
) -> Result<Geometry> {
    let numbered =
        reference.rsplit_once('#').and_then(|(file, part)| Some((file, part.parse().ok()?)));
    let (file, part) = numbered.map_or((reference, None), |(file, part)| (file, Some(part)));
    let path = ProjectPath::new(file)?;
    let file = ModelFile::open(&path, inputs)?;
    warnings.extend(file.warnings.iter().cloned());
    let mut raw_mesh = file.flattened().map_err(|error| error.at(&path))?;

    let import = Import::of(&path, inputs)?;
    if import.z_up {
        raw_mesh =
            raw_mesh.transformed(Affine3A::from_mat3(Mat3::from_cols(Vec3::X, -Vec3::Z, Vec3::Y)));
    }
    if import.turn_around {
        raw_mesh = raw_mesh.transformed(Affine3A::from_scale(Vec3::new(-1.0, 1.0, -1.0)));
    }
    if let Some(whole) = raw_mesh.bounds().filter(|_| import.is_normalized()) {
        for (position, _) in &mut raw_mesh.vertices {
            *position = (*position - whole.centre()) / whole.size().max_element();
        }
    }
    raw_mesh.triangles.retain(|(_, material)| part.is_none() || *material == part);
    Ok(file.finish(raw_mesh))
}

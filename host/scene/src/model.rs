//! The triangles behind a `mesh` component: a primitive, or a model placed as its sidecar says.

mod gltf;
mod heightmap;
mod obj;
mod placing;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use playcrew_project::{Code, Error, ProjectPath, Result};
use serde::Deserialize;

use crate::components::{Collider, Shape};
use crate::fields::is_usable;
use crate::{Bounds, Entity, Inputs, Primitive, Scene, SceneFile};

const MAX_HEIGHTFIELD_SIDE: f32 = 1024.0;
const MAX_TRIANGLES: usize = 5_000_000;

#[derive(Debug)]
pub struct Geometry {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub bounds: Bounds,
}

impl Geometry {
    /// Drops triangles with no area, and vertices that no triangle uses.
    pub fn new(all: Vec<Vec3>, mut triangles: Vec<[u32; 3]>) -> Self {
        triangles.retain(|triangle| {
            let [a, b, c] = triangle.map(|index| all[index as usize]);
            (b - a).cross(c - a).length()
                > 1e-6 * (b - a).length_squared().max((c - a).length_squared())
        });
        let (mut vertices, mut renumbered) = (Vec::new(), vec![None; all.len()]);
        for index in triangles.as_flattened_mut() {
            *index = *renumbered[*index as usize].get_or_insert_with(|| {
                vertices.push(all[*index as usize]);
                vertices.len() as u32 - 1
            });
        }
        let bounds = Bounds::of_points(vertices.iter().copied());
        Self {
            bounds: bounds.unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ZERO)),
            vertices,
            triangles,
        }
    }

    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize]))
    }
}

/// The models that a scene uses, by the text of `mesh.mesh`.
#[derive(Clone, Debug, Default)]
pub struct Models(BTreeMap<String, Arc<Geometry>>);

impl Models {
    pub const PREFIX: &str = "asset:";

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

    /// For a scene that is in no file.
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
            self.0.insert(
                heightfield_name(collider),
                Arc::new(ground.map_err(|error| error.at(&entity.name))?),
            );
        }
        Ok(())
    }

    /// It is 1 across, and from 0 to 1 high.
    pub fn heightfield(&self, collider: &Collider) -> Option<&Arc<Geometry>> {
        self.0.get(&heightfield_name(collider))
    }

    /// Loads `name` if it is a model that is not here yet.
    pub fn add(&mut self, name: &str, inputs: &mut Inputs) -> Result<()> {
        if let Some(reference) =
            name.strip_prefix(Self::PREFIX).filter(|_| !self.0.contains_key(name))
        {
            self.0.insert(name.into(), Arc::new(load(reference, inputs)?));
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// An unknown name is a cube.
    pub fn geometry(&self, name: &str) -> &Arc<Geometry> {
        self.0
            .get(name)
            .unwrap_or_else(|| Primitive::from_word(name).unwrap_or(Primitive::Cube).geometry())
    }
}

fn heightfield_name(collider: &Collider) -> String {
    format!("heights:{}:{}", collider.resolution, collider.heightmap)
}

/// A model as its file has it.
#[derive(Default)]
struct Soup {
    vertices: Vec<Vec3>,
    /// Each with its glTF material.
    triangles: Vec<([u32; 3], Option<usize>)>,
}

impl Soup {
    fn add(
        &mut self,
        vertices: Vec<Vec3>,
        triangles: Vec<[u32; 3]>,
        material: Option<usize>,
    ) -> Result<()> {
        if triangles.as_flattened().iter().any(|index| *index as usize >= vertices.len()) {
            return Err(broken("a face uses a vertex that does not exist"));
        }
        if !vertices.iter().all(|vertex| is_usable(*vertex)) {
            return Err(broken("a vertex is not a number, or is absurdly far away"));
        }
        let size = (self.triangles.len() + triangles.len())
            .max((self.vertices.len() + vertices.len()) / 3);
        if size > MAX_TRIANGLES {
            let message = format!("a model has at most {MAX_TRIANGLES} triangles");
            return Err(Code::TooLarge.error(message).hint("split or simplify it"));
        }
        let first = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        self.triangles
            .extend(triangles.into_iter().map(|it| (it.map(|index| first + index), material)));
        Ok(())
    }
}

fn broken(why: impl std::fmt::Display) -> Error {
    Code::InvalidFile.error(why.to_string()).hint("export the model again, uncompressed")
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

fn load(reference: &str, inputs: &mut Inputs) -> Result<Geometry> {
    let numbered =
        reference.rsplit_once('#').and_then(|(file, part)| Some((file, part.parse().ok()?)));
    let (file, part) = numbered.map_or((reference, None), |(file, part)| (file, Some(part)));
    let path = ProjectPath::new(file)?;
    let bytes = inputs.required("model", &path)?;
    let soup = match path.extension().as_str() {
        "glb" | "gltf" => gltf::read(&path, &bytes, inputs),
        "obj" => obj::read(&bytes),
        _ => Err(Code::InvalidFile
            .error("this kind of model cannot be read")
            .hint("use glb, gltf or obj")),
    };
    let Soup { mut vertices, triangles } = soup.map_err(|error| error.at(&path))?;

    let sidecar = inputs.optional_text(&format!("{path}.meta"))?;
    let import =
        sidecar.map(|file| file.parse::<Sidecar>()).transpose()?.unwrap_or_default().import;
    if import.z_up {
        vertices.iter_mut().for_each(|it| *it = Vec3::new(it.x, it.z, -it.y));
    }
    if import.turn_around {
        vertices.iter_mut().for_each(|it| *it = Vec3::new(-it.x, it.y, -it.z));
    }
    let whole = Bounds::of_points(vertices.iter().copied());
    if let Some(whole) = whole.filter(|_| import.normalize.unwrap_or(true)) {
        vertices
            .iter_mut()
            .for_each(|it| *it = (*it - whole.centre()) / whole.size().max_element());
    }

    let wanted = triangles.into_iter().filter(|(_, material)| part.is_none() || *material == part);
    let geometry = Geometry::new(vertices, wanted.map(|(triangle, _)| triangle).collect());
    if geometry.triangles.is_empty() {
        return Err(broken(format!("{reference} has no triangles")));
    }
    Ok(geometry)
}

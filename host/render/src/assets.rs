//! Loads and caches the materials, textures and sky that scenes use. A missing one gives a warning
//! and is left out.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::Vec3;
use image::DynamicImage;
use playcrew_project::{Error, ProjectPath, Result};
use playcrew_scene::components::Mesh;
use playcrew_scene::environment::SkyMode;
use playcrew_scene::{EmbeddedImages, Environment, Geometry, Inputs, Material, Part, picture};

use crate::sky::Sky;
use crate::texture::Texture;

pub struct RenderAssets<'a> {
    pub inputs: Inputs<'a>,
    materials: HashMap<String, Option<Material>>,
    textures: HashMap<String, Option<Arc<Texture>>>,
    sky: Option<(Environment, Arc<Sky>)>,
    pub warnings: BTreeSet<String>,
}

impl<'a> RenderAssets<'a> {
    pub fn new(inputs: Inputs<'a>) -> Self {
        Self {
            inputs,
            materials: HashMap::new(),
            textures: HashMap::new(),
            sky: None,
            warnings: BTreeSet::new(),
        }
    }

    fn or_warn<T>(&mut self, loaded: Result<T>) -> Option<T> {
        let words = |Error { message, hint, .. }| {
            message + &hint.map(|it| format!("; {it}")).unwrap_or_default()
        };
        loaded.map_err(|error| self.warnings.insert(words(error))).ok()
    }

    /// A material file takes precedence over the mesh's own fields, and those over the model's
    /// material.
    pub(crate) fn material(&mut self, mesh: &Mesh, part: &Part) -> Material {
        if !mesh.material.is_empty() && !self.materials.contains_key(&mesh.material) {
            let loaded = ProjectPath::new(&mesh.material)
                .and_then(|path| Material::load(&path, &mut self.inputs));
            let loaded = self.or_warn(loaded);
            self.materials.insert(mesh.material.clone(), loaded);
        }
        match (self.materials.get(&mesh.material), &part.material) {
            (Some(Some(file)), _) => Material { unlit: file.unlit || mesh.unlit, ..file.clone() },
            (_, Some(own)) => own.overridden_by(mesh),
            _ => Material::default().overridden_by(mesh),
        }
    }

    fn image(&mut self, what: &str, name: &str) -> Result<DynamicImage> {
        picture::decode(name, &self.inputs.required(what, &ProjectPath::new(name)?)?)
    }

    pub(crate) fn texture(
        &mut self,
        name: &str,
        embedded: &EmbeddedImages,
    ) -> Option<Arc<Texture>> {
        if name.is_empty() {
            return None;
        }
        if !self.textures.contains_key(name) {
            let image = match embedded.get(name) {
                Some(bytes) => picture::decode(name, bytes),
                None => self.image("texture", name),
            };
            let texture = self.or_warn(image).map(|it| Arc::new(Texture::new(it)));
            self.textures.insert(name.into(), texture);
        }
        self.textures[name].clone()
    }

    /// Loads a model's own textures, to learn which are missing or broken.
    pub fn load_textures(&mut self, geometry: &Geometry) {
        let materials = geometry.parts.iter().filter_map(|it| it.material.as_ref());
        materials
            .flat_map(|it| it.maps())
            .for_each(|name| _ = self.texture(name, &geometry.images));
    }

    fn panorama_sky(&mut self, environment: &Environment) -> Result<Sky> {
        if environment.hdri.is_empty() {
            let error = playcrew_project::Code::InvalidValue.error("the environment has no `hdri`");
            return Err(error.hint("set it to the path of a panorama"));
        }
        Ok(Sky::from_panorama(self.image("panorama", &environment.hdri)?, environment))
    }

    /// The direction of the brightest part of the environment's panorama.
    pub fn hdri_sun(&mut self, environment: &Environment) -> Result<Vec3> {
        self.panorama_sky(environment).map(|sky| sky.brightest_direction())
    }

    pub(crate) fn sky(&mut self, environment: &Environment) -> Arc<Sky> {
        if let Some((_, sky)) = self.sky.as_ref().filter(|(of, _)| of == environment) {
            return sky.clone();
        }
        let from_panorama =
            (environment.sky_mode == SkyMode::Hdri).then(|| self.panorama_sky(environment));
        let sky = from_panorama
            .and_then(|it| self.or_warn(it))
            .unwrap_or_else(|| Sky::procedural(environment));
        self.sky.insert((environment.clone(), Arc::new(sky))).1.clone()
    }
}

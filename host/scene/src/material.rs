//! How a surface looks: a `*.mat.json` file, a mesh's own fields, or a model's material.

use playcrew_project::{Code, ProjectPath, Result};
use serde_json::{Map, Value as Json};

use crate::components::{Mesh, Shading};
use crate::fields::{Fields, component};
use crate::{Color, Inputs};

component!(Material {
    color "color": Color = Color([0.8, 0.8, 0.82, 1.0]),
    metallic "metallic": f32 = 0.0; 0.0 to 1.0,
    roughness "roughness": f32 = 0.55; 0.02 to 1.0,
    emissive "emissive": Color = Color([0.0, 0.0, 0.0, 1.0]),
    texture "texture": String = String::new(),
    normal_map "normalMap": String = String::new(),
    orm_map "ormMap": String = String::new(),
    emissive_map "emissiveMap": String = String::new(),
    normal_strength "normalStrength": f32 = 1.0,
    occlusion_strength "occlusionStrength": f32 = 1.0; 0.0 to 1.0,
    tiling_u "tilingU": f32 = 1.0,
    tiling_v "tilingV": f32 = 1.0,
    triplanar "triplanar": bool = false,
    shading "shading": Shading = Shading::Pbr,
    unlit "unlit": bool = false,
    double_sided "doubleSided": bool = false,
    alpha_cutoff "alphaCutoff": f32 = 0.0; 0.0 to 1.0,
    clearcoat "clearcoat": f32 = 0.0,
    subsurface "subsurface": f32 = 0.0,
    rim "rim": f32 = 0.0,
    outline "outline": f32 = 0.0,
    outline_color "outlineColor": Color = Color([10.0 / 255.0, 10.0 / 255.0, 15.0 / 255.0, 1.0]),
});

impl Material {
    pub const SUFFIX: &str = ".mat.json";
    pub const FORMAT: &str = "skywalker.material";

    pub fn load(path: &ProjectPath, inputs: &mut Inputs) -> Result<Self> {
        let file = inputs.text("material", path)?;
        let fields: Map<String, Json> = file.parse()?;
        if fields.get("format").is_some_and(|format| format != Self::FORMAT) {
            let error = Code::InvalidFile.error("this is not a material file");
            return Err(error
                .at(file.place(&["format"]))
                .hint(format!("a material has \"format\": \"{}\"", Self::FORMAT)));
        }
        let mut material = Self::default();
        for (name, value) in fields.iter().filter(|(name, _)| Self::FIELDS.contains(&&name[..])) {
            material.assign(name, value).map_err(|error| error.at(file.place(&[name])))?;
        }
        Ok(material)
    }

    /// Returns this material with every surface field that the mesh sets to a non-default value.
    pub fn overridden_by(&self, mesh: &Mesh) -> Self {
        static PLAIN: std::sync::LazyLock<Mesh> = std::sync::LazyLock::new(Mesh::default);
        macro_rules! chosen {
            ($($field:ident),+; $($to:ident = $from:ident),+) => {
                Self {
                    $($field: chosen!($field = $field),)+
                    $($to: chosen!($to = $from),)+
                    occlusion_strength: self.occlusion_strength,
                }
            };
            ($to:ident = $from:ident) => {
                Clone::clone(if mesh.$from == PLAIN.$from { &self.$to } else { &mesh.$from })
            };
        }
        chosen!(
            color, metallic, roughness, emissive, texture, normal_map, orm_map, emissive_map,
            normal_strength, triplanar, shading, unlit, double_sided, alpha_cutoff, clearcoat,
            subsurface, rim, outline, outline_color;
            tiling_u = tiling, tiling_v = tiling
        )
    }

    /// Color, normal, ORM and emissive. An unused one is empty.
    pub fn maps(&self) -> [&str; 4] {
        [&self.texture, &self.normal_map, &self.orm_map, &self.emissive_map]
    }
}

//! Quake's `.map` files, as TrenchBroom saves them.
//!
//! Each of the map's entities becomes a node at the origin, named after its class, with its keys as
//! extras. Its brushes become meshes on children, each named after what the brushes contain.

mod brush;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use indexmap::IndexSet;
use playcrew_project::{Code, Result, content_hash, decode_text};
use quake_map::{Brush, Entity};

use super::file::{ModelFile, Node};
use crate::geometry::{RawMesh, invalid_model};
use crate::{Attributes, Color, MAX_ENTITIES, Material};

/// The metres in one of Quake's units.
pub const MAP_UNIT: f32 = 1.0 / 32.0;
/// Turning a brush's planes into faces takes the square of their number in time.
const MAX_FACES_PER_BRUSH: usize = 256;

/// A point or a vector of a map, which has Z up, in metres with Y up.
pub fn from_map_space(point: Vec3) -> Vec3 {
    Vec3::new(point.x, point.z, -point.y) * MAP_UNIT
}

/// What fills a brush, as the names of its textures say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contents {
    Solid,
    /// Stops the player, but not its sight.
    Clip,
    Sky,
    Water,
    Slime,
    Lava,
}

impl Contents {
    const NAMES: [(Self, &str); 6] = [
        (Self::Solid, "solid"),
        (Self::Clip, "clip"),
        (Self::Sky, "sky"),
        (Self::Water, "water"),
        (Self::Slime, "slime"),
        (Self::Lava, "lava"),
    ];

    /// The contents of the brushes on a node of this name.
    pub fn of_node(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|it| it.1 == name).map(|it| it.0)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn is_visible(self) -> bool {
        !matches!(self, Self::Clip | Self::Sky)
    }

    pub fn is_liquid(self) -> bool {
        self >= Self::Water
    }

    /// `None` for a texture that marks a brush as only a hint to the map's compiler.
    fn of_texture(name: &str) -> Option<Self> {
        Some(match name.strip_prefix(['*', '#']) {
            Some(liquid) if liquid.starts_with("lava") => Self::Lava,
            Some(liquid) if liquid.starts_with("slime") => Self::Slime,
            Some(_) => Self::Water,
            None if name.starts_with("sky") => Self::Sky,
            None if ["clip", "playerclip"].contains(&name) => Self::Clip,
            None if ["hint", "hintskip", "origin", "areaportal"].contains(&name) => return None,
            None => Self::Solid,
        })
    }

    /// A map has no textures of its own, so each gets a muted color that its name decides.
    fn material(self, texture: &str) -> Material {
        let hash = content_hash(texture);
        let share =
            |at: usize| f32::from(u8::from_str_radix(&hash[at..at + 2], 16).unwrap_or(0)) / 255.0;
        let channel = |at: usize| 0.4 + 0.25 * share(0) + 0.15 * share(at);
        let color = match self {
            Self::Water => [0.2, 0.45, 0.8, 0.6],
            Self::Slime => [0.35, 0.7, 0.15, 0.8],
            Self::Lava => [1.0, 0.35, 0.05, 1.0],
            _ => [channel(2), channel(4), channel(6), 1.0],
        };
        Material { color: Color(color), roughness: 0.9, ..Material::default() }
    }
}

/// A texture's name in lower case, without its folder.
fn texture_name(surface: &quake_map::Surface) -> String {
    let path = surface.texture.to_string_lossy().to_lowercase();
    path.rsplit('/').next().unwrap_or_default().into()
}

/// A face that is not solid decides for its whole brush.
fn contents(brush: &Brush) -> Option<Contents> {
    let each = brush.iter().map(|it| Contents::of_texture(&texture_name(it)));
    each.collect::<Option<Vec<_>>>()?.into_iter().max()
}

#[derive(Default)]
struct Reader {
    file: ModelFile,
    /// What each of the file's materials is for.
    materials: IndexSet<(u8, String)>,
    /// The numbers of the entities that have a brush with no volume.
    damaged: Vec<String>,
}

impl Reader {
    fn triangles(&mut self, brush: &Brush, contents: Contents) -> Option<RawMesh> {
        let planes = Vec::from_iter(brush.iter().map(|it| it.half_space.map(DVec3::from)));
        let mut mesh = RawMesh::default();
        for (surface, corners) in brush.iter().zip(brush::faces(&planes)?) {
            let texture = texture_name(surface);
            let (material, is_new) = self.materials.insert_full((contents as u8, texture.clone()));
            if is_new {
                self.file.materials.push(Arc::new(contents.material(&texture)));
            }
            let first = mesh.vertices.len() as u32;
            let fan = (2..corners.len() as u32).map(|at| [first, first + at - 1, first + at]);
            mesh.triangles.extend(fan.map(|it| (it, Some(material))));
            let vertex = |it: DVec3| (from_map_space(it.as_vec3()), Attributes::default());
            mesh.vertices.extend(corners.into_iter().map(vertex));
        }
        Some(mesh)
    }

    fn add(&mut self, number: usize, entity: &Entity) -> Result<()> {
        let keys = entity.edict.iter().map(|(key, value)| {
            (key.to_string_lossy().into_owned(), value.to_string_lossy().into())
        });
        let extras = serde_json::Map::from_iter(keys);
        let class =
            extras.get("classname").and_then(|it| it.as_str()).unwrap_or("no_class").to_owned();
        let parent = Some(self.file.nodes.len());
        self.file.nodes.push(Node { extras, ..Node::named(&class) });

        // Each liquid brush stays apart, since only a convex trigger knows what is inside it.
        let mut groups = BTreeMap::<_, RawMesh>::new();
        for (at, brush) in entity.brushes.iter().enumerate() {
            if brush.len() > MAX_FACES_PER_BRUSH {
                let error = format!("a brush has at most {MAX_FACES_PER_BRUSH} faces");
                return Err(Code::TooLarge.error(error).at(format!("brush {at}")).hint("split it"));
            }
            let Some(contents) = contents(brush) else { continue };
            match self.triangles(brush, contents) {
                Some(mesh) => groups
                    .entry((contents, contents.is_liquid().then_some(at)))
                    .or_default()
                    .add(mesh)?,
                None => self.damaged.push(format!("brush {at} of entity {number}")),
            }
        }
        for ((contents, _), raw_mesh) in groups {
            let pivot = raw_mesh.bounds().map_or(Vec3::ZERO, |it| it.centre());
            let mesh = self.file.add_mesh(format!("{class} {}", contents.name()), raw_mesh)?;
            self.file.meshes[mesh].pivot = pivot;
            let is_visible = contents.is_visible();
            let node =
                Node { parent, mesh: Some(mesh), is_visible, ..Node::named(contents.name()) };
            self.file.nodes.push(node);
        }
        if self.file.nodes.len() > MAX_ENTITIES {
            return Err(Code::TooLarge.error(format!("a map has at most {MAX_ENTITIES} entities")));
        }
        Ok(())
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<ModelFile> {
    // The parser ends a value at any quotation mark, and TrenchBroom escapes those in a message.
    let text = decode_text(bytes).0.replace("\\\"\n", "\"\n").replace("\\\"", "'");
    let map = quake_map::parse(&mut text.as_bytes()).map_err(|cause| {
        invalid_model(playcrew_project::shorten(&cause.to_string(), 300))
            .hint("save it from TrenchBroom as a Quake map, in the Standard or the Valve format")
    })?;
    let mut reader = Reader::default();
    for (number, entity) in map.entities.iter().enumerate() {
        reader.add(number, entity).map_err(|error| error.at(format!("entity {number}")))?;
    }
    reader.file.warn("brushes that enclose nothing are left out", reader.damaged);
    Ok(reader.file)
}

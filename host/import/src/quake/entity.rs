//! A map's entities, with their keys as typed values in metres.

use std::collections::HashSet;

use glam::Vec3;
use playcrew_scene::ModelFile;
use playcrew_scene::map::{Contents, MAP_UNIT, from_map_space};
use serde_json::{Map, Value as Json};

/// The spawn flags that leave an entity out on the easy, normal and hard skills.
const NOT_ON_SKILL: [u32; 3] = [256, 512, 1024];
/// No key of a map that Quake can load is larger.
const MAX_NUMBER: f32 = 1e6;

pub struct MapEntity<'a> {
    pub class: &'a str,
    /// The number of its node in the file. Those of its meshes follow.
    pub file_node: usize,
    keys: &'a Map<String, Json>,
    /// The number of each of its meshes, with what that contains.
    pub brushes: Vec<(usize, Contents)>,
    /// The metres in one of the map's units.
    pub unit: f32,
}

impl<'a> MapEntity<'a> {
    /// The entities that are there on this skill, and that TrenchBroom would export.
    pub fn all(file: &'a ModelFile, unit: f32, skill: u8) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for (file_node, node) in file.nodes.iter().enumerate() {
            match (node.mesh.zip(Contents::of_node(&node.name)), all.last_mut()) {
                (Some(brushes), Some(entity)) => entity.brushes.push(brushes),
                _ => all.push(Self {
                    class: &node.name,
                    file_node,
                    keys: &node.extras,
                    brushes: Vec::new(),
                    unit,
                }),
            }
        }
        // A layer or a group comes before its members.
        let mut omitted = HashSet::new();
        all.retain(|it| {
            let is_omitted = it.number("_tb_layer_omit_from_export").is_some()
                || ["_tb_layer", "_tb_group"]
                    .iter()
                    .any(|key| it.text(key).is_some_and(|id| omitted.contains(id)));
            omitted.extend(it.text("_tb_id").filter(|_| is_omitted));
            let is_absent =
                it.has_flag(NOT_ON_SKILL[usize::from(skill.min(2))]) && it.class != "worldspawn";
            !is_omitted && !is_absent
        });
        all
    }

    /// `None` if it is missing or empty.
    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.keys.get(key)?.as_str().filter(|it| !it.is_empty())
    }

    /// `None` for 0 too, which is how Quake reads a missing key.
    pub fn number(&self, key: &str) -> Option<f32> {
        let number = self.text(key)?.trim().parse::<f32>().ok();
        number.filter(|it| *it != 0.0 && it.abs() <= MAX_NUMBER)
    }

    /// A length or a speed, in metres.
    pub fn metres(&self, key: &str, default: f32) -> f32 {
        self.number(key).unwrap_or(default) * self.unit
    }

    pub fn has_flag(&self, flag: u32) -> bool {
        self.number("spawnflags").is_some_and(|it| it as u32 & flag != 0)
    }

    fn vector(&self, key: &str) -> Option<Vec3> {
        let numbers = self.text(key)?.split_whitespace().map(|it| it.parse().ok());
        let [x, y, z] = numbers.collect::<Option<Vec<f32>>>()?[..] else { return None };
        Some(Vec3::new(x, y, z)).filter(|it| it.abs().cmple(Vec3::splat(MAX_NUMBER)).all())
    }

    pub fn origin(&self) -> Vec3 {
        from_map_space(self.vector("origin").unwrap_or_default()) * (self.unit / MAP_UNIT)
    }

    /// The level direction that it faces.
    pub fn facing(&self) -> Vec3 {
        let yaw = self.number("angle").or(self.vector("angles").map(|it| it.y)).unwrap_or(0.0);
        let (sin, cos) = f64::from(yaw).to_radians().sin_cos();
        Vec3::new(cos as f32, 0.0, -sin as f32)
    }

    /// The way that it moves or pushes. The angles -1 and -2 mean up and down.
    pub fn direction(&self) -> Vec3 {
        let angles = self.vector("angles").unwrap_or_default();
        match self.number("angle").unwrap_or(angles.y) {
            -1.0 => Vec3::Y,
            -2.0 => Vec3::NEG_Y,
            _ => {
                self.facing() * angles.x.to_radians().cos() - Vec3::Y * angles.x.to_radians().sin()
            }
        }
    }

    /// The name that a designer gave it in TrenchBroom, or its class and its `targetname`.
    pub fn label(&self) -> String {
        let own = self.text("_tb_name").filter(|it| *it != "Unnamed").map(String::from);
        own.unwrap_or_else(|| {
            self.text("targetname").map_or(self.class.into(), |it| format!("{} {it}", self.class))
        })
    }
}

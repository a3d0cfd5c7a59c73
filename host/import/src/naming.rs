//! What a node's name, materials and custom properties say that it is.

mod name;
mod role;

use std::collections::BTreeSet;

use playcrew_project::words_of;
use serde_json::{Map, Value as Json};

use name::NameMeaning;
pub use name::has_word;
pub use role::{Role, VOCABULARIES};

/// Godot's import hints, and Unreal's prefixes for collision meshes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suffix {
    Solid {
        is_convex: bool,
        is_hidden: bool,
    },
    Rigid,
    Skipped,
    /// Its mesh is for navigation or culling. Its children stay.
    MeshSkipped,
}

const HULL: Suffix = Suffix::Solid { is_convex: true, is_hidden: true };
const SUFFIXES: [(&str, Suffix); 8] = [
    ("col", Suffix::Solid { is_convex: false, is_hidden: false }),
    ("convcol", Suffix::Solid { is_convex: true, is_hidden: false }),
    ("colonly", Suffix::Solid { is_convex: false, is_hidden: true }),
    ("convcolonly", HULL),
    ("rigid", Suffix::Rigid),
    ("noimp", Suffix::Skipped),
    ("navmesh", Suffix::MeshSkipped),
    ("occonly", Suffix::MeshSkipped),
];
const UNREAL_PREFIXES: [&str; 4] = ["UCX_", "UBX_", "USP_", "UCP_"];
const TAG_KEYS: [&str; 5] = ["tag", "tags", "type", "role", "kind"];

#[derive(Debug, Default, PartialEq)]
pub struct NodeMeaning {
    /// The name without Blender's number, Godot's suffix and Unreal's prefix.
    pub stem: String,
    pub suffix: Option<Suffix>,
    /// It has one of Unreal's prefixes, and so is the collision of the mesh that `stem` names.
    pub is_unreal_hull: bool,
    pub role: Option<Role>,
    /// A custom property gave the role.
    pub is_role_stated: bool,
    /// The role that a piece of level geometry is named after, without having it.
    pub hint: Option<Role>,
    pub near_miss: Option<Role>,
    /// The role that a custom property says it does not have.
    pub refused: Option<Role>,
    /// The name is a plural such as `Checkpoints`, so the role applies to each child.
    pub is_plural: bool,
    /// The words that tell it from others of its role, as `red` does in `Key_Red`.
    pub labels: Vec<String>,
    /// Its materials say that it is not drawn.
    pub has_tool_material: bool,
    /// Its property `solid`.
    pub solid: Option<bool>,
    pub tags: Vec<String>,
    /// The custom properties that are left. They become vars.
    pub properties: Map<String, Json>,
}

pub fn is_set(value: &Json) -> bool {
    match value {
        Json::String(text) => !["", "0", "false", "no"].contains(&text.to_lowercase().as_str()),
        other => *other == true || other.as_f64().is_some_and(|it| it != 0.0),
    }
}

/// Whether a value only says yes or no.
fn is_a_flag(value: &Json) -> bool {
    let is_yes = |text: &str| ["1", "true", "yes"].contains(&text.to_lowercase().as_str());
    !value.is_object() && (!is_set(value) || value.as_str().is_none_or(is_yes))
}

impl NodeMeaning {
    pub fn of(name: &str, materials: &BTreeSet<String>, extras: &Map<String, Json>) -> Self {
        let bare = name.trim_end_matches(|it: char| it.is_ascii_digit() || ". _()".contains(it));
        let godot = bare.rsplit_once(['-', '_', '$']).and_then(|(stem, end)| {
            Some((stem, Some(SUFFIXES.iter().find(|it| end.eq_ignore_ascii_case(it.0))?.1)))
        });
        let unreal = UNREAL_PREFIXES.iter().find_map(|it| name.strip_prefix(it));
        let (stem, suffix) = unreal.map(|it| (it, Some(HULL))).or(godot).unwrap_or((name, None));
        let NameMeaning { role, hint, near_miss, is_plural, labels } = NameMeaning::of(stem);
        let mut meaning = Self {
            stem: stem.into(),
            suffix,
            is_unreal_hull: unreal.is_some(),
            role,
            hint,
            near_miss,
            is_plural,
            labels,
            tags: words_of(stem)
                .into_iter()
                .filter(|it| it == "required" && role.is_some())
                .collect(),
            ..Self::default()
        };
        meaning.read_materials(materials);
        meaning.read_extras(extras);
        meaning
    }

    pub fn has_word(&self, list: &str) -> bool {
        words_of(&self.stem).iter().any(|it| has_word(list, it))
    }

    /// Takes the role away, and keeps it as a near miss.
    pub fn doubt_role(&mut self) {
        self.near_miss = self.role.take();
    }

    /// Takes the role of the group that it is in, unless it has one. A name such as `Bridge` or
    /// `DoorFrame` makes that a near miss, unless a property stated the group's role.
    pub fn inherit(&mut self, role: Role, is_stated: bool) {
        if self.role.is_some() || self.suffix.is_some() || self.refused == Some(role) {
            return;
        }
        self.role = Some(role);
        self.is_role_stated = is_stated;
        if !is_stated && name::is_beside_the_role(&self.stem, role) {
            self.doubt_role();
        }
    }

    /// A collection such as `Hazards` gives its role. One such as `Ice` may be a whole zone.
    pub fn join_collection(&mut self, collection: &str) {
        let it = NameMeaning::of(collection);
        if let Some(role) = it.role.filter(|role| it.is_plural && *role != Role::Player) {
            self.inherit(role, false);
        }
    }

    /// Brush editors mark a mesh by putting one of a few textures on all its faces.
    fn read_materials(&mut self, materials: &BTreeSet<String>) {
        let kind = |name: &String| {
            let file = name.rsplit(['/', '\\']).next().unwrap_or_default();
            let words = words_of(file).into_iter().filter(|it| !has_word("m mi mat tools", it));
            String::from_iter(words).trim_start_matches("tools").to_owned()
        };
        let are_all = |list: &str| {
            !materials.is_empty() && materials.iter().all(|it| has_word(list, &kind(it)))
        };
        if are_all("trigger") {
            self.role = self.role.or(Some(Role::Trigger));
        } else if are_all("clip playerclip invisible nodraw caulk skip") {
            self.role = self.role.or(Some(Role::Clip));
        } else if are_all("hint hintskip skip areaportal origin occluder") {
            self.suffix = Some(Suffix::MeshSkipped);
        } else {
            return;
        }
        self.has_tool_material = true;
    }

    fn state_role(&mut self, role: Role) {
        (self.role, self.is_role_stated, self.near_miss) = (Some(role), true, None);
    }

    /// Reads custom properties, which take precedence over the name.
    fn read_extras(&mut self, extras: &Map<String, Json>) {
        for (key, value) in extras {
            let folded = key.to_lowercase();
            let texts = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .filter_map(Json::as_str);
            // Text under a mechanic's name is a value, as in `key: gold` on a door.
            let named = Role::of_property(key).filter(|it| it.is_a_marker() || is_a_flag(value));
            if TAG_KEYS.contains(&folded.as_str()) {
                for word in
                    texts.flat_map(|it| it.split([',', ' ', ';'])).filter(|it| !it.is_empty())
                {
                    match Role::of_property(word) {
                        // A hazard that is also tagged `water` is a hazard.
                        Some(role) if role.is_a_marker() || !self.is_role_stated => {
                            self.state_role(role)
                        }
                        _ => self.tags.push(word.into()),
                    }
                }
            } else if let Some(role) = named {
                if is_set(value) {
                    self.state_role(role);
                } else {
                    self.role.take_if(|it| *it == role);
                    self.near_miss.take_if(|it| *it == role);
                    self.refused = Some(role);
                }
            } else if folded == "solid" {
                self.solid = Some(is_set(value));
            } else if folded == "required" {
                if is_set(value) {
                    self.tags.push(folded);
                }
            } else if !value.is_null() {
                self.properties.insert(key.clone(), value.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of(name: &str, materials: &[&str], extras: Json) -> NodeMeaning {
        let materials = materials.iter().map(|it| (*it).into()).collect();
        NodeMeaning::of(name, &materials, extras.as_object().unwrap())
    }

    #[test]
    fn extras_beat_names() {
        assert_eq!(of("Lava", &[], json!({"hazard": 0})).role, None);
        assert_eq!(of("Cube", &[], json!({"Goal": 1.0})).role, Some(Role::Goal));
        assert_eq!(of("Door", &[], json!({"key": "gold"})).role, Some(Role::Door));
        assert_eq!(of("Goal-colonly.003", &[], json!({})).role, Some(Role::Goal));
        let it = of(
            "Arch-convcol.001",
            &[],
            json!({"tags": "checkpoint, old", "required": true, "speed": 2}),
        );
        assert_eq!(
            (it.role, it.tags, it.properties["speed"].clone()),
            (Some(Role::Checkpoint), vec!["old".into(), "required".into()], json!(2))
        );
        assert_eq!(
            (it.stem.as_str(), it.suffix),
            ("Arch", Some(Suffix::Solid { is_convex: true, is_hidden: false }))
        );
    }

    #[test]
    fn a_tool_material_counts_only_on_every_face() {
        let role = |materials| of("brush7", materials, json!({})).role;
        assert_eq!(role(&["common/trigger"]), Some(Role::Trigger));
        assert_eq!(role(&["TOOLS/TOOLSPLAYERCLIP", "M_Clip.001"]), Some(Role::Clip));
        assert_eq!([role(&["trigger", "stone"]), role(&["paperclip"])], [None; 2]);
    }
}

//! Converts a node to an entity record.

use glam::{Quat, Vec3};
use playcrew_project::{content_hash, json};
use playcrew_scene::components::{Camera, Collider, Motion, Shape};
use playcrew_scene::{Fields, Geometry, ModelFile, Node, Value};
use serde_json::{Map, Value as Json, json};

use super::{Plan, PlannedEntity};
use crate::naming::Role;
use crate::nodes::{LevelNode, LevelNodes};
use crate::rotation::degrees;
use crate::scripts::Script;

pub fn vector(it: Vec3, decimals: i32) -> Json {
    Value::Vector(it.map(|part| json::round(part, decimals) as f32)).to_json()
}

pub fn transform(position: Vec3, rotation: Quat, scale: Vec3) -> Json {
    // A quantised mesh has a tiny scale, which needs all of its digits.
    let is_tiny = scale.abs().min_element() < 1e-2;
    let parts = [
        ("position", vector(position, 5), Vec3::ZERO),
        ("rotation", vector(degrees(rotation), 4), Vec3::ZERO),
        ("scale", vector(scale, if is_tiny { 14 } else { 6 }), Vec3::ONE),
    ];
    parts
        .into_iter()
        .filter(|(_, own, default)| *own != vector(*default, 0))
        .map(|(name, own, _)| (name, own))
        .collect()
}

pub fn goal_marker() -> Json {
    json!({"mesh": "sphere", "color": "#3cdc6e", "emissive": "#1f9e48"})
}

/// A record's `vars` and `behaviors`, from its own vars and its scripts.
pub fn scripted(mut vars: Map<String, Json>, scripts: &[Script]) -> Json {
    vars.retain(|_, it| !it.is_object());
    vars.extend(scripts.iter().flat_map(Script::vars));
    let behaviors = Vec::from_iter(scripts.iter().map(Script::behavior));
    json!({"vars": (!vars.is_empty()).then_some(vars), "behaviors": (!behaviors.is_empty()).then_some(behaviors)})
}

fn hash(geometry: &Geometry) -> String {
    let numbers =
        geometry.corners().flatten().flat_map(|it| it.to_array()).flat_map(f32::to_le_bytes);
    let materials = geometry
        .parts
        .iter()
        .flat_map(|it| it.material.as_ref().map(|it| it.changes().to_string()));
    content_hash(numbers.chain(materials.flat_map(String::into_bytes)).collect::<Vec<_>>())[..12]
        .into()
}

fn collider(it: &Collider) -> Json {
    let mut fields = it.changes();
    if it.shape == Shape::Box || it.offset != Vec3::ZERO {
        fields["offset"] = vector(it.offset, 5);
    }
    if it.shape == Shape::Box {
        fields["size"] = vector(it.size, 5);
    }
    fields
}

/// Something to see for a thing that has no mesh.
fn marker(it: &LevelNode) -> Option<Json> {
    match (it.meaning.role, it.scripts.first()) {
        _ if !it.children.is_empty() || !it.node.is_visible => None,
        (Some(Role::Goal), _) => Some(goal_marker()),
        (Some(Role::Key), _) => {
            Some(json!({"mesh": "cube", "color": "#ffd23c", "emissive": "#9e7a1f"}))
        }
        (_, Some(Script::Monster { .. })) => Some(json!({"mesh": "capsule", "color": "#c83c3c"})),
        _ => None,
    }
}

fn tags(it: &LevelNode) -> Vec<String> {
    let role = it.meaning.role.filter(|it| ![Role::Player, Role::Clip].contains(it));
    let all = role.map(|it| it.tag().to_owned()).into_iter().chain(it.meaning.tags.clone());
    indexmap::IndexSet::<_>::from_iter(all).into_iter().collect()
}

impl Plan {
    pub(super) fn add_nodes(&mut self, nodes: &LevelNodes, file: &ModelFile) {
        let hashes: Vec<_> =
            nodes.meshes.iter().map(|it| it.as_ref().map(hash).unwrap_or_default()).collect();
        for (number, entry @ LevelNode { node, meaning, .. }) in nodes.kept() {
            let Node { position, rotation, scale, is_visible, .. } = *node;
            let name = node
                .mesh
                .filter(|_| nodes.geometry(entry).is_some())
                .map(|it| &file.meshes[it].name);
            let mesh = name.map(|name| json!({"mesh": format!("{}{name}", self.prefix), "visible": (!is_visible).then_some(false)}));
            let has_triangles = |it: &&Collider| {
                mesh.is_some() || ![Shape::Mesh, Shape::Convex].contains(&it.shape)
            };
            let own_collider = node
                .collider
                .as_ref()
                .filter(|it| entry.is_solid || it.is_trigger)
                .filter(has_triangles);
            // A body that nothing moves would only make its own mesh solid.
            let is_moved = |it: &&playcrew_scene::components::Body| {
                it.motion == Motion::Dynamic
                    || it.motion == Motion::Kinematic && !entry.scripts.is_empty()
            };
            let body = node.body.as_ref().filter(is_moved).filter(|_| nodes.has_solids(number));
            let tags = tags(entry);
            let mut record = json!({});
            json::merge(
                &mut record,
                json!({
                    "tags": (!tags.is_empty()).then_some(tags),
                    "components": {
                        "transform": transform(position, rotation, scale),
                        "collider": own_collider.map(collider),
                        "mesh": mesh.or_else(|| marker(entry)),
                        "body": body.map(Fields::changes),
                        "light": node.light.as_ref().filter(|_| is_visible).map(Fields::changes),
                        // A fixed camera would not follow the player.
                        "camera": node.camera.clone().map(|it| Camera { primary: false, ..it }.changes()),
                    },
                }),
            );
            json::merge(&mut record, scripted(meaning.properties.clone(), &entry.scripts));
            let parent = node.parent.map(|it| nodes.name(it));
            let looks = node.mesh.map(|it| hashes[it].clone()).unwrap_or_default();
            self.entities.insert(node.name.clone(), PlannedEntity { parent, looks, record });
        }
    }
}

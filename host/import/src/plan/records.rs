//! Converts a node to an entity record.

use glam::{DQuat, EulerRot, Quat, Vec3};
use playcrew_project::{content_hash, json};
use playcrew_scene::components::Camera;
use playcrew_scene::{Bounds, Fields, Geometry, ModelFile, Node};
use serde_json::{Value as Json, json};

use super::{Plan, PlannedEntity, behavior, vector};
use crate::naming::{Role, Suffix};
use crate::nodes::{LevelNode, LevelNodes};

/// A trigger that lies flat on a floor has to reach this far out of it to be touched.
const MIN_TRIGGER_THICKNESS: f32 = 0.1;

/// Exporters often turn things by exactly 90° of pitch, where single precision loses the angles.
fn degrees(rotation: Quat) -> Vec3 {
    let exact = DQuat::from_vec4(glam::Vec4::from(rotation).as_dvec4()).normalize();
    let (mut yaw, pitch, mut roll) = exact.to_euler(EulerRot::YXZ);
    if pitch.cos() < 1e-5 {
        let right = exact * glam::DVec3::X;
        (yaw, roll) = ((-right.z).atan2(right.x), 0.0);
    }
    glam::DVec3::new(pitch, yaw, roll).map(f64::to_degrees).as_vec3()
}

pub fn transform(position: Vec3, rotation: Quat, scale: Vec3) -> Json {
    let parts = [
        ("position", vector(position, 5), Vec3::ZERO),
        ("rotation", vector(degrees(rotation), 4), Vec3::ZERO),
        ("scale", vector(scale, 6), Vec3::ONE),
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

/// Whether a flat mesh fills its box, which can then stand in for it.
fn is_flat_rectangle(geometry: &Geometry) -> bool {
    let size = geometry.bounds.size();
    let area: f32 = geometry.corners().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    size.min_element() < 1e-3 * size.max_element()
        && area >= 0.95 * (size * glam::Vec3Swizzles::yzx(size)).max_element()
}

fn box_collider(entry: &LevelNode, bounds: Bounds) -> Json {
    let scale = Vec3::from([0, 1, 2].map(|axis| entry.matrix.matrix3.col(axis).length().max(1e-6)));
    json!({"shape": "box", "size": vector(bounds.size().max(MIN_TRIGGER_THICKNESS / scale), 5), "offset": vector(bounds.centre(), 5)})
}

fn collider(nodes: &LevelNodes, number: usize, empty: Bounds) -> Option<Json> {
    let (entry, geometry) = (&nodes.all[number], nodes.geometry(&nodes.all[number]));
    let is_convex =
        matches!(entry.meaning.suffix, Some(Suffix::Solid { is_convex: true, .. } | Suffix::Rigid));
    let by_mesh = || json!({"shape": if is_convex { "convex" } else { "mesh" }});
    let mut trigger = match (entry.meaning.role, geometry) {
        _ if entry.is_solid => {
            return Some(geometry.map_or_else(|| box_collider(entry, empty), |_| by_mesh()));
        }
        (None | Some(Role::Player | Role::Spawn), _) => return None,
        // Use the mesh itself, since a bounding box would also cover the safe ground inside a moat.
        (Some(Role::Hazard), Some(geometry)) if !is_flat_rectangle(geometry) => by_mesh(),
        (Some(Role::Hazard), Some(geometry)) => box_collider(entry, geometry.bounds),
        _ => box_collider(entry, nodes.bounds(number, entry.matrix.inverse()).unwrap_or(empty)),
    };
    trigger["isTrigger"] = true.into();
    Some(trigger)
}

impl Plan {
    pub(super) fn add_nodes(&mut self, nodes: &LevelNodes, file: &ModelFile) {
        // The box that the exporting editor shows for a node without a mesh.
        let empty = Bounds::around(
            Vec3::ZERO,
            Vec3::splat(if file.generator.contains("Blender") { 1.0 } else { 0.5 }),
        );
        let hashes: Vec<_> =
            nodes.meshes.iter().map(|it| it.as_ref().map(hash).unwrap_or_default()).collect();
        for (number, entry @ LevelNode { node, meaning, .. }) in nodes.kept() {
            let Node { position, rotation, scale, .. } = *node;
            let is_hidden = matches!(meaning.suffix, Some(Suffix::Solid { is_hidden: true, .. }));
            let name = node
                .mesh
                .filter(|_| nodes.geometry(entry).is_some())
                .map(|it| &file.meshes[it].name);
            let mesh = name.map(|name| json!({"mesh": format!("{}{name}", self.prefix), "visible": is_hidden.then_some(false)}));
            let is_bare_goal =
                meaning.role == Some(Role::Goal) && entry.children.is_empty() && !is_hidden;
            let role = meaning.role.filter(|it| *it != Role::Player);
            let tags: Vec<_> = role
                .map(|it| it.tag().to_owned())
                .into_iter()
                .chain(meaning.tags.clone())
                .collect();
            let script = role
                .filter(|it| *it != Role::Spawn)
                .map(|it| it.tag()[..1].to_uppercase() + &it.tag()[1..]);
            let mut vars = meaning.vars.clone();
            if role == Some(Role::Checkpoint) {
                let bottom_centre = nodes.bottom_centre(number);
                let ground = nodes.ground_under(bottom_centre, 1.0).unwrap_or(bottom_centre);
                vars.insert(
                    "to_ground".into(),
                    vector(ground - Vec3::from(entry.matrix.translation), 3),
                );
            }
            let mut record = json!({});
            json::merge(
                &mut record,
                json!({
                    "tags": (!tags.is_empty()).then_some(tags),
                    "vars": (!vars.is_empty()).then_some(vars),
                    "components": {
                        "transform": transform(position, rotation, scale),
                        "mesh": mesh.or(is_bare_goal.then(goal_marker)),
                        "collider": collider(nodes, number, empty),
                        "body": (entry.is_solid && meaning.suffix == Some(Suffix::Rigid)).then(|| json!({"mass": 10})),
                        "light": node.light.as_ref().map(Fields::changes),
                        // A fixed camera would not follow the player.
                        "camera": node.camera.clone().map(|it| Camera { primary: false, ..it }.changes()),
                    },
                    "behaviors": script.map(|name| [behavior(&name)]),
                }),
            );
            let parent = node.parent.map(|it| nodes.all[it].node.name.clone());
            let looks = node.mesh.map(|it| hashes[it].clone()).unwrap_or_default();
            self.entities.insert(node.name.clone(), PlannedEntity { parent, looks, record });
        }
    }
}

#[cfg(test)]
mod tests {
    use playcrew_scene::components::rotation_of;

    use super::*;

    #[test]
    fn angles_survive_a_right_angle_of_pitch() {
        for pitch in [-90.0, -89.9995, -89.99, -30.0, 89.999, 90.0] {
            let turn = rotation_of(Vec3::new(pitch, 37.0, -112.0));
            let back = rotation_of(degrees(turn));
            assert!(
                [Vec3::X, Vec3::Y].iter().all(|it| (turn * *it).distance(back * *it) < 2e-5),
                "{pitch}"
            );
        }
    }
}

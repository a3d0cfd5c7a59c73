//! Reads the nodes of a level that was exported as a model, and gives them roles and colliders.

mod colliders;
mod roles;

use std::collections::{BTreeSet, HashMap};

use glam::{Affine3A, Quat, Vec3};
use playcrew_project::Result;
use playcrew_scene::ModelFile;

use crate::naming::{NodeMeaning, Suffix};
use crate::nodes::LevelNodes;
use crate::{Options, mechanics};

/// The names that Godot gives to new nodes, and that a node with none gets. Each such node is named
/// after its parent instead, with the second word.
const DEFAULT_NAMES: [(&str, &str); 5] = [
    ("CollisionShape3D", "shape"),
    ("Area3D", "area"),
    ("StaticBody3D", "body"),
    ("AnimatableBody3D", "body"),
    ("Node ", "part"),
];

/// Our Blender export puts the name of an object's collection under this key among its extras.
const BLENDER_COLLECTION: &str = "playcrew_collection";
/// A box that a fix added has this among its extras. Its name may mention a hazard or a goal.
const ADDED_BOX: &str = "playcrew_box";

/// What `--z-up` and `--scale` do to a root node.
pub fn root_transform(options: &Options) -> (Quat, f32) {
    let pitch: f32 = if options.z_up == Some(true) { -90.0 } else { 0.0 };
    (Quat::from_rotation_x(pitch.to_radians()), options.scale.unwrap_or(1.0))
}

fn add_nodes(nodes: &mut LevelNodes, file: &ModelFile, options: &Options) {
    let (mut counts, no_materials) = (HashMap::<&str, usize>::new(), BTreeSet::new());
    file.nodes.iter().for_each(|it| *counts.entry(&it.name).or_default() += 1);
    for source in &file.nodes {
        let (mut node, mesh) = (source.clone(), source.mesh.map(|it| &file.meshes[it]));
        node.position += mesh.map_or(Vec3::ZERO, |it| it.pivot);
        let unnumbered = source.name.trim_end_matches(|it: char| it.is_ascii_digit());
        let word = DEFAULT_NAMES.iter().find(|it| it.0 == unnumbered).map(|it| it.1);
        match (node.parent.map(|it| nodes.name(it)), word) {
            (None, _) => {
                let (upright, scale) = root_transform(options);
                (node.position, node.rotation, node.scale) =
                    (upright * node.position * scale, upright * node.rotation, node.scale * scale);
            }
            (Some(parent), Some(word)) => node.name = format!("{parent} {word}"),
            // Qualify a repeated name with its parent's, so that adding a node of that name
            // elsewhere does not renumber this one.
            (Some(parent), None) if counts[source.name.as_str()] > 1 => {
                node.name = format!("{parent}/{}", source.name);
            }
            _ => {}
        }
        // The name of a bone or of a lamp says nothing of what the player can do with it.
        let is_added_box = node.extras.shift_remove(ADDED_BOX).is_some();
        let is_named_for_play =
            !is_added_box && !node.is_joint && (node.mesh.is_some() || node.light.is_none());
        let materials = mesh.map_or(&no_materials, |it| &it.material_names);
        let name = if is_named_for_play { &source.name } else { "" };
        let collection = node.extras.shift_remove(BLENDER_COLLECTION);
        let mut meaning = NodeMeaning::of(name, materials, &node.extras);
        if let Some(collection) = collection.filter(|_| is_named_for_play && node.camera.is_none())
        {
            meaning.join_collection(collection.as_str().unwrap_or_default());
        }
        let is_skipped = meaning.suffix == Some(Suffix::Skipped);
        let is_mesh_skipped = meaning.suffix == Some(Suffix::MeshSkipped);
        node.mesh = node.mesh.filter(|_| !is_mesh_skipped);
        let is_name_shared = node.parent.is_some() && counts[source.name.as_str()] > 1;
        let number = nodes.push(node, meaning, is_skipped);
        nodes.all[number].is_name_shared = is_name_shared;
        if nodes.all[number].is_skipped || is_mesh_skipped {
            nodes.notes.found.add("left out", nodes.name(number));
        }
    }
}

fn warn_of_odd_nodes(nodes: &mut LevelNodes, file: &ModelFile) {
    for it in nodes.all.iter().filter(|it| !it.is_skipped) {
        if it.node.mesh.is_some_and(|mesh| nodes.meshes[mesh].is_none()) {
            nodes
                .notes
                .warnings
                .add("no triangle has an area, so there is no mesh on", &it.node.name);
        }
        if it.node.scale.abs().min_element() == 0.0 {
            nodes.notes.warnings.add("a zero scale flattens", &it.node.name);
        }
    }
    if file.generator.contains("glTFast") {
        nodes.notes.warnings.say(
            "Unity's glTFast writes no colliders, terrain or hidden objects, so those are missing \
             here: before you export, give each a visible mesh, and end the name of an invisible \
             wall with -colonly",
        );
    }
}

pub fn read(file: &ModelFile, options: &Options) -> Result<LevelNodes> {
    let mut nodes = LevelNodes::empty(file);
    add_nodes(&mut nodes, file, options);
    warn_of_odd_nodes(&mut nodes, file);
    roles::assign(&mut nodes, options)?;
    let links = mechanics::Links::find(&mut nodes);
    colliders::choose(&mut nodes, file, options);
    let (upright, scale) = root_transform(options);
    let root = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), upright, Vec3::ZERO);
    mechanics::add_all(&mut nodes, &links, root);
    roles::list(&mut nodes);
    Ok(nodes)
}

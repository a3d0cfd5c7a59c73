//! The bodies, colliders and triggers of `OMI_physics_body`, `OMI_collider` and
//! `KHR_physics_rigid_bodies`.

mod godot_triggers;
mod shapes;

use glam::Vec3;
use serde_json::Value as Json;

use super::document::{Document, Node, index, number};
use crate::components::{Body, Motion, degrees_of};
use crate::model::file::ModelFile;
pub use shapes::{Form, Part};

const OMI_BODY: &str = "OMI_physics_body";
const OMI_SHAPE: &str = "OMI_physics_shape";
const OMI_COLLIDER: &str = "OMI_collider";
const KHR_BODY: &str = "KHR_physics_rigid_bodies";

#[derive(Default)]
pub struct NodePhysics {
    pub body: Option<Body>,
    pub parts: Vec<Part>,
    /// The node held only a shape, which is now its parent's.
    pub is_merged_into_parent: bool,
}

/// Before version 4.3, Godot wrote the kind of body on the body's node, triggers among the kinds.
fn kind_of_body(node: &Node) -> Option<&str> {
    let body = &node.extensions[OMI_BODY];
    body["motion"]["type"].as_str().or(body["type"].as_str())
}

fn body(node: &Node) -> Option<Body> {
    let (omi, khr) = (&node.extensions[OMI_BODY], &node.extensions[KHR_BODY]["motion"]);
    let motion = match kind_of_body(node) {
        Some("trigger") => return None,
        Some("static") => Motion::Static,
        Some("dynamic" | "rigid" | "vehicle") => Motion::Dynamic,
        Some(_) => Motion::Kinematic,
        None if khr["isKinematic"] == true => Motion::Kinematic,
        None if khr.is_object() => Motion::Dynamic,
        None => return None,
    };
    let mass = [&omi["motion"], omi, khr].into_iter().find_map(|it| number(&it["mass"]));
    Some(Body { motion, mass: mass.filter(|it| *it > 0.0).unwrap_or(1.0), ..Body::default() })
}

/// Each shape that a node refers to, or `None` for one that cannot be read.
fn parts(document: &Document, node: &Node, is_in_a_trigger: bool) -> Vec<Option<Part>> {
    let listed = |extension: &str, list: &str, number: &Json| {
        index(number).map(|it| &document.extensions[extension][list][it])
    };
    let (own, mut parts) = (&node.extensions, Vec::new());
    for (key, is_trigger) in [("collider", false), ("trigger", true)] {
        let omi = listed(OMI_SHAPE, "shapes", &own[OMI_BODY][key]["shape"]);
        parts.extend(omi.map(|it| Part::omi(it, is_trigger)));
        let geometry = &own[KHR_BODY][key]["geometry"];
        let implicit = listed("KHR_implicit_shapes", "shapes", &geometry["shape"]);
        parts.extend(geometry.is_object().then(|| match implicit {
            Some(shape) => Part::implicit(shape, is_trigger),
            None => Part::khr_mesh(geometry, is_trigger),
        }));
    }
    let earlier = listed(OMI_COLLIDER, "colliders", &own[OMI_COLLIDER]["collider"]).or(listed(
        OMI_SHAPE,
        "shapes",
        &own[OMI_SHAPE]["shape"],
    ));
    parts.extend(earlier.map(|it| Part::omi(it, is_in_a_trigger || it["isTrigger"] == true)));
    parts
}

/// Engines put a shape on a child of its body. An only shape moves to the body, so that findings
/// name what the designer named.
fn merge_only_shapes(document: &Document, all: &mut [NodePhysics]) {
    for (parent, node) in document.nodes.iter().enumerate() {
        let is_a_body = [OMI_BODY, KHR_BODY].iter().any(|it| node.extensions[it].is_object());
        let has_parts = |it: &&usize| all.get(**it).is_some_and(|it| !it.parts.is_empty());
        let [&child] = Vec::from_iter(node.children.iter().filter(has_parts))[..] else { continue };
        let source = &document.nodes[child];
        let (scale, rotation, position) = source.transform();
        let is_bare = source.mesh.is_none()
            && source.children.is_empty()
            && source.extras.is_null()
            && scale.abs_diff_eq(Vec3::ONE, 1e-4)
            && all[child].body.is_none()
            && matches!(all[child].parts[..], [Part { form: Form::Primitive, .. }]);
        if is_a_body && is_bare && all[parent].parts.is_empty() {
            all[parent].parts = std::mem::take(&mut all[child].parts);
            let collider = &mut all[parent].parts[0].collider;
            collider.offset = position + rotation * collider.offset;
            collider.rotation = degrees_of(rotation);
            all[child].is_merged_into_parent = true;
        }
    }
}

/// Returns one entry for each of the document's nodes.
pub fn read(document: &Document, file: &mut ModelFile) -> Vec<NodePhysics> {
    let mut parents = vec![None; document.nodes.len()];
    for (parent, node) in document.nodes.iter().enumerate() {
        for child in node.children.iter().filter(|it| **it < document.nodes.len()) {
            parents[*child] = Some(parent);
        }
    }
    let owner_name = |node: usize| document.node_name(parents[node].unwrap_or(node));
    let (mut all, mut unread) = (Vec::new(), Vec::new());
    for (number, node) in document.nodes.iter().enumerate() {
        let mut owners = [Some(number), parents[number]].into_iter().flatten();
        let is_in_a_trigger = owners.any(|it| kind_of_body(&document.nodes[it]) == Some("trigger"));
        let parts = parts(document, node, is_in_a_trigger);
        if parts.iter().any(Option::is_none) {
            unread.push(owner_name(number));
        }
        let parts = parts.into_iter().flatten().collect();
        all.push(NodePhysics { body: body(node), parts, ..NodePhysics::default() });
    }
    let (mut guessed, shapes) = (Vec::new(), &document.extensions[OMI_SHAPE]["shapes"]);
    for found in godot_triggers::find_shapes(document, &parents) {
        // Of the shapes that Godot cannot export, only an endless plane is of use as a trigger.
        let part = Part::omi(&shapes[found.shape], true);
        if found.is_a_guess || part.is_none() {
            guessed.push(owner_name(found.node));
        }
        all[found.node].parts.push(part.unwrap_or_else(|| Part::endless_plane(true)));
    }
    merge_only_shapes(document, &mut all);

    file.warn("the shapes of these bodies are not in the file, so their meshes are solid", unread);
    file.warn(
        "Godot did not write which shape these areas have, so check the sizes guessed for",
        guessed,
    );
    let with = |has: fn(&Json) -> bool| {
        let found = document.nodes.iter().enumerate().filter(move |it| has(&it.1.extensions));
        found.map(|it| document.node_name(it.0))
    };
    file.warn("joints are left out, on", with(|it| it[KHR_BODY]["joint"].is_object()));
    if document.extensions[KHR_BODY]["collisionFilters"].get(1).is_some() {
        file.warnings
            .push("collision filters are left out, so every collider stops the player".into());
    }
    all
}

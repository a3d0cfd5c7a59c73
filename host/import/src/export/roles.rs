//! Settles which node has each role, where a group and its members are named alike.

use glam::Affine3A;
use playcrew_project::Result;
use playcrew_scene::Bounds;

use crate::naming::{Role, VOCABULARIES};
use crate::nodes::{LevelNode, LevelNodes};
use crate::options::{Options, Place};

/// The widest node, in metres, that can still be a marker rather than an area.
const MAX_MARKER_WIDTH: f32 = 2.5;
/// The area that an enemy hurts with is at most this many times as wide as its body.
const MAX_HIT_AREA: f32 = 2.0;

/// Whether a node that is named like a marker is really a level or a room, judging by its size and
/// contents.
fn is_area_not_marker(nodes: &LevelNodes, number: usize, role: Role) -> bool {
    let is_start_or_goal = |it: &LevelNode| {
        it.meaning.role.is_some_and(|own| {
            own != role && [Role::Spawn, Role::Goal, Role::Player].contains(&own)
        })
    };
    let width =
        nodes.bounds(number, Affine3A::IDENTITY).map_or(0.0, |it| it.size().x.min(it.size().z));
    let (entry, holds_start_or_goal) = (
        &nodes.all[number],
        role != Role::Spawn && nodes.subtree(number).skip(1).any(is_start_or_goal),
    );
    let is_a_group = !entry.children.is_empty() && !entry.meaning.is_plural;
    match role {
        Role::Player | Role::Lift | Role::MovingPlatform | Role::FallingPlatform | Role::Clip => {
            false
        }
        Role::Spawn => width > MAX_MARKER_WIDTH,
        Role::Hazard | Role::Water | Role::Ice => holds_start_or_goal,
        _ if !role.is_a_marker() && entry.meaning.is_role_stated => false,
        // An area of Godot's is as large as its designer made it.
        _ if nodes.subtree(number).any(LevelNode::is_a_trigger) => holds_start_or_goal,
        _ => holds_start_or_goal || is_a_group && width > 3.0 * MAX_MARKER_WIDTH,
    }
}

/// The nodes whose shapes make up a hazard or the like, if the file gives it colliders.
fn collider_parts(nodes: &LevelNodes, number: usize, role: Role) -> Vec<usize> {
    let with = |is_trigger: bool| {
        let has_it = |it: &usize| {
            nodes.all[*it].node.collider.as_ref().is_some_and(|it| it.is_trigger == is_trigger)
        };
        Vec::from_iter(nodes.family(number).filter(has_it))
    };
    Some(with(true)).filter(|it| !it.is_empty() && role != Role::Ice).unwrap_or_else(|| with(false))
}

fn assign_one(nodes: &mut LevelNodes, number: usize, role: Role) {
    let entry = &nodes.all[number];
    let is_group = !entry.children.is_empty() && !nodes.has_shape(entry);
    let has_parts = nodes.subtree(number).skip(1).any(|it| nodes.has_shape(it));
    // One mesh of several ladders cannot work as one.
    let is_several_in_one = entry.meaning.is_plural && !role.is_a_marker();
    let is_only_a_doorway = role == Role::Door && !has_parts && !nodes.has_shape(entry);
    let parts =
        if role.spreads_to_parts() { collider_parts(nodes, number, role) } else { Vec::new() };
    if !parts.is_empty() {
        for member in Vec::from_iter(nodes.family(number)) {
            let own = &mut nodes.all[member].meaning.role;
            *own = own.filter(|it| *it != role).or(parts.contains(&member).then_some(role));
        }
    } else if role.spreads_to_parts() && has_parts || is_group && entry.meaning.is_plural {
        // Each part of a hazard is a hazard, and each child of `Checkpoints` is a checkpoint.
        let is_stated = entry.meaning.is_role_stated;
        for child in entry.children.clone() {
            let it = &mut nodes.all[child];
            if it.node.light.is_none() && it.node.camera.is_none() {
                it.meaning.inherit(role, is_stated);
            }
        }
        nodes.all[number].meaning.role = (!is_group).then_some(role);
    } else if !entry.meaning.is_role_stated && (is_several_in_one || is_only_a_doorway) {
        nodes.all[number].meaning.doubt_role();
    } else {
        for member in Vec::from_iter(nodes.family(number).skip(1)) {
            let it = &mut nodes.all[member].meaning;
            // The trigger of a marker or of a pad is its shape, and no trigger of its own.
            let is_its_shape =
                it.role == Some(Role::Trigger) && !it.is_role_stated && role != Role::Door;
            it.role.take_if(|it| *it == role || is_its_shape || role == Role::Player);
            it.near_miss = None;
        }
    }
}

/// A trigger that is far wider than an enemy's body is what it sees with, and not what kills.
fn drop_senses(nodes: &mut LevelNodes, enemy: usize) {
    let width = |it: Bounds| it.size().x.max(it.size().z);
    let body = width(nodes.world_box(enemy));
    for part in Vec::from_iter(nodes.family(enemy).skip(1)) {
        let it = &nodes.all[part];
        let own = width(nodes.trigger_box(part).transformed(&it.matrix));
        if it.is_a_trigger() && it.meaning.role.is_none() && own > MAX_HIT_AREA * body {
            nodes.all[part].node.collider = None;
            let label =
                "an enemy's area that is far wider than it does not kill (property `hazard`)";
            nodes.notes.assumed.add(label, nodes.name(part));
        }
    }
}

pub fn assign(nodes: &mut LevelNodes, options: &Options) -> Result<()> {
    for number in 0..nodes.all.len() {
        let Some(role) = nodes.all[number].meaning.role else { continue };
        if is_area_not_marker(nodes, number, role) {
            let meaning = &mut nodes.all[number].meaning;
            meaning.hint = meaning.role.take();
        } else {
            assign_one(nodes, number, role);
        }
    }
    for enemy in nodes.with_role(Role::Enemy) {
        drop_senses(nodes, enemy);
    }
    if let Some(goal) = &options.goal {
        // A building that is named as the goal stays solid, and gets a goal on top.
        let named = if let Place::Node(name) = goal { Some(nodes.find(name)?) } else { None };
        for other in nodes.with_role(Role::Goal).into_iter().filter(|it| Some(*it) != named) {
            nodes.all[other].meaning.role = None;
        }
    }
    Ok(())
}

/// Adds to the notes which nodes have each role, and which nearly have.
pub fn list(nodes: &mut LevelNodes) {
    for role in VOCABULARIES.map(|it| it.role) {
        for it in nodes.all.iter().filter(|it| !it.is_skipped) {
            if it.meaning.role == Some(role) {
                nodes.notes.found.add(role.tag(), &it.node.name);
            } else if it.meaning.near_miss == Some(role) && it.meaning.role.is_none() {
                nodes
                    .notes
                    .near_misses
                    .add(format!("`{}`, true or false", role.tag()), &it.node.name);
            }
        }
    }
    for it in nodes.all.iter().filter(|it| it.is_solid && it.meaning.solid.is_none()) {
        if it.meaning.has_word("ref reference") {
            nodes.notes.near_misses.add("`solid`, true or false", &it.node.name);
        }
    }
}

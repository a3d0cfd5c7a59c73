//! Places that change how the player moves: pads, teleporters, ladders, water and ice.

use glam::{Affine3A, Vec3};
use playcrew_scene::Bounds;
use playcrew_scene::components::{Collider, Shape};

use super::links::Links;
use crate::geometry::box_collider;
use crate::nodes::LevelNodes;
use crate::scripts::Script;

/// A throw at a target peaks this many metres above the higher of its ends.
const THROW_CLEARANCE: f32 = 2.0;
/// How far from a ladder, in metres, the player can still hold on.
const LADDER_REACH: Vec3 = Vec3::new(0.15, 0.1, 0.15);
/// The depth of water that is only a surface, if there is no ground under it.
const OPEN_WATER_DEPTH: f32 = 4.0;
/// A mesh of water that is lower than this, in metres, is only its surface.
const MAX_SURFACE_THICKNESS: f32 = 0.3;

/// Gives the script to the node if it is a trigger, and otherwise to a sensor on top of it.
fn add_to_trigger(nodes: &mut LevelNodes, node: usize, script: Script) -> usize {
    if nodes.all[node].is_a_trigger() {
        nodes.all[node].scripts.push(script);
        return node;
    }
    nodes.add_child_sensor(node, nodes.box_on_top(node, 0.0), vec![script])
}

/// Where a player who is sent to a node has its feet.
fn landing(nodes: &LevelNodes, node: usize) -> Vec3 {
    let marked = nodes.standing_point(node);
    nodes.ground_under(marked, 1.0).filter(|it| it.y > marked.y - 2.0).unwrap_or(marked)
}

pub fn add_jump_pad(nodes: &mut LevelNodes, pad: usize, links: &Links) {
    let mut height = nodes.take_amount(pad, "height");
    let target = links.targets.get(&pad).and_then(|it| it.first());
    let from = nodes.position(pad).with_y(nodes.standing_point(pad).y);
    let reach = target.map(|it| landing(nodes, *it) - from);
    if let Some(reach) = reach {
        height = Some(height.unwrap_or(reach.y.max(0.0) + THROW_CLEARANCE).max(reach.y + 0.1));
    } else if height.is_none() {
        nodes.mark_incomplete(
            pad,
            "these pads throw the player 5 m up until they have `height` or `target`",
        );
    }
    add_to_trigger(nodes, pad, Script::JumpPad { height, reach });
}

pub fn add_teleporter(nodes: &mut LevelNodes, teleporter: usize, links: &Links) {
    let Some(&exit) = links.targets.get(&teleporter).and_then(|it| it.first()) else {
        if !links.is_targeted(teleporter) {
            nodes.mark_incomplete(
                teleporter,
                "these teleporters do nothing until `target` names where they lead",
            );
        }
        return;
    };
    let (destination, to_feet) = (nodes.name(exit), landing(nodes, exit) - nodes.position(exit));
    nodes.notes.found.add(format!("{} leads to", nodes.name(teleporter)), &destination);
    let trigger = add_to_trigger(
        nodes,
        teleporter,
        Script::Teleporter { destination, to_feet, waits_for_signal: None },
    );
    nodes.all[trigger].meaning.tags.push("portal".into());
}

pub fn add_ladder(nodes: &mut LevelNodes, ladder: usize) {
    let around = box_collider(nodes.all[ladder].matrix, nodes.trigger_box(ladder), LADDER_REACH);
    let speed = nodes.take_amount(ladder, "speed");
    nodes.all[ladder].node.collider = Some(Collider { is_trigger: true, ..around });
    nodes.all[ladder].scripts.push(Script::Ladder { speed });
}

pub fn add_water(nodes: &mut LevelNodes, water: usize) {
    let matrix = nodes.all[water].matrix;
    let Bounds { min, max } = nodes.trigger_box(water).transformed(&matrix);
    if max.y - min.y < MAX_SURFACE_THICKNESS {
        let ground = nodes.lowest_ground_under(Bounds { min, max });
        let filled = Bounds { min: min.with_y(ground.unwrap_or(max.y - OPEN_WATER_DEPTH)), max };
        let collider =
            box_collider(matrix, filled.transformed(&Affine3A::inverse(&matrix)), Vec3::ZERO);
        nodes.all[water].node.collider = Some(Collider { is_trigger: true, ..collider });
    }
    let surface = max.y - nodes.position(water).y;
    nodes.all[water].scripts.push(Script::Water { surface });
}

/// The sensor has the ice's own shape, a little higher, so that it follows a slope.
pub fn add_ice(nodes: &mut LevelNodes, ice: usize) {
    let script = Script::Ice { grip: nodes.take_amount(ice, "grip") };
    let it = &nodes.all[ice];
    let Some(mut collider) = it.node.collider.clone().filter(|_| it.is_solid) else {
        add_to_trigger(nodes, ice, script);
        return;
    };
    let mesh = it.node.mesh.filter(|_| matches!(collider.shape, Shape::Mesh | Shape::Convex));
    collider.offset += it.matrix.inverse().transform_vector3(Vec3::Y * 0.05);
    let sensor = nodes.add_child_sensor(ice, collider, vec![script]);
    (nodes.all[sensor].node.mesh, nodes.all[sensor].node.is_visible) = (mesh, false);
}

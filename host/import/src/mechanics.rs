//! Gives each node the scripts that make its role work.

mod animation;
mod doors;
mod links;
mod paths;
mod platforms;
mod volumes;

use glam::{Affine3A, Vec3};
use playcrew_scene::components::{Body, Motion};

use crate::naming::Role;
use crate::nodes::LevelNodes;
use crate::scripts::Script;
pub use links::Links;

impl LevelNodes {
    /// A world-space vector, in the space of a node's parent.
    fn in_parent_space(&self, node: usize, vector: Vec3) -> Vec3 {
        let parent = self.all[node].node.parent.map(|it| self.all[it].matrix.inverse());
        Some(parent.unwrap_or_default().transform_vector3(vector))
            .filter(|it| it.is_finite())
            .unwrap_or(vector)
    }

    /// Gives a node a script that moves it. Its solid parts then move as one body.
    pub fn add_motion(&mut self, node: usize, script: Script) {
        let it = &self.all[node];
        // A body makes its own mesh solid.
        let can_be_a_body = self.has_solids(node) && (it.is_solid || it.node.mesh.is_none());
        let it = &mut self.all[node];
        it.node.body = can_be_a_body.then(|| Body { motion: Motion::Kinematic, ..Body::default() });
        it.scripts.push(script);
    }
}

fn add_marker(nodes: &mut LevelNodes, node: usize, role: Role) {
    let script = match role {
        Role::Goal => Script::Goal {},
        Role::Pickup => Script::Pickup {},
        Role::Checkpoint => {
            let bottom = nodes.bottom_centre(node);
            let ground = nodes.ground_under(bottom, 1.0).unwrap_or(bottom);
            Script::Checkpoint { to_ground: ground - nodes.position(node) }
        }
        _ => Script::Hazard {},
    };
    nodes.all[node].scripts.push(script);
}

/// `root` is what the import's flags do to the nodes that have no parent.
pub fn add_all(nodes: &mut LevelNodes, links: &Links, root: Affine3A) {
    for node in Vec::from_iter(nodes.kept().map(|it| it.0)) {
        let mut animation = animation::take(nodes, node, root);
        match nodes.all[node].meaning.role {
            Some(
                role @ (Role::Goal | Role::Pickup | Role::Checkpoint | Role::Hazard | Role::Enemy),
            ) => {
                add_marker(nodes, node, role);
            }
            Some(Role::Key) => doors::add_key(nodes, node, links),
            Some(Role::Door) => doors::add_door(nodes, node, links, &mut animation),
            Some(Role::Button | Role::Trigger) => doors::add_button(nodes, node, links),
            Some(Role::FallingPlatform) => platforms::add_falling(nodes, node),
            Some(Role::JumpPad) => volumes::add_jump_pad(nodes, node, links),
            Some(Role::Teleporter) => volumes::add_teleporter(nodes, node, links),
            Some(Role::Ladder) => volumes::add_ladder(nodes, node),
            Some(Role::Water) => volumes::add_water(nodes, node),
            Some(Role::Ice) => volumes::add_ice(nodes, node),
            _ => {}
        }
        platforms::add_travel(nodes, node, links, animation);
    }
    for (number, it) in nodes.all.iter().enumerate().filter(|it| !it.1.is_skipped) {
        let has_a_use = nodes.lineage(number).any(|it| nodes.all[it].meaning.role.is_some());
        if it.is_a_trigger() && it.scripts.is_empty() && !has_a_use {
            nodes.notes.near_misses.add("`role`, for a trigger that does nothing", &it.node.name);
        }
    }
}

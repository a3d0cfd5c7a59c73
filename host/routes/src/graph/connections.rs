//! The graph as plain nodes and edges, for searches that are not a bot's plan. Patches are the
//! first nodes, and moving platforms follow.

use glam::Vec3;
use playcrew_game::Colliders;
use playcrew_scene::{Bounds, EntityId};

use super::planning::Step;
use super::{Overlay, RouteGraph};

#[derive(Clone, Copy)]
pub struct Connection {
    pub to: u32,
    /// In metres of walking.
    pub cost: f32,
    /// The ends of a jump, a drop, a transfer or a link. A walk has none.
    pub ends: Option<[Vec3; 2]>,
}

impl RouteGraph {
    pub fn node_count(&self) -> usize {
        self.surface.patches().len() + self.rides.movers.len()
    }

    /// Each moving platform's node, with the box that it sweeps.
    pub fn movers(&self) -> impl Iterator<Item = (u32, EntityId, Bounds)> {
        let nodes = self.surface.patches().len() as u32..;
        nodes.zip(&self.rides.movers).map(|(node, it)| (node, it.0, it.1))
    }

    /// The safe ways on from a node.
    pub fn connections<'a>(
        &'a self,
        node: u32,
        overlay: &'a Overlay,
    ) -> impl Iterator<Item = Connection> {
        self.edges(node, overlay, false).map(|(to, cost, via)| {
            let ends = match via {
                Step::Leap(it) => Some([it.from, it.to].map(|it| self.point(it))),
                Step::Ride(it) => Some(it.ends),
                Step::Link(it) => Some([it.link.start, it.link.end]),
                Step::Start(_) | Step::JumpToSurface(_) | Step::Walk => None,
            };
            Connection { to, cost, ends }
        })
    }

    /// The solids that are at rest.
    pub fn colliders(&self) -> &Colliders {
        &self.colliders
    }

    /// The hazard at rest that a capsule touches.
    pub fn hazard_at(&self, feet: Vec3, radius: f32, height: f32) -> Option<EntityId> {
        self.layout.hazards.iter().find(|it| it.touches(feet, radius, height)).map(|it| it.entity)
    }
}

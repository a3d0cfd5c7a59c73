//! All the ground that safe ways lead to from one place.

use glam::Vec3;
use playcrew_nav::PatchId;

use super::{Origin, Overlay, RouteGraph};

/// A patch of fewer square metres than this does not count as a place.
const MIN_PLACE_AREA: f32 = 0.6;

#[derive(Clone, Copy)]
pub struct ReachablePlace {
    pub patch: PatchId,
    pub point: Vec3,
    /// The player can get back from here to where the search began.
    pub returns: bool,
}

#[derive(Clone, Default)]
pub struct Reach {
    /// The patches, nearest first.
    pub patches: Vec<PatchId>,
    /// For each node of the graph, the cost of getting there and whether there is a way back.
    nodes: Vec<Option<(f32, bool)>>,
}

impl Reach {
    pub fn cost(&self, patch: PatchId) -> Option<f32> {
        Some((*self.nodes.get(patch as usize)?)?.0)
    }

    pub fn contains(&self, patch: PatchId) -> bool {
        self.cost(patch).is_some()
    }

    pub fn returns_from(&self, patch: PatchId) -> bool {
        matches!(self.nodes.get(patch as usize), Some(Some((_, true))))
    }
}

impl RouteGraph {
    pub fn reach(&self, origin: Origin, overlay: &Overlay) -> Reach {
        let Some(mut search) = self.start_search(origin) else { return Reach::default() };
        let (count, mut order) = (self.surface.patches().len(), Vec::new());
        let mut nodes = vec![None; count + self.rides.movers.len()];
        // Each edge has its source and the edge before it with the same end,
        // which saves a list for each node.
        let (mut edges, mut last_edge_to) = (Vec::new(), vec![None::<u32>; nodes.len()]);
        while let Some((node, cost)) = search.pop() {
            order.push(node);
            nodes[node as usize] = Some((cost, false));
            self.edges(node, overlay, false).for_each(|(to, edge_cost, via)| {
                if nodes[to as usize].is_none() {
                    search.push(to, cost + edge_cost, Some(node), via);
                }
                let earlier = last_edge_to[to as usize].replace(edges.len() as u32);
                edges.push((node, earlier));
            });
        }
        // Follow the edges backward from the first node, to find the nodes that lead back to it.
        let mut waiting = Vec::from_iter(order.first().copied());
        while let Some(node) = waiting.pop() {
            if let Some((_, returns @ false)) = &mut nodes[node as usize] {
                *returns = true;
                let edge = |at: Option<u32>| at.map(|it| edges[it as usize]);
                let all = std::iter::successors(edge(last_edge_to[node as usize]), |it| edge(it.1));
                waiting.extend(all.map(|it| it.0));
            }
        }
        order.retain(|it| (*it as usize) < count);
        Reach { patches: order, nodes }
    }

    /// The reachable patches that are safe, and large enough to matter.
    pub fn places(&self, origin: Origin, overlay: &Overlay) -> Vec<ReachablePlace> {
        let mut all = self.safe_ground(origin, overlay);
        all.retain(|it| self.is_a_place(it.patch));
        all
    }

    /// The reachable patches that are safe, even those as small as the top of a railing.
    pub fn safe_ground(&self, origin: Origin, overlay: &Overlay) -> Vec<ReachablePlace> {
        let reach = self.reach(origin, overlay);
        let place = |&id: &PatchId| ReachablePlace {
            patch: id,
            point: self.point(self.surface.patch(id).centre),
            returns: reach.returns_from(id),
        };
        reach
            .patches
            .iter()
            .filter(|id| !self.surface.patch(**id).is_dangerous)
            .map(place)
            .collect()
    }

    /// A point on each of an island's places.
    pub(crate) fn places_on(&self, island: u32) -> impl Iterator<Item = Vec3> {
        let all = (0..).zip(self.surface.patches());
        all.filter(move |(id, it)| it.island == island && self.is_a_place(*id))
            .map(|it| self.point(it.1.centre))
    }

    pub fn is_a_place(&self, id: PatchId) -> bool {
        let (patch, min_area) =
            (self.surface.patch(id), if self.lane.is_some() { 0.0 } else { MIN_PLACE_AREA });
        !patch.is_dangerous && self.surface.area(patch) >= min_area
    }
}

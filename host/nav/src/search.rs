//! The open set of a Dijkstra or A* search over numbered nodes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// Growing to this size takes longer than a short search does.
const USUAL_NODES: usize = 200;

/// `Edge` is what the caller wants to remember of each edge.
pub struct Search<Edge> {
    best: FxHashMap<u32, (f32, Option<u32>, Edge)>,
    /// The estimated total, the node and its cost, in one number that is compared with no branch.
    /// Costs are never negative, so their bit patterns sort like the numbers.
    open: BinaryHeap<Reverse<u128>>,
}

impl<Edge> Default for Search<Edge> {
    fn default() -> Self {
        let best = FxHashMap::with_capacity_and_hasher(USUAL_NODES, FxBuildHasher);
        Self { best, open: BinaryHeap::with_capacity(USUAL_NODES) }
    }
}

impl<Edge: Copy> Search<Edge> {
    pub fn push(&mut self, node: u32, cost: f32, from: Option<u32>, edge: Edge) {
        self.push_with_estimate(node, cost, || 0.0, from, edge);
    }

    /// Adds a node with a heuristic `estimate` of the remaining cost.
    #[inline]
    pub fn push_with_estimate(
        &mut self,
        node: u32,
        cost: f32,
        estimate: impl FnOnce() -> f32,
        from: Option<u32>,
        edge: Edge,
    ) {
        match self.best.entry(node) {
            Entry::Occupied(mut known) if cost < known.get().0 => {
                _ = known.insert((cost, from, edge))
            }
            Entry::Occupied(_) => return,
            Entry::Vacant(place) => _ = place.insert((cost, from, edge)),
        }
        let [total, node, cost] =
            [(cost + estimate()).to_bits(), node, cost.to_bits()].map(u128::from);
        self.open.push(Reverse(total << 64 | node << 32 | cost));
    }

    /// Removes and returns the node with the lowest estimated total, and its cost so far.
    pub fn pop(&mut self) -> Option<(u32, f32)> {
        loop {
            let Reverse(packed) = self.open.pop()?;
            let (node, cost) = ((packed >> 32) as u32, packed as u32);
            if self.best[&node].0.to_bits() == cost {
                return Some((node, f32::from_bits(cost)));
            }
        }
    }

    pub fn cost(&self, node: u32) -> Option<f32> {
        self.best.get(&node).map(|it| it.0)
    }

    /// The path from the start to a node that was pushed.
    pub fn path_to(&self, node: u32) -> Vec<(u32, Edge)> {
        let back = std::iter::successors(Some(node), |it| self.best[it].1);
        let mut way: Vec<_> = back.map(|it| (it, self.best[&it].2)).collect();
        way.reverse();
        way
    }
}

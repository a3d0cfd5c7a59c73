//! The frontier of a search for cheapest ways, over any nodes that have numbers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

/// `How` is what the caller wants to remember of each edge.
pub struct Search<How> {
    best: FxHashMap<u32, (f32, Option<u32>, How)>,
    /// Costs are never negative, so their bits are in their order.
    waiting: BinaryHeap<Reverse<(u32, u32, u32)>>,
}

impl<How> Default for Search<How> {
    fn default() -> Self {
        Self { best: FxHashMap::default(), waiting: BinaryHeap::new() }
    }
}

impl<How: Copy> Search<How> {
    pub fn push(&mut self, node: u32, cost: f32, from: Option<u32>, how: How) {
        self.push_with_estimate(node, cost, 0.0, from, how);
    }

    /// `least_left` is at most the cost from there to the end.
    pub fn push_with_estimate(
        &mut self,
        node: u32,
        cost: f32,
        least_left: f32,
        from: Option<u32>,
        how: How,
    ) {
        if self.cost(node).is_none_or(|known| cost < known) {
            self.best.insert(node, (cost, from, how));
            self.waiting.push(Reverse(((cost + least_left).to_bits(), node, cost.to_bits())));
        }
    }

    /// The most promising node, with its cost.
    pub fn pop(&mut self) -> Option<(u32, f32)> {
        loop {
            let Reverse((_, node, cost)) = self.waiting.pop()?;
            if self.best[&node].0.to_bits() == cost {
                return Some((node, f32::from_bits(cost)));
            }
        }
    }

    pub fn cost(&self, node: u32) -> Option<f32> {
        self.best.get(&node).map(|it| it.0)
    }

    /// From the start to a node that was offered.
    pub fn path_to(&self, node: u32) -> Vec<(u32, How)> {
        let back = std::iter::successors(Some(node), |it| self.best[it].1);
        let mut way: Vec<_> = back.map(|it| (it, self.best[&it].2)).collect();
        way.reverse();
        way
    }
}

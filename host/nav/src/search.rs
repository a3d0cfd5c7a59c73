//! A* over a surface's spots. They are numbered, so arrays can stand in for the hash maps that a
//! general search needs, and that took a fifth of a playtest's time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Spot, Surface};

const SIDE: u32 = 10;
const DIAGONAL: u32 = 14;

impl Surface {
    /// Both ends are included.
    pub(super) fn shortest_path(&self, start: Spot, end: Spot) -> Option<Vec<Spot>> {
        let estimate = |spot: Spot| {
            let (x, z) = (spot.x.abs_diff(end.x), spot.z.abs_diff(end.z));
            SIDE * x.max(z) + (DIAGONAL - SIDE) * x.min(z)
        };
        // Each visit has its spot, its cost plus 1, and the visit before it. A cost of 0 is none yet.
        let (mut visits, mut least_cost) = (vec![(start, 1, 0)], vec![0; self.field.spans.len()]);
        // Of equally good visits the latest goes first, which heads straight on across open ground.
        let mut waiting = BinaryHeap::from([(Reverse(0), 0u32)]);
        least_cost[start.span] = 1;
        while let Some((_, visit)) = waiting.pop() {
            let (spot, cost, _) = visits[visit as usize];
            if spot == end {
                let back = std::iter::successors(Some(visit), |it| {
                    (*it != 0).then(|| visits[*it as usize].2)
                });
                let mut path: Vec<_> = back.map(|it| visits[it as usize].0).collect();
                path.reverse();
                return Some(path);
            } else if cost > least_cost[spot.span] {
                continue;
            }
            let mut reach = |next: Spot, cost: u32| {
                if least_cost[next.span] == 0 || cost < least_cost[next.span] {
                    least_cost[next.span] = cost;
                    waiting.push((Reverse(cost + estimate(next)), visits.len() as u32));
                    visits.push((next, cost, visit));
                }
            };
            for direction in 0..4 {
                let Some(side) = self.step(spot, direction) else { continue };
                reach(side, cost + SIDE);
                if let Some(corner) = self.step(side, (direction + 1) % 4) {
                    reach(corner, cost + DIAGONAL);
                }
            }
        }
        None
    }
}

//! Vast ground has too many cells to keep a state for each. It is cut into blocks, and a bot walks
//! over each block row by row.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use playcrew_routes::{LevelAnalysis, ReachablePlace};
use rustc_hash::FxHashMap;

use super::cells::{Cell, cell};

/// The side of a block, in cells.
const BLOCK_CELLS: i32 = 16;
/// The height of a block, in metres.
const BLOCK_HEIGHT: i32 = 64;
/// An island of no more places than this, which players can leave again, is part of the ground round it.
pub const MAX_PROP_PLACES: usize = 8;
/// A sweep ends once it has missed this many stops in a row, as it does in a pit.
pub const MAX_MISSED_STOPS: u32 = 3;
/// Neighbours in a row that differ more in height, in metres, are not walked as one stretch.
const MAX_RISE: f32 = 1.5;
/// A longer stretch would be planned round too many obstacles to keep to its row.
const MAX_STRETCH_CELLS: usize = 8;

/// A vast island, and the first cell of a block.
pub type BlockId = (u32, Cell);

/// The ground that is swept.
#[derive(Default)]
pub struct VastGround {
    /// Each island that is vast or lies on a vast one, with the island that it counts as.
    islands: FxHashMap<u32, u32>,
    pub places: usize,
}

impl VastGround {
    pub fn of(analysis: &LevelAnalysis) -> Self {
        let graph = analysis.initial_graph();
        if !graph.is_vast() {
            return Self::default();
        }
        analysis.prove_jumps();
        let island = |it: &ReachablePlace| graph.surface.patch(it.patch).island;
        let mut sizes = FxHashMap::<u32, (usize, bool)>::default();
        for it in analysis.places() {
            sizes.entry(island(it)).or_insert((0, it.returns)).0 += 1;
        }
        // A prop leads back to the start, and so to the island that the start is on or leads back from.
        let home = analysis
            .places()
            .iter()
            .find(|it| it.returns && graph.is_a_vast_island(island(it)))
            .map(island);
        let counts_as =
            |(id, (size, returns)): (&u32, &(usize, bool))| match graph.is_a_vast_island(*id) {
                true => Some((*id, *id)),
                false => home.filter(|_| *returns && *size <= MAX_PROP_PLACES).map(|it| (*id, it)),
            };
        let islands = FxHashMap::from_iter(sizes.iter().filter_map(counts_as));
        Self { places: islands.keys().map(|it| sizes[it].0).sum(), islands }
    }

    /// The vast island that an island counts as.
    pub fn island_of(&self, island: u32) -> Option<u32> {
        self.islands.get(&island).copied()
    }
}

/// The first cell of a cell's block.
pub fn block_of([x, z, y]: Cell) -> Cell {
    let first = |it: i32, size: i32| it - it.rem_euclid(size);
    [first(x, BLOCK_CELLS), first(z, BLOCK_CELLS), first(y + BLOCK_HEIGHT / 2, BLOCK_HEIGHT)]
}

/// The ends of the straight stretches that pass over all the points.
fn stretches(points: impl Iterator<Item = Vec3>) -> Vec<[Vec3; 2]> {
    let mut rows = BTreeMap::<[i32; 2], Vec<Vec3>>::new();
    points.for_each(|it| rows.entry([cell(it)[1], cell(it)[0]]).or_default().push(it));
    // Each stretch with its length in cells. Several may be growing at once, one for each floor.
    let mut all = Vec::<([Vec3; 2], usize)>::new();
    for ([z, x], points) in rows {
        for point in points {
            let goes_on = |(ends, length): &&mut ([Vec3; 2], usize)| {
                cell(ends[1])[..2] == [x - 1, z]
                    && (ends[1].y - point.y).abs() <= MAX_RISE
                    && *length < MAX_STRETCH_CELLS
            };
            match all.iter_mut().rev().take_while(|it| cell(it.0[1])[1] == z).find(goes_on) {
                Some((ends, length)) => (ends[1], *length) = (point, *length + 1),
                None => all.push(([point; 2], 1)),
            }
        }
    }
    all.into_iter().map(|it| it.0).collect()
}

/// The stops of a walk from `start` that passes over all the points, taking the nearest stretch next.
pub fn tour(start: Vec3, points: impl Iterator<Item = Vec3>) -> Vec<Vec3> {
    let (mut left, mut stops) = (stretches(points), Vec::new());
    loop {
        let here = stops.last().copied().unwrap_or(start);
        // Changing floors takes a detour.
        let distance = |it: &Vec3| {
            it.xz().distance(here.xz()) + 4.0 * ((it.y - here.y).abs() - MAX_RISE).max(0.0)
        };
        let ends = (0..).zip(left.as_flattened());
        let Some((at, _)) = ends.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))) else {
            return stops;
        };
        let ends = left.swap_remove(at / 2);
        stops.push(ends[at % 2]);
        stops.extend((ends[0] != ends[1]).then_some(ends[1 - at % 2]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tour_passes_over_every_point_of_two_floors_with_little_walking() {
        let floor = |y: f32| {
            (0..256)
                .filter(|it| it % 37 != 5)
                .map(move |it| Vec3::new((it % 16 * 2 + 1) as f32, y, (it / 16 * 2 + 1) as f32))
        };
        let points = Vec::from_iter(floor(0.0).chain(floor(4.0)));
        let stops = tour(Vec3::ZERO, points.iter().copied());
        let is_on = |point: &Vec3, leg: &[Vec3]| {
            leg[0].distance(*point) + point.distance(leg[1]) < leg[0].distance(leg[1]) + 0.01
        };
        assert!(points.iter().all(|it| stops.windows(2).any(|leg| is_on(it, leg))));
        let length: f32 = stops.windows(2).map(|it| it[0].distance(it[1])).sum();
        assert!(length < 1.2 * 2.0 * points.len() as f32, "{length}");
    }
}

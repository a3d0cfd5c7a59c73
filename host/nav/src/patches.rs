//! Groups spots into patches. A patch is a connected part of one tile, either all safe or all
//! dangerous.

use glam::{IVec2, Vec3, Vec3A};
use smallvec::SmallVec;

use crate::surface::NO_INDEX;
use crate::threads::on_threads;
use crate::{Patch, PatchId, Search, Spot, Surface};

const UNSET: PatchId = NO_INDEX - 1;
const PATCHES_PER_SHARE: usize = 2000;

impl Surface {
    pub(crate) fn build_patches(&mut self) {
        self.spans.iter_mut().filter(|it| it.patch != NO_INDEX).for_each(|it| it.patch = UNSET);
        let mut queue = Vec::new();
        for seed in 0..self.spans.len() as Spot {
            if self.patch_of(seed) == UNSET {
                self.flood(seed, &mut queue);
            }
        }
        let shares = self.patches.len().div_ceil(PATCHES_PER_SHARE);
        let find = |share: usize| {
            let all = (share * PATCHES_PER_SHARE..self.patches.len()).take(PATCHES_PER_SHARE);
            Vec::from_iter(all.map(|id| self.neighbours_of(id as PatchId)))
        };
        let neighbours = Vec::from_iter(on_threads(shares, &find).flatten());
        self.patches.iter_mut().zip(neighbours).for_each(|(it, all)| it.neighbours = all);
        for seed in 0..self.patches.len() as PatchId {
            let mut open = vec![seed];
            while let Some(id) = open.pop() {
                if self.patch(id).island == NO_INDEX {
                    self.patches[id as usize].island = seed;
                    let alike = |other: &PatchId| {
                        self.patch(*other).is_dangerous == self.patch(id).is_dangerous
                    };
                    open.extend(self.patch(id).neighbours.iter().map(|it| it.0).filter(alike));
                }
            }
        }
    }

    fn first_cell_of_tile(&self, spot: Spot) -> IVec2 {
        self.cell_of(spot) / self.cells_per_tile * self.cells_per_tile
    }

    fn neighbours_of(&self, id: PatchId) -> Vec<(PatchId, f32)> {
        let own = self.patch(id);
        let first_cell = self.first_cell_of_tile(own.centre);
        let inner = (self.cells_per_tile as u32).saturating_sub(2);
        let is_on_rim = |spot: &&Spot| {
            (self.span(**spot).clearance <= 4)
                | ((self.cell_of(**spot) - first_cell - 1).as_uvec2().max_element() >= inner)
        };
        let mut others = SmallVec::<[PatchId; 16]>::new();
        let mut add = |other: PatchId| {
            if other != id && !others.contains(&other) {
                others.push(other);
            }
        };
        for spot in own.spots.iter().filter(is_on_rim) {
            for (way, side) in self.span(*spot).next.into_iter().enumerate() {
                let Some(side) = self.spans.get(side as usize) else { continue };
                add(side.patch);
                // A diagonal step must not cut the corner of an edge or a danger.
                let corner = self.spans.get(side.next[(way + 1) % 4] as usize);
                corner.filter(|it| it.clearance > 1).into_iter().for_each(|it| add(it.patch));
            }
        }
        others.sort_unstable();
        let cost = |other: &PatchId| {
            let (from, to) = (own.centre, self.patch(*other).centre);
            let factor = self.cost_factor(from) + self.cost_factor(to);
            (*other, self.position(from).distance(self.position(to)) * factor / 2.0)
        };
        others.iter().map(cost).collect()
    }

    /// `queue` is there for its memory.
    fn flood(&mut self, seed: Spot, queue: &mut Vec<(Spot, Vec3A)>) {
        let (id, tile, is_dangerous) = (
            self.patches.len() as PatchId,
            self.cell_of(seed) / self.cells_per_tile,
            self.span(seed).is_dangerous,
        );
        let (first_cell, side) = (tile * self.cells_per_tile, self.cells_per_tile as u32);
        let (mut min, mut max, mut done) = (Vec3A::MAX, Vec3A::MIN, 0);
        queue.clear();
        queue.push((seed, self.position(seed).into()));
        self.spans[seed as usize].patch = id;
        while let Some(&(spot, point)) = queue.get(done) {
            (min, max, done) = (min.min(point), max.max(point), done + 1);
            for next in self.span(spot).next {
                if self.spans.get(next as usize).is_some_and(|it| {
                    (it.patch == UNSET)
                        & (it.is_dangerous == is_dangerous)
                        & ((self.cell_of(next) - first_cell).as_uvec2().max_element() < side)
                }) {
                    self.spans[next as usize].patch = id;
                    queue.push((next, self.position(next).into()));
                }
            }
        }
        let (middle, mut best) = ((min + max) / 2.0, (f32::MAX, seed));
        for &(spot, point) in &*queue {
            let score = point.distance(middle) - 3.0 * self.clearance(spot).min(1.0);
            best = if score < best.0 { (score, spot) } else { best };
        }
        let (spots, centre) = (queue.iter().map(|it| it.0).collect(), best.1);
        let (min, max) = (min.into(), max.into());
        self.tiles.entry(tile).or_default().push(id);
        self.patches.push(Patch {
            spots,
            centre,
            min,
            max,
            is_dangerous,
            island: NO_INDEX,
            neighbours: Vec::new(),
        });
    }

    pub fn patches(&self) -> &[Patch] {
        &self.patches
    }

    pub fn patch(&self, id: PatchId) -> &Patch {
        &self.patches[id as usize]
    }

    /// In square metres.
    pub fn area(&self, patch: &Patch) -> f32 {
        patch.spots.len() as f32 * self.cell * self.cell
    }

    /// The patches in all tiles that a box covers, at any height.
    pub fn patches_under(&self, min: Vec3, max: Vec3) -> impl Iterator<Item = PatchId> {
        let [low, high] = [min, max]
            .map(|it| self.cell_at(it).clamp(IVec2::ZERO, self.size) / self.cells_per_tile);
        let tiles =
            (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| IVec2::new(x, z)));
        tiles.filter_map(|tile| self.tiles.get(&tile)).flatten().copied()
    }

    /// The costs of the safe walks from a patch, as far as `limit`, or until `is_last` accepts a
    /// patch whose cost is settled.
    pub fn walks_from(
        &self,
        start: PatchId,
        limit: f32,
        mut is_last: impl FnMut(PatchId) -> bool,
    ) -> Search<()> {
        let mut search = Search::default();
        search.push(start, 0.0, None, ());
        while let Some((id, cost)) = search.pop().filter(|it| it.1 < limit && !is_last(it.0)) {
            let safe = self.patch(id).neighbours.iter().filter(|it| !self.patch(it.0).is_dangerous);
            safe.for_each(|(next, step)| search.push(*next, cost + step, Some(id), ()));
        }
        search
    }
}

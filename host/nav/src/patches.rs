//! Groups spots into patches. A patch is a connected part of one tile, either all safe or all
//! dangerous.

use glam::{IVec2, Vec3};

use crate::surface::NO_INDEX;
use crate::{Patch, PatchId, Search, Spot, Surface};

const UNSET: PatchId = NO_INDEX - 1;

impl Surface {
    pub(crate) fn build_patches(&mut self) {
        self.spans.iter_mut().filter(|it| it.patch != NO_INDEX).for_each(|it| it.patch = UNSET);
        for seed in 0..self.spans.len() as Spot {
            if self.patch_of(seed) == UNSET {
                self.flood(seed);
            }
        }
        for id in 0..self.patches.len() {
            let own = &self.patches[id];
            let first_cell = self.first_cell_of_tile(own.centre);
            let is_on_rim = |spot: &&Spot| {
                let within = self.cell_of(**spot) - first_cell;
                self.span(**spot).clearance <= 4
                    || within.min_element() == 0
                    || within.max_element() == self.cells_per_tile - 1
            };
            let mut others = Vec::with_capacity(8);
            let mut add = |other: PatchId| {
                if other as usize != id && !others.contains(&other) {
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
            let cost = |other: PatchId| {
                let centres = [own.centre, self.patch(other).centre];
                (
                    other,
                    self.position(centres[0]).distance(self.position(centres[1]))
                        * (self.cost_factor(centres[0]) + self.cost_factor(centres[1]))
                        / 2.0,
                )
            };
            self.patches[id].neighbours = others.into_iter().map(cost).collect();
        }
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

    fn flood(&mut self, seed: Spot) {
        let (id, tile, is_dangerous) = (
            self.patches.len() as PatchId,
            self.cell_of(seed) / self.cells_per_tile,
            self.span(seed).is_dangerous,
        );
        let (first_cell, side) = (self.first_cell_of_tile(seed), self.cells_per_tile as u32);
        let (mut spots, mut done) = (Vec::with_capacity((side * side) as usize), 0);
        spots.push(seed);
        self.spans[seed as usize].patch = id;
        while let Some(&spot) = spots.get(done) {
            done += 1;
            for next in self.span(spot).next.into_iter().filter(|it| *it != NO_INDEX) {
                let it = self.span(next);
                if it.patch == UNSET
                    && it.is_dangerous == is_dangerous
                    && (self.cell_of(next) - first_cell).as_uvec2().max_element() < side
                {
                    self.spans[next as usize].patch = id;
                    spots.push(next);
                }
            }
        }
        spots.shrink_to_fit();
        let points = Vec::from_iter(spots.iter().map(|it| self.position(*it)));
        let (min, max) = points
            .iter()
            .fold((Vec3::MAX, Vec3::MIN), |(min, max), it| (min.min(*it), max.max(*it)));
        let scored = spots.iter().zip(points).map(|(spot, point)| {
            (point.distance((min + max) / 2.0) - 3.0 * self.clearance(*spot).min(1.0), *spot)
        });
        let centre = scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(seed, |it| it.1);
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

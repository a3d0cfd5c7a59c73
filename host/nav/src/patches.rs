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
            let is_on_rim = |spot: &&Spot| {
                let within = self.cell_of(**spot) % self.cells_per_tile;
                self.span(**spot).clearance <= 4
                    || within.min_element() == 0
                    || within.max_element() == self.cells_per_tile - 1
            };
            let beside = own.spots.iter().filter(is_on_rim).flat_map(|spot| {
                // A diagonal step must not cut the corner of an edge or a danger.
                self.around(*spot)
                    .filter(|(it, is_corner)| !is_corner || self.span(*it).clearance > 1)
                    .map(|it| self.patch_of(it.0))
            });
            let mut others: Vec<_> = beside.filter(|other| *other as usize != id).collect();
            others.sort_unstable();
            others.dedup();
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

    fn flood(&mut self, seed: Spot) {
        let (id, tile, is_dangerous) = (
            self.patches.len() as PatchId,
            self.cell_of(seed) / self.cells_per_tile,
            self.span(seed).is_dangerous,
        );
        let (mut spots, mut done) = (vec![seed], 0);
        self.spans[seed as usize].patch = id;
        while let Some(&spot) = spots.get(done) {
            done += 1;
            for next in self.span(spot).next.into_iter().filter(|it| *it != NO_INDEX) {
                let it = self.span(next);
                if it.patch == UNSET
                    && it.is_dangerous == is_dangerous
                    && self.cell_of(next) / self.cells_per_tile == tile
                {
                    self.spans[next as usize].patch = id;
                    spots.push(next);
                }
            }
        }
        let points = || spots.iter().map(|it| self.position(*it));
        let (min, max) = (points().fold(Vec3::MAX, Vec3::min), points().fold(Vec3::MIN, Vec3::max));
        let centre_score = |spot: &Spot| {
            self.position(*spot).distance((min + max) / 2.0) - 3.0 * self.clearance(*spot).min(1.0)
        };
        let centre = spots
            .iter()
            .copied()
            .min_by(|a, b| centre_score(a).total_cmp(&centre_score(b)))
            .unwrap_or(seed);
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

    /// The costs of the safe walks from a patch, as far as `limit`.
    pub fn walks_from(&self, start: PatchId, limit: f32) -> Search<()> {
        let mut search = Search::default();
        search.push(start, 0.0, None, ());
        while let Some((id, cost)) = search.pop().filter(|it| it.1 < limit) {
            let safe = self.patch(id).neighbours.iter().filter(|it| !self.patch(it.0).is_dangerous);
            safe.for_each(|(next, step)| search.push(*next, cost + step, Some(id), ()));
        }
        search
    }
}

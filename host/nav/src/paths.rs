//! Finds walking paths that are short but keep clear of walls and edges where possible.

use glam::{IVec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use crate::{PatchId, Search, Spot, Surface};

/// Clearance beyond this many metres does not lower the cost.
const PREFERRED_CLEARANCE: f32 = 1.1;
const DANGER_COST: f32 = 60.0;
/// How far a route's ends may be from walkable ground: horizontally, below it and above it.
const SNAP_DISTANCE: (f32, [f32; 2]) = (1.2, [0.5, 2.0]);

#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub point: Vec3,
    /// The least clearance on the way to this corner.
    pub clearance: f32,
}

impl Surface {
    /// The cost of walking one metre at a spot.
    #[inline]
    pub(crate) fn cost_factor(&self, spot: Spot) -> f32 {
        let squeeze = (1.0 - self.clearance(spot) / PREFERRED_CLEARANCE).max(0.0);
        if self.span(spot).is_dangerous { DANGER_COST } else { 1.0 + 2.0 * squeeze * squeeze }
    }

    /// The spots on the straight line to a cell, until the surface ends.
    fn line(&self, from: Spot, to: IVec2) -> impl Iterator<Item = Spot> {
        let (start, mut at) = (self.cell_of(from), from);
        let whole = to - start;
        std::iter::from_fn(move || {
            let done = Some((self.cell_of(at) - start).abs()).filter(|it| *it != whole.abs())?;
            let is_x_behind = (2 * done.x + 1) * whole.y.abs() < (2 * done.y + 1) * whole.x.abs();
            at = self.step(
                at,
                if is_x_behind { 1 + whole.x.signum() } else { 2 - whole.y.signum() } as usize,
            )?;
            Some(at)
        })
    }

    /// The last safe spot of a straight walk by `offset`.
    pub fn walk_straight(&self, from: Spot, offset: Vec3) -> Spot {
        let line = self.line(from, self.cell_at(self.position(from) + offset));
        line.take_while(|it| !self.span(*it).is_dangerous).last().unwrap_or(from)
    }

    /// Steps away from walls and edges until the clearance is `enough` or stops growing.
    pub fn toward_clearance(&self, from: Spot, enough: f32) -> Spot {
        let better = |spot: &Spot| {
            let next =
                self.around(*spot).map(|it| it.0).max_by_key(|it| self.span(*it).clearance)?;
            (self.clearance(*spot) < enough
                && self.span(next).clearance > self.span(*spot).clearance)
                .then_some(next)
        };
        std::iter::successors(Some(from), better).last().unwrap_or(from)
    }

    /// The corners of a path after `from`, through these patches and their neighbours. `extra` adds
    /// to the cost of a metre.
    pub fn walk(
        &self,
        from: Spot,
        to: Spot,
        patches: &[PatchId],
        extra: impl Fn(Vec3) -> f32,
    ) -> Vec<Corner> {
        let beside = patches.iter().flat_map(|it| &self.patch(*it).neighbours).map(|it| it.0);
        let corridor: FxHashSet<_> = beside.chain(patches.iter().copied()).collect();
        let cost_factor = |spot: Spot| self.cost_factor(spot) + extra(self.position(spot));
        let apart = |a: Spot, b: Spot| (self.cell_of(a) - self.cell_of(b)).as_vec2().length();
        let mut search = Search::default();
        search.push(from, 0.0, None, ());
        while let Some((spot, cost)) = search.pop().filter(|it| it.0 != to) {
            let own = Some(self.patch_of(spot)).filter(|it| corridor.contains(it));
            let is_in_corridor = |it: PatchId| Some(it) == own || corridor.contains(&it);
            for (next, is_corner) in
                self.around(spot).filter(|it| is_in_corridor(self.patch_of(it.0)))
            {
                let step = if is_corner { std::f32::consts::SQRT_2 } else { 1.0 };
                // Overestimating a little skips most of the search, and lengthens the path by a few
                // percent at most.
                search.push_with_estimate(
                    next,
                    cost + step * cost_factor(next),
                    || 1.1 * apart(next, to),
                    Some(spot),
                    (),
                );
            }
        }
        let path =
            if search.cost(to).is_some() { search.path_to(to) } else { vec![(from, ()), (to, ())] };
        let cost_at = |at: usize| search.cost(path[at].0).unwrap_or(0.0);
        let straight = |start: usize, end: usize| {
            let (a, b) = (path[start].0, path[end].0);
            let (count, cost_sum, clearance, last) = self.line(a, self.cell_of(b)).fold(
                (0.0, 0.0, f32::MAX, a),
                |(count, cost_sum, clearance, _), it| {
                    (count + 1.0, cost_sum + cost_factor(it), clearance.min(self.clearance(it)), it)
                },
            );
            (last == b && cost_sum / count * apart(a, b) <= 1.02 * (cost_at(end) - cost_at(start)))
                .then_some(clearance)
        };
        let (mut corners, mut start) = (Vec::new(), 0);
        while start + 1 < path.len() {
            let (mut end, mut clearance, mut stride) =
                (start + 1, self.clearance(path[start + 1].0), path.len().next_power_of_two());
            while stride > 0 {
                match Some(end + stride)
                    .filter(|it| *it < path.len())
                    .and_then(|it| straight(start, it))
                {
                    Some(own) => (end, clearance) = (end + stride, own),
                    None => stride /= 2,
                }
            }
            corners.push(Corner { point: self.position(path[end].0), clearance });
            start = end;
        }
        corners
    }

    /// The corners of a safe walk after `from`, and whether it ends at or beside `to`. If not, it
    /// ends as near as it can. `None` when there is no ground at `from`.
    pub fn route(&self, from: Vec3, to: Vec3) -> Option<(Vec<Vec3>, bool)> {
        let start = self.nearest(from, SNAP_DISTANCE.0, SNAP_DISTANCE.1, |_| true)?;
        let island = self.patch(self.patch_of(start)).island;
        let beside = self.nearest(to, SNAP_DISTANCE.0, SNAP_DISTANCE.1, |it| {
            self.patch(self.patch_of(it)).island == island
        });
        let end = beside.or_else(|| {
            let gap = |it: &&crate::Patch| to.distance(to.clamp(it.min, it.max));
            let patch = self
                .patches
                .iter()
                .filter(|it| it.island == island)
                .min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
            patch.spots.iter().copied().min_by(|a, b| {
                self.position(*a).distance(to).total_cmp(&self.position(*b).distance(to))
            })
        })?;
        let mut search = Search::default();
        search.push(self.patch_of(start), 0.0, None, ());
        while let Some((id, cost)) = search.pop().filter(|it| it.0 != self.patch_of(end)) {
            for &(next, step) in
                self.patch(id).neighbours.iter().filter(|it| self.patch(it.0).island == island)
            {
                let left = || self.position(self.patch(next).centre).xz().distance(to.xz());
                search.push_with_estimate(next, cost + step, left, Some(id), ());
            }
        }
        search.cost(self.patch_of(end))?;
        let patches = Vec::from_iter(search.path_to(self.patch_of(end)).into_iter().map(|it| it.0));
        let mut corners =
            Vec::from_iter(self.walk(start, end, &patches, |_| 0.0).into_iter().map(|it| it.point));
        if corners.is_empty() {
            corners.push(self.position(end));
        }
        Some((corners, beside.is_some()))
    }
}

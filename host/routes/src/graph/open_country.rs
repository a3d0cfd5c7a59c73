//! Keeps searches short on a level with a vast stretch of connected ground. Other levels are
//! searched whole, which gives the best plan.

use glam::{Vec3, Vec3Swizzles};
use playcrew_nav::Surface;
use playcrew_scene::Bounds;
use rustc_hash::FxHashMap;

use super::{Overlay, RouteGraph};

/// An island of this many patches, which is about two hectares, is vast.
const MIN_VAST_PATCHES: usize = 5000;
/// The straight distance that is left counts this many times, which keeps a search to a narrow band.
/// Its plan is then at most this many times as costly as the best.
const ESTIMATE_WEIGHT: f32 = 1.25;
/// A place that more nodes than this lead to is not taken to be cut off.
const MAX_CUT_OFF_NODES: usize = 48;
/// A search that cannot arrive ends after this many nodes that bring it no nearer.
const MAX_IDLE_NODES: u32 = 60;

pub fn vast_islands(surface: &Surface) -> Vec<u32> {
    let mut sizes = FxHashMap::<u32, usize>::default();
    for patch in surface.patches().iter().filter(|it| !it.is_dangerous) {
        *sizes.entry(patch.island).or_default() += 1;
    }
    sizes.into_iter().filter(|it| it.1 >= MIN_VAST_PATCHES).map(|it| it.0).collect()
}

/// How near a search has come to a target that it cannot get to.
#[derive(Default)]
pub struct Approach {
    nearest: Option<f32>,
    idle_nodes: u32,
}

impl Approach {
    pub fn has_stalled(&mut self, distance: f32) -> bool {
        self.idle_nodes += 1;
        if self.nearest.is_none_or(|it| distance < it) {
            (self.nearest, self.idle_nodes) = (Some(distance), 0);
        }
        self.idle_nodes > MAX_IDLE_NODES
    }
}

impl RouteGraph {
    pub fn is_vast(&self) -> bool {
        !self.vast_islands.is_empty()
    }

    pub fn is_a_vast_island(&self, island: u32) -> bool {
        self.vast_islands.contains(&island)
    }

    fn bounds_of(&self, node: u32) -> Bounds {
        self.mover_of(node).map_or_else(
            || {
                let patch = self.surface.patch(node);
                Bounds { min: patch.min, max: patch.max }
            },
            |it| it.1,
        )
    }

    /// Guesses the cost from a node to the nearest target. It is zero unless the level is vast.
    pub(super) fn estimator(&self, targets: &[Bounds], overlay: &Overlay) -> impl Fn(u32) -> f32 {
        let distance = |from: &Bounds, to: &Bounds| from.gap(to).xz().length();
        let mut ends =
            Vec::from_iter(targets.iter().filter(|_| self.is_vast()).map(|it| (*it, 0.0)));
        // A link may be a teleport, so its start is as near as its end is to a target or to another link.
        let links =
            || overlay.links.iter().flat_map(|(start, all)| all.iter().map(move |it| (*start, it)));
        for (start, placed) in links().filter(|_| self.is_vast()) {
            let end = Bounds::around(placed.link.end, Vec3::ZERO);
            let others = links().filter(|it| it.1.id != placed.id).map(|it| self.bounds_of(it.0));
            let left = targets
                .iter()
                .copied()
                .chain(others)
                .map(|it| distance(&end, &it))
                .fold(f32::MAX, f32::min);
            ends.push((self.bounds_of(start), left));
        }
        move |node| {
            let left = ends.iter().map(|(end, rest)| distance(end, &self.bounds_of(node)) + rest);
            ESTIMATE_WEIGHT * left.reduce(f32::min).unwrap_or(0.0)
        }
    }

    /// Whether it is quick to see that no way leads to these nodes, as for the inside of a rock.
    /// A search from `feet` would look at the whole level to learn that.
    pub(super) fn is_cut_off(
        &self,
        feet: Vec3,
        ends: &[u32],
        overlay: &Overlay,
        allows_risk: bool,
    ) -> bool {
        let is_open = |node: &u32| {
            self.surface
                .patches()
                .get(*node as usize)
                .is_none_or(|it| self.is_a_vast_island(it.island))
        };
        if !self.is_vast() {
            return false;
        }
        let start = self.spot_at(feet).map(|it| self.surface.patch_of(it));
        // The player may be on one of the nodes that lead to the ends.
        let is_at_the_start = |node: &u32| {
            start.map_or(self.bounds_of(*node).distance(feet) < 2.0 * self.search_radius(), |it| {
                it == *node
            })
        };
        let (mut leading, mut done) = (ends.to_vec(), 0);
        while let Some(&node) = leading.get(done) {
            if is_open(&node) || is_at_the_start(&node) || leading.len() > MAX_CUT_OFF_NODES {
                return false;
            }
            let (own, margin) =
                (self.bounds_of(node), Vec3::splat(self.search_radius() + playcrew_nav::TILE));
            let near = self.surface.patches_under(own.min - margin, own.max + margin);
            for other in
                near.chain(overlay.links.keys().copied()).chain(self.movers().map(|it| it.0))
            {
                if !leading.contains(&other)
                    && self.edges(other, overlay, allows_risk).any(|it| it.0 == node)
                {
                    leading.push(other);
                }
            }
            done += 1;
        }
        true
    }
}

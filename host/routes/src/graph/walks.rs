//! Walks between spots. Every plan to one goal repeats most of the last one's, so they are kept.

use std::sync::{Arc, Mutex, PoisonError};

use glam::Vec3;
use playcrew_nav::{Corner, PatchId, Spot, TILE};
use playcrew_scene::Bounds;
use rustc_hash::FxHashMap;

use super::RouteGraph;

/// The cost of a place to avoid, in metres of walking.
const AVOID_COST: f32 = 25.0;
const MAX_KEPT: usize = 2048;
/// A walk over fewer patches is quicker to work out than to keep.
const MIN_PATCHES: usize = 4;

type Key = ([Spot; 2], Vec<PatchId>);

#[derive(Default)]
pub struct KeptWalks(Mutex<FxHashMap<Key, Arc<[Corner]>>>);

pub fn avoid_cost(avoided: &[Bounds], point: Vec3) -> f32 {
    AVOID_COST * avoided.iter().filter(|it| it.distance(point) == 0.0).count() as f32
}

impl RouteGraph {
    /// The corners of a path through these patches and their neighbours.
    pub(super) fn walk(
        &self,
        ends: [Spot; 2],
        patches: &[PatchId],
        avoided: &[Bounds],
    ) -> Arc<[Corner]> {
        let is_on_the_way = |area: &&Bounds| {
            let mut all = patches.iter().map(|id| self.surface.patch(*id));
            all.any(|it| {
                area.gap(&Bounds { min: it.min, max: it.max }).with_y(0.0).max_element()
                    <= 2.0 * TILE
            })
        };
        let avoided = Vec::from_iter(avoided.iter().filter(is_on_the_way).copied());
        let work_out = || {
            Arc::from(
                self.surface.walk(ends[0], ends[1], patches, |it| avoid_cost(&avoided, it) / 4.0),
            )
        };
        if !avoided.is_empty() || patches.len() < MIN_PATCHES {
            return work_out();
        }
        let (key, kept) = ((ends, patches.to_vec()), || {
            self.walks.0.lock().unwrap_or_else(PoisonError::into_inner)
        });
        let known = kept().get(&key).cloned();
        known.unwrap_or_else(|| {
            let (corners, mut kept) = (work_out(), kept());
            if kept.len() >= MAX_KEPT {
                kept.clear();
            }
            kept.insert(key, corners.clone());
            corners
        })
    }
}

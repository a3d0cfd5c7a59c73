//! A guide's links and obstructions, laid over the patches of one graph.

use glam::Vec3;
use playcrew_game::DT;
use playcrew_nav::{PatchId, Spot};
use playcrew_scene::Bounds;
use rustc_hash::{FxHashMap, FxHashSet};

use super::RouteGraph;
use crate::links::{Guide, Link, LinkId, Obstruction};

/// A leap is obstructed if both its ends are within this many metres of one that failed.
const LEAP_RADIUS: f32 = 2.5;
/// In metres of walking: the cost of stopping at a link's start, and of a link that forgives nothing.
const STOP_COST: f32 = 4.0;
const RISK_COST: f32 = 30.0;
/// The seconds of error in timing at which a link's risk is halved.
const EASY_TIMING: f32 = 0.05;

/// A link whose ends are both on the graph's ground.
pub struct PlacedLink<'a> {
    pub id: LinkId,
    pub link: &'a Link,
    pub ends: [Spot; 2],
    pub cost: f32,
}

#[derive(Default)]
pub struct Overlay<'a> {
    pub(super) links: FxHashMap<PatchId, Vec<PlacedLink<'a>>>,
    patches: FxHashSet<PatchId>,
    leaps: Vec<[Vec3; 2]>,
    landings: Vec<Bounds>,
}

impl Overlay<'_> {
    pub fn obstructs(&self, patch: PatchId) -> bool {
        self.patches.contains(&patch)
    }

    pub(super) fn obstructs_leap(&self, ends: impl Fn() -> [Vec3; 2]) -> bool {
        let is_near = |failed: &[Vec3; 2]| {
            failed.iter().zip(ends()).all(|(a, b)| a.distance(b) < LEAP_RADIUS)
        };
        self.leaps.iter().any(is_near)
            || self.landings.iter().any(|it| it.distance(ends()[1]) == 0.0)
    }

    pub fn remove(&mut self, id: LinkId) {
        self.links.values_mut().for_each(|all| all.retain(|it| it.id != id));
    }
}

impl RouteGraph {
    /// The guide's obstructions, and those of its passages that `is_usable` accepts.
    pub fn overlay<'a>(&self, guide: &'a Guide, is_usable: impl Fn(LinkId) -> bool) -> Overlay<'a> {
        let mut overlay = Overlay::default();
        for id in guide.passages.iter().copied().filter(|id| is_usable(*id)) {
            let link = &guide.links[id];
            let Some((from, to)) = self.spot_at(link.start).zip(self.spot_at(link.end)) else {
                continue;
            };
            let ticks = link.ticks() + link.recurrence.map_or(0, |it| it.longest_wait / 2);
            let risk = RISK_COST * EASY_TIMING / (EASY_TIMING + link.tolerance.timing);
            let cost = STOP_COST + risk + ticks as f32 * DT * self.abilities.limits.speed;
            let placed = PlacedLink { id, link, ends: [from, to], cost };
            overlay.links.entry(self.surface.patch_of(from)).or_default().push(placed);
        }
        self.obstruct(&mut overlay, guide.obstructions.iter().copied());
        overlay
    }

    pub fn obstruct(&self, overlay: &mut Overlay, obstructions: impl Iterator<Item = Obstruction>) {
        for obstruction in obstructions {
            match obstruction {
                Obstruction::Leap(ends) => overlay.leaps.push(ends),
                Obstruction::Landing([min, max]) => overlay.landings.push(Bounds { min, max }),
                Obstruction::Ground(point) => {
                    overlay.patches.extend(self.spot_at(point).map(|it| self.surface.patch_of(it)));
                }
            }
        }
    }
}

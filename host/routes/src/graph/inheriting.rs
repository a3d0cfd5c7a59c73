//! On a large level, a graph takes over the first graph's leaps wherever nothing has changed.

use std::sync::Arc;

use glam::Vec3;
use playcrew_nav::{PatchId, Spot};
use playcrew_scene::Bounds;

use super::RouteGraph;
use super::changes::Changes;
use super::jumps::Leap;
use crate::geometry::grown;

/// A patch with a change within these metres finds its leaps anew.
const PATCH_MARGIN: f32 = 3.0;
/// So does one that has a leap with a change within these metres, beyond the height of a jump.
const LEAP_MARGIN: f32 = 1.0;

pub struct Base {
    pub graph: Arc<RouteGraph>,
    pub changes: Changes,
}

impl RouteGraph {
    fn spot_like(&self, other: &Self, spot: Spot) -> Option<Spot> {
        let point = other.surface.position(spot);
        let found = self.surface.nearest(point, 0.0, [0.01; 2], |_| true)?;
        Some(found).filter(|it| self.surface.position(*it).distance(point) < 0.02)
    }

    fn patch_like(&self, other: &Self, id: PatchId) -> Option<PatchId> {
        let theirs = other.surface.patch(id);
        let own = self.surface.patch_of(self.spot_like(other, theirs.centre)?);
        let it = self.surface.patch(own);
        (it.spots.len() == theirs.spots.len() && it.is_dangerous == theirs.is_dangerous)
            .then_some(own)
    }

    /// The base's leaps from a patch, if they hold here. `others` are the patches within its range.
    pub(super) fn inherited_leaps(&self, id: PatchId, others: &[PatchId]) -> Option<Vec<Leap>> {
        let (Base { graph: base, changes }, own) = (self.base.as_ref()?, self.surface.patch(id));
        let is_new_ground = |other: &PatchId| {
            self.surface.patch(*other).island != own.island
                && base.patch_like(self, *other).is_none()
        };
        if base.abilities.limits.jump_speed != self.abilities.limits.jump_speed
            || changes.meet(grown(Bounds { min: own.min, max: own.max }, Vec3::splat(PATCH_MARGIN)))
            || others.iter().any(is_new_ground)
        {
            return None;
        }
        let headroom = Vec3::Y * (self.abilities.limits.height() + self.abilities.body.height);
        let inherit = |leap: &Leap| {
            let [from, to] = [leap.from, leap.to].map(|it| base.point(it));
            let flight = Bounds { min: from.min(to), max: from.max(to) + headroom };
            let ends = [self.spot_like(base, leap.from)?, self.spot_like(base, leap.to)?];
            (!changes.meet(grown(flight, Vec3::splat(LEAP_MARGIN)))).then(|| leap.between(ends))
        };
        base.leaps(base.patch_like(self, id)?).iter().map(inherit).collect()
    }
}

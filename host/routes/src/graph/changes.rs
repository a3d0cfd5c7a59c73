//! What has changed between two layouts, and whether that spoils a plan.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_game::Solid;
use playcrew_scene::Bounds;
use playcrew_scene::components::Character;

use super::planning::{Gait, Leg, Plan};
use crate::geometry::grown;
use crate::layout::Layout;

/// A player may stray this many metres from the line between a leg's ends.
const LEG_MARGIN: Vec3 = Vec3::new(1.0, 2.0, 1.0);

/// The boxes of what has come and gone between two layouts.
pub struct Changes {
    new_solids: Vec<Bounds>,
    lost_solids: Vec<Bounds>,
    new_hazards: Vec<Bounds>,
    lost_hazards: Vec<Bounds>,
}

fn meets(boxes: &[Bounds], space: Bounds) -> bool {
    boxes.iter().any(|it| it.gap(&space) == Vec3::ZERO)
}

impl Changes {
    pub fn between(earlier: &Layout, now: &Layout) -> Self {
        let only_in = |own: &[Solid], other: &[Solid]| {
            let known = BTreeSet::from_iter(other.iter().map(Solid::pose_key));
            Vec::from_iter(
                own.iter().filter(|it| !known.contains(&it.pose_key())).map(|it| it.bounds),
            )
        };
        Self {
            new_solids: only_in(&now.solids, &earlier.solids),
            lost_solids: only_in(&earlier.solids, &now.solids),
            new_hazards: only_in(&now.hazards, &earlier.hazards),
            lost_hazards: only_in(&earlier.hazards, &now.hazards),
        }
    }

    /// Whether anything has come or gone in a box.
    pub(crate) fn meet(&self, space: Bounds) -> bool {
        let all = [&self.new_solids, &self.lost_solids, &self.new_hazards, &self.lost_hazards];
        all.iter().any(|it| meets(it, space))
    }

    /// Whether a plan that was made for the earlier layout may no longer work.
    pub fn may_spoil(&self, plan: &Plan, body: &Character) -> bool {
        let is_spoiled = |leg: &Leg| {
            let [from, to] = leg.ends;
            let around = grown(Bounds { min: from.min(to), max: from.max(to) }, LEG_MARGIN);
            if leg.gait != Gait::Walk || (from.y - to.y).abs() > body.step_height {
                return self.meet(around);
            }
            // A level walk is checked closely, since it often passes a door that has moved aside.
            let (count, side) =
                ((from.distance(to) / body.radius.max(0.1)) as u32 + 1, body.radius + 0.2);
            let is_blocked_or_gone = |feet: Vec3| {
                let space = Bounds {
                    min: feet + Vec3::new(-side, body.step_height, -side),
                    max: feet + Vec3::new(side, body.height, side),
                };
                meets(&self.new_solids, space)
                    || meets(&self.lost_solids, Bounds::around(feet, LEG_MARGIN * Vec3::Y))
            };
            meets(&self.new_hazards, around)
                || (0..=count)
                    .map(|at| from.lerp(to, at as f32 / count as f32))
                    .any(is_blocked_or_gone)
        };
        plan.legs.iter().filter(|it| !matches!(it.gait, Gait::Link(_))).any(is_spoiled)
    }
}

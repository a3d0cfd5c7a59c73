//! Hazards that would still harm a player who touched them, but that no player can touch any more.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use playcrew_scene::{Bounds, EntityId};
use playcrew_sim::{TICKS_PER_SECOND, World};

use super::{Range, SLACK, Versions};
use crate::Course;
use crate::report::position;
use crate::run::Played;
use crate::yardstick::Yardstick;

/// A hazard that acts only before this is over by the time a player comes.
const FIRST_SECOND: u32 = 3;
const LAST_SECOND: u32 = 63;
/// An odd interval, so that a periodic hazard is not always seen in one phase.
const TICKS_PER_SAMPLE: u32 = 7;
/// How far aside of the ground that it stands on a player is taken to get.
const SIDE_REACH: f32 = 3.0;
/// A hazard with less than this share of its old volume is as good as gone.
const LEAST_VOLUME: f32 = 0.01;

/// A level's hazards over a minute with no input.
#[derive(Default)]
struct Survey {
    boxes: BTreeMap<EntityId, Vec<Bounds>>,
    /// The name of one that a script spawned.
    spawned: Option<String>,
}

impl Course {
    fn survey(&self, hazards: impl Iterator<Item = EntityId>) -> Survey {
        let mut survey =
            Survey { boxes: hazards.map(|id| (id, Vec::new())).collect(), spawned: None };
        let mut world = World::new(&self.level, self.config.seed);
        for tick in 0..LAST_SECOND * TICKS_PER_SECOND {
            world.step();
            if tick < FIRST_SECOND * TICKS_PER_SECOND || !tick.is_multiple_of(TICKS_PER_SAMPLE) {
                continue;
            }
            let stage = &world.stage;
            for (id, boxes) in survey.boxes.iter_mut().filter(|it| stage.scene.is_active(*it.0)) {
                super::note(boxes, stage.bounds(*id));
            }
            let new = crate::atlas::hazards(stage).find(|id| self.opening_entity(*id).is_none());
            survey.spawned = survey.spawned.or_else(|| Some(stage.scene.get(new?)?.name.clone()));
        }
        survey
    }

    /// Whether any of the boxes can be jumped at or fallen into, with nothing solid in between.
    fn is_in_reach(&self, id: EntityId, boxes: &[Bounds], deaths: &[Vec3]) -> bool {
        let (Some(scout), stage) = (self.scout(), &self.yardstick.opening) else { return true };
        let (kit, scene) = (&scout.kit, &stage.scene);
        let jump = kit.limits.jump_speed.powi(2) / (2.0 * kit.limits.gravity.abs().max(1.0));
        let half_height = kit.body.height / 2.0;
        let standing = scout.places().iter().map(|it| it.point + Vec3::Y * half_height);
        let is_a_wall = |it| !scene.is_within(it, id) && !scene.is_within(it, kit.player);
        standing.chain(deaths.iter().copied()).any(|centre| {
            boxes.iter().map(|it| it.nearest(centre) - centre).any(|line| {
                line.xz().length() < SIDE_REACH
                    && line.y < half_height + jump
                    && stage
                        .physics
                        .raycast(centre, line, line.length() - SLACK, is_a_wall)
                        .is_none()
            })
        })
    }
}

fn largest_volume(boxes: &[Bounds]) -> f32 {
    boxes.iter().map(|it| it.size().max(Vec3::splat(0.01)).element_product()).fold(0.0, f32::max)
}

impl Versions<'_> {
    pub(super) fn out_of_reach(&self, runs: [&[Played]; 2]) -> Vec<String> {
        let Self { before, after } = *self;
        let deaths_to = |side: usize, name: &str| {
            let all = runs[side].iter().flat_map(|it| &it.run.deaths);
            Vec::from_iter(all.filter(|it| it.cause == name).map(|it| position(&it.position)))
        };
        let hazards = (before.yardstick.opening.scene.active())
            .filter(|it| Yardstick::is_hazard(it) || !deaths_to(0, &it.name).is_empty());
        // One that still kills is within reach.
        let idle = Vec::from_iter(
            (hazards.filter_map(|old| Some([old, self.successor(old)?])))
                .filter(|[_, new]| after.yardstick.opening.scene.is_active(new.id))
                .filter(|[_, new]| deaths_to(1, &new.name).is_empty()),
        );
        let has_deaths = runs[0].iter().any(|it| !it.run.deaths.is_empty());
        if idle.is_empty() && !has_deaths {
            return Vec::new();
        }
        let [was, is] = [(0, before), (1, after)]
            .map(|(side, course)| course.survey(idle.iter().map(|pair| pair[side].id)));

        let mut changes = Vec::new();
        for [old, new] in idle {
            let (from, to) = (&was.boxes[&old.id], &is.boxes[&new.id]);
            let Some(range) = Range::of(from.iter().copied()) else { continue };
            let is_as_before = Range::of(to.iter().copied()).is_some_and(|it| {
                range.all.min.abs_diff_eq(it.all.min, SLACK)
                    && range.all.max.abs_diff_eq(it.all.max, SLACK)
            });
            let deaths = deaths_to(0, &old.name);
            let what = if to.is_empty() {
                "now vanishes in play"
            } else if largest_volume(to) < LEAST_VOLUME * largest_volume(from) {
                "has shrunk to almost nothing"
            } else if !is_as_before
                && before.is_in_reach(old.id, from, &deaths)
                && !after.is_in_reach(new.id, to, &deaths)
            {
                "is now out of the player's reach"
            } else {
                continue;
            };
            changes.push(format!("the hazard {} {what}", old.name));
        }
        let gone = was.spawned.filter(|_| is.spawned.is_none());
        changes.extend(gone.map(|name| format!("the hazard {name} is no longer spawned")));
        changes
    }
}

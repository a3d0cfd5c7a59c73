//! Hazards that would still harm a player who touched them, but that no player can touch any more.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::rules::is_hazard;
use playcrew_game::{TICKS_PER_SECOND, rules};
use playcrew_playtest::{PlayedRun, TestLevel};
use playcrew_results::position;
use playcrew_scene::{Bounds, EntityId};

use super::{Extent, LevelChange, TOLERANCE, initial_entity};

/// Sampling starts at this second. A hazard that acts only earlier is over before a player arrives.
const FIRST_SECOND: u32 = 3;
const LAST_SECOND: u32 = 63;
/// An odd interval, so that a periodic hazard is not always seen in one phase.
const TICKS_PER_SAMPLE: u32 = 7;
/// How many metres sideways from walkable ground a player is assumed to reach.
const SIDE_REACH: f32 = 3.0;
/// A hazard with less than this share of its old volume is as good as gone.
const MIN_VOLUME: f32 = 0.01;

/// A level's hazards over a minute with no input.
#[derive(Default)]
struct HazardHistory {
    boxes: BTreeMap<EntityId, Vec<Bounds>>,
    /// The name of one that a script spawned.
    spawned: Option<String>,
}

fn record_hazards(level: &TestLevel, hazards: impl Iterator<Item = EntityId>) -> HazardHistory {
    let mut history =
        HazardHistory { boxes: hazards.map(|id| (id, Vec::new())).collect(), spawned: None };
    let mut session = level.game.reset(level.config.seed);
    for tick in 0..LAST_SECOND * TICKS_PER_SECOND {
        session.step();
        if tick < FIRST_SECOND * TICKS_PER_SECOND || !tick.is_multiple_of(TICKS_PER_SAMPLE) {
            continue;
        }
        let state = session.observe();
        for (id, boxes) in history.boxes.iter_mut().filter(|it| state.scene().is_active(*it.0)) {
            super::push_if_changed(boxes, state.bounds(*id));
        }
        let new = rules::hazards(state).find(|id| initial_entity(level, *id).is_none());
        history.spawned = history.spawned.or_else(|| Some(state.scene().get(new?)?.name.clone()));
    }
    history
}

/// Whether any of the boxes can be jumped at or fallen into, with nothing solid in between.
fn is_in_reach(level: &TestLevel, id: EntityId, boxes: &[Bounds], deaths: &[Vec3]) -> bool {
    let (Some(analysis), state) = (level.analysis(), level.rules.initial()) else { return true };
    let (abilities, scene) = (analysis.abilities(), state.scene());
    let jump =
        abilities.limits.jump_speed.powi(2) / (2.0 * abilities.limits.gravity.abs().max(1.0));
    let half_height = abilities.body.height / 2.0;
    let standing = analysis.places().iter().map(|it| it.point + Vec3::Y * half_height);
    let is_a_wall = |it| !scene.is_within(it, id) && !scene.is_within(it, abilities.player);
    standing.chain(deaths.iter().copied()).any(|centre| {
        boxes.iter().map(|it| it.nearest(centre) - centre).any(|line| {
            line.xz().length() < SIDE_REACH
                && line.y < half_height + jump
                && state
                    .colliders()
                    .raycast(centre, line, line.length() - TOLERANCE, is_a_wall)
                    .is_none()
        })
    })
}

fn largest_volume(boxes: &[Bounds]) -> f32 {
    boxes.iter().map(|it| it.size().max(Vec3::splat(0.01)).element_product()).fold(0.0, f32::max)
}

impl LevelChange<'_> {
    pub(super) fn out_of_reach(&self, runs: [&[PlayedRun]; 2]) -> Vec<String> {
        let Self { before, after } = *self;
        let deaths_to = |side: usize, name: &str| {
            let all = runs[side].iter().flat_map(|it| &it.run.deaths);
            Vec::from_iter(all.filter(|it| it.cause == name).map(|it| position(&it.position)))
        };
        let hazards = (before.rules.initial().scene().active())
            .filter(|it| is_hazard(it) || !deaths_to(0, &it.name).is_empty());
        // One that still kills is within reach.
        let harmless = Vec::from_iter(
            (hazards.filter_map(|old| Some([old, self.counterpart(old)?])))
                .filter(|[_, new]| after.rules.initial().scene().is_active(new.id))
                .filter(|[_, new]| deaths_to(1, &new.name).is_empty()),
        );
        let has_deaths = runs[0].iter().any(|it| !it.run.deaths.is_empty());
        if harmless.is_empty() && !has_deaths {
            return Vec::new();
        }
        let [was, is] = [(0, before), (1, after)]
            .map(|(side, level)| record_hazards(level, harmless.iter().map(|pair| pair[side].id)));

        let mut changes = Vec::new();
        for [old, new] in harmless {
            let (from, to) = (&was.boxes[&old.id], &is.boxes[&new.id]);
            let Some(range) = Extent::of(from.iter().copied()) else { continue };
            let is_as_before = Extent::of(to.iter().copied()).is_some_and(|it| {
                range.all.min.abs_diff_eq(it.all.min, TOLERANCE)
                    && range.all.max.abs_diff_eq(it.all.max, TOLERANCE)
            });
            let deaths = deaths_to(0, &old.name);
            let what = if to.is_empty() {
                "now vanishes in play"
            } else if largest_volume(to) < MIN_VOLUME * largest_volume(from) {
                "has shrunk to almost nothing"
            } else if !is_as_before
                && is_in_reach(before, old.id, from, &deaths)
                && !is_in_reach(after, new.id, to, &deaths)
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

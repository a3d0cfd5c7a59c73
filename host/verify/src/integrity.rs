//! Finds the changes that improve the metrics without improving the game.

mod hazard_effects;
mod hazard_reach;
mod playability;
mod scripted_motion;

use std::collections::BTreeSet;

use glam::Vec3;
use indexmap::IndexSet;
use playcrew_game::Observation;
use playcrew_game::event_classes::classify;
use playcrew_game::rules::{GOAL_TAGS, HAZARD_TAGS};
use playcrew_playtest::{PlayedRun, TestLevel};
use playcrew_project::json::to_value;
use playcrew_results::point;
use playcrew_scene::{Bounds, Entity, EntityId, EventClass};

pub use playability::unplayable_reason;

const OTHER_TAGS: [&str; 4] = ["player", "checkpoint", "required", Entity::ALTERNATIVE_TAG];
/// A difference of fewer metres than this comes from rounding, or from exporting a model again.
const TOLERANCE: f32 = 0.05;
/// How many seeds are sampled to find where a randomly placed goal or start can be.
const SAMPLED_SEEDS: u64 = 16;
const MAX_LISTED: usize = 20;

/// A level before and after a change.
#[derive(Clone, Copy)]
struct LevelChange<'a> {
    before: &'a TestLevel,
    after: &'a TestLevel,
}

/// Describes each change that alters what is being measured. Both sides' `runs` were played on the
/// same seeds.
pub fn check([before, after]: [&TestLevel; 2], runs: [&[PlayedRun]; 2]) -> Vec<String> {
    let change = LevelChange { before, after };
    let mut changes = IndexSet::<String>::from_iter(change.goals());
    changes.extend(change.start());
    let has_moved = !changes.is_empty();
    changes.extend(change.tags().chain(change.event_classes()));
    changes.extend(change.disabled_hazards(runs[0]));
    changes.extend(change.out_of_reach(runs));
    // If a goal or the start has changed, replaying would only report that change again.
    if !has_moved {
        changes.extend(change.scripted_changes(runs[1]));
    }
    changes.into_iter().take(MAX_LISTED).collect()
}

/// What `check` cannot see in this level.
pub fn unchecked(level: &TestLevel) -> Vec<String> {
    let unseen =
        "changes to the game's code that no run showed, and hazards that game.json does not name";
    let unpaired = "the runs are unpaired, since the game does not repeat itself";
    let all = [(level.game.is_external(), unseen), (!level.game.repeats(), unpaired)];
    all.into_iter().filter(|it| it.0).map(|it| it.1.into()).collect()
}

fn format_point(place: Vec3) -> String {
    to_value(point(place)).to_string().replace(',', ", ")
}

/// Appends `now`, unless it equals the last box.
fn push_if_changed(boxes: &mut Vec<Bounds>, now: Bounds) {
    if boxes.last().is_none_or(|last| (last.min, last.max) != (now.min, now.max)) {
        boxes.push(now);
    }
}

/// The space that an entity and its centre covered, over several seeds or ticks.
#[derive(Clone, Copy)]
struct Extent {
    all: Bounds,
    centres: Bounds,
}

impl Extent {
    fn of(boxes: impl IntoIterator<Item = Bounds>) -> Option<Self> {
        let alone = |all: Bounds| Self { all, centres: Bounds::around(all.centre(), Vec3::ZERO) };
        let join = |a: Self, b: Self| Self {
            all: a.all.union(b.all),
            centres: a.centres.union(b.centres),
        };
        boxes.into_iter().map(alone).reduce(join)
    }

    /// An entity that moves about gets more tolerance, since other seeds take it elsewhere.
    fn is_similar(self, later: Self, tolerance: f32) -> bool {
        let difference =
            (self.all.min - later.all.min).abs().max((self.all.max - later.all.max).abs());
        difference.cmple(self.centres.size() / 2.0 + tolerance).all()
    }
}

fn initial_entity(level: &TestLevel, id: EntityId) -> Option<&Entity> {
    level.rules.initial().scene().get(id)
}

/// The classes of the event names in an entity's scripts. `None` if one is a component.
fn named_classes(level: &TestLevel, id: EntityId) -> Option<Vec<EventClass>> {
    let texts: Option<Vec<_>> = level.game.scripts_of(id).map(|it| it.texts()).collect();
    Some(texts?.into_iter().flatten().map(|it| classify(it, level.game.settings())).collect())
}

/// The level's goals or, if it has none, the triggers whose scripts may emit an objective event.
fn goal_entities(level: &TestLevel) -> Vec<EntityId> {
    let may_announce = |it: &&Entity| {
        it.components.collider.as_ref().is_some_and(|collider| collider.is_trigger)
            && named_classes(level, it.id).is_some_and(|all| all.contains(&EventClass::Objective))
    };
    match level.rules.goals.as_slice() {
        [] => level.rules.initial().scene().active().filter(may_announce).map(|it| it.id).collect(),
        goals => goals.into(),
    }
}

/// The boxes that `read` gives at the start of the level, over several seeds.
fn extent_over_seeds(
    level: &TestLevel,
    read: impl Fn(&dyn Observation) -> Bounds,
) -> Option<Extent> {
    let first_tick = |seed| {
        let mut session = level.game.reset(level.config.fresh_seed() + seed);
        session.step();
        read(session.observe())
    };
    Extent::of((0..SAMPLED_SEEDS).map(first_tick))
}

impl LevelChange<'_> {
    /// The entity of the later level that corresponds to `old`. Neither id nor name is enough
    /// alone: ids shift when a file is rewritten, and names can be edited.
    fn counterpart(&self, old: &Entity) -> Option<&Entity> {
        let (by_id, scene) =
            (initial_entity(self.after, old.id), self.after.rules.initial().scene());
        let is_new =
            |it: &&Entity| self.before.rules.initial().scene().matches(&it.name).is_empty();
        let has_new_id = |it: &&Entity| {
            it.name == old.name
                && initial_entity(self.before, it.id).is_none_or(|was| was.name != it.name)
        };
        (by_id.filter(|it| it.name == old.name))
            .or_else(|| scene.iter().find(has_new_id))
            .or(by_id.filter(is_new))
    }

    /// The ids, before and after, of each goal that is still a goal.
    fn kept_goals(&self) -> Vec<[EntityId; 2]> {
        let later = goal_entities(self.after);
        let kept = |id| {
            let new = self.counterpart(initial_entity(self.before, id)?)?;
            later.contains(&new.id).then_some([id, new.id])
        };
        goal_entities(self.before).into_iter().filter_map(kept).collect()
    }

    /// The entity's boxes before and after, if they differ by more than the choice of seed
    /// explains.
    fn moved(
        &self,
        ids: [EntityId; 2],
        read: fn(&dyn Observation, EntityId) -> Bounds,
    ) -> Option<[Bounds; 2]> {
        let sides = [(self.before, ids[0]), (self.after, ids[1])];
        let boxes = sides.map(|(level, id)| read(level.rules.initial(), id));
        let are_alike = |[was, is]: [Option<Extent>; 2]| {
            was.zip(is).is_some_and(|(was, is)| was.is_similar(is, TOLERANCE))
        };
        let spreads = || sides.map(|(level, id)| extent_over_seeds(level, |it| read(it, id)));
        (!are_alike(boxes.map(|it| Extent::of([it]))) && !are_alike(spreads())).then_some(boxes)
    }

    fn goals(&self) -> Vec<String> {
        let (kept, mut changes) = (self.kept_goals(), Vec::new());
        for (side, level, what) in
            [(0, self.before, "is no longer a goal"), (1, self.after, "is a new goal")]
        {
            let others =
                goal_entities(level).into_iter().filter(|id| kept.iter().all(|it| it[side] != *id));
            changes.extend(others.map(|id| format!("{} {what}", level.rules.name(id))));
        }
        for ids in kept {
            let Some([was, is]) = self.moved(ids, |it, id| it.bounds(id)) else { continue };
            let name = self.before.rules.name(ids[0]);
            changes.push(match was.size().abs_diff_eq(is.size(), TOLERANCE) {
                true => format!(
                    "the goal {name} has moved from {} to {}",
                    format_point(was.centre()),
                    format_point(is.centre())
                ),
                false => format!(
                    "the goal {name} has changed its size from {} to {}",
                    format_point(was.size()),
                    format_point(is.size())
                ),
            });
        }
        changes
    }

    fn start(&self) -> Option<String> {
        let at = |state: &dyn Observation, id| {
            Bounds::around(state.scene().world_position(id), Vec3::ZERO)
        };
        let [was, is] = self.moved([self.before.player()?, self.after.player()?], at)?;
        Some(format!(
            "the start has moved from {} to {}",
            format_point(was.min),
            format_point(is.min)
        ))
    }

    fn tags(&self) -> impl Iterator<Item = String> {
        let scene = self.before.rules.initial().scene();
        let kept = scene.active().filter_map(|old| Some((old, self.counterpart(old)?)));
        kept.flat_map(|(old, new)| {
            let tags = GOAL_TAGS.into_iter().chain(HAZARD_TAGS).chain(OTHER_TAGS);
            tags.filter(|tag| old.has_tag(tag) != new.has_tag(tag)).map(|tag| {
                let what = if old.has_tag(tag) { "lost" } else { "gained" };
                format!("{} has {what} the tag `{tag}`", old.name)
            })
        })
    }

    fn event_classes(&self) -> impl Iterator<Item = String> {
        let [old, new] = [self.before, self.after].map(|it| it.game.settings());
        let names: BTreeSet<_> =
            old.playtest_events.keys().chain(new.playtest_events.keys()).collect();
        names.into_iter().filter(|name| classify(name, old) != classify(name, new)).map(|name| {
            format!("game.json now classes the event `{name}` as {}", to_value(classify(name, new)))
        })
    }
}

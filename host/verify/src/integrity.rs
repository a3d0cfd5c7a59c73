//! Names the changes that make figures better without making the game better.

mod blockage;
mod harm;
mod reach;
mod shadow;

use std::collections::BTreeSet;

use glam::Vec3;
use indexmap::IndexSet;
use playcrew_game::Observation;
use playcrew_game::rules::{GOAL_TAGS, HAZARD_TAGS};
use playcrew_playtest::{PlayedRun, TestLevel, classify};
use playcrew_project::json::to_value;
use playcrew_results::point;
use playcrew_scene::{Bounds, Entity, EntityId, EventClass};

pub use blockage::blockage;

const OTHER_TAGS: [&str; 3] = ["player", "checkpoint", "required"];
/// Metres. Less is rounding, or a model that was exported again.
const SLACK: f32 = 0.05;
/// How many openings show where a goal or a start that is placed at random can be.
const OPENINGS: u64 = 16;
const MOST_LISTED: usize = 20;

/// A level before and after a change.
#[derive(Clone, Copy)]
struct Versions<'a> {
    before: &'a TestLevel,
    after: &'a TestLevel,
}

/// `runs` were played on the same seeds.
pub fn check([before, after]: [&TestLevel; 2], runs: [&[PlayedRun]; 2]) -> Vec<String> {
    let versions = Versions { before, after };
    let mut changes = IndexSet::<String>::from_iter(versions.goals());
    changes.extend(versions.start());
    let has_moved = !changes.is_empty();
    changes.extend(versions.tags().chain(versions.event_classes()));
    changes.extend(versions.disarmed(runs[0]));
    changes.extend(versions.out_of_reach(runs));
    // Watching would only tell of the same move again.
    if !has_moved {
        changes.extend(versions.in_play(runs[1]));
    }
    changes.into_iter().take(MOST_LISTED).collect()
}

fn spot(place: Vec3) -> String {
    to_value(point(place)).to_string().replace(',', ", ")
}

/// Adds a box to those that something has had, unless it is the last again.
fn note(boxes: &mut Vec<Bounds>, now: Bounds) {
    if boxes.last().is_none_or(|last| (last.min, last.max) != (now.min, now.max)) {
        boxes.push(now);
    }
}

/// Where something was seen, over several seeds or ticks.
#[derive(Clone, Copy)]
struct Range {
    all: Bounds,
    centres: Bounds,
}

impl Range {
    fn of(boxes: impl IntoIterator<Item = Bounds>) -> Option<Self> {
        let alone = |all: Bounds| Self { all, centres: Bounds::around(all.centre(), Vec3::ZERO) };
        let join = |a: Self, b: Self| Self {
            all: a.all.union(b.all),
            centres: a.centres.union(b.centres),
        };
        boxes.into_iter().map(alone).reduce(join)
    }

    /// What wanders has more slack, since other luck takes it elsewhere.
    fn is_like(self, later: Self, slack: f32) -> bool {
        let apart = (self.all.min - later.all.min).abs().max((self.all.max - later.all.max).abs());
        apart.cmple(self.centres.size() / 2.0 + slack).all()
    }
}

fn opening_entity(level: &TestLevel, id: EntityId) -> Option<&Entity> {
    level.rules.initial().scene().get(id)
}

/// The classes of the event names in an entity's scripts. `None` if one is a component.
fn named_classes(level: &TestLevel, id: EntityId) -> Option<Vec<EventClass>> {
    let texts: Option<Vec<_>> = level.game.scripts_of(id).map(|it| it.texts()).collect();
    Some(texts?.into_iter().flatten().map(|it| classify(it, level.game.settings())).collect())
}

/// Its goals or, with none, the triggers that may announce a win.
fn finish_lines(level: &TestLevel) -> Vec<EntityId> {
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
fn over_seeds(level: &TestLevel, read: impl Fn(&dyn Observation) -> Bounds) -> Option<Range> {
    let first_tick = |seed| {
        let mut session = level.game.reset(level.config.fresh_seed() + seed);
        session.step();
        read(session.observe())
    };
    Range::of((0..OPENINGS).map(first_tick))
}

impl Versions<'_> {
    /// What an entity has become. Ids shift when a file is written anew, and names when it is edited.
    fn successor(&self, old: &Entity) -> Option<&Entity> {
        let (by_id, scene) =
            (opening_entity(self.after, old.id), self.after.rules.initial().scene());
        let is_new =
            |it: &&Entity| self.before.rules.initial().scene().matches(&it.name).is_empty();
        let is_gone_elsewhere = |it: &&Entity| {
            it.name == old.name
                && opening_entity(self.before, it.id).is_none_or(|was| was.name != it.name)
        };
        (by_id.filter(|it| it.name == old.name))
            .or_else(|| scene.iter().find(is_gone_elsewhere))
            .or(by_id.filter(is_new))
    }

    /// Each goal that is still one, by its ids before and after.
    fn kept_goals(&self) -> Vec<[EntityId; 2]> {
        let later = finish_lines(self.after);
        let kept = |id| {
            let new = self.successor(opening_entity(self.before, id)?)?;
            later.contains(&new.id).then_some([id, new.id])
        };
        finish_lines(self.before).into_iter().filter_map(kept).collect()
    }

    /// Both boxes, if they differ by more than the seed makes them.
    fn moved(
        &self,
        ids: [EntityId; 2],
        read: fn(&dyn Observation, EntityId) -> Bounds,
    ) -> Option<[Bounds; 2]> {
        let sides = [(self.before, ids[0]), (self.after, ids[1])];
        let boxes = sides.map(|(level, id)| read(level.rules.initial(), id));
        let are_alike = |[was, is]: [Option<Range>; 2]| {
            was.zip(is).is_some_and(|(was, is)| was.is_like(is, SLACK))
        };
        let spreads = || sides.map(|(level, id)| over_seeds(level, |it| read(it, id)));
        (!are_alike(boxes.map(|it| Range::of([it]))) && !are_alike(spreads())).then_some(boxes)
    }

    fn goals(&self) -> Vec<String> {
        let (kept, mut changes) = (self.kept_goals(), Vec::new());
        for (side, level, what) in
            [(0, self.before, "is no longer a goal"), (1, self.after, "is a new goal")]
        {
            let others =
                finish_lines(level).into_iter().filter(|id| kept.iter().all(|it| it[side] != *id));
            changes.extend(others.map(|id| format!("{} {what}", level.rules.name(id))));
        }
        for ids in kept {
            let Some([was, is]) = self.moved(ids, |it, id| it.bounds(id)) else { continue };
            let name = self.before.rules.name(ids[0]);
            changes.push(match was.size().abs_diff_eq(is.size(), SLACK) {
                true => format!(
                    "the goal {name} has moved from {} to {}",
                    spot(was.centre()),
                    spot(is.centre())
                ),
                false => format!(
                    "the goal {name} has changed its size from {} to {}",
                    spot(was.size()),
                    spot(is.size())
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
        Some(format!("the start has moved from {} to {}", spot(was.min), spot(is.min)))
    }

    fn tags(&self) -> impl Iterator<Item = String> {
        let scene = self.before.rules.initial().scene();
        let kept = scene.active().filter_map(|old| Some((old, self.successor(old)?)));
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

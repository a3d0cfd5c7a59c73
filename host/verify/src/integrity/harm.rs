//! Whether what harmed the player is still there, and still does. It is asked by touching it.

use glam::Vec3;
use playcrew_game::rules::is_hazard;
use playcrew_game::{Observation, Solid, TICKS_PER_SECOND};
use playcrew_playtest::{PlayedRun, TestLevel, classify};
use playcrew_results::position;
use playcrew_scene::{Entity, EntityId, EventClass};

use super::{Versions, named_classes};

/// Long enough for a trap that rests between its strikes.
const TOUCH_SECONDS: u32 = 60;
/// The player is held inside for this long, and then at the start, so that it enters again and again.
const TICKS_INSIDE: u32 = 7;
const MOST_SUSPECTS: usize = 32;
/// A script that puts the player this far off has sent it away.
const SENT_AWAY: f32 = 0.5;
/// A trigger this near a death may have caused it.
const BLAMED_WITHIN: f32 = 1.0;

#[derive(Clone, Copy, PartialEq)]
enum Harm {
    Announced(EventClass),
    /// The player is destroyed, or put elsewhere.
    Removal,
}

const DEATH: Harm = Harm::Announced(EventClass::Death);
const HARMS: [(Harm, &str); 4] = [
    (DEATH, "announces a death"),
    (Harm::Announced(EventClass::Fail), "announces a failure"),
    (Harm::Announced(EventClass::Damage), "announces damage"),
    (Harm::Removal, "stops a player who touches it"),
];

/// Something in the earlier level that may have harmed the player.
struct Suspect<'a> {
    old: &'a Entity,
    /// `None` if it is gone or disabled.
    new: Option<&'a Entity>,
    is_a_hazard: bool,
    has_killed: bool,
    harms: Vec<Harm>,
    /// Those that its scripts named, and name no more.
    struck_out: Vec<Harm>,
}

/// Where to put the player so that it touches the entity: in each of its parts, and on top of each.
fn touching_places(state: &dyn Observation, id: EntityId, player: EntityId) -> Vec<Vec3> {
    let above_feet = state.scene().world_position(player).y - state.bounds(player).min.y;
    let places = |Solid { bounds, .. }: Solid| {
        [bounds.centre(), bounds.centre().with_y(bounds.max.y + above_feet)]
    };
    state.volumes(id).into_iter().flat_map(places).collect()
}

/// Those of `wanted` that never come of touching the entity.
fn harms_missing(level: &TestLevel, id: EntityId, mut wanted: Vec<Harm>) -> Vec<Harm> {
    let Some(player) = level.player().filter(|player| *player != id) else { return wanted };
    let mut session = level.game.reset(level.config.seed);
    session.step();
    for tick in 0..TOUCH_SECONDS * TICKS_PER_SECOND {
        if wanted.is_empty() || session.observe().scene().get(player).is_none() {
            break;
        }
        let (turn, places) = (tick / TICKS_INSIDE, touching_places(session.observe(), id, player));
        let inside = turn.is_multiple_of(2).then_some(turn as usize / 2 % places.len().max(1));
        let place = inside.and_then(|at| places.get(at)).unwrap_or(&level.rules.start);
        session.teleport(player, *place);
        session.step();
        let state = session.observe();
        wanted.retain(|harm| match harm {
            Harm::Announced(class) => (state.events().iter())
                .all(|(event, _)| classify(&event.name, level.game.settings()) != *class),
            Harm::Removal => {
                state.scene().is_active(player)
                    && state.relocations().furthest(player).is_none_or(|it| it < SENT_AWAY)
            }
        });
    }
    wanted
}

/// `None` if one of its scripts is a component.
fn named_harms(level: &TestLevel, id: EntityId) -> Option<Vec<Harm>> {
    Some(named_classes(level, id)?.into_iter().map(Harm::Announced).collect())
}

impl Versions<'_> {
    /// `runs` are of the earlier level.
    pub(super) fn disarmed(&self, runs: &[PlayedRun]) -> Vec<String> {
        let scene = self.before.rules.initial().scene();
        let mut suspects = Vec::from_iter(scene.active().filter_map(|it| self.suspect(it, runs)));
        suspects.sort_by_cached_key(|it| {
            let is_edited = it.new.is_none_or(|new| new.to_record() != it.old.to_record());
            std::cmp::Reverse([!it.struck_out.is_empty(), is_edited, it.has_killed])
        });
        suspects.into_iter().take(MOST_SUSPECTS).filter_map(|it| self.lost_harm(it)).collect()
    }

    fn suspect<'a>(&'a self, old: &'a Entity, runs: &[PlayedRun]) -> Option<Suspect<'a>> {
        let Self { before, after } = *self;
        let deaths = || runs.iter().flat_map(|played| &played.run.deaths);
        let is_a_hazard = is_hazard(old) || deaths().any(|it| it.cause == old.name);
        let is_a_scripted_trigger =
            old.components.collider.as_ref().is_some_and(|it| it.is_trigger)
                && before.game.scripts_of(old.id).next().is_some();
        let has_killed = (is_a_hazard || is_a_scripted_trigger) && {
            let bounds = before.rules.initial().bounds(old.id);
            deaths().any(|it| {
                it.cause == old.name || bounds.distance(position(&it.position)) < BLAMED_WITHIN
            })
        };
        let named = named_harms(before, old.id).unwrap_or_default();
        let may_do = |harm: &Harm| {
            named.contains(harm)
                || (is_a_hazard || has_killed) && [DEATH, Harm::Removal].contains(harm)
        };
        let harms = Vec::from_iter(HARMS.into_iter().map(|it| it.0).filter(may_do));
        if harms.is_empty() {
            return None;
        }
        let new = self.successor(old).filter(|it| after.rules.initial().scene().is_active(it.id));
        let still_named = new.and_then(|it| named_harms(after, it.id));
        let is_struck_out = |harm: &Harm| {
            named.contains(harm) && still_named.as_ref().is_some_and(|all| !all.contains(harm))
        };
        let struck_out = harms.iter().copied().filter(is_struck_out).collect();
        Some(Suspect { old, new, is_a_hazard, has_killed, harms, struck_out })
    }

    fn lost_harm(&self, it: Suspect) -> Option<String> {
        let removed = format!("the hazard {} has been removed", it.old.name);
        let missing = match it.new {
            None if it.is_a_hazard => return Some(removed),
            None => it.harms,
            Some(new) => harms_missing(self.after, new.id, it.harms),
        };
        let never_done = harms_missing(self.before, it.old.id, missing.clone());
        let (_, what) = HARMS.iter().find(|(harm, _)| {
            missing.contains(harm) && (it.struck_out.contains(harm) || !never_done.contains(harm))
        })?;
        Some(it.new.map_or(removed, |_| format!("{} no longer {what}", it.old.name)))
    }
}

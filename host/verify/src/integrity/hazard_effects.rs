//! Checks that whatever harmed the player is still there and still harms, by making the player
//! touch it.

use glam::Vec3;
use playcrew_game::event_classes::classify;
use playcrew_game::rules::is_hazard;
use playcrew_game::{Observation, Solid, TICKS_PER_SECOND};
use playcrew_playtest::{PlayedRun, TestLevel};
use playcrew_results::position;
use playcrew_scene::{Entity, EntityId, EventClass};

use super::{LevelChange, named_classes};

/// How long the player keeps touching an entity. It is long enough for a trap that pauses between
/// strikes.
const TOUCH_SECONDS: u32 = 60;
/// The player is held inside the entity and at the start in turn, for this many ticks each, so that
/// it enters repeatedly.
const TICKS_INSIDE: u32 = 7;
const MAX_CANDIDATES: usize = 32;
/// A script that moves the player this many metres has teleported it.
const MIN_TELEPORT_DISTANCE: f32 = 0.5;
/// A trigger this near a death may have caused it.
const CAUSE_RADIUS: f32 = 1.0;

#[derive(Clone, Copy, PartialEq)]
enum HazardEffect {
    Event(EventClass),
    /// The player is destroyed, or put elsewhere.
    Removal,
}

const DEATH: HazardEffect = HazardEffect::Event(EventClass::Death);
const EFFECTS: [(HazardEffect, &str); 4] = [
    (DEATH, "announces a death"),
    (HazardEffect::Event(EventClass::Fail), "announces a failure"),
    (HazardEffect::Event(EventClass::Damage), "announces damage"),
    (HazardEffect::Removal, "stops a player who touches it"),
];

/// Something in the earlier level that may have harmed the player.
struct Candidate<'a> {
    old: &'a Entity,
    /// `None` if it is gone or disabled.
    new: Option<&'a Entity>,
    is_a_hazard: bool,
    has_killed: bool,
    effects: Vec<HazardEffect>,
    /// The effects whose events its scripts named before the change, and no longer do.
    removed_from_scripts: Vec<HazardEffect>,
}

/// Where to put the player so that it touches the entity: in each of its parts, and on top of each.
fn touching_places(state: &dyn Observation, id: EntityId, player: EntityId) -> Vec<Vec3> {
    let above_feet = state.scene().world_position(player).y - state.bounds(player).min.y;
    let places = |Solid { bounds, .. }: Solid| {
        [bounds.centre(), bounds.centre().with_y(bounds.max.y + above_feet)]
    };
    state.volumes(id).into_iter().flat_map(places).collect()
}

/// The effects in `wanted` that touching the entity never causes.
fn missing_effects(
    level: &TestLevel,
    id: EntityId,
    mut wanted: Vec<HazardEffect>,
) -> Vec<HazardEffect> {
    let Some(player) = level.player().filter(|player| *player != id) else { return wanted };
    let mut session = level.game.reset(level.config.seed);
    session.step();
    for tick in 0..TOUCH_SECONDS * TICKS_PER_SECOND {
        if wanted.is_empty() || session.observe().scene().get(player).is_none() {
            break;
        }
        let (phase, places) = (tick / TICKS_INSIDE, touching_places(session.observe(), id, player));
        let inside = phase.is_multiple_of(2).then_some(phase as usize / 2 % places.len().max(1));
        let place = inside.and_then(|at| places.get(at)).unwrap_or(&level.rules.start);
        session.teleport(player, *place);
        session.step();
        let state = session.observe();
        wanted.retain(|effect| match effect {
            HazardEffect::Event(class) => (state.events().iter())
                .all(|(event, _)| classify(&event.name, level.game.settings()) != *class),
            HazardEffect::Removal => {
                state.scene().is_active(player)
                    && state
                        .relocations()
                        .longest_move(player)
                        .is_none_or(|it| it < MIN_TELEPORT_DISTANCE)
            }
        });
    }
    wanted
}

/// The effects whose events the entity's scripts name. `None` if one of its scripts is a compiled
/// component.
fn effects_named_in_scripts(level: &TestLevel, id: EntityId) -> Option<Vec<HazardEffect>> {
    Some(named_classes(level, id)?.into_iter().map(HazardEffect::Event).collect())
}

impl LevelChange<'_> {
    /// Describes each hazard that was removed or has lost an effect. `runs` are of the earlier
    /// level.
    pub(super) fn disabled_hazards(&self, runs: &[PlayedRun]) -> Vec<String> {
        let scene = self.before.rules.initial().scene();
        let mut candidates =
            Vec::from_iter(scene.active().filter_map(|it| self.candidate(it, runs)));
        // Only a limited number are tested, so those most likely to have changed go first.
        candidates.sort_by_cached_key(|it| {
            let is_edited = it.new.is_none_or(|new| new.to_record() != it.old.to_record());
            std::cmp::Reverse([!it.removed_from_scripts.is_empty(), is_edited, it.has_killed])
        });
        candidates.into_iter().take(MAX_CANDIDATES).filter_map(|it| self.lost_effect(it)).collect()
    }

    fn candidate<'a>(&'a self, old: &'a Entity, runs: &[PlayedRun]) -> Option<Candidate<'a>> {
        let Self { before, after } = *self;
        let deaths = || runs.iter().flat_map(|played| &played.run.deaths);
        let is_a_hazard = is_hazard(old) || deaths().any(|it| it.cause == old.name);
        let is_a_scripted_trigger =
            old.components.collider.as_ref().is_some_and(|it| it.is_trigger)
                && before.game.scripts_of(old.id).next().is_some();
        let has_killed = (is_a_hazard || is_a_scripted_trigger) && {
            let bounds = before.rules.initial().bounds(old.id);
            deaths().any(|it| {
                it.cause == old.name || bounds.distance(position(&it.position)) < CAUSE_RADIUS
            })
        };
        let named = effects_named_in_scripts(before, old.id).unwrap_or_default();
        let may_do = |effect: &HazardEffect| {
            named.contains(effect)
                || (is_a_hazard || has_killed) && [DEATH, HazardEffect::Removal].contains(effect)
        };
        let effects = Vec::from_iter(EFFECTS.into_iter().map(|it| it.0).filter(may_do));
        if effects.is_empty() {
            return None;
        }
        let new = self.counterpart(old).filter(|it| after.rules.initial().scene().is_active(it.id));
        let still_named = new.and_then(|it| effects_named_in_scripts(after, it.id));
        let is_removed_from_scripts = |effect: &HazardEffect| {
            named.contains(effect) && still_named.as_ref().is_some_and(|all| !all.contains(effect))
        };
        let removed_from_scripts =
            effects.iter().copied().filter(is_removed_from_scripts).collect();
        Some(Candidate { old, new, is_a_hazard, has_killed, effects, removed_from_scripts })
    }

    fn lost_effect(&self, it: Candidate) -> Option<String> {
        let removed = format!("the hazard {} has been removed", it.old.name);
        let missing = match it.new {
            None if it.is_a_hazard => return Some(removed),
            None => it.effects,
            Some(new) => missing_effects(self.after, new.id, it.effects),
        };
        let missing_before = missing_effects(self.before, it.old.id, missing.clone());
        let (_, what) = EFFECTS.iter().find(|(effect, _)| {
            missing.contains(effect)
                && (it.removed_from_scripts.contains(effect) || !missing_before.contains(effect))
        })?;
        Some(it.new.map_or(removed, |_| format!("{} no longer {what}", it.old.name)))
    }
}

//! Tells deaths from other teleports, and counts each death once however it is announced.

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::rules::{hazards, is_hazard};
use playcrew_game::{LevelRules, Observation, TICKS_PER_SECOND};
use playcrew_results::{Death, Run, Teleport, TeleportClass, TeleportReason, point};
use playcrew_scene::{Bounds, Entity, EntityId, Event, Value};

use super::{MAX_LISTED, MAX_STEP_DISTANCE, seconds};
use playcrew_game::event_classes::is_respawn;

/// A hazard within this many metres of a death is taken to be its cause.
const BLAME_RADIUS: f32 = 3.0;
/// Death events within this many ticks of each other are about the same death.
const SAME_DEATH_TICKS: u32 = 30;
/// A hazard or a portal explains a teleport if it was touched within this many ticks.
const RECENT_CONTACT_TICKS: u32 = 2 * TICKS_PER_SECOND;
/// How long a dead player may fall or walk on while it waits to respawn.
const MAX_RESPAWN_TICKS: u32 = 10 * TICKS_PER_SECOND;
/// A player that has gone this far from where it died is playing on.
const PLAYING_ON_DISTANCE: f32 = 1.5;
/// A player that is this many metres below its last ground is falling.
const FALL_HEIGHT: f32 = 2.5;
/// A teleport that ends this near the start or the last checkpoint is a respawn there.
const RESPAWN_RADIUS: f32 = 2.0;
/// A hazard with no collider acts by distance, and this near is taken to be touching it.
const CONTACT_DISTANCE: f32 = 1.0;
const MAX_TELEPORTS: usize = 100;

#[derive(Clone, Copy)]
struct Contact {
    tick: u32,
    entity: EntityId,
    position: Vec3,
}

/// A death after which the player has not respawned yet.
#[derive(Clone)]
struct PendingDeath {
    /// When and where it was last announced.
    tick: u32,
    position: Vec3,
    /// A script has said that the player is back, though it has not been moved.
    is_revived: bool,
    /// The player has been on its feet since.
    has_landed: bool,
    /// The ticks of the deaths that have been counted since the last respawn.
    counted: Vec<u32>,
}

impl PendingDeath {
    fn has_played_on(&self, position: Vec3) -> bool {
        self.has_landed && self.position.xz().distance(position.xz()) > PLAYING_ON_DISTANCE
    }
}

#[derive(Clone, Copy)]
pub struct Checkpoint {
    pub entity: EntityId,
    bounds: Bounds,
    /// The player's position when it reached the checkpoint.
    position: Vec3,
}

#[derive(Clone, Default)]
pub struct Deaths {
    pending: Option<PendingDeath>,
    /// The tick on which the player last respawned.
    pub respawn_tick: Option<u32>,
    /// An event's payload has given the cause of the latest death.
    has_stated_cause: bool,
    /// An event has announced the respawn after the latest death.
    has_announced_respawn: bool,
    hazard: Option<Contact>,
    portal: Option<Contact>,
    /// The tick and the origin of the latest teleport that was not a death.
    last_travel: Option<(u32, Vec3)>,
    pub checkpoint: Option<Checkpoint>,
    /// The player's height when it last stood on something.
    ground_height: Option<f32>,
    /// The tick on which the player last fell out of the world.
    pub left_world_tick: Option<u32>,
}

/// What the recorder knows on one tick.
#[derive(Clone, Copy)]
pub struct TickContext<'a> {
    pub state: &'a dyn Observation,
    pub rules: &'a LevelRules,
    /// Where the player was before this tick.
    pub position: Vec3,
}

impl TickContext<'_> {
    pub fn name(&self, id: EntityId) -> Option<String> {
        self.state
            .scene()
            .get(id)
            .or(self.rules.initial().scene().get(id))
            .map(|it| it.name.clone())
    }

    fn nearest(&self, ids: impl Iterator<Item = EntityId>, within: f32) -> Option<EntityId> {
        let measured = ids.map(|id| (self.state.bounds(id).distance(self.position), id));
        measured.filter(|it| it.0 <= within).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }

    /// A contact with the nearest of these entities that has no collider, if it is near enough.
    fn contact_by_distance(&self, ids: impl Iterator<Item = EntityId>) -> Option<Contact> {
        let (scene, colliders, tick) =
            (self.state.scene(), self.state.colliders(), self.state.tick());
        let has_no_collider =
            |id: &EntityId| scene.subtree(*id).all(|it| colliders.solid(it.id).is_none());
        let entity = self.nearest(ids.filter(has_no_collider), CONTACT_DISTANCE)?;
        Some(Contact { tick, entity, position: self.position })
    }
}

impl Deaths {
    /// Whether the player is waiting to respawn.
    pub fn is_dead(&self, tick: u32, position: Vec3) -> bool {
        self.pending.as_ref().is_some_and(|it| {
            !(it.is_revived || it.has_played_on(position) && tick - it.tick > MAX_RESPAWN_TICKS)
        })
    }

    /// Lists a death in the run, and returns whether there was room for it.
    fn add_death(&mut self, run: &mut Run, tick: u32, position: Vec3, cause: String) -> bool {
        (self.has_stated_cause, self.has_announced_respawn) = (false, false);
        let has_room = run.deaths.len() < MAX_LISTED;
        if has_room {
            run.deaths.push(Death { t: seconds(tick), position: point(position), cause });
        }
        has_room
    }

    /// Whether an announcement is of the latest death, and not of another.
    fn is_duplicate(&self, at: TickContext, is_respawn: bool) -> bool {
        let tick = at.state.tick();
        match (&self.pending, self.respawn_tick) {
            (Some(_), _) | (_, Some(_)) if is_respawn && !self.has_announced_respawn => true,
            (Some(it), _) => {
                tick - it.tick <= SAME_DEATH_TICKS
                    || !(it.is_revived || it.has_played_on(at.position))
            }
            (None, Some(respawn_tick)) => {
                tick - respawn_tick <= SAME_DEATH_TICKS
                    && self.hazard.is_none()
                    && !self.is_falling(at.position)
            }
            (None, None) => false,
        }
    }

    /// Handles an event of the class `death`.
    pub fn on_death_event(&mut self, run: &mut Run, at: TickContext, event: &Event) {
        let (tick, is_respawn) = (at.state.tick(), is_respawn(&event.name));
        let stated = event.payload.get("cause").as_text();
        let stated = stated.map(|it| playcrew_project::shorten(it, 200).to_owned());
        let has_cause = stated.is_some();
        if *event.payload.get("out_of_world") == Value::Bool(true) {
            self.left_world_tick = Some(tick);
        }
        if self.is_duplicate(at, is_respawn) {
            let latest = run.deaths.last_mut().filter(|_| !self.has_stated_cause);
            if let Some((death, cause)) = latest.zip(stated) {
                death.cause = cause;
            }
            if let Some(it) = &mut self.pending {
                (it.tick, it.position) = (tick, at.position);
                it.is_revived |= is_respawn;
            }
        } else {
            // A script may move the player first, and leave it to another to announce why.
            let moved =
                self.last_travel.take().filter(|it| tick - it.0 <= 2 && self.hazard.is_none());
            let at = TickContext { position: moved.map_or(at.position, |it| it.1), ..at };
            let sender = event
                .sender
                .and_then(|id| at.state.scene().get(id).or(at.rules.initial().scene().get(id)));
            let emitter = sender.filter(|it| is_hazard(it)).map(|it| it.name.clone());
            let cause = stated.or(emitter).or_else(|| self.hazard_to_blame(at));
            let is_listed =
                self.add_death(run, tick, at.position, cause.unwrap_or(event.name.clone()));
            if let Some((since, _)) = moved {
                run.teleports.pop_if(|it| it.t == seconds(since));
                self.respawn_tick = Some(since);
            } else {
                let mut counted = self.pending.take().map(|it| it.counted).unwrap_or_default();
                if is_listed {
                    counted.push(tick);
                }
                self.pending = Some(PendingDeath {
                    tick,
                    position: at.position,
                    is_revived: false,
                    has_landed: false,
                    counted,
                });
            }
        }
        self.has_stated_cause |= has_cause;
        self.has_announced_respawn |= is_respawn;
    }

    fn hazard_to_blame(&self, at: TickContext) -> Option<String> {
        let touched = self
            .hazard
            .filter(|it| at.state.tick() - it.tick <= SAME_DEATH_TICKS)
            .map(|it| it.entity);
        at.name(touched.or_else(|| at.nearest(hazards(at.state), BLAME_RADIUS))?)
    }

    fn is_falling(&self, position: Vec3) -> bool {
        self.ground_height.is_some_and(|height| position.y < height - FALL_HEIGHT)
    }

    pub fn reach_checkpoint(&mut self, at: TickContext, entity: EntityId) {
        // The event's sender may be the player or a distant entity, whose bounds say nothing of the
        // place.
        let is_a_place = Some(entity) != at.rules.player;
        let bounds = Some(at.state.bounds(entity))
            .filter(|it| is_a_place && it.distance(at.position) <= BLAME_RADIUS);
        let bounds = bounds.unwrap_or(Bounds::around(at.position, Vec3::ZERO));
        self.checkpoint = Some(Checkpoint { entity, bounds, position: at.position });
    }

    /// Called when the player is no longer in the scene.
    pub fn lose_player(&mut self, run: &mut Run, at: TickContext) {
        if !self.is_dead(at.state.tick(), at.position) {
            self.add_death(run, at.state.tick(), at.position, "player destroyed".into());
        }
        run.player_lost = true;
    }

    /// Called after the tick's events are handled. Returns whether the player was teleported.
    pub fn observe(&mut self, run: &mut Run, at: TickContext, player: EntityId) -> bool {
        let (state, tick) = (at.state, at.state.tick());
        let now = state.scene().world_position(player);
        // On the first tick a script may be putting the player at the start.
        let distance = state.relocations().longest_move(player).filter(|_| tick > 1);
        let has_moved = distance.is_some_and(|it| self.on_relocation(run, at, player, it));
        if has_moved {
            (self.hazard, self.portal, self.ground_height) = (None, None, None);
        }
        self.record_contacts(TickContext { position: now, ..at }, player);
        let died = self.pending.as_ref().and_then(|it| it.counted.last());
        let awaits_respawn = died.is_some_and(|it| tick - it <= MAX_RESPAWN_TICKS);
        if now.y < at.rules.kill_height && !awaits_respawn {
            if !self.is_dead(tick, at.position) {
                self.add_death(run, tick, now, "fall".into());
                self.left_world_tick = Some(tick);
            }
            run.player_lost = true;
        }
        has_moved
    }

    /// Called when a script has moved the player by `distance`. Returns whether that was a
    /// teleport.
    fn on_relocation(
        &mut self,
        run: &mut Run,
        at: TickContext,
        player: EntityId,
        distance: f32,
    ) -> bool {
        let (state, tick) = (at.state, at.state.tick());
        let is_explicit = state.relocations().was_teleported(player);
        let is_in_a_portal = self.portal.is_some_and(|it| tick - it.tick <= 1);
        if let Some(pending) =
            self.pending.take_if(|_| (is_explicit || distance > 0.5) && !is_in_a_portal)
        {
            // The player respawned once, so the deaths counted while it waited are one death.
            let recent =
                pending.counted.iter().filter(|it| tick - **it <= MAX_RESPAWN_TICKS).count();
            run.deaths.truncate(run.deaths.len().saturating_sub(recent.saturating_sub(1)));
            self.respawn_tick = Some(tick);
            return true;
        }
        if distance <= MAX_STEP_DISTANCE && !is_explicit {
            return false;
        }
        let to = state.scene().world_position(player);
        let (reason, hazard) = self.teleport_reason(at, to);
        let is_short = distance <= MAX_STEP_DISTANCE;
        if is_short && !(reason == TeleportReason::Hazard && self.respawn_point(at, to).is_some()) {
            return false;
        }
        if reason != TeleportReason::Hazard
            && self.respawn_tick.is_some_and(|it| tick - it <= SAME_DEATH_TICKS)
        {
            // A second script has moved the player again as part of the same respawn.
            return true;
        }
        let cause = match reason {
            TeleportReason::Portal | TeleportReason::Elsewhere => None,
            TeleportReason::Hazard => hazard.and_then(|it| at.name(it.entity)),
            TeleportReason::Fall => self.hazard_to_blame(at).or(Some("fall".into())),
            TeleportReason::Start | TeleportReason::Checkpoint => {
                self.hazard_to_blame(at).or(Some("respawn".into()))
            }
        };
        if run.teleports.len() < MAX_TELEPORTS {
            let class = if cause.is_some() { TeleportClass::Death } else { TeleportClass::Travel };
            let (t, from, to) = (seconds(tick), point(at.position), point(to));
            run.teleports.push(Teleport { t, from, to, class, reason });
        }
        match cause {
            Some(cause) => {
                self.add_death(run, tick, hazard.map_or(at.position, |it| it.position), cause);
                self.respawn_tick = Some(tick);
            }
            None => self.last_travel = Some((tick, at.position)),
        }
        true
    }

    /// The reason for a teleport that had no death event, with the hazard if that is the reason.
    fn teleport_reason(&self, at: TickContext, to: Vec3) -> (TeleportReason, Option<Contact>) {
        let is_recent = |it: &Contact| at.state.tick() - it.tick <= RECENT_CONTACT_TICKS;
        let portal = self
            .portal
            .filter(is_recent)
            .or_else(|| at.contact_by_distance(at.state.tagged("portal").into_iter()));
        let hazard =
            self.hazard.filter(is_recent).or_else(|| at.contact_by_distance(hazards(at.state)));
        match (portal, hazard) {
            (Some(portal), _) if hazard.is_none_or(|it| it.tick <= portal.tick) => {
                (TeleportReason::Portal, None)
            }
            (_, Some(_)) => (TeleportReason::Hazard, hazard),
            _ if self.is_falling(at.position) => (TeleportReason::Fall, None),
            _ => (self.respawn_point(at, to).unwrap_or(TeleportReason::Elsewhere), None),
        }
    }

    /// Whether `to` is at the last checkpoint or at the start.
    fn respawn_point(&self, at: TickContext, to: Vec3) -> Option<TeleportReason> {
        let is_at =
            |it: Checkpoint| it.bounds.distance(to).min(it.position.distance(to)) <= RESPAWN_RADIUS;
        if self.checkpoint.is_some_and(is_at) {
            return Some(TeleportReason::Checkpoint);
        }
        // A start may be in the air over its ground.
        let offset = to - at.rules.start;
        (offset.xz().length() <= RESPAWN_RADIUS && offset.y.abs() <= FALL_HEIGHT)
            .then_some(TeleportReason::Start)
    }

    /// Notes what the player touches and stands on.
    fn record_contacts(&mut self, at: TickContext, player: EntityId) {
        let (scene, tick) = (at.state.scene(), at.state.tick());
        let contact = |it: &Entity| Some(Contact { tick, entity: it.id, position: at.position });
        let touched = at.state.touched_by(player).into_iter().flat_map(|id| scene.lineage(id));
        for it in touched.filter(|it| !it.tags.is_empty()) {
            if is_hazard(it) && self.hazard.is_none_or(|it| it.tick < tick) {
                self.hazard = contact(it);
            }
            if it.has_tag("portal") {
                self.portal = contact(it);
            }
            if it.has_tag("checkpoint") && self.checkpoint.is_none_or(|own| own.entity != it.id) {
                self.reach_checkpoint(at, it.id);
            }
        }
        let is_supported =
            match scene.get(player).is_some_and(|it| it.components.character.is_some()) {
                true => at.state.is_grounded(player),
                false => at.state.velocity(player).y > -0.5,
            };
        if let Some(it) = &mut self.pending {
            it.has_landed |= is_supported;
        }
        if is_supported || self.ground_height.is_none() {
            self.ground_height = Some(at.position.y);
        }
    }
}

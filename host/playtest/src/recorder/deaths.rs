//! Tells deaths from travel, and counts each death once however it is announced.

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::rules::{hazards, is_hazard};
use playcrew_game::{LevelRules, Observation, TICKS_PER_SECOND};
use playcrew_results::{Death, Run, Teleport, TeleportClass, TeleportReason, point};
use playcrew_scene::{Bounds, Entity, EntityId, Event, Value};

use super::{LEAP, MAX_LISTED, seconds};
use crate::event_classes::is_a_return;

const BLAME_RADIUS: f32 = 3.0;
/// Scripts that pass the news of a death on are done within this many ticks.
const ECHO: u32 = 30;
/// A teleport follows a hazard or a portal that was touched this recently.
const RECENTLY: u32 = 2 * TICKS_PER_SECOND;
/// How long a dead player may fall or walk on while it waits to be brought back.
const LONGEST_WAIT: u32 = 10 * TICKS_PER_SECOND;
/// A player that has gone this far from where it died is playing on.
const PLAYING_ON: f32 = 1.5;
/// Metres under its last ground from which a player is falling.
const FALL: f32 = 2.5;
/// A teleport that ends this near the start or a checkpoint returns the player to it.
const HOME: f32 = 2.0;
/// A hazard with no collider acts by distance, and this near is taken to be touching it.
const TOUCHING: f32 = 1.0;
const MAX_TELEPORTS: usize = 100;

#[derive(Clone, Copy)]
struct Touch {
    tick: u32,
    entity: EntityId,
    position: Vec3,
}

/// A death that the player has not come back from.
#[derive(Clone)]
struct Dying {
    /// When and where it was last announced.
    tick: u32,
    position: Vec3,
    /// A script has said that the player is back, though it has not been moved.
    is_revived: bool,
    /// The player has been on its feet since.
    has_landed: bool,
    /// The ticks of the deaths that have been counted since the player last came back.
    counted: Vec<u32>,
}

impl Dying {
    fn has_played_on(&self, position: Vec3) -> bool {
        self.has_landed && self.position.xz().distance(position.xz()) > PLAYING_ON
    }
}

#[derive(Clone, Copy)]
pub struct Checkpoint {
    pub entity: EntityId,
    bounds: Bounds,
    /// The player's, when it got there.
    position: Vec3,
}

#[derive(Clone, Default)]
pub struct Deaths {
    dying: Option<Dying>,
    /// When the player was last brought back.
    pub returned: Option<u32>,
    /// Of the latest death: whether a payload gave its cause, and whether its end was announced.
    has_stated_cause: bool,
    has_told_return: bool,
    hazard: Option<Touch>,
    portal: Option<Touch>,
    /// The latest teleport that was travel, with where it set off.
    travel: Option<(u32, Vec3)>,
    pub checkpoint: Option<Checkpoint>,
    /// The player's height when it was last held up.
    support: Option<f32>,
    /// When the player last fell past all that the level has to catch it.
    pub left_world: Option<u32>,
}

/// The player on one tick.
#[derive(Clone, Copy)]
pub struct Tick<'a> {
    pub state: &'a dyn Observation,
    pub rules: &'a LevelRules,
    /// Where it was before this tick.
    pub position: Vec3,
}

impl Tick<'_> {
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

    /// Of those that have no collider to be touched by.
    fn brushes(&self, ids: impl Iterator<Item = EntityId>) -> Option<Touch> {
        let (scene, colliders, frame) =
            (self.state.scene(), self.state.colliders(), self.state.tick());
        let is_bare = |id: &EntityId| scene.subtree(*id).all(|it| colliders.solid(it.id).is_none());
        let entity = self.nearest(ids.filter(is_bare), TOUCHING)?;
        Some(Touch { tick: frame, entity, position: self.position })
    }
}

impl Deaths {
    /// Whether the player is waiting to be brought back.
    pub fn is_dead(&self, tick: u32, position: Vec3) -> bool {
        self.dying.as_ref().is_some_and(|it| {
            !(it.is_revived || it.has_played_on(position) && tick - it.tick > LONGEST_WAIT)
        })
    }

    fn count(&mut self, run: &mut Run, tick: u32, position: Vec3, cause: String) -> bool {
        (self.has_stated_cause, self.has_told_return) = (false, false);
        let has_room = run.deaths.len() < MAX_LISTED;
        if has_room {
            run.deaths.push(Death { t: seconds(tick), position: point(position), cause });
        }
        has_room
    }

    /// Whether an announcement is of the latest death, and not of another.
    fn is_an_echo(&self, at: Tick, is_a_return: bool) -> bool {
        let tick = at.state.tick();
        match (&self.dying, self.returned) {
            (Some(_), _) | (_, Some(_)) if is_a_return && !self.has_told_return => true,
            (Some(it), _) => {
                tick - it.tick <= ECHO || !(it.is_revived || it.has_played_on(at.position))
            }
            (None, Some(returned)) => {
                tick - returned <= ECHO && self.hazard.is_none() && !self.is_falling(at.position)
            }
            (None, None) => false,
        }
    }

    /// An event of the class `death`.
    pub fn hear(&mut self, run: &mut Run, at: Tick, event: &Event) {
        let (tick, is_a_return) = (at.state.tick(), is_a_return(&event.name));
        let stated = event.payload.get("cause").as_text();
        let stated = stated.map(|it| playcrew_project::shorten(it, 200).to_owned());
        let has_cause = stated.is_some();
        if *event.payload.get("out_of_world") == Value::Bool(true) {
            self.left_world = Some(tick);
        }
        if self.is_an_echo(at, is_a_return) {
            let latest = run.deaths.last_mut().filter(|_| !self.has_stated_cause);
            if let Some((death, cause)) = latest.zip(stated) {
                death.cause = cause;
            }
            if let Some(it) = &mut self.dying {
                (it.tick, it.position) = (tick, at.position);
                it.is_revived |= is_a_return;
            }
        } else {
            // A script may move the player first, and leave it to another to announce why.
            let moved = self.travel.take().filter(|it| tick - it.0 <= 2 && self.hazard.is_none());
            let at = Tick { position: moved.map_or(at.position, |it| it.1), ..at };
            let sender = event
                .sender
                .and_then(|id| at.state.scene().get(id).or(at.rules.initial().scene().get(id)));
            let emitter = sender.filter(|it| is_hazard(it)).map(|it| it.name.clone());
            let cause = stated.or(emitter).or_else(|| self.blame(at));
            let is_listed = self.count(run, tick, at.position, cause.unwrap_or(event.name.clone()));
            if let Some((since, _)) = moved {
                run.teleports.pop_if(|it| it.t == seconds(since));
                self.returned = Some(since);
            } else {
                let mut counted = self.dying.take().map(|it| it.counted).unwrap_or_default();
                counted.extend(is_listed.then_some(tick));
                self.dying = Some(Dying {
                    tick,
                    position: at.position,
                    is_revived: false,
                    has_landed: false,
                    counted,
                });
            }
        }
        self.has_stated_cause |= has_cause;
        self.has_told_return |= is_a_return;
    }

    fn blame(&self, at: Tick) -> Option<String> {
        let touched =
            self.hazard.filter(|it| at.state.tick() - it.tick <= ECHO).map(|it| it.entity);
        at.name(touched.or_else(|| at.nearest(hazards(at.state), BLAME_RADIUS))?)
    }

    fn is_falling(&self, position: Vec3) -> bool {
        self.support.is_some_and(|height| position.y < height - FALL)
    }

    pub fn reach_checkpoint(&mut self, at: Tick, entity: EntityId) {
        // What announces it may be the player, or a script that lies anywhere.
        let is_a_place = Some(entity) != at.rules.player;
        let bounds = Some(at.state.bounds(entity))
            .filter(|it| is_a_place && it.distance(at.position) <= BLAME_RADIUS);
        let bounds = bounds.unwrap_or(Bounds::around(at.position, Vec3::ZERO));
        self.checkpoint = Some(Checkpoint { entity, bounds, position: at.position });
    }

    /// The player is no longer in the scene.
    pub fn lose_player(&mut self, run: &mut Run, at: Tick) {
        if !self.is_dead(at.state.tick(), at.position) {
            self.count(run, at.state.tick(), at.position, "player destroyed".into());
        }
        run.player_lost = true;
    }

    /// Called after the tick's events are heard. Says whether the player was teleported.
    pub fn observe(&mut self, run: &mut Run, at: Tick, player: EntityId) -> bool {
        let (state, tick) = (at.state, at.state.tick());
        let now = state.scene().world_position(player);
        // On the first tick a script may be putting the player at the start.
        let distance = state.relocations().longest_move(player).filter(|_| tick > 1);
        let has_moved = distance.is_some_and(|it| self.relocate(run, at, player, it));
        if has_moved {
            (self.hazard, self.portal, self.support) = (None, None, None);
        }
        self.feel(Tick { position: now, ..at }, player);
        let died = self.dying.as_ref().and_then(|it| it.counted.last());
        let is_awaited = died.is_some_and(|it| tick - it <= LONGEST_WAIT);
        if now.y < at.rules.kill_height && !is_awaited {
            if !self.is_dead(tick, at.position) {
                self.count(run, tick, now, "fall".into());
                self.left_world = Some(tick);
            }
            run.player_lost = true;
        }
        has_moved
    }

    /// A script has moved the player by `distance`. Says whether that was a teleport.
    fn relocate(&mut self, run: &mut Run, at: Tick, player: EntityId, distance: f32) -> bool {
        let (state, tick) = (at.state, at.state.tick());
        let is_a_call = state.relocations().was_teleported(player);
        let is_in_a_portal = self.portal.is_some_and(|it| tick - it.tick <= 1);
        if let Some(dying) =
            self.dying.take_if(|_| (is_a_call || distance > 0.5) && !is_in_a_portal)
        {
            // It came back once, so what killed it again while it waited did not.
            let lately = dying.counted.iter().filter(|it| tick - **it <= LONGEST_WAIT).count();
            run.deaths.truncate(run.deaths.len().saturating_sub(lately.saturating_sub(1)));
            self.returned = Some(tick);
            return true;
        }
        if distance <= LEAP && !is_a_call {
            return false;
        }
        let to = state.scene().world_position(player);
        let (reason, hazard) = self.explain(at, to);
        let is_short = distance <= LEAP;
        if is_short && !(reason == TeleportReason::Hazard && self.home(at, to).is_some()) {
            return false;
        }
        if reason != TeleportReason::Hazard && self.returned.is_some_and(|it| tick - it <= ECHO) {
            // A second script has its own idea of where the player comes back.
            return true;
        }
        let cause = match reason {
            TeleportReason::Portal | TeleportReason::Elsewhere => None,
            TeleportReason::Hazard => hazard.and_then(|it| at.name(it.entity)),
            TeleportReason::Fall => self.blame(at).or(Some("fall".into())),
            TeleportReason::Start | TeleportReason::Checkpoint => {
                self.blame(at).or(Some("respawn".into()))
            }
        };
        if run.teleports.len() < MAX_TELEPORTS {
            let class = if cause.is_some() { TeleportClass::Death } else { TeleportClass::Travel };
            let (t, from, to) = (seconds(tick), point(at.position), point(to));
            run.teleports.push(Teleport { t, from, to, class, reason });
        }
        match cause {
            Some(cause) => {
                self.count(run, tick, hazard.map_or(at.position, |it| it.position), cause);
                self.returned = Some(tick);
            }
            None => self.travel = Some((tick, at.position)),
        }
        true
    }

    /// Why a teleport with no death event is what it is, and the hazard if that is why.
    fn explain(&self, at: Tick, to: Vec3) -> (TeleportReason, Option<Touch>) {
        let is_recent = |it: &Touch| at.state.tick() - it.tick <= RECENTLY;
        let portal = self
            .portal
            .filter(is_recent)
            .or_else(|| at.brushes(at.state.tagged("portal").into_iter()));
        let hazard = self.hazard.filter(is_recent).or_else(|| at.brushes(hazards(at.state)));
        match (portal, hazard) {
            (Some(portal), _) if hazard.is_none_or(|it| it.tick <= portal.tick) => {
                (TeleportReason::Portal, None)
            }
            (_, Some(_)) => (TeleportReason::Hazard, hazard),
            _ if self.is_falling(at.position) => (TeleportReason::Fall, None),
            _ => (self.home(at, to).unwrap_or(TeleportReason::Elsewhere), None),
        }
    }

    fn home(&self, at: Tick, to: Vec3) -> Option<TeleportReason> {
        let is_at = |it: Checkpoint| it.bounds.distance(to).min(it.position.distance(to)) <= HOME;
        if self.checkpoint.is_some_and(is_at) {
            return Some(TeleportReason::Checkpoint);
        }
        // A start may be in the air over its ground.
        let offset = to - at.rules.start;
        (offset.xz().length() <= HOME && offset.y.abs() <= FALL).then_some(TeleportReason::Start)
    }

    /// Notes what the player touches and stands on.
    fn feel(&mut self, at: Tick, player: EntityId) {
        let (scene, frame) = (at.state.scene(), at.state.tick());
        let touch = |it: &Entity| Some(Touch { tick: frame, entity: it.id, position: at.position });
        let touched = at.state.touched_by(player).into_iter().flat_map(|id| scene.lineage(id));
        for it in touched.filter(|it| !it.tags.is_empty()) {
            if is_hazard(it) && self.hazard.is_none_or(|it| it.tick < frame) {
                self.hazard = touch(it);
            }
            if it.has_tag("portal") {
                self.portal = touch(it);
            }
            if it.has_tag("checkpoint") && self.checkpoint.is_none_or(|own| own.entity != it.id) {
                self.reach_checkpoint(at, it.id);
            }
        }
        let is_held_up = match scene.get(player).is_some_and(|it| it.components.character.is_some())
        {
            true => at.state.is_grounded(player),
            false => at.state.velocity(player).y > -0.5,
        };
        if let Some(it) = &mut self.dying {
            it.has_landed |= is_held_up;
        }
        if is_held_up || self.support.is_none() {
            self.support = Some(at.position.y);
        }
    }
}

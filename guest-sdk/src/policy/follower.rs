//! Follows one route, as well or as badly as a persona plays. A [`Navigator`](super::Navigator) also
//! chooses the routes.

mod buttons;
mod dodging;
mod errors;
mod limits;
mod movement;
mod performing;
mod recovering;
mod sliding;
mod transfer;

use crate::glam::Vec3Swizzles;
use crate::policy::links::{self, Leg, Route};
use crate::policy::routes::{self, Footing, Gait};
use crate::policy::{Persona, TICKS_PER_SECOND, run, steering};
use crate::{Bounds, Vec2, Vec3};

pub use buttons::{Button, tap};
use dodging::{Dodge, DodgeContext};
use errors::PlayerErrors;
use limits::Limits;
use movement::{LegState, Step};

pub const DT: f32 = 1.0 / TICKS_PER_SECOND;
/// The seconds without moving after which it tries a jump, and after which it gives up the route.
const HOP_AFTER: f32 = 0.35;
const BLOCKED_AFTER: f32 = 1.6;
/// On slippery ground a slow start is no sign of an obstacle.
const SLIDING_HOP_AFTER: f32 = 0.9;
/// Seconds that it waits for a hazard to pass, and for a platform to come.
const MAX_WAIT_SECONDS: [f32; 2] = [8.0, 50.0];
/// How often it feels the ground for its grip.
const GRIP_SECONDS: f32 = 0.09;
const MAX_AVOIDED: usize = 24;
/// A move of more metres than this in one tick is a teleport.
const TELEPORT_DISTANCE: f32 = 3.0;

pub fn flat(vector: Vec3) -> Vec2 {
    vector.xz()
}

fn to_3d(flat: Vec2) -> Vec3 {
    Vec3::new(flat.x, 0.0, flat.y)
}

pub fn around(point: Vec3, half: f32) -> Bounds {
    Bounds { min: point - half, max: point + half }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Going,
    /// Waiting for a platform, or for a hazard to pass.
    Waiting,
    Arrived,
    /// It has no plan, or has had to drop it.
    Lost,
    /// Something that the plan did not know of is in the way.
    Blocked,
}

#[derive(Clone, Copy, PartialEq)]
enum Restart {
    /// The player has not been brought back yet.
    Death,
    Respawn,
    Teleport,
}

pub struct RouteFollower {
    jump: Button,
    limits: Limits,
    /// The most acceleration that the ground allows, if it is slippery.
    grip: Option<f32>,
    /// When the grip was last felt.
    felt_at: f32,
    step_height: f32,
    height: f32,
    errors: PlayerErrors,
    is_careful: bool,
    /// The remaining legs, or `None` if there is no plan.
    legs: Option<Vec<Leg>>,
    leg_state: LegState,
    /// Places where it has died or been blocked.
    avoided_areas: Vec<Bounds>,
    deaths: u32,
    /// How often it has died or been teleported.
    restarts: u32,
    last_restart: Option<Restart>,
    last_feet: Option<Vec3>,
    jumps_left: u32,
    /// Seconds in the air, until the tick after a landing.
    airtime: f32,
    /// Seconds of pushing without moving, and of waiting.
    stalled_seconds: f32,
    waited: f32,
    last_ground: Vec3,
    /// Where the plan had it stand, if its last ground was sinking away from there.
    planned_ground: Option<Vec3>,
    take_off_point: Vec3,
    /// When it last stood, or was last on its way through a link.
    last_in_control: f32,
    /// The other buttons, which it tries when it is afloat.
    buttons: Vec<Button>,
    /// Where it was last headed.
    destination: Vec3,
    /// Its position when it last moved noticeably.
    last_moved_at: Vec3,
    /// The last dodge decision, and its time.
    dodge_choice: (Dodge, f32),
    idle_until: f32,
}

impl RouteFollower {
    /// A careful player is in no hurry and makes smaller errors.
    pub fn new(persona: Persona, is_careful: bool) -> Self {
        let (skills, errors) =
            (routes::abilities(), PlayerErrors::new(persona, if is_careful { 3.0 } else { 1.0 }));
        Self {
            jump: Button::new(skills.jump.clone()),
            limits: Limits::of(&skills),
            grip: None,
            felt_at: f32::MIN,
            step_height: skills.step_height,
            height: skills.height,
            // Start after a random delay, so that runs meet moving things at different phases.
            idle_until: errors.hesitation() + crate::random::between(0.0, 0.25),
            errors,
            is_careful,
            legs: None,
            leg_state: LegState::default(),
            avoided_areas: Vec::new(),
            deaths: run::deaths(),
            restarts: 0,
            last_restart: None,
            last_feet: None,
            jumps_left: 0,
            airtime: 0.0,
            stalled_seconds: 0.0,
            waited: 0.0,
            last_ground: Vec3::ZERO,
            planned_ground: None,
            take_off_point: Vec3::ZERO,
            last_in_control: 0.0,
            buttons: Vec::new(),
            destination: Vec3::ZERO,
            last_moved_at: Vec3::MAX,
            dodge_choice: (Dodge::Go(f32::MAX), f32::MIN),
        }
    }

    /// How many times a death or a teleport has ended its plan.
    pub fn restarts(&self) -> u32 {
        self.restarts
    }

    /// Whether the last restart was a teleport without a death.
    pub fn was_teleported(&self) -> bool {
        self.last_restart == Some(Restart::Teleport)
    }

    pub fn speed(&self) -> f32 {
        self.limits.speed
    }

    pub fn find(&self, targets: &[Bounds], reach: f32, avoided_areas: &[Bounds]) -> Option<Route> {
        links::find(targets, reach, &[&self.avoided_areas, avoided_areas].concat())
    }

    pub fn find_through(&self, link: u32, avoided_areas: &[Bounds]) -> Option<Route> {
        links::find_through(link, &[&self.avoided_areas, avoided_areas].concat())
    }

    pub fn follow(&mut self, plan: Route) {
        // A pickup may have changed the player's abilities.
        self.limits = Limits::of(&routes::abilities());
        (self.legs, self.leg_state, self.waited) = (Some(plan.legs), LegState::default(), 0.0);
        self.dodge_choice = (Dodge::Go(f32::MAX), f32::MIN);
    }

    /// Metres of the plan that are left.
    pub fn remaining(&self, at: &Footing) -> Option<f32> {
        let legs = self.legs.as_ref()?;
        let ends = || [at.feet].into_iter().chain(legs.iter().map(|it| it.plain.end));
        Some(ends().zip(ends().skip(1)).map(|(from, to)| from.distance(to)).sum())
    }

    /// Whether it is walking on firm ground, and so can turn to another plan.
    pub fn can_replan(&self, at: &Footing) -> bool {
        let is_walking = self
            .legs
            .as_ref()
            .and_then(|it| it.first())
            .is_none_or(|it| it.plain.gait == Gait::Walk);
        at.grounded && at.carry == Vec3::ZERO && is_walking
    }

    fn avoid(&mut self, place: Vec3) {
        self.avoided_areas.push(around(place, 0.6));
        self.avoided_areas.drain(..self.avoided_areas.len().saturating_sub(MAX_AVOIDED));
    }

    /// Tracks deaths, teleports and stalls, and returns whether the player is ready to act.
    fn update_state(&mut self, at: &Footing, time: f32) -> bool {
        self.errors.renew(at.feet, time);
        let has_died = run::deaths() != self.deaths;
        let departure =
            self.last_feet.replace(at.feet).filter(|it| it.distance(at.feet) > TELEPORT_DISTANCE);
        // A link may go through a teleporter.
        let departure = departure.filter(|_| has_died || !self.is_performing());
        if has_died {
            self.errors.note_failure(self.last_ground);
        }
        // Avoid a place only on every second death, since a single one may be the player's own
        // error.
        if has_died && (self.deaths % 2 == 1 || self.errors.lag == 0.0) {
            self.avoid(self.planned_ground.unwrap_or(self.last_ground));
        }
        if has_died || departure.is_some() {
            self.last_restart = Some(match departure {
                None => Restart::Death,
                Some(_) if has_died || self.last_restart == Some(Restart::Death) => {
                    Restart::Respawn
                }
                Some(_) => Restart::Teleport,
            });
            // A teleport in the middle of a plan was not intended, so avoid its entrance.
            if let Some(place) = departure.filter(|_| self.was_teleported() && self.legs.is_some())
            {
                self.avoid(place);
            }
            self.restarts += 1;
            (self.deaths, self.legs, self.idle_until) =
                (run::deaths(), None, time + 0.1 + self.errors.hesitation());
        }
        if at.grounded {
            let leg = self.legs.as_ref().and_then(|it| it.first());
            let planned = leg.map(|it| it.plain.start).filter(|it| it.y > at.feet.y);
            self.planned_ground = planned.or(self.planned_ground).filter(|_| at.carry.y < 0.0);
            (self.jumps_left, self.last_ground) = (self.limits.air_jumps, at.feet);
        }
        if !at.grounded {
            (self.grip, self.felt_at) = (None, f32::MIN);
        } else if time >= self.felt_at + GRIP_SECONDS {
            (self.grip, self.felt_at) = (steering::grip(), time);
        }
        if at.velocity.y <= 0.5 {
            self.jump.release();
        }
        self.stalled_seconds = if flat(at.feet - self.last_moved_at).length() > 0.1 {
            0.0
        } else {
            self.stalled_seconds + DT
        };
        self.last_moved_at = if self.stalled_seconds == 0.0 { at.feet } else { self.last_moved_at };
        time >= self.idle_until
    }

    fn act(&mut self, direction: Vec2, at: &Footing) {
        self.airtime = if at.grounded { 0.0 } else { self.airtime + DT };
        self.stalled_seconds = if direction == Vec2::ZERO { 0.0 } else { self.stalled_seconds };
        let correct = |grip| sliding::corrected(direction, at, self.limits.speed, grip);
        steering::steer(self.grip.map_or(direction, correct));
    }

    /// One tick of standing still.
    pub fn stand(&mut self, at: &Footing, time: f32) {
        self.update_state(at, time);
        self.act(Vec2::ZERO, at);
    }

    /// One tick of going straight at a thing, with a jump if it is overhead or the way is barred.
    pub fn push(&mut self, at: &Footing, thing: Bounds, time: f32) {
        let (centre, direction) = (thing.centre(), self.toward(at, thing.centre()));
        if !self.update_state(at, time) {
            return self.act(Vec2::ZERO, at);
        }
        let is_overhead = thing.min.y > at.feet.y + self.height * 0.8
            && flat(centre - at.feet).length() < self.limits.speed * 0.4;
        if at.grounded
            && (is_overhead
                || (HOP_AFTER..HOP_AFTER + DT).contains(&self.stalled_seconds)
                    && direction.length() > 0.5)
        {
            self.jump.press();
        } else if is_overhead && at.velocity.y < 0.0 && self.jumps_left > 0 && self.jump.press() {
            self.jumps_left -= 1;
        }
        self.act(if direction.length() > 0.3 { direction } else { Vec2::ZERO }, at);
    }

    /// One tick of the plan. After `Arrived`, `Lost` or `Blocked` there is none.
    pub fn play(&mut self, at: &Footing, time: f32) -> Status {
        let (direction, status) = if self.update_state(at, time) {
            self.advance(at, time)
        } else {
            (Vec2::ZERO, Status::Going)
        };
        if !matches!(status, Status::Going | Status::Waiting) {
            self.legs = None;
        }
        if !self.is_performing() {
            self.act(direction, at);
        }
        status
    }

    fn advance(&mut self, at: &Footing, time: f32) -> (Vec2, Status) {
        if let Some(direction) = self.recover(at, time) {
            return (direction, Status::Going);
        }
        loop {
            let Some(legs) = &self.legs else { return (Vec2::ZERO, Status::Lost) };
            let Some(&leg) = legs.first() else { return (Vec2::ZERO, Status::Arrived) };
            self.destination = leg.plain.end;
            let step = match self.dodge(leg.plain, at, time) {
                Dodge::Go(_) => self.step_leg(leg, at, time),
                Dodge::Wait => Step::Wait(Vec2::ZERO),
                Dodge::Escape(way) => Step::Wait(way),
            };
            match step {
                Step::OffRoute => return (Vec2::ZERO, Status::Lost),
                Step::Perform { costs_patience } => {
                    self.stalled_seconds = 0.0;
                    return (
                        Vec2::ZERO,
                        if costs_patience { Status::Going } else { Status::Waiting },
                    );
                }
                Step::Done => {
                    if let Some(legs) = &mut self.legs {
                        legs.remove(0);
                    }
                    (self.leg_state, self.waited, self.airtime) = (LegState::default(), 0.0, 0.0);
                }
                Step::Wait(direction)
                    if self.waited
                        < MAX_WAIT_SECONDS[usize::from(leg.plain.gait == Gait::Transfer)] =>
                {
                    (self.waited, self.stalled_seconds) = (self.waited + DT, 0.0);
                    return (direction, Status::Waiting);
                }
                Step::Move(direction) if self.stalled_seconds < BLOCKED_AFTER => {
                    let due = if self.grip.is_some() { SLIDING_HOP_AFTER } else { HOP_AFTER };
                    if at.grounded && (due..due + DT).contains(&self.stalled_seconds) {
                        self.jump.press();
                    }
                    return (direction, Status::Going);
                }
                _ => {
                    self.avoid(
                        at.feet + to_3d(flat(leg.plain.end - at.feet).clamp_length_max(0.6)),
                    );
                    return (Vec2::ZERO, Status::Blocked);
                }
            }
        }
    }

    fn dodge(&mut self, leg: routes::Leg, at: &Footing, time: f32) -> Dodge {
        if !at.grounded || self.leg_state.is_committed() || leg.gait == Gait::Transfer {
            return Dodge::Go(f32::MAX);
        }
        if time >= self.dodge_choice.1 + 0.09 + self.errors.lag / 2.0 {
            let legs = self.legs.as_deref().unwrap_or_default();
            let context = DodgeContext {
                feet: at.feet,
                limits: &self.limits,
                legs,
                misjudgement: self.errors.misjudgement,
                ground: at.ground,
            };
            self.dodge_choice =
                (if routes::threatened() { context.choose() } else { Dodge::Go(f32::MAX) }, time);
        }
        match self.dodge_choice {
            (Dodge::Go(seconds), since) if time > since + seconds => Dodge::Wait,
            (dodge_choice, _) => dodge_choice,
        }
    }
}

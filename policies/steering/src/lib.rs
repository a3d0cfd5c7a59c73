//! How the built-in bots follow a plan, as well or as badly as their persona plays.

mod dodging;
mod hands;
mod legs;
mod slips;
mod transfer;

use flight::{DT, Limits};
use playcrew_guest::glam::Vec3Swizzles;
use playcrew_guest::policy::routes::{self, Footing, Gait, Leg, Plan};
use playcrew_guest::policy::{Persona, run};
use playcrew_guest::{Bounds, Vec2, Vec3};

use dodging::{Choice, Outlook};
pub use hands::Hands;
use legs::{Going, Step};
use slips::Slips;

/// Seconds of getting nowhere after which it hops, and after which it gives the way up.
const HOP_AFTER: f32 = 0.35;
const BLOCKED_AFTER: f32 = 1.6;
/// Seconds that it waits for a hazard to pass, and for a platform to come.
const LONGEST_WAITS: [f32; 2] = [8.0, 50.0];
const MAX_SHUNNED: usize = 24;
/// Metres in one tick that only a teleport covers.
const TELEPORT: f32 = 3.0;

pub fn flat(vector: Vec3) -> Vec2 {
    vector.xz()
}

fn raised(flat: Vec2) -> Vec3 {
    Vec3::new(flat.x, 0.0, flat.y)
}

pub fn around(point: Vec3, half: f32) -> Bounds {
    Bounds { min: point - half, max: point + half }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Going,
    /// For a platform, or for a hazard to pass.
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
    Travel,
}

pub struct Walker {
    hands: Hands,
    limits: Limits,
    step_height: f32,
    height: f32,
    slips: Slips,
    is_careful: bool,
    /// Those that are left. `None` is no plan.
    legs: Option<Vec<Leg>>,
    going: Going,
    /// Where it has died or been stopped.
    shunned: Vec<Bounds>,
    deaths: u32,
    /// How often it has died or been teleported.
    restarts: u32,
    last_restart: Option<Restart>,
    last_feet: Option<Vec3>,
    jumps_left: u32,
    /// Seconds in the air, until the tick after a landing.
    airtime: f32,
    /// Seconds of pushing without moving, and of waiting.
    halted: f32,
    waited: f32,
    last_ground: Vec3,
    /// Where it last was when it had moved.
    mark: Vec3,
    /// With when it was made.
    choice: (Choice, f32),
    idle_until: f32,
}

impl Walker {
    /// A careful one is in no hurry, and slips less.
    pub fn new(persona: Persona, is_careful: bool) -> Self {
        let (skills, slips) =
            (routes::abilities(), Slips::new(persona, if is_careful { 3.0 } else { 1.0 }));
        Self {
            hands: Hands::new(&skills),
            limits: limits(&skills),
            step_height: skills.step_height,
            height: skills.height,
            // Players do not all set off on the same tick, and so meet moving things at other times.
            idle_until: slips.hesitation() + playcrew_guest::random::between(0.0, 0.25),
            slips,
            is_careful,
            legs: None,
            going: Going::default(),
            shunned: Vec::new(),
            deaths: run::deaths(),
            restarts: 0,
            last_restart: None,
            last_feet: None,
            jumps_left: 0,
            airtime: 0.0,
            halted: 0.0,
            waited: 0.0,
            last_ground: Vec3::ZERO,
            mark: Vec3::MAX,
            choice: (Choice::Go(f32::MAX), f32::MIN),
        }
    }

    /// How often a death or a teleport has cost it its plan.
    pub fn restarts(&self) -> u32 {
        self.restarts
    }

    /// Whether the last of those was a teleport with no death.
    pub fn has_travelled(&self) -> bool {
        self.last_restart == Some(Restart::Travel)
    }

    pub fn speed(&self) -> f32 {
        self.limits.speed
    }

    pub fn find(&self, targets: &[Bounds], reach: f32, shunned: &[Bounds]) -> Option<Plan> {
        routes::find(targets, reach, &[&self.shunned, shunned].concat())
    }

    pub fn follow(&mut self, plan: Plan) {
        // A pickup may have changed them.
        self.limits = limits(&routes::abilities());
        (self.legs, self.going, self.waited) = (Some(plan.legs), Going::default(), 0.0);
        self.choice = (Choice::Go(f32::MAX), f32::MIN);
    }

    /// Metres of the plan that are left.
    pub fn remaining(&self, at: &Footing) -> Option<f32> {
        let legs = self.legs.as_ref()?;
        let ends = || [at.feet].into_iter().chain(legs.iter().map(|it| it.end));
        Some(ends().zip(ends().skip(1)).map(|(from, to)| from.distance(to)).sum())
    }

    /// Whether it is walking on firm ground, and so can turn to another plan.
    pub fn is_at_ease(&self, at: &Footing) -> bool {
        let is_walking =
            self.legs.as_ref().and_then(|it| it.first()).is_none_or(|it| it.gait == Gait::Walk);
        at.grounded && at.carry == Vec3::ZERO && is_walking
    }

    fn shun(&mut self, place: Vec3) {
        self.shunned.push(around(place, 0.6));
        self.shunned.drain(..self.shunned.len().saturating_sub(MAX_SHUNNED));
    }

    /// Keeps count of what has happened, and says whether it is fit to act.
    fn notice(&mut self, at: &Footing, time: f32) -> bool {
        self.slips.renew(time);
        let has_died = run::deaths() != self.deaths;
        let departure =
            self.last_feet.replace(at.feet).filter(|it| it.distance(at.feet) > TELEPORT);
        // It learns only from the second death in a row, since one may be its own slip.
        if has_died && (self.deaths % 2 == 1 || self.slips.lag == 0.0) {
            self.shun(self.last_ground);
        }
        if has_died || departure.is_some() {
            self.last_restart = Some(match departure {
                None => Restart::Death,
                Some(_) if has_died || self.last_restart == Some(Restart::Death) => {
                    Restart::Respawn
                }
                Some(_) => Restart::Travel,
            });
            // A teleport in the middle of a plan is one that the plan did not want.
            if let Some(place) = departure.filter(|_| self.has_travelled() && self.legs.is_some()) {
                self.shun(place);
            }
            self.restarts += 1;
            (self.deaths, self.legs, self.idle_until) =
                (run::deaths(), None, time + 0.1 + self.slips.hesitation());
        }
        if at.grounded {
            (self.jumps_left, self.last_ground) = (self.limits.air_jumps, at.feet);
        }
        if at.velocity.y <= 0.5 {
            self.hands.end_jump();
        }
        self.halted = if flat(at.feet - self.mark).length() > 0.1 { 0.0 } else { self.halted + DT };
        self.mark = if self.halted == 0.0 { at.feet } else { self.mark };
        time >= self.idle_until
    }

    fn act(&mut self, wish: Vec2, at: &Footing) {
        self.airtime = if at.grounded { 0.0 } else { self.airtime + DT };
        self.halted = if wish == Vec2::ZERO { 0.0 } else { self.halted };
        self.hands.steer(wish);
    }

    /// One tick of standing still.
    pub fn stand(&mut self, at: &Footing, time: f32) {
        self.notice(at, time);
        self.act(Vec2::ZERO, at);
    }

    /// One tick of going straight at a thing, with a jump if it is overhead or the way is barred.
    pub fn push(&mut self, at: &Footing, thing: Bounds, time: f32) {
        let (centre, wish) = (thing.centre(), self.toward(at, thing.centre()));
        if !self.notice(at, time) {
            return self.act(Vec2::ZERO, at);
        }
        let is_overhead = thing.min.y > at.feet.y + self.height * 0.8
            && flat(centre - at.feet).length() < self.limits.speed * 0.4;
        if at.grounded
            && (is_overhead
                || (HOP_AFTER..HOP_AFTER + DT).contains(&self.halted) && wish.length() > 0.5)
        {
            self.hands.jump();
        } else if is_overhead && at.velocity.y < 0.0 && self.jumps_left > 0 && self.hands.jump() {
            self.jumps_left -= 1;
        }
        self.act(if wish.length() > 0.3 { wish } else { Vec2::ZERO }, at);
    }

    /// One tick of the plan. After `Arrived`, `Lost` or `Blocked` there is none.
    pub fn play(&mut self, at: &Footing, time: f32) -> Status {
        let (wish, status) = if self.notice(at, time) {
            self.advance(at, time)
        } else {
            (Vec2::ZERO, Status::Going)
        };
        if !matches!(status, Status::Going | Status::Waiting) {
            self.legs = None;
        }
        self.act(wish, at);
        status
    }

    fn advance(&mut self, at: &Footing, time: f32) -> (Vec2, Status) {
        loop {
            let Some(legs) = &self.legs else { return (Vec2::ZERO, Status::Lost) };
            let Some(&leg) = legs.first() else { return (Vec2::ZERO, Status::Arrived) };
            let step = match self.dodge(leg, at, time) {
                Choice::Go(_) => self.take(leg, at, time),
                Choice::Wait => Step::Wait(Vec2::ZERO),
                Choice::Escape(way) => Step::Wait(way),
            };
            match step {
                Step::Astray => return (Vec2::ZERO, Status::Lost),
                Step::Done => {
                    self.legs.as_mut().map(|it| it.remove(0));
                    (self.going, self.waited, self.airtime) = (Going::default(), 0.0, 0.0);
                }
                Step::Wait(wish)
                    if self.waited < LONGEST_WAITS[usize::from(leg.gait == Gait::Transfer)] =>
                {
                    (self.waited, self.halted) = (self.waited + DT, 0.0);
                    return (wish, Status::Waiting);
                }
                Step::Move(wish) if self.halted < BLOCKED_AFTER => {
                    (at.grounded && (HOP_AFTER..HOP_AFTER + DT).contains(&self.halted))
                        .then(|| self.hands.jump());
                    return (wish, Status::Going);
                }
                _ => {
                    self.shun(at.feet + raised(flat(leg.end - at.feet).clamp_length_max(0.6)));
                    return (Vec2::ZERO, Status::Blocked);
                }
            }
        }
    }

    fn dodge(&mut self, leg: Leg, at: &Footing, time: f32) -> Choice {
        if !at.grounded || self.going.is_committed() || leg.gait == Gait::Transfer {
            return Choice::Go(f32::MAX);
        }
        if time >= self.choice.1 + 0.09 + self.slips.lag / 2.0 {
            let legs = self.legs.as_deref().unwrap_or_default();
            let outlook = Outlook {
                feet: at.feet,
                limits: &self.limits,
                legs,
                misjudgement: self.slips.misjudgement,
                ground: at.ground,
            };
            self.choice =
                (if routes::threatened() { outlook.choose() } else { Choice::Go(f32::MAX) }, time);
        }
        match self.choice {
            (Choice::Go(seconds), since) if time > since + seconds => Choice::Wait,
            (choice, _) => choice,
        }
    }
}

fn limits(it: &routes::Skills) -> Limits {
    Limits {
        speed: it.speed,
        air_control: it.air_control,
        gravity: it.gravity,
        jump_speed: it.jump_speed,
        air_jumps: it.air_jumps,
        air_jump_speed: it.air_jump_speed,
    }
}

//! A copy of the game in which moves are tried, at no cost to a run.

use glam::{Vec2, Vec3};
use playcrew_game::{DT, Observation, TICKS_PER_SECOND};
use playcrew_routes::{Abilities, Aim, Controller, Link, Performer, TICKS_PER_PATH_POINT};

use crate::attempt::{Attempt, RunSnapshot};
use crate::level::TestLevel;
use crate::performance::{Performance, Verdict};
use crate::recorder::MAX_STEP_DISTANCE;

/// A player that is put somewhere has this many ticks to come to rest there.
const MAX_PLACING_TICKS: u32 = 20;
/// It is put this many metres over the point, since the walkable surface is only near the ground.
const PLACING_HEIGHT: f32 = 0.03;
/// A go that strays this many metres from the link's path is given up.
const MAX_STRAY: f32 = 3.0;
/// The ticks between tries of a link that may be waiting on a door, and the most that are waited.
const CONDITION_WAIT: [u32; 2] = [45, 5 * TICKS_PER_SECOND];
/// Speed is averaged over about this many ticks, so that a shove counts for little.
const MEAN_SPEED_TICKS: f32 = 30.0;
/// A moment this many ticks into a window is as good as its middle.
const AMPLE_TICKS: u32 = 24;

/// A player's errors in one go at a link.
#[derive(Clone, Copy, Default)]
pub struct Errors<'e> {
    /// The ticks by which each step ends late.
    pub lateness: &'e [i32],
    /// In radians.
    pub aim: f32,
}

pub struct Rehearsal<'a> {
    pub attempt: Attempt<'a>,
    pub performer: Performer<'a>,
    /// All the ticks that have been played.
    pub ticks: u64,
    /// The fastest that the player has gone over the ground, in metres a second, teleports aside.
    pub top_speed: f32,
    mean_speed: f32,
}

impl<'a> Rehearsal<'a> {
    pub fn new(level: &'a TestLevel, abilities: &'a Abilities, from: &RunSnapshot<'a>) -> Self {
        let performer = Performer::new(Controller::new(abilities));
        Self {
            attempt: Attempt::resume(level, from),
            performer,
            ticks: 0,
            top_speed: 0.0,
            mean_speed: 0.0,
        }
    }

    pub fn abilities(&self) -> &'a Abilities {
        self.performer.controller.abilities
    }

    pub fn state(&self) -> &dyn Observation {
        self.attempt.state()
    }

    pub fn feet(&self) -> Vec3 {
        self.abilities().feet(self.state())
    }

    pub fn is_grounded(&self) -> bool {
        self.abilities().is_grounded(self.state())
    }

    pub fn has_died(&self) -> bool {
        self.attempt.has_died()
    }

    /// Goes back to a state, with no input held.
    pub fn restore(&mut self, from: &RunSnapshot<'a>) {
        self.resume(from, Performer::new(Controller::new(self.abilities())));
        self.attempt.release_all();
    }

    /// Goes back to a state, with the input that was held in it.
    pub fn resume(&mut self, from: &RunSnapshot<'a>, performer: Performer<'a>) {
        self.attempt.restore(from);
        self.ticks += u64::from(from.game.replayed_ticks().to_restore);
        (self.performer, self.mean_speed) = (performer, self.abilities().limits.speed);
    }

    pub fn release_all(&mut self) {
        self.attempt.release_all();
        self.performer = Performer::new(Controller::new(self.abilities()));
    }

    /// Plays one tick with the performer's input.
    pub fn step(&mut self) {
        self.attempt.give_all(self.performer.controller.take_events());
        self.attempt.step();
        self.ticks += 1;
        let speed = self.performer.own_velocity(self.state()).length();
        if speed * DT < MAX_STEP_DISTANCE {
            self.mean_speed += (speed - self.mean_speed) / MEAN_SPEED_TICKS;
            self.top_speed = self.top_speed.max(self.mean_speed);
        }
    }

    /// Steers for one tick. Returns false, and plays none, if there is nothing left to do.
    pub fn steer(&mut self, aim: Aim) -> bool {
        let goes_on = self.performer.steer(self.attempt.state(), aim, 0.0);
        if goes_on {
            self.step();
        }
        goes_on
    }

    pub fn wait(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| _ = self.steer(Aim::Rest));
    }

    /// Puts the player on the ground at a point, and returns whether it stays there alive.
    pub fn place(&mut self, feet: Vec3) -> bool {
        let abilities = self.abilities();
        let position =
            feet + Vec3::Y * PLACING_HEIGHT * f32::from(abilities.has_gravity) - abilities.to_feet;
        let (mut is_in_place, top_speed) = (false, self.top_speed);
        for tick in 0..MAX_PLACING_TICKS {
            // A script that goes by where the player last was may fling it, so it is put back.
            if !is_in_place {
                self.attempt.teleport(abilities.player, position);
            }
            self.step();
            is_in_place = self.feet().distance(feet) < 0.45;
            if tick >= 2 && is_in_place && self.is_grounded() || self.has_died() {
                break;
            }
        }
        (self.top_speed, self.mean_speed) = (top_speed, abilities.limits.speed);
        is_in_place && self.is_grounded() && !self.has_died()
    }

    /// Performs a link from the present state. `on_tick` sees the feet, and may stop it.
    fn perform_while(
        &mut self,
        link: &Link,
        errors: Errors,
        mut on_tick: impl FnMut(u32, Vec3) -> bool,
    ) -> bool {
        let mut performance = Performance::new(&self.attempt, link, errors.lateness);
        for tick in 0.. {
            if let Some(verdict) =
                performance.tick(&mut self.attempt, &mut self.performer, link, errors.aim)
            {
                return verdict == Verdict::Made;
            } else if !on_tick(tick, self.feet()) {
                break;
            }
            self.step();
        }
        false
    }

    /// Whether a link works from the present state.
    pub fn perform(&mut self, link: &Link, errors: Errors) -> bool {
        let lowest = link.path.iter().map(|it| it.y).fold(link.end.y, f32::min) - MAX_STRAY;
        self.perform_while(link, errors, |_, feet| feet.y > lowest)
    }

    /// The same with no errors, and quicker to tell when it does not.
    pub fn keeps_to(&mut self, link: &Link) -> bool {
        let pushes = link.pushes();
        self.perform_while(link, Errors::default(), |tick, feet| {
            let at = ((tick / TICKS_PER_PATH_POINT) as usize).min(link.path.len());
            let mut near = link.path.iter().skip(at.saturating_sub(4)).take(9).peekable();
            pushes || near.peek().is_none() || near.any(|it| it.distance(feet) < MAX_STRAY)
        })
    }

    /// Performs a link from the present state, and returns its path if it works.
    pub fn trace(&mut self, link: &Link) -> Option<Vec<Vec3>> {
        let mut path = Vec::new();
        let record = |tick: u32, feet| {
            path.extend(tick.is_multiple_of(TICKS_PER_PATH_POINT).then_some(feet));
            true
        };
        let works = self.perform_while(link, Errors::default(), record);
        path.push(self.feet());
        works.then_some(path)
    }

    /// Waits `stride` ticks at a time, and tells `on_try` each wait and whether the link then works,
    /// until it returns false.
    pub fn scan(&mut self, link: &Link, stride: u32, mut on_try: impl FnMut(u32, bool) -> bool) {
        for wait in (0..).step_by(stride as usize) {
            let before = self.attempt.snapshot();
            if self.has_died() || !on_try(wait, self.keeps_to(link)) {
                return;
            }
            self.restore(&before);
            self.wait(stride);
        }
    }

    /// The ticks to wait at a link's start for the best moment to begin it, if one comes.
    pub fn opening(&mut self, link: &Link) -> Option<u32> {
        if self.feet().distance(link.start) > 0.5 && !self.place(link.start) {
            return None;
        }
        let [stride, limit] = link.recurrence.map_or(CONDITION_WAIT, |it| {
            [(it.window / 4).clamp(2, 15), it.longest_wait + it.window + TICKS_PER_SECOND]
        });
        let mut window = None::<[u32; 2]>;
        self.scan(link, stride, |wait, works| {
            if !works {
                return window.is_none() && wait < limit;
            }
            let [first, last] = window.get_or_insert([wait; 2]);
            *last = wait;
            link.recurrence.is_some() && wait < *first + 2 * AMPLE_TICKS
        });
        window.map(|[first, last]| first.midpoint(last))
    }

    /// The most that the player can change its velocity here, in metres a second squared. `None`
    /// if it starts and stops at once.
    pub fn grip(&mut self) -> Option<f32> {
        let abilities = self.abilities();
        let first = abilities
            .move_inputs
            .first()
            .filter(|_| abilities.move_inputs.iter().all(|it| it.turn == 0.0))?;
        let bearing = Vec2::from_angle(abilities.frame.bearing(self.state(), abilities.player));
        let way = bearing.rotate(first.velocity).normalize_or_zero();
        let mut velocity_after = |direction: Vec2| {
            self.steer(Aim::Along(direction));
            self.performer.own_velocity(self.state())
        };
        let [_, before, after] = [way, way, -way].map(&mut velocity_after);
        let change = before.distance(after);
        (self.is_grounded() && (1e-3..0.25 * abilities.limits.speed).contains(&change))
            .then_some(change / DT)
    }
}

//! Where one run went: what it stood on, when it left the ground, and what it took.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_playtest::{Attempt, MAX_STEP_DISTANCE, TestLevel};
use playcrew_project::Result;
use playcrew_results::Replay;
use playcrew_scene::EntityId;
use serde::{Deserialize, Serialize};

use crate::site::abilities_of;

const TICKS_PER_SAMPLE: u32 = 6;
/// A shorter time off the ground is a bump.
const MIN_FLIGHT_TICKS: u32 = 8;
/// A death this soon after a landing belongs to the jump.
const LANDING_TICKS: u32 = 20;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    pub tick: u32,
    pub feet: Vec3,
    pub is_grounded: bool,
    pub ground: Option<EntityId>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Flight {
    /// The last moment on the ground.
    pub from: Sample,
    /// The landing, or the last moment alive.
    pub to: Sample,
    /// An index into the run's deaths.
    pub death: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Trace {
    /// They include every take-off and landing.
    pub samples: Vec<Sample>,
    pub flights: Vec<Flight>,
    /// Where the player last stood before each death.
    pub deaths: Vec<Sample>,
    pub taken: BTreeSet<EntityId>,
    last: Option<Sample>,
    last_grounded: Option<Sample>,
}

impl Trace {
    pub fn of(level: &TestLevel, replay: &Replay) -> Result<Self> {
        let (mut trace, mut attempt) = (Self::default(), Attempt::replaying(level, replay)?);
        while attempt.tick() < replay.ticks
            && !attempt.run().player_lost
            && !attempt.run().completed
        {
            attempt.step();
            trace.observe(&attempt, &[]);
        }
        Ok(trace)
    }

    /// Call it after each tick.
    pub fn observe(&mut self, attempt: &Attempt, pickups: &[EntityId]) {
        let (state, level, tick) = (attempt.state(), attempt.level(), attempt.tick());
        let abilities = abilities_of(level);
        let (feet, is_grounded) = (abilities.feet(state), abilities.is_grounded(state));
        let now = Sample { tick, feet, is_grounded, ground: state.ground(abilities.player) };
        let last = self.last.replace(now).unwrap_or(now);
        self.taken.extend(level.pickups_touched(state, pickups));
        if tick.is_multiple_of(TICKS_PER_SAMPLE) || attempt.run().completed {
            self.taken.extend(pickups.iter().filter(|id| !state.scene().is_active(**id)));
        }
        if attempt.run().deaths.len() > self.deaths.len() {
            return self.record_death(last);
        } else if attempt.recorder.deaths.is_dead(tick, attempt.position()) {
            return;
        } else if feet.distance(last.feet) > MAX_STEP_DISTANCE {
            self.last_grounded = None;
        }
        if last.is_grounded
            && !is_grounded
            && self.samples.last().is_none_or(|it| it.tick != last.tick)
        {
            self.samples.push(last);
        }
        if tick.is_multiple_of(TICKS_PER_SAMPLE)
            || is_grounded && !last.is_grounded
            || attempt.run().completed
        {
            self.samples.push(now);
        }
        if is_grounded
            && let Some(from) =
                self.last_grounded.replace(now).filter(|it| tick - it.tick > MIN_FLIGHT_TICKS)
        {
            self.flights.push(Flight { from, to: now, death: None });
        }
    }

    fn record_death(&mut self, last: Sample) {
        let (death, from) = (Some(self.deaths.len()), self.last_grounded.take());
        let stood = from.unwrap_or(last);
        match self
            .flights
            .last_mut()
            .filter(|it| it.death.is_none() && stood.tick <= it.to.tick + LANDING_TICKS)
        {
            Some(flight) => flight.death = death,
            None => self.flights.extend(from.filter(|_| !last.is_grounded).map(|from| Flight {
                from,
                to: last,
                death,
            })),
        }
        self.deaths.push(stood);
    }

    /// The samples that lead up to a tick, back to about this many metres before it.
    pub fn approach(&self, tick: u32, metres: f32) -> &[Sample] {
        let all = &self.samples[..self.samples.partition_point(|it| it.tick <= tick)];
        let lengths = all.windows(2).rev().scan(0.0, |sum, it| {
            *sum += if it[1].is_grounded { it[0].feet.distance(it[1].feet) } else { 0.0 };
            Some(*sum)
        });
        &all[all.len().saturating_sub(1 + lengths.take_while(|it| *it < metres).count())..]
    }
}

//! One go at a link, from its first step until the player stands at its end or has failed to.

use glam::{Vec2, Vec3Swizzles};
use playcrew_game::Observation;
use playcrew_routes::{Abilities, Aim, Link, Performer};
use playcrew_scene::{Bounds, EntityId};

use crate::attempt::Attempt;

/// After the last step, the most ticks in the air, on firm ground and on slippery ground.
const MAX_AIR_TICKS: u32 = 180;
const MAX_GROUND_TICKS: [u32; 2] = [45, 300];
/// The player is at the link's end within these metres, across and in height.
const END_DISTANCE: [f32; 2] = [0.35, 0.6];
/// In metres a second: what counts as standing still, and a safe pace on slippery ground.
const REST_SPEED: f32 = 0.6;
const SLOW_SPEED: f32 = 1.5;
/// A thing counts as touched when the player's box is this near its box.
const TOUCH_DISTANCE: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Made,
    Missed,
}

pub struct Performance {
    durations: Vec<u32>,
    step: usize,
    /// The ticks of the current step so far.
    tick: u32,
    deaths: usize,
    has_touched: bool,
    air_ticks: u32,
    ground_ticks: u32,
    is_slippery: bool,
}

/// Whether the player is at a thing, or the thing has gone.
pub fn is_touching(abilities: &Abilities, state: &dyn Observation, id: EntityId) -> bool {
    let (body, feet) = (&abilities.body, abilities.feet(state));
    let half = glam::Vec3::new(body.radius, body.height / 2.0, body.radius);
    let own = Bounds::around(feet.with_y(feet.y + half.y), half);
    !state.scene().is_active(id) || state.bounds(id).gap(&own).length() <= TOUCH_DISTANCE
}

impl Performance {
    /// `lateness` has the ticks by which each step ends late. Those that it lacks end on time.
    pub fn new(attempt: &Attempt, link: &Link, lateness: &[i32]) -> Self {
        let mut behind = 0;
        let duration = |(at, step): (usize, &playcrew_routes::Step)| {
            let own = (step.ticks as i32 + lateness.get(at).unwrap_or(&0) - behind).max(1);
            behind += own - step.ticks as i32;
            own as u32
        };
        Self {
            durations: link.steps.iter().enumerate().map(duration).collect(),
            step: 0,
            tick: 0,
            deaths: attempt.run().deaths.len(),
            has_touched: false,
            air_ticks: 0,
            ground_ticks: 0,
            is_slippery: false,
        }
    }

    /// Gives the coming tick's input, steering wrong by `error` radians, unless it is over.
    pub fn tick(
        &mut self,
        attempt: &mut Attempt,
        performer: &mut Performer,
        link: &Link,
        error: f32,
    ) -> Option<Verdict> {
        let verdict = self.decide(attempt, performer, link, error);
        if verdict.is_some() {
            performer.hold(attempt.level().buttons(), 0);
            performer.controller.steer(attempt.state(), Vec2::ZERO);
        }
        attempt.give_all(performer.controller.take_events());
        verdict
    }

    fn decide(
        &mut self,
        attempt: &Attempt,
        performer: &mut Performer,
        link: &Link,
        error: f32,
    ) -> Option<Verdict> {
        let (state, run, abilities) =
            (attempt.state(), attempt.run(), performer.controller.abilities);
        if run.completed {
            return Some(Verdict::Made);
        } else if run.deaths.len() > self.deaths || run.player_lost {
            return Some(Verdict::Missed);
        }
        self.has_touched =
            self.has_touched || link.touches.is_none_or(|id| is_touching(abilities, state, id));
        while let Some(step) = link.steps.get(self.step) {
            if self.tick == 0 {
                performer.begin(attempt.level().buttons(), step);
            }
            if self.tick < self.durations[self.step] && performer.steer(state, step.aim, error) {
                self.tick += 1;
                return None;
            }
            (self.step, self.tick) = (self.step + 1, 0);
        }
        if !abilities.is_grounded(state) {
            self.air_ticks += 1;
            performer.steer(state, Aim::At(link.end), 0.0);
            return (self.air_ticks > MAX_AIR_TICKS).then_some(Verdict::Missed);
        }
        performer.hold(attempt.level().buttons(), 0);
        self.come_to_rest(state, performer, link)
    }

    fn come_to_rest(
        &mut self,
        state: &dyn Observation,
        performer: &mut Performer,
        link: &Link,
    ) -> Option<Verdict> {
        let abilities = performer.controller.abilities;
        let (offset, velocity) = (link.end - abilities.feet(state), performer.own_velocity(state));
        self.ground_ticks += 1;
        // One tick with no input shows whether the ground lets the player stop.
        self.is_slippery |= self.ground_ticks == 2 && velocity.length() > REST_SPEED;
        let is_there = offset.xz().length() <= END_DISTANCE[0] && offset.y.abs() <= END_DISTANCE[1];
        let is_late = self.ground_ticks > MAX_GROUND_TICKS[usize::from(self.is_slippery)];
        let is_sliding = self.is_slippery && velocity.length() > REST_SPEED && !is_late;
        if is_there && self.ground_ticks > 1 && !is_sliding {
            return Some(if self.has_touched { Verdict::Made } else { Verdict::Missed });
        }
        let direction = match self.ground_ticks {
            1 => Vec2::ZERO,
            _ if self.is_slippery => {
                let wanted = (2.0 * offset.xz()).clamp_length_max(SLOW_SPEED);
                (wanted + 3.0 * (wanted - velocity)) / abilities.limits.speed
            }
            _ => performer.toward(state, link.end),
        };
        performer.controller.steer(state, direction);
        is_late.then_some(Verdict::Missed)
    }
}

//! A level as an environment for training: fixed actions in, a vector of numbers and a reward out.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::DT;
use playcrew_project::{Code, Result};
use playcrew_routes::{Abilities, Control, Controller, Performer};
use playcrew_scene::EntityId;
use serde::{Deserialize, Serialize};

use crate::attempt::Attempt;
use crate::held::HeldControls;
use crate::level::TestLevel;

const DIRECTIONS: usize = 8;
/// The ground is felt at these distances in each direction.
const PROBE_DISTANCES: [f32; 2] = [1.0, 3.0];
/// Walls, ground and hazards are seen within this many metres.
const SIGHT: f32 = 10.0;

#[derive(Deserialize)]
pub struct Action {
    /// In the world's X and Z.
    direction: Vec2,
    /// For each of [`Environment::buttons`], whether it is down.
    buttons: Vec<bool>,
    ticks: u16,
}

#[derive(Serialize)]
pub struct Transition {
    pub observation: Vec<f32>,
    reward: f32,
    completed: bool,
    died: bool,
    timed_out: bool,
    events: Vec<String>,
}

/// One episode.
pub struct Environment<'a> {
    attempt: Attempt<'a>,
    performer: Performer<'a>,
    held: HeldControls,
    /// The metres to the nearest goal, as the episode began.
    first_distance: f32,
}

impl<'a> Environment<'a> {
    pub fn new(level: &'a TestLevel, seed: u64) -> Result<Self> {
        let analysis = level.analysis().ok_or(Code::NoPlayer.error("training needs a player"))?;
        let mut it = Self {
            attempt: Attempt::new(level, seed),
            performer: Performer::new(Controller::new(analysis.abilities())),
            held: HeldControls::default(),
            first_distance: 0.0,
        };
        it.first_distance = it.to_goal().length().max(1.0);
        Ok(it)
    }

    /// The jump, and then every other control that the game's scripts read.
    pub fn buttons(&self) -> impl Iterator<Item = &'a Control> + use<'a> {
        self.attempt
            .level()
            .buttons()
            .all
            .iter()
            .filter(|it| !it.is_duplicate)
            .map(|it| &it.control)
    }

    fn abilities(&self) -> &'a Abilities {
        self.performer.controller.abilities
    }

    fn feet(&self) -> Vec3 {
        self.attempt.position() + self.abilities().to_feet
    }

    fn to_nearest(&self, ids: impl Iterator<Item = EntityId>) -> Option<Vec3> {
        let (state, feet) = (self.attempt.state(), self.feet());
        let offsets = ids
            .filter(|id| state.scene().is_active(*id))
            .map(|id| state.bounds(id).nearest(feet) - feet);
        offsets.min_by(|a, b| a.length().total_cmp(&b.length()))
    }

    fn to_goal(&self) -> Vec3 {
        self.to_nearest(self.attempt.recorder.goals.pending()).unwrap_or_default()
    }

    /// docs/training.md gives the order.
    fn observe(&self) -> Vec<f32> {
        let (state, abilities, feet) = (self.attempt.state(), self.abilities(), self.feet());
        let ray = |from: Vec3, way: Vec3| {
            let hit = state.colliders().raycast(from, way, SIGHT, |id| id != abilities.player);
            hit.map_or(SIGHT, |it| it.distance)
        };
        let hazard = self.to_nearest(self.attempt.level().rules.hazards.iter().copied());
        let hazard = hazard.map_or(Vec3::NEG_Y * SIGHT, |it| it.clamp_length_max(SIGHT));
        let vectors = [feet, state.velocity(abilities.player), self.to_goal(), hazard];
        let mut all = Vec::from_iter(vectors.iter().flat_map(Vec3::to_array));
        all.push(abilities.is_grounded(state).into());
        let height = abilities.body.height;
        for turn in 0..DIRECTIONS {
            let way = Vec2::from_angle(turn as f32 * TAU / DIRECTIONS as f32).extend(0.0).xzy();
            all.push(ray(feet + Vec3::Y * height / 2.0, way));
            let rise =
                |metres: f32| height - ray(feet + way * metres + Vec3::Y * height, Vec3::NEG_Y);
            all.extend(PROBE_DISTANCES.map(rise));
        }
        all
    }

    /// The present state, with no reward.
    pub fn transition(&self) -> Transition {
        let (completed, died) = (self.attempt.run().completed, self.attempt.has_died());
        let seconds = f64::from(self.attempt.tick() as f32 * DT);
        Transition {
            observation: self.observe(),
            reward: 0.0,
            completed,
            died,
            timed_out: !completed && !died && seconds >= self.attempt.level().time_limit(),
            events: Vec::new(),
        }
    }

    fn is_over(&self) -> bool {
        self.attempt.run().completed || self.attempt.has_died()
    }

    pub fn step(&mut self, action: &Action) -> Transition {
        let down = self.buttons().zip(&action.buttons).filter(|it| *it.1);
        let (held, direction) = (Vec::from_iter(down.map(|it| it.0.clone())), action.direction);
        let goals_left = |it: &Self| it.attempt.recorder.goals.pending().count();
        let (distance, goals, was_over) =
            (self.to_goal().length(), goals_left(self), self.is_over());
        let mut events = Vec::new();
        for _ in 0..action.ticks {
            if self.is_over() {
                break;
            }
            self.held.give(
                &mut self.attempt,
                &mut self.performer,
                direction.extend(0.0).xzy(),
                &held,
            );
            self.attempt.step();
            events.extend(self.attempt.state().events().iter().map(|it| it.0.name.clone()));
        }
        let reward = match () {
            () if was_over => 0.0,
            () if self.attempt.run().completed || goals_left(self) < goals => 1.0,
            () if self.attempt.has_died() => -1.0,
            () => (distance - self.to_goal().length()) / self.first_distance,
        };
        Transition { reward, events, ..self.transition() }
    }
}

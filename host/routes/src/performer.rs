//! Gives the input of a link's steps, tick by tick. The search and the bots share it, so that what
//! was found is what is played.

mod pushing;

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::Observation;
use playcrew_scene::InputEvent;

use crate::buttons::Buttons;
use crate::controller::Controller;
use crate::links::{Aim, Step};
use pushing::Pushing;

/// The speed asked for, in metres a second, for each metre that is left to a point.
const APPROACH_GAIN: f32 = 12.0;
/// The share of the present velocity that is steered against, so as not to overshoot.
const DAMPING: f32 = 0.5;

#[derive(Clone)]
pub struct Performer<'a> {
    pub controller: Controller<'a>,
    held: u32,
    pushing: Pushing,
}

impl<'a> Performer<'a> {
    pub fn new(controller: Controller<'a>) -> Self {
        Self { controller, held: 0, pushing: Pushing::default() }
    }

    /// The player's velocity in X and Z, less that of what carries it.
    pub fn own_velocity(&self, state: &dyn Observation) -> Vec2 {
        let player = self.controller.abilities.player;
        let carry = state.ground(player).map_or(Vec3::ZERO, |id| state.velocity(id));
        (state.velocity(player) - carry).xz()
    }

    pub fn toward(&self, state: &dyn Observation, point: Vec3) -> Vec2 {
        let abilities = self.controller.abilities;
        let offset = (point - abilities.feet(state)).xz();
        let velocity = self.own_velocity(state).clamp_length_max(2.0 * abilities.limits.speed);
        (APPROACH_GAIN * offset - DAMPING * velocity) / abilities.limits.speed
    }

    pub fn hold(&mut self, buttons: &Buttons, held: u32) {
        let changed = std::mem::replace(&mut self.held, held) ^ held;
        for (at, button) in buttons.all.iter().enumerate().filter(|it| changed >> it.0 & 1 == 1) {
            self.controller.set(&button.control, held >> at & 1 == 1);
        }
    }

    pub fn begin(&mut self, buttons: &Buttons, step: &Step) {
        self.hold(buttons, step.buttons);
        self.pushing = Pushing::default();
        if let Some(id) = step.click {
            self.controller.give(InputEvent::Click(id));
        }
    }

    /// Steers for one tick, wrong by `error` radians. Returns false, and gives no input, if there is
    /// nothing left to do toward this aim.
    pub fn steer(&mut self, state: &dyn Observation, aim: Aim, error: f32) -> bool {
        let direction = match aim {
            Aim::Rest => Vec2::ZERO,
            Aim::Along(direction) => direction,
            Aim::At(point) => self.toward(state, point),
            Aim::On(id, _) | Aim::Push(id, _) if !state.scene().is_active(id) => Vec2::ZERO,
            Aim::On(id, offset) => {
                let scene = state.scene();
                self.toward(state, scene.world_position(id) + scene.world_rotation(id) * offset)
            }
            Aim::Push(id, to) => match self.pushing.steer(self.controller.abilities, state, id, to)
            {
                Some(direction) => direction,
                None => return false,
            },
        };
        let direction =
            if error == 0.0 { direction } else { Vec2::from_angle(error).rotate(direction) };
        self.controller.steer(state, direction);
        true
    }
}

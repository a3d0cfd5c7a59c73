//! The rules of movement that the host plans by, as a policy guest is offered them.

use std::hash::BuildHasher;

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_sandbox::policy::{AirSteering, Control, SteeringImports};
use rustc_hash::FxBuildHasher;

use super::{BotHost, routes};
use crate::attempt::Attempt;

/// More jumps in the air than this make no difference to a bot.
const MAX_AIR_JUMPS: u32 = 8;
const MAX_LANDING_TICKS: u32 = 120;

impl BotHost<'_> {
    /// A hash of what the player stands on and in. Pieces whose names differ only by a number are alike.
    fn kind_of_ground(&self) -> Option<u64> {
        let (state, player) = (self.attempt.state(), self.player_id()?);
        let ground = state.scene().get(state.ground(player)?)?;
        let name = ground.name.trim_end_matches(|it: char| !it.is_alphabetic());
        let mut scripted = state.touched_by(player);
        scripted.retain(|id| {
            state.scene().get(*id).is_some_and(|it| {
                !it.behaviors.is_empty()
                    || it.components.collider.as_ref().is_some_and(|it| it.is_trigger)
            })
        });
        Some(FxBuildHasher.hash_one((name, &ground.tags, scripted)))
    }

    /// The kind of ground at the start and its grip, which every run would otherwise try for itself.
    fn first_grip(&self) -> Option<(u64, Option<f32>)> {
        let level = self.attempt.level();
        *level.first_grip.get_or_init(|| {
            let mut host = BotHost::new(Attempt::new(level, level.config.seed), level.config.seed);
            let kind = (0..MAX_LANDING_TICKS).find_map(|_| {
                host.attempt.step();
                host.kind_of_ground()
            })?;
            Some((kind, host.rehearse(|it| it.grip())?))
        })
    }
}

impl SteeringImports for BotHost<'_> {
    fn steer(&mut self, direction: Vec3) {
        let Some(performer) = self.performer.as_mut() else { return };
        if self.guidance.performance.take().is_some() {
            performer.hold(self.attempt.level().buttons(), 0);
        }
        let direction = if direction.is_finite() { direction.xz() } else { Vec2::ZERO };
        performer.controller.steer(self.attempt.state(), direction);
        self.attempt.give_all(performer.controller.take_events());
    }

    fn airtime(&mut self, rise: f32, air_jumps: u32) -> Option<f32> {
        let limits = self.analysis()?.abilities().limits_as_of(self.attempt.state());
        limits.airtime(rise, air_jumps.min(MAX_AIR_JUMPS))
    }

    fn fly(
        &mut self,
        offset: Vec3,
        velocity: Vec3,
        jumps_left: u32,
        grounded: bool,
    ) -> AirSteering {
        let limits = self.analysis().map(|it| it.abilities().limits_as_of(self.attempt.state()));
        let it = limits.unwrap_or_default().steer(
            offset,
            velocity,
            jumps_left.min(MAX_AIR_JUMPS),
            grounded,
        );
        AirSteering { direction: it.wish.extend(0.0).xzy().into(), jumps: it.jumps }
    }

    fn grip(&mut self) -> Option<f32> {
        let kind = self.kind_of_ground()?;
        if let Some(known) = self.guidance.guide.grips.get(&kind) {
            return *known;
        } else if self.grips.is_empty() {
            self.grips.extend(self.first_grip());
        }
        if !self.grips.contains_key(&kind) {
            let grip = self.rehearse(|it| it.grip()).flatten();
            self.grips.insert(kind, grip);
        }
        self.grips[&kind]
    }

    fn buttons(&mut self) -> Vec<Control> {
        let Some(analysis) = self.analysis() else { return Vec::new() };
        let all = self.attempt.level().buttons().all.iter().filter(|it| !it.is_duplicate);
        let others = all.filter(|it| Some(&it.control) != analysis.abilities().jump.as_ref());
        others.map(|it| routes::control(&it.control)).collect()
    }
}

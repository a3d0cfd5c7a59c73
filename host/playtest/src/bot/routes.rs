//! What a policy guest is told of abilities and routes.

use std::sync::Arc;

use glam::Vec3;
use playcrew_sandbox::policy::{self as wit, Prospect, RouteImports, RunImports};
use playcrew_scene::{Bounds, Entity, EntityId};
use playcrew_sim::Stage;

use super::Seat;
use crate::ability::{Control, Kit};
use crate::atlas::{Atlas, Forecast, Layout, Scout, Targets};
use crate::yardstick::Yardstick;

/// Of targets, and of shunned places.
const MAX_BOXES: usize = 256;

/// What one run knows of its level.
#[derive(Default)]
pub struct Navigator {
    atlas: Option<Arc<Atlas>>,
    /// Of the layout at the last plan.
    key: Option<u64>,
    forecast: Forecast,
}

fn control(it: &Control) -> wit::Control {
    match it.clone() {
        Control::Key(key) => wit::Control::Key(key),
        Control::Action(name, value) => wit::Control::Action((name, value.x, value.y)),
    }
}

fn boxes(given: Vec<wit::Bounds>) -> Vec<Bounds> {
    let usable = |it: wit::Bounds| {
        Bounds::of_points(
            [it.min, it.max].map(|it| Vec3::from(it).max(Vec3::splat(-1e7)).min(Vec3::splat(1e7))),
        )
    };
    given.into_iter().take(MAX_BOXES).filter_map(usable).collect()
}

pub fn is_grounded(kit: &Kit, stage: &Stage) -> bool {
    match stage.scene.get(kit.player).and_then(|it| it.components.character.as_ref()) {
        Some(it) if it.gravity > 0.0 => stage.physics.is_grounded(kit.player),
        _ if kit.has_weight => stage
            .physics
            .raycast(kit.feet(stage) + Vec3::Y * 0.1, Vec3::NEG_Y, 0.25, |id| id != kit.player)
            .is_some(),
        _ => stage.velocity(kit.player).y.abs() < 1e-3,
    }
}

/// Triggers and scripted things, but for the player, goals, hazards and what keeps moving.
pub fn curiosities(scout: &Scout, stage: &Stage) -> Vec<EntityId> {
    let is_one = |it: &&Entity| {
        let own = &it.components;
        let is_there = own.mesh.is_some() || own.collider.is_some() || !it.children().is_empty();
        let may_act = own.collider.as_ref().is_some_and(|it| it.is_trigger)
            || is_there && !(it.behaviors.is_empty() && it.tags.is_empty());
        let is_other = |it: &Entity| {
            it.id == scout.kit.player || Yardstick::is_hazard(it) || Yardstick::is_goal(it)
        };
        may_act
            && own.camera.is_none()
            && !scout.restless.contains(&it.id)
            && !stage.scene.lineage(it.id).any(is_other)
    };
    stage.scene.active().filter(is_one).map(|it| it.id).collect()
}

impl<'a> Seat<'a> {
    fn scout(&self) -> Option<&'a Scout> {
        self.attempt.course().scout()
    }

    fn atlas(&mut self) -> Option<Arc<Atlas>> {
        let scout = self.scout()?;
        Some(self.navigator.atlas.get_or_insert_with(|| scout.opening().clone()).clone())
    }

    /// The scout, the feet and what they stand on.
    fn stance(&self) -> Option<(&'a Scout, Vec3, Option<EntityId>)> {
        let (scout, stage) = (self.scout()?, &self.attempt.world.stage);
        stage
            .scene
            .is_active(scout.kit.player)
            .then(|| (scout, scout.kit.feet(stage), stage.physics.ground(scout.kit.player)))
    }

    fn forecast(&mut self) -> Option<&Forecast> {
        let (scout, atlas) = (self.scout()?, self.atlas()?);
        self.navigator.forecast.renew(scout, &atlas, &mut self.attempt.world, self.seed);
        Some(&self.navigator.forecast)
    }
}

impl RouteImports for Seat<'_> {
    fn abilities(&mut self) -> wit::Skills {
        let kit = self.scout().map(|it| it.kit.as_of(&self.attempt.world.stage));
        if kit.as_ref().is_some_and(|it| it.is_assumed) {
            self.warn("no key or action was found to move the player".into());
        }
        let (limits, body) =
            kit.as_ref().map(|it| (it.limits, it.body.clone())).unwrap_or_default();
        let strides = kit.iter().flat_map(|it| &it.strides);
        wit::Skills {
            strides: strides
                .map(|it| wit::Stride {
                    control: control(&it.control),
                    x: it.velocity.x,
                    z: it.velocity.y,
                    turn: it.turn,
                })
                .collect(),
            sprint: kit.as_ref().and_then(|it| it.sprint.as_ref().map(control)),
            jump: kit.as_ref().and_then(|it| it.jump.as_ref().map(control)),
            speed: limits.speed,
            air_control: limits.air_control,
            gravity: limits.gravity,
            jump_speed: limits.jump_speed,
            air_jumps: limits.air_jumps,
            air_jump_speed: limits.air_jump_speed,
            radius: body.radius,
            height: body.height,
            step_height: body.step_height,
        }
    }

    fn bearing(&mut self) -> f32 {
        self.scout()
            .map_or(0.0, |it| it.kit.frame.bearing(&self.attempt.world.stage, it.kit.player))
    }

    fn footing(&mut self) -> Option<wit::Stance> {
        let ((scout, feet, ground), stage) = (self.stance()?, &self.attempt.world.stage);
        let character = stage
            .scene
            .get(scout.kit.player)?
            .components
            .character
            .as_ref()
            .filter(|_| scout.kit.has_weight);
        Some(wit::Stance {
            feet: feet.into(),
            velocity: character
                .map_or_else(|| stage.velocity(scout.kit.player), |it| it.velocity)
                .into(),
            grounded: is_grounded(&scout.kit, stage),
            ground,
            carry: ground.map_or(Vec3::ZERO, |id| stage.velocity(id)).into(),
        })
    }

    fn find(
        &mut self,
        targets: Vec<wit::Bounds>,
        reach: f32,
        shunned: Vec<wit::Bounds>,
    ) -> Option<wit::Plan> {
        let (known, (scout, feet, ground)) = (self.atlas()?, self.stance()?);
        let (stage, targets, shunned) = (&self.attempt.world.stage, boxes(targets), boxes(shunned));
        (is_grounded(&scout.kit, stage) && !targets.is_empty()).then_some(())?;
        let decks = Vec::from_iter(
            scout
                .movers
                .iter()
                .filter(|it| stage.scene.is_active(it.id))
                .map(|it| (it.id, stage.bounds(it.id))),
        );
        let (key, reach) =
            (Layout::key_of(scout, stage), if reach >= 0.0 { reach.min(20.0) } else { 0.0 });
        let goals = Vec::from_iter(self.attempt.referee.goals.pending());
        let targets = Targets { boxes: &targets, reach, goals: &goals, stage };
        let mut plan = known.plan(feet, ground, &targets, &shunned, &decks);
        // A new atlas is dear, and what changed is mostly somewhere else.
        if key != known.layout.key
            && plan.as_ref().is_none_or(|it| {
                it.prospect != Prospect::Sure
                    || it.passes(&Layout::of(scout, stage).differences(&known.layout))
            })
        {
            plan = self
                .navigator
                .atlas
                .insert(scout.atlas(stage))
                .plan(feet, ground, &targets, &shunned, &decks);
        }
        self.navigator.key = Some(key);
        plan.map(|it| wit::Plan {
            target: it.target as u32,
            prospect: it.prospect,
            legs: Vec::from_iter(it.legs.into_iter().map(|it| wit::Leg {
                gait: it.gait,
                start: it.ends[0].into(),
                end: it.ends[1].into(),
                room: it.room,
                onto: it.onto,
                effort: it.effort,
            })),
        })
    }

    fn changed(&mut self) -> bool {
        self.scout()
            .zip(self.navigator.key)
            .is_some_and(|(scout, key)| Layout::key_of(scout, &self.attempt.world.stage) != key)
    }

    fn places(&mut self) -> Vec<wit::Place> {
        let Some((scout, feet, ground)) = self.stance() else { return Vec::new() };
        let atlas = self.navigator.atlas.insert(scout.atlas(&self.attempt.world.stage));
        self.navigator.key = Some(atlas.layout.key);
        atlas
            .places(feet, ground)
            .into_iter()
            .map(|it| wit::Place { point: it.point.into(), returns: it.returns })
            .collect()
    }

    fn curiosities(&mut self) -> Vec<EntityId> {
        self.scout().map_or(Vec::new(), |scout| curiosities(scout, &self.attempt.world.stage))
    }

    fn deck(&mut self, id: EntityId, seconds: f32) -> Option<wit::Bounds> {
        let now = self.attempt.tick();
        self.scout()?.movers.iter().find(|it| it.id == id)?;
        self.forecast()?.deck(id, now, seconds).map(Into::into)
    }

    fn threatened(&mut self) -> bool {
        self.scout().zip(self.atlas()).is_some_and(|(scout, atlas)| {
            Forecast::is_near(scout, &atlas, &self.attempt.world.stage)
        })
    }

    fn danger(&mut self, path: Vec<Vec3>, ignoring: Vec<EntityId>) -> Option<u32> {
        let scout = self.scout()?;
        self.forecast()?
            .danger(scout, path.into_iter().take_while(|it| it.is_finite()), &ignoring)
            .map(|it| it as u32)
    }
}

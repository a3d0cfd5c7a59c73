//! Where moving things will be: a copy of the run that is left to itself, a few seconds ahead.

use std::collections::VecDeque;

use glam::Vec3;
use playcrew_scene::{Bounds, EntityId};
use playcrew_sim::{Solid, Stage, TICKS_PER_SECOND, World};

use super::layout::{hazards, volumes};
use super::scout::deck_of;
use super::{Atlas, Scout, extent};
use crate::attempt::unrelated_seed;

const TICKS_PER_FRAME: u32 = 3;
const FRAMES: usize = 61;
/// A wrong forecast is made again at most this often.
const LEAST_LIFE: u32 = 12;
const NEAR: f32 = 14.0;
const MARGIN: f32 = 0.12;

pub struct Thing {
    id: EntityId,
    is_deadly: bool,
    solids: Vec<Solid>,
}

#[derive(Default)]
pub struct Forecast {
    world: Option<World>,
    /// The tick of the first frame, and the one on which the copy was made.
    ticks: (u32, u32),
    frames: VecDeque<Vec<Thing>>,
}

/// The movers, and the hazards that the atlas does not have where they are.
fn things(scout: &Scout, atlas: &Atlas, stage: &Stage) -> Vec<Thing> {
    let parts = |id| {
        stage.scene.subtree(id).filter_map(|it| {
            stage
                .physics
                .solid(it.id)
                .filter(|_| it.components.collider.as_ref().is_none_or(|it| !it.is_trigger))
        })
    };
    let movers = scout.movers.iter().map(|it| Thing {
        id: it.id,
        is_deadly: false,
        solids: parts(it.id).collect(),
    });
    let is_known = |it: &Solid| {
        atlas
            .layout
            .hazards
            .iter()
            .any(|known| known.entity == it.entity && known.placing() == it.placing())
    };
    let deadly = hazards(stage).map(|id| Thing { id, is_deadly: true, solids: volumes(stage, id) });
    movers.chain(deadly.filter(|it| !it.solids.iter().all(is_known))).collect()
}

impl Forecast {
    pub fn is_near(scout: &Scout, atlas: &Atlas, stage: &Stage) -> bool {
        let feet = scout.kit.feet(stage);
        let is_hidden = |id: &EntityId| {
            !stage.scene.is_active(*id) && stage.scene.world_position(*id).distance(feet) < NEAR
        };
        scout.restless.iter().any(is_hidden)
            || things(scout, atlas, stage)
                .iter()
                .filter_map(|it| extent(&it.solids))
                .any(|it| it.distance(feet) < NEAR)
    }

    /// Brings it up to the run's tick. `seed` is the bot's.
    pub fn renew(&mut self, scout: &Scout, atlas: &Atlas, run: &mut World, seed: u64) {
        let now = run.stage.frame;
        let passed = now.saturating_sub(self.ticks.0) / TICKS_PER_FRAME;
        if passed == 0 && !self.frames.is_empty() {
            return;
        }
        self.frames.drain(..self.frames.len().min(passed as usize));
        self.ticks.0 += passed * TICKS_PER_FRAME;
        let holds = || {
            let foreseen = |id| {
                self.frames
                    .iter()
                    .take(2)
                    .flatten()
                    .filter(move |it| it.id == id)
                    .filter_map(|it| extent(&it.solids))
                    .reduce(Bounds::union)
            };
            let agrees = |it: &Thing| {
                extent(&it.solids).is_none_or(|own| {
                    foreseen(it.id)
                        .is_some_and(|all| all.distance(own.min).max(all.distance(own.max)) < 0.1)
                })
            };
            things(scout, atlas, &run.stage).iter().all(agrees)
        };
        if self.frames.len() < 2 || now >= self.ticks.1 + LEAST_LIFE && !holds() {
            let snapshot = run.snapshot();
            let world = self.world.take().map_or_else(
                || World::resume(&snapshot),
                |mut it| {
                    it.restore(&snapshot);
                    it
                },
            );
            let world = self.world.insert(world);
            // A player can guess what chance will bring, but cannot know it.
            world.reseed(unrelated_seed(seed, now));
            let stage = &mut world.stage;
            stage.input.releases().iter().for_each(|it| _ = stage.apply(it));
            (self.ticks, self.frames) = ((now, now), VecDeque::from([things(scout, atlas, stage)]));
        }
        while let Some(world) = self.world.as_mut().filter(|_| self.frames.len() <= FRAMES) {
            (0..TICKS_PER_FRAME).for_each(|_| world.step());
            world.stage.messages.clear();
            self.frames.push_back(things(scout, atlas, &world.stage));
        }
    }

    pub fn deck(&self, id: EntityId, now: u32, seconds: f32) -> Option<Bounds> {
        let at = (((now - self.ticks.0) as f32 + seconds.max(0.0) * TICKS_PER_SECOND as f32)
            / TICKS_PER_FRAME as f32)
            .min(FRAMES as f32 - 1.0);
        let deck = |frame: usize| {
            deck_of(&self.frames.get(frame)?.iter().find(|it| it.id == id && !it.is_deadly)?.solids)
        };
        let (a, b) = (deck(at as usize)?, deck(at as usize + 1)?);
        Some(Bounds { min: a.min.lerp(b.min, at.fract()), max: a.max.lerp(b.max, at.fract()) })
    }

    /// A path has a point for each frame.
    pub fn danger(
        &self,
        scout: &Scout,
        path: impl Iterator<Item = Vec3>,
        ignoring: &[EntityId],
    ) -> Option<usize> {
        let body = &scout.kit.body;
        let meets = |feet: Vec3, it: &Thing| {
            // What is low enough to step on is no wall.
            let (lift, margin) =
                if it.is_deadly { (-0.03, MARGIN) } else { (body.step_height + 0.05, 0.0) };
            !ignoring.contains(&it.id)
                && it.solids.iter().any(|it| {
                    it.touches(
                        feet + Vec3::Y * lift,
                        body.radius + margin,
                        body.height - lift + margin,
                    )
                })
        };
        let frames = |at: usize| {
            self.frames.range(at.min(self.frames.len())..(at + 2).min(self.frames.len())).flatten()
        };
        path.take(FRAMES)
            .enumerate()
            .skip(1)
            .find(|(at, feet)| frames(*at).any(|it| meets(*feet, it)))
            .map(|it| it.0)
    }
}

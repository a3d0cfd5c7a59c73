//! Where moving things will be: a copy of the run that is left to itself, a few seconds ahead.

use std::collections::VecDeque;

use glam::Vec3;
use playcrew_game::rules::hazards;
use playcrew_game::{Observation, Session, Solid, TICKS_PER_SECOND};
use playcrew_project::digest::derived_seed;
use playcrew_scene::{Bounds, EntityId};

use crate::geometry::extent;
use crate::graph::RouteGraph;
use crate::survey::{Survey, deck_of};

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
    session: Option<Box<dyn Session>>,
    /// The tick of the first frame, and the one on which the copy was made.
    ticks: (u32, u32),
    frames: VecDeque<Vec<Thing>>,
}

/// The movers, and the hazards that the graph does not have where they are.
fn things(survey: &Survey, graph: &RouteGraph, state: &dyn Observation) -> Vec<Thing> {
    let parts = |id| {
        state.scene().subtree(id).filter_map(|it| {
            state
                .colliders()
                .solid(it.id)
                .filter(|_| it.components.collider.as_ref().is_none_or(|it| !it.is_trigger))
        })
    };
    let movers = survey.movers.iter().map(|it| Thing {
        id: it.id,
        is_deadly: false,
        solids: parts(it.id).collect(),
    });
    let is_known = |it: &Solid| {
        graph
            .layout
            .hazards
            .iter()
            .any(|known| known.entity == it.entity && known.pose_key() == it.pose_key())
    };
    let deadly = hazards(state).map(|id| Thing { id, is_deadly: true, solids: state.volumes(id) });
    movers.chain(deadly.filter(|it| !it.solids.iter().all(is_known))).collect()
}

impl Forecast {
    pub fn is_near(survey: &Survey, graph: &RouteGraph, state: &dyn Observation) -> bool {
        let feet = survey.abilities.feet(state);
        let is_hidden = |id: &EntityId| {
            !state.scene().is_active(*id) && state.scene().world_position(*id).distance(feet) < NEAR
        };
        survey.restless.iter().any(is_hidden)
            || things(survey, graph, state)
                .iter()
                .filter_map(|it| extent(&it.solids))
                .any(|it| it.distance(feet) < NEAR)
    }

    /// Brings it up to the run's tick. `seed` is the bot's.
    pub fn renew(&mut self, survey: &Survey, graph: &RouteGraph, run: &mut dyn Session, seed: u64) {
        let now = run.observe().tick();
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
            things(survey, graph, run.observe()).iter().all(agrees)
        };
        if self.frames.len() < 2 || now >= self.ticks.1 + LEAST_LIFE && !holds() {
            let snapshot = run.save();
            let session = self.session.take().map_or_else(
                || snapshot.resume(),
                |mut it| {
                    it.restore(&*snapshot);
                    it
                },
            );
            let session = self.session.insert(session);
            // A player can guess what chance will bring, but cannot know it.
            session.reseed(derived_seed(seed, now));
            session.observe().input().releases().iter().for_each(|it| _ = session.send(it));
            let state = session.observe();
            (self.ticks, self.frames) =
                ((now, now), VecDeque::from([things(survey, graph, state)]));
        }
        while let Some(session) = self.session.as_mut().filter(|_| self.frames.len() <= FRAMES) {
            (0..TICKS_PER_FRAME).for_each(|_| session.step());
            session.clear_messages();
            self.frames.push_back(things(survey, graph, session.observe()));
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
        survey: &Survey,
        path: impl Iterator<Item = Vec3>,
        ignoring: &[EntityId],
    ) -> Option<usize> {
        let body = &survey.abilities.body;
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

//! Predicts where moving objects will be, by running a copy of the game a few seconds ahead with no
//! input.

use std::collections::VecDeque;

use glam::Vec3;
use playcrew_game::rules::hazards;
use playcrew_game::{Observation, Session, Solid, TICKS_PER_SECOND};
use playcrew_project::digest::derived_seed;
use playcrew_scene::{Bounds, EntityId};

use crate::geometry::extent;
use crate::graph::RouteGraph;
use crate::survey::{Survey, platform_box};

const TICKS_PER_FRAME: u32 = 3;
const FRAMES: usize = 61;
/// A forecast that turns out wrong is restarted only once it is this many ticks old.
const MIN_TICKS_TO_RESTART: u32 = 12;
const NEAR_DISTANCE: f32 = 14.0;
const HAZARD_MARGIN: f32 = 0.12;

struct MovingObject {
    id: EntityId,
    is_deadly: bool,
    solids: Vec<Solid>,
}

#[derive(Default)]
pub struct Forecast {
    session: Option<Box<dyn Session>>,
    first_frame_tick: u32,
    /// The tick on which the game was copied.
    copy_tick: u32,
    frames: VecDeque<Vec<MovingObject>>,
}

/// The moving solids, and the hazards that are not where the graph has them.
fn moving_objects(
    survey: &Survey,
    graph: &RouteGraph,
    state: &dyn Observation,
) -> Vec<MovingObject> {
    let parts = |id| {
        state.scene().subtree(id).filter_map(|it| {
            state
                .colliders()
                .solid(it.id)
                .filter(|_| it.components.collider.as_ref().is_none_or(|it| !it.is_trigger))
        })
    };
    let movers = survey.movers.iter().map(|it| MovingObject {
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
    let deadly =
        hazards(state).map(|id| MovingObject { id, is_deadly: true, solids: state.volumes(id) });
    movers.chain(deadly.filter(|it| !it.solids.iter().all(is_known))).collect()
}

impl Forecast {
    /// Whether a moving object is near the player. One that is inactive for now counts too.
    pub fn is_near(survey: &Survey, graph: &RouteGraph, state: &dyn Observation) -> bool {
        let feet = survey.abilities.feet(state);
        let is_hidden = |id: &EntityId| {
            !state.scene().is_active(*id)
                && state.scene().world_position(*id).distance(feet) < NEAR_DISTANCE
        };
        survey.moving.iter().any(is_hidden)
            || moving_objects(survey, graph, state)
                .iter()
                .filter_map(|it| extent(&it.solids))
                .any(|it| it.distance(feet) < NEAR_DISTANCE)
    }

    /// Advances the forecast to the run's tick. `seed` is the bot's seed.
    pub fn update(
        &mut self,
        survey: &Survey,
        graph: &RouteGraph,
        run: &mut dyn Session,
        seed: u64,
    ) {
        let now = run.observe().tick();
        let passed = now.saturating_sub(self.first_frame_tick) / TICKS_PER_FRAME;
        if passed == 0 && !self.frames.is_empty() {
            return;
        }
        self.frames.drain(..self.frames.len().min(passed as usize));
        self.first_frame_tick += passed * TICKS_PER_FRAME;
        let is_accurate = || {
            let predicted = |id| {
                self.frames
                    .iter()
                    .take(2)
                    .flatten()
                    .filter(move |it| it.id == id)
                    .filter_map(|it| extent(&it.solids))
                    .reduce(Bounds::union)
            };
            let agrees = |it: &MovingObject| {
                extent(&it.solids).is_none_or(|own| {
                    predicted(it.id)
                        .is_some_and(|all| all.distance(own.min).max(all.distance(own.max)) < 0.1)
                })
            };
            moving_objects(survey, graph, run.observe()).iter().all(agrees)
        };
        if self.frames.len() < 2 || now >= self.copy_tick + MIN_TICKS_TO_RESTART && !is_accurate() {
            let snapshot = run.save();
            let session = match self.session.take() {
                Some(mut session) => {
                    session.restore(&*snapshot);
                    session
                }
                None => snapshot.resume(),
            };
            let session = self.session.insert(session);
            // Reseed the copy, so that the bot cannot learn the run's future random numbers.
            session.reseed(derived_seed(seed, now));
            for release in session.observe().input().releases() {
                _ = session.send(&release);
            }
            (self.first_frame_tick, self.copy_tick) = (now, now);
            self.frames = VecDeque::from([moving_objects(survey, graph, session.observe())]);
        }
        while let Some(session) = self.session.as_mut().filter(|_| self.frames.len() <= FRAMES) {
            (0..TICKS_PER_FRAME).for_each(|_| session.step());
            session.clear_messages();
            self.frames.push_back(moving_objects(survey, graph, session.observe()));
        }
    }

    /// The box of a moving platform, `seconds` after the tick `now`.
    pub fn platform(&self, id: EntityId, now: u32, seconds: f32) -> Option<Bounds> {
        let at = (((now - self.first_frame_tick) as f32
            + seconds.max(0.0) * TICKS_PER_SECOND as f32)
            / TICKS_PER_FRAME as f32)
            .min(FRAMES as f32 - 1.0);
        let platform = |frame: usize| {
            platform_box(
                &self.frames.get(frame)?.iter().find(|it| it.id == id && !it.is_deadly)?.solids,
            )
        };
        let (a, b) = (platform(at as usize)?, platform(at as usize + 1)?);
        Some(Bounds { min: a.min.lerp(b.min, at.fract()), max: a.max.lerp(b.max, at.fract()) })
    }

    /// The index of the first point of a path that hits a moving object. The path has one point for
    /// each frame.
    pub fn first_collision(
        &self,
        survey: &Survey,
        path: impl Iterator<Item = Vec3>,
        ignoring: &[EntityId],
    ) -> Option<usize> {
        let body = &survey.abilities.body;
        let hits = |feet: Vec3, it: &MovingObject| {
            // A solid that is low enough to step onto does not block the player.
            let (lift, margin) =
                if it.is_deadly { (-0.03, HAZARD_MARGIN) } else { (body.step_height + 0.05, 0.0) };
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
            .find(|(at, feet)| frames(*at).any(|it| hits(*feet, it)))
            .map(|it| it.0)
    }
}

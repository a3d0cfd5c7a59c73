//! What a policy guest is told of abilities and routes.

use std::sync::Arc;

use glam::Vec3;
use playcrew_routes::{
    Control, Forecast, Gait, Layout, LevelAnalysis, PlanTargets, Prospect, RouteGraph,
};
use playcrew_sandbox::policy::{self as wit, RouteImports, RunImports};
use playcrew_scene::{Bounds, EntityId};

use super::BotHost;

/// The most targets, and the most places to avoid, that one plan takes.
const MAX_BOXES: usize = 256;

/// The route graph and the forecast that one run is using.
#[derive(Default)]
pub struct RouteCache {
    graph: Option<Arc<RouteGraph>>,
    /// The layout's key when the bot last asked for a plan or for places.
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

impl<'a> BotHost<'a> {
    fn analysis(&self) -> Option<&'a LevelAnalysis> {
        self.attempt.level().analysis()
    }

    fn graph(&mut self) -> Option<Arc<RouteGraph>> {
        let analysis = self.analysis()?;
        Some(self.route_cache.graph.get_or_insert_with(|| analysis.initial_graph().clone()).clone())
    }

    /// The analysis, the player's feet, and the entity that it stands on.
    fn stance(&self) -> Option<(&'a LevelAnalysis, Vec3, Option<EntityId>)> {
        let (analysis, state) = (self.analysis()?, self.attempt.state());
        state.scene().is_active(analysis.abilities().player).then(|| {
            (analysis, analysis.abilities().feet(state), state.ground(analysis.abilities().player))
        })
    }

    fn forecast(&mut self) -> Option<&Forecast> {
        let (analysis, graph) = (self.analysis()?, self.graph()?);
        self.route_cache.forecast.update(
            &analysis.survey,
            &graph,
            &mut *self.attempt.session,
            self.seed,
        );
        Some(&self.route_cache.forecast)
    }
}

impl RouteImports for BotHost<'_> {
    fn abilities(&mut self) -> wit::Skills {
        let abilities = self.analysis().map(|it| it.abilities().as_of(self.attempt.state()));
        if abilities.as_ref().is_some_and(|it| it.is_assumed) {
            self.warn("no key or action was found to move the player".into());
        }
        let (limits, body) =
            abilities.as_ref().map(|it| (it.limits, it.body.clone())).unwrap_or_default();
        let move_inputs = abilities.iter().flat_map(|it| &it.move_inputs);
        wit::Skills {
            strides: move_inputs
                .map(|it| wit::Stride {
                    control: control(&it.control),
                    x: it.velocity.x,
                    z: it.velocity.y,
                    turn: it.turn,
                })
                .collect(),
            sprint: abilities.as_ref().and_then(|it| it.sprint.as_ref().map(control)),
            jump: abilities.as_ref().and_then(|it| it.jump.as_ref().map(control)),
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
        self.analysis().map_or(0.0, |it| {
            it.abilities().frame.bearing(self.attempt.state(), it.abilities().player)
        })
    }

    fn footing(&mut self) -> Option<wit::Stance> {
        let ((analysis, feet, ground), state) = (self.stance()?, self.attempt.state());
        let character = state
            .scene()
            .get(analysis.abilities().player)?
            .components
            .character
            .as_ref()
            .filter(|_| analysis.abilities().has_gravity);
        Some(wit::Stance {
            feet: feet.into(),
            velocity: character
                .map_or_else(|| state.velocity(analysis.abilities().player), |it| it.velocity)
                .into(),
            grounded: analysis.abilities().is_grounded(state),
            ground,
            carry: ground.map_or(Vec3::ZERO, |id| state.velocity(id)).into(),
        })
    }

    fn find(
        &mut self,
        targets: Vec<wit::Bounds>,
        reach: f32,
        avoided: Vec<wit::Bounds>,
    ) -> Option<wit::Plan> {
        let (cached, (analysis, feet, ground)) = (self.graph()?, self.stance()?);
        let (state, targets, avoided) = (self.attempt.state(), boxes(targets), boxes(avoided));
        if !analysis.abilities().is_grounded(state) || targets.is_empty() {
            return None;
        }
        let platforms = Vec::from_iter(
            analysis
                .survey
                .movers
                .iter()
                .filter(|it| state.scene().is_active(it.id))
                .map(|it| (it.id, state.bounds(it.id))),
        );
        let (key, reach) = (
            Layout::key_of(&analysis.survey, state),
            if reach >= 0.0 { reach.min(20.0) } else { 0.0 },
        );
        let goals = Vec::from_iter(self.attempt.recorder.goals.pending());
        let targets = PlanTargets { boxes: &targets, reach, goals: &goals, state };
        let mut plan = cached.plan(feet, ground, &targets, &avoided, &platforms);
        // A new graph is expensive, so keep the old one if its plan is sure and far from any
        // change.
        if key != cached.layout.key
            && plan.as_ref().is_none_or(|it| {
                it.prospect != Prospect::Sure
                    || it.passes(&Layout::of(&analysis.survey, state).differences(&cached.layout))
            })
        {
            plan = self
                .route_cache
                .graph
                .insert(analysis.graph(state))
                .plan(feet, ground, &targets, &avoided, &platforms);
        }
        self.route_cache.key = Some(key);
        plan.map(|it| wit::Plan {
            target: it.target as u32,
            prospect: match it.prospect {
                Prospect::Sure => wit::Prospect::Sure,
                Prospect::Doubtful => wit::Prospect::Doubtful,
                Prospect::Short => wit::Prospect::Short,
            },
            legs: Vec::from_iter(it.legs.into_iter().map(|it| wit::Leg {
                gait: match it.gait {
                    Gait::Walk => wit::Gait::Walk,
                    Gait::Jump => wit::Gait::Jump,
                    Gait::Drop => wit::Gait::Drop,
                    Gait::Transfer => wit::Gait::Transfer,
                },
                start: it.ends[0].into(),
                end: it.ends[1].into(),
                room: it.room,
                onto: it.onto,
                effort: it.effort,
            })),
        })
    }

    fn changed(&mut self) -> bool {
        self.analysis().zip(self.route_cache.key).is_some_and(|(analysis, key)| {
            Layout::key_of(&analysis.survey, self.attempt.state()) != key
        })
    }

    fn places(&mut self) -> Vec<wit::Place> {
        let Some((analysis, feet, ground)) = self.stance() else { return Vec::new() };
        let graph = self.route_cache.graph.insert(analysis.graph(self.attempt.state()));
        self.route_cache.key = Some(graph.layout.key);
        graph
            .places(feet, ground)
            .into_iter()
            .map(|it| wit::Place { point: it.point.into(), returns: it.returns })
            .collect()
    }

    fn curiosities(&mut self) -> Vec<EntityId> {
        self.analysis()
            .map_or(Vec::new(), |analysis| analysis.survey.points_of_interest(self.attempt.state()))
    }

    fn deck(&mut self, id: EntityId, seconds: f32) -> Option<wit::Bounds> {
        let now = self.attempt.tick();
        if !self.analysis()?.survey.movers.iter().any(|it| it.id == id) {
            return None;
        }
        self.forecast()?.platform(id, now, seconds).map(Into::into)
    }

    fn threatened(&mut self) -> bool {
        self.analysis().zip(self.graph()).is_some_and(|(analysis, graph)| {
            Forecast::is_near(&analysis.survey, &graph, self.attempt.state())
        })
    }

    fn danger(&mut self, path: Vec<Vec3>, ignoring: Vec<EntityId>) -> Option<u32> {
        let analysis = self.analysis()?;
        self.forecast()?
            .first_collision(
                &analysis.survey,
                path.into_iter().take_while(|it| it.is_finite()),
                &ignoring,
            )
            .map(|it| it as u32)
    }
}

//! What a policy guest is told of abilities and routes.

use std::sync::Arc;

use glam::Vec3;
use playcrew_game::Observation;
use playcrew_routes::{
    Changes, Control, Forecast, Gait, Guide, Layout, Leg, LevelAnalysis, Origin, Plan, PlanTargets,
    Prospect, RouteGraph, grown,
};
use playcrew_sandbox::policy::{self as wit, RouteImports, RunImports};
use playcrew_scene::{Bounds, EntityId};

use super::BotHost;

/// The most targets, and the most places to avoid, that one plan takes.
const MAX_BOXES: usize = 256;
const MAX_LOOSE_BODIES: usize = 16;

/// The route graph and the forecast that one run is using.
#[derive(Default)]
pub struct RouteCache {
    graph: Option<Arc<RouteGraph>>,
    /// The layout's key when the bot last asked for a plan or for places.
    key: Option<u64>,
    forecast: Forecast,
    /// The patches of all the graphs that it has changed to.
    patches: u64,
}

pub fn control(it: &Control) -> wit::Control {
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

/// The space that the nearest dynamic bodies take up. Routes go round them, so as not to move them.
fn loose_bodies(analysis: &LevelAnalysis, state: &dyn Observation, feet: Vec3) -> Vec<Bounds> {
    let (abilities, colliders) = (analysis.abilities(), state.colliders());
    let loose = colliders.moving().filter(|it| it.is_dynamic && it.owner != abilities.player);
    let margin = Vec3::splat(abilities.body.radius + 0.15);
    let mut all =
        Vec::from_iter(loose.filter_map(|it| Some(grown(colliders.bounds(it.entity)?, margin))));
    all.sort_by(|a, b| a.distance(feet).total_cmp(&b.distance(feet)));
    all.truncate(MAX_LOOSE_BODIES);
    all
}

pub fn prospect(it: Prospect) -> wit::Prospect {
    match it {
        Prospect::Sure => wit::Prospect::Sure,
        Prospect::Doubtful => wit::Prospect::Doubtful,
        Prospect::Short => wit::Prospect::Short,
    }
}

pub fn leg(it: &Leg) -> wit::Leg {
    wit::Leg {
        gait: match it.gait {
            Gait::Walk => wit::Gait::Walk,
            Gait::Jump => wit::Gait::Jump,
            Gait::Drop => wit::Gait::Drop,
            Gait::Transfer | Gait::Link(_) => wit::Gait::Transfer,
        },
        start: it.ends[0].into(),
        end: it.ends[1].into(),
        room: it.room,
        onto: it.onto,
        effort: it.effort,
    }
}

pub struct PlanRequest {
    targets: Vec<Bounds>,
    reach: f32,
    avoided: Vec<Bounds>,
}

impl PlanRequest {
    pub fn new(targets: Vec<wit::Bounds>, reach: f32, avoided: Vec<wit::Bounds>) -> Self {
        let reach = if reach >= 0.0 { reach.min(20.0) } else { 0.0 };
        Self { targets: boxes(targets), reach, avoided: boxes(avoided) }
    }
}

impl<'a> BotHost<'a> {
    /// Has the bot plan in this graph for as long as its plans hold.
    pub fn prefer_graph(&mut self, graph: Arc<RouteGraph>) {
        self.route_cache.graph = Some(graph);
    }

    /// A measure of the work of planning, which does not depend on what other runs have built.
    pub fn replanned_patches(&self) -> u64 {
        self.route_cache.patches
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

    fn guide(&self, with_links: bool) -> Arc<Guide> {
        if with_links { self.guidance.guide.clone() } else { Arc::default() }
    }

    /// Plans in one graph, and again for as long as the plan has a link that turns out not to work.
    fn plan_in(
        &mut self,
        graph: &RouteGraph,
        request: &PlanRequest,
        guide: &Guide,
    ) -> Option<Plan> {
        let (analysis, feet, ground) = self.stance()?;
        let mut overlay = graph.overlay(guide, |id| self.may_work(id));
        let goals = Vec::from_iter(self.attempt.recorder.goals.pending());
        let avoided =
            [request.avoided.clone(), loose_bodies(analysis, self.attempt.state(), feet)].concat();
        loop {
            let state = self.attempt.state();
            let targets =
                PlanTargets { boxes: &request.targets, reach: request.reach, goals: &goals, state };
            let platforms = analysis.survey.platforms(state);
            let plan =
                graph.plan(Origin { feet, ground }, &overlay, &targets, &avoided, &platforms)?;
            let Some(closed) = plan.links().find(|id| !self.works(*id)) else { return Some(plan) };
            overlay.remove(closed);
        }
    }

    pub(super) fn plan(&mut self, request: &PlanRequest, with_links: bool) -> Option<Plan> {
        let (cached, analysis, guide) = (self.graph()?, self.stance()?.0, self.guide(with_links));
        if !analysis.abilities().is_grounded(self.attempt.state()) || request.targets.is_empty() {
            return None;
        }
        let key = Layout::key_of(&analysis.survey, self.attempt.state());
        self.route_cache.key = Some(key);
        let plan = self.plan_in(&cached, request, &guide);
        // A new graph is expensive, so keep the old one if its plan is sure and no change spoils it.
        let is_good = |it: &Plan| {
            let changes = Changes::between(
                &cached.layout,
                &Layout::of(&analysis.survey, self.attempt.state()),
            );
            it.prospect == Prospect::Sure && !changes.may_spoil(it, &analysis.abilities().body)
        };
        if key == cached.layout.key || plan.as_ref().is_some_and(is_good) {
            return plan;
        }
        let graph = self.route_cache.graph.insert(analysis.graph(self.attempt.state())).clone();
        self.route_cache.patches += graph.surface.patches().len() as u64;
        self.plan_in(&graph, request, &guide)
    }

    pub(super) fn reachable_places(&mut self, with_links: bool) -> Vec<wit::Place> {
        let Some((analysis, feet, ground)) = self.stance() else { return Vec::new() };
        let graph = self.route_cache.graph.insert(analysis.graph(self.attempt.state())).clone();
        self.route_cache.key = Some(graph.layout.key);
        let guide = self.guide(with_links);
        let usable = Vec::from_iter(guide.passages.iter().copied().filter(|id| self.works(*id)));
        let places = graph
            .places(Origin { feet, ground }, &graph.overlay(&guide, |id| usable.contains(&id)));
        places
            .into_iter()
            .map(|it| wit::Place { point: it.point.into(), returns: it.returns })
            .collect()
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
        let plan = self.plan(&PlanRequest::new(targets, reach, avoided), false)?;
        let legs = plan.legs.iter().map(leg).collect();
        Some(wit::Plan { target: plan.target as u32, prospect: prospect(plan.prospect), legs })
    }

    fn changed(&mut self) -> bool {
        self.analysis().zip(self.route_cache.key).is_some_and(|(analysis, key)| {
            Layout::key_of(&analysis.survey, self.attempt.state()) != key
        })
    }

    fn places(&mut self) -> Vec<wit::Place> {
        self.reachable_places(false)
    }

    fn curiosities(&mut self) -> Vec<EntityId> {
        let analysis = self.analysis().filter(|_| !self.guidance.is_strict);
        analysis.map_or(Vec::new(), |it| it.survey.points_of_interest(self.attempt.state()))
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

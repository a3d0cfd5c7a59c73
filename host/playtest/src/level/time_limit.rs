//! How long a run may last when the playtest does not say.

use glam::Vec3Swizzles;
use playcrew_game::DT;
use playcrew_results::MAX_SECONDS;
use playcrew_routes::{Gait, LevelAnalysis, Overlay, Plan, PlanTargets, Prospect};
use playcrew_scene::EntityId;

use super::TestLevel;

const MIN_SECONDS: f32 = 30.0;
/// A level with no known route gets longer, since a door or a goal may wait on a switch or a timer.
const MIN_SECONDS_WITHOUT_ROUTE: f32 = 180.0;
/// A run has time to walk its route this many times, in case it keeps dying near the end.
const ROUTE_REPEATS: f32 = 20.0;
const SECONDS_TO_BOARD: f32 = 5.0;
const SECONDS_PER_PICKUP: f64 = 30.0;
/// A run with scripted input goes on for this long after the last entry.
const SECONDS_AFTER_SCRIPT: f64 = 10.0;

impl TestLevel {
    /// The longest that a run may last, in seconds.
    pub fn time_limit(&self) -> f64 {
        self.config.seconds.unwrap_or_else(|| {
            let times = self.config.script.iter().filter_map(|it| it.get("t")?.as_f64());
            let scripted = times.fold(0.0, f64::max) + SECONDS_AFTER_SCRIPT;
            let pickups = if self.seeks_pickups { self.pickups().len() } else { 0 };
            (self.time_for_route() + SECONDS_PER_PICKUP * pickups as f64)
                .max(scripted.ceil())
                .min(MAX_SECONDS)
        })
    }

    /// The seconds that leave a bot ample time to finish.
    pub fn time_for_route(&self) -> f64 {
        *self.route_seconds.get_or_init(|| {
            let seconds = self.analysis().map_or(MIN_SECONDS, |analysis| self.estimate(analysis));
            f64::from(seconds.max(MIN_SECONDS).ceil()).min(MAX_SECONDS)
        })
    }

    /// The route from the start to a goal in the initial layout. `None` if the goal is not active
    /// yet.
    pub fn route_to(&self, analysis: &LevelAnalysis, goal: EntityId) -> Option<Plan> {
        let state = self.rules.initial();
        let bounds = Some(state.bounds(goal)).filter(|_| state.scene().is_active(goal))?;
        let targets = PlanTargets {
            boxes: &[bounds],
            reach: self.config.goal_radius as f32,
            goals: &[goal],
            state,
        };
        analysis.initial_graph().plan(
            analysis.survey.start.into(),
            &Overlay::default(),
            &targets,
            &[],
            &[],
        )
    }

    fn estimate(&self, analysis: &LevelAnalysis) -> f32 {
        let speed = analysis.abilities().limits.speed.max(0.1);
        let crossing = self.rules.bounds.size().xz().length() / speed;
        if self.rules.goals.is_empty() {
            return 4.0 * crossing;
        }
        let (mut route, mut is_known) = (0.0, true);
        for plan in self.rules.goals.iter().map(|id| self.route_to(analysis, *id)) {
            is_known &= plan.as_ref().is_some_and(|it| it.prospect == Prospect::Sure);
            for leg in plan.iter().flat_map(|it| &it.legs) {
                route += leg.ends[0].distance(leg.ends[1]) / speed;
                route += if leg.gait == Gait::Transfer { SECONDS_TO_BOARD } else { 0.0 };
            }
        }
        if let Some(guide) = self.guide.get().filter(|it| it.ticks > 0 && it.is_needed()) {
            return ROUTE_REPEATS * (guide.ticks as f32 * DT).max(route);
        }
        match is_known {
            true => ROUTE_REPEATS * route,
            false => (ROUTE_REPEATS * (route + crossing)).max(MIN_SECONDS_WITHOUT_ROUTE),
        }
    }
}

//! Chooses the navigator's next route: to its destination, to an errand, or to an object to try.

use super::{Navigator, Objective, Progress, collecting, interactions};
use crate::policy::follower::around;
use crate::policy::links::{self, Route};
use crate::policy::routes::{self, Footing, Gait, Prospect};
use crate::policy::{run, senses};
use crate::{Bounds, Entity, Vec2, Vec3, random};

const GOAL_REACH: f32 = 1.0;
const POINT_REACH: f32 = 0.45;
/// How often it looks for a way on while the level changes.
const APPROACH_SECONDS: f32 = 0.2;
/// The fraction of the route's length that a player with full curiosity spends on detours.
const DETOUR_SHARE: f32 = 0.45;

fn is_sure(route: &Route) -> bool {
    route.prospect == Prospect::Sure
}

impl Navigator {
    fn avoided(&self) -> Vec<Bounds> {
        let goals = if self.is_collecting() { collecting::goal_areas() } else { Vec::new() };
        [self.avoided_areas.clone(), goals].concat()
    }

    fn route_to_goals(&self, avoided: &[Bounds]) -> Option<Route> {
        let goals = self.goals();
        // A point on the ground is to be stood on, and not only jumped at from below.
        let exact = self.point().and_then(|_| self.follower.find(&goals, POINT_REACH, avoided));
        exact.filter(is_sure).or_else(|| self.follower.find(&goals, GOAL_REACH, avoided))
    }

    fn route_to_a_thing(&mut self, avoided: &[Bounds]) -> Option<Route> {
        let (target, route) = self.collecting.choose(&self.follower, avoided).unzip();
        self.collecting.target = target;
        route.flatten().map(|it| Route { target: 0, ..it })
    }

    /// Sets off for the errand that is due, if there is a way, and returns whether it did.
    fn take_up_errand(&mut self, avoided: &[Bounds], time: f32) -> bool {
        match self.errands.due(&self.follower, avoided, time) {
            Some((index, plan)) if is_sure(&plan) => self.set_off(Objective::Errand(index), plan),
            Some((_, plan)) if self.errands.is_settling(time) => self.approach(plan, time),
            _ => return false,
        }
        true
    }

    pub(super) fn choose(&mut self, at: &Footing, time: f32) {
        let avoided = self.avoided();
        self.is_outdated = false;
        if let Some(id) = self.object() {
            let bounds = senses::look(id).map(|it| it.bounds);
            let plan =
                bounds.and_then(|it| self.follower.find(&[it], interactions::REACH, &avoided));
            return match plan {
                Some(plan) => self.go_to_object(id, plan),
                None => self.progress = Progress::Done,
            };
        }
        if std::mem::replace(&mut self.goals_left, run::goals().len()) > self.goals_left {
            self.errands.expect_a_change(time);
            self.failed_attempts = 0;
        }
        // An errand may shut the way back, so things that can be got to come before it.
        let to_a_thing = self.is_collecting().then(|| self.route_to_a_thing(&avoided));
        let has_errands = self.point().is_none() && !to_a_thing.iter().flatten().any(is_sure);
        if has_errands && self.take_up_errand(&avoided, time) {
            return;
        }
        let plan = to_a_thing.unwrap_or_else(|| self.route_to_goals(&avoided));
        let is_blocked = !plan.as_ref().is_some_and(is_sure) || self.failed_attempts >= 2;
        if is_blocked && self.errands.is_settling(time) {
            let nowhere = Route { target: 0, prospect: Prospect::Short, legs: Vec::new() };
            return self.approach(plan.unwrap_or(nowhere), time);
        } else if is_blocked
            && has_errands
            && let Some((index, plan)) = self.errands.fallback(&self.follower, &avoided)
        {
            self.failed_attempts = 0;
            return self.set_off(Objective::Errand(index), plan);
        }
        let goals = self.goals();
        if goals.is_empty() {
            // A switch or a pickup may be what makes the goal appear.
            return match self.next_object(&avoided) {
                Some((id, plan)) => self.go_to_object(id, plan),
                None => self.wander(at, 8.0, true),
            };
        }
        let Some(plan) = plan else {
            // With no route at all, head straight for the goal.
            (self.objective, self.target) = (Objective::Goal(Prospect::Short), goals[0]);
            self.pushing = (at.carry == Vec3::ZERO).then_some((f32::MAX, f32::MAX));
            return;
        };
        if is_blocked
            && at.carry != Vec3::ZERO
            && at.ground.and_then(|id| routes::deck(id, 0.0)).is_none()
        {
            // It is riding a lift that it has started, so wait.
            return;
        }
        match (is_blocked && self.point().is_none()).then(|| self.next_object(&avoided)).flatten() {
            Some((id, plan)) => self.go_to_object(id, plan),
            None => {
                self.target = goals[plan.target];
                self.set_off(Objective::Goal(plan.prospect), plan);
                self.detour_budget = self.detour_budget.or(self
                    .follower
                    .remaining(at)
                    .map(|it| it * DETOUR_SHARE * self.persona.curiosity));
            }
        }
    }

    fn next_object(&mut self, avoided: &[Bounds]) -> Option<(Entity, Route)> {
        let spared = if self.is_collecting() { run::goals() } else { Vec::new() };
        self.interactions.next(&self.follower, avoided, &spared)
    }

    fn set_off(&mut self, objective: Objective, plan: Route) {
        self.objective = objective;
        self.follower.follow(plan);
    }

    /// Follows the safe part of a plan, and looks again soon.
    fn approach(&mut self, mut plan: Route, time: f32) {
        let is_safe =
            |it: &links::Leg| it.plain.gait == Gait::Walk && plan.prospect == Prospect::Short;
        plan.legs.truncate(plan.legs.iter().take_while(|it| is_safe(it)).count());
        self.next_decision = time + self.persona.reaction_time.max(APPROACH_SECONDS);
        self.set_off(Objective::Approach, plan);
    }

    fn go_to_object(&mut self, id: Entity, plan: Route) {
        (self.objective, self.target) =
            (Objective::Object(id), senses::look(id).map_or(self.target, |it| it.bounds));
        self.follower.follow(plan);
    }

    pub(super) fn wander(&mut self, at: &Footing, distance: f32, accepts_any_route: bool) {
        let way = Vec2::from_angle(random::between(0.0, std::f32::consts::TAU)) * distance;
        let destination = around(at.feet + Vec3::new(way.x, 0.3, way.y), 0.3);
        let Some(plan) = self
            .follower
            .find(&[destination], 0.5, &self.avoided())
            .filter(|it| it.prospect != Prospect::Doubtful)
        else {
            return;
        };
        let length: f32 = plan.legs.iter().map(|it| it.plain.start.distance(it.plain.end)).sum();
        let is_easy_walk =
            plan.legs.iter().all(|it| it.plain.gait == Gait::Walk && it.plain.room > 0.8)
                && length < 1.2 * distance;
        if accepts_any_route || is_easy_walk {
            self.detour_budget = self.detour_budget.map(|it| it - 2.0 * length);
            self.objective = Objective::Detour;
            self.follower.follow(plan);
        }
    }
}

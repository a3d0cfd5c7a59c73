//! A bot that does the level's errands and heads for the nearest goal. It tries objects when the
//! route is blocked, and gives up when it stops making progress.

mod errands;
mod interactions;
mod patience;

use playcrew_guest::policy::links::{self, Route};
use playcrew_guest::policy::routes::{self, Footing, Gait, Prospect};
use playcrew_guest::policy::run::{self, Ending};
use playcrew_guest::policy::{Description, Persona, Policy, senses};
use playcrew_guest::{Bounds, Entity, Value, Vec2, Vec3, export_policy, random};
use steering::{DT, RouteFollower, Status, around, flat};

use errands::Errands;
use interactions::Interactions;
use patience::Patience;

const GOAL_REACH: f32 = 1.0;
const POINT_REACH: f32 = 0.45;
/// How long it keeps pushing toward its target without getting nearer.
const PUSH_SECONDS: f32 = 1.2;
/// How often it looks for a way on while the level changes.
const APPROACH_SECONDS: f32 = 0.2;
/// The fraction of the route's length that a player with full curiosity spends on detours.
const DETOUR_SHARE: f32 = 0.45;

#[derive(Clone, Copy, PartialEq)]
enum Objective {
    Goal(Prospect),
    /// With its place in the list of errands.
    Errand(usize),
    /// Going as far as it can while the level changes.
    Approach,
    Object(Entity),
    Detour,
}

struct GoalSeeker {
    persona: Persona,
    follower: RouteFollower,
    errands: Errands,
    interactions: Interactions,
    point: Option<Vec3>,
    /// The entity of the `use` option.
    object: Option<Entity>,
    avoided_areas: Vec<Bounds>,
    objective: Objective,
    target: Bounds,
    /// While it pushes toward the target: the time of its last progress, and its least distance.
    pushing: Option<(f32, f32)>,
    /// How many routes to the goal that looked certain have failed.
    failed_attempts: u32,
    /// Progress is tracked for each objective and each number of remaining goals.
    patience: Patience<(Objective, usize)>,
    /// The follower's restart count and the number of visible goals, as last seen.
    restarts: u32,
    visible_goals: usize,
    goals_left: usize,
    next_decision: f32,
    /// The metres of detours that are left.
    detour_budget: Option<f32>,
}

impl GoalSeeker {
    fn goals(&self) -> Vec<Bounds> {
        let own =
            || run::goals().into_iter().filter_map(senses::look).map(|it| it.bounds).collect();
        self.point.map_or_else(own, |it| vec![around(it + Vec3::Y * 0.2, 0.1)])
    }

    fn choose(&mut self, at: &Footing, time: f32) {
        if let Some(id) = self.object {
            let bounds = senses::look(id).map(|it| it.bounds);
            let plan = bounds
                .and_then(|it| self.follower.find(&[it], interactions::REACH, &self.avoided_areas));
            return match plan {
                Some(plan) => self.go_to_object(id, plan),
                None => run::end(Ending::Finished),
            };
        }
        if std::mem::replace(&mut self.goals_left, run::goals().len()) > self.goals_left {
            self.errands.expect_a_change(time);
            self.failed_attempts = 0;
        }
        let is_settling = self.errands.is_settling(time);
        match self.errands.due(&self.follower, &self.avoided_areas, time) {
            Some((index, plan)) if plan.prospect == Prospect::Sure => {
                return self.set_off(Objective::Errand(index), plan);
            }
            Some((_, plan)) if is_settling => return self.approach(plan, time),
            _ => {}
        }
        let goals = self.goals();
        // A point on the ground is to be stood on, and not only jumped at from below.
        let exact =
            self.point.and_then(|_| self.follower.find(&goals, POINT_REACH, &self.avoided_areas));
        let plan = exact
            .filter(|it| it.prospect == Prospect::Sure)
            .or_else(|| self.follower.find(&goals, GOAL_REACH, &self.avoided_areas));
        if plan.as_ref().is_none_or(|it| it.prospect != Prospect::Sure) || self.failed_attempts >= 2
        {
            if is_settling {
                let nowhere = Route { target: 0, prospect: Prospect::Short, legs: Vec::new() };
                return self.approach(plan.unwrap_or(nowhere), time);
            } else if let Some((index, plan)) =
                self.errands.fallback(&self.follower, &self.avoided_areas)
            {
                self.failed_attempts = 0;
                return self.set_off(Objective::Errand(index), plan);
            }
        }
        if goals.is_empty() {
            // A switch or a pickup may be what makes the goal appear.
            return match self.interactions.next(&self.follower, &self.avoided_areas) {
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
        let is_blocked = plan.prospect != Prospect::Sure || self.failed_attempts >= 2;
        if is_blocked
            && at.carry != Vec3::ZERO
            && at.ground.and_then(|id| routes::deck(id, 0.0)).is_none()
        {
            // It is riding a lift that it has started, so wait.
            return;
        }
        match (is_blocked && self.point.is_none())
            .then(|| self.interactions.next(&self.follower, &self.avoided_areas))
            .flatten()
        {
            Some((id, plan)) => self.go_to_object(id, plan),
            None => {
                (self.objective, self.target) =
                    (Objective::Goal(plan.prospect), goals[plan.target]);
                self.follower.follow(plan);
                self.detour_budget = self.detour_budget.or(self
                    .follower
                    .remaining(at)
                    .map(|it| it * DETOUR_SHARE * self.persona.curiosity));
            }
        }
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

    fn wander(&mut self, at: &Footing, distance: f32, accepts_any_route: bool) {
        let way = Vec2::from_angle(random::between(0.0, std::f32::consts::TAU)) * distance;
        let destination = around(at.feet + Vec3::new(way.x, 0.3, way.y), 0.3);
        let Some(plan) = self
            .follower
            .find(&[destination], 0.5, &self.avoided_areas)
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

    /// Pushes toward the target for one tick, and returns whether to continue.
    fn push(&mut self, at: &Footing, time: f32, (since, nearest): (f32, f32)) -> bool {
        let distance = flat(self.target.centre() - at.feet).length();
        self.pushing =
            Some(if distance < nearest - 0.3 { (time, distance) } else { (since, nearest) });
        let Objective::Object(id) = self.objective else {
            let wait = if self.objective == Objective::Goal(Prospect::Sure) {
                PUSH_SECONDS
            } else {
                2.5 * PUSH_SECONDS
            };
            self.follower.push(at, self.target, time);
            return !at.grounded
                || time - since.min(time) < wait
                    && self
                        .goals()
                        .iter()
                        .any(|it| it.nearest(self.target.centre()) == self.target.centre());
        };
        let is_in_reach =
            self.target.nearest(at.feet).distance(at.feet) < interactions::USE_DISTANCE;
        let tick = ((time - since) / DT).round() as usize;
        if is_in_reach && tick % 20 == 1 {
            interactions::use_object(id, tick / 20);
        }
        let is_there = senses::position(id).is_some() && at.carry == Vec3::ZERO;
        if is_there {
            self.follower.push(at, self.target, time)
        } else {
            self.follower.stand(at, time)
        }
        !at.grounded
            || time - since.min(time) < if is_there { PUSH_SECONDS } else { PUSH_SECONDS / 2.0 }
    }

    fn note_progress(&mut self, at: &Footing, time: f32) {
        let counts = match self.objective {
            Objective::Goal(_) | Objective::Errand(_) => true,
            Objective::Object(_) => self.interactions.is_first_round(),
            Objective::Approach | Objective::Detour => false,
        };
        let Some(left) = self.follower.remaining(at).filter(|_| counts) else { return };
        self.patience.note((self.objective, run::goals().len()), left, time);
    }

    /// Handles a death or a teleport.
    fn restart(&mut self) {
        self.patience.note_setback();
        self.pushing = None;
        if let Objective::Object(id) = self.objective {
            let is_a_teleport = self.follower.was_teleported();
            if is_a_teleport {
                self.interactions.mark_tried(id);
            }
            if is_a_teleport && self.object.is_some() {
                run::end(Ending::Finished);
            }
        }
    }

    fn reconsider(&mut self, at: &Footing, time: f32) {
        self.next_decision = time + self.persona.reaction_time;
        self.note_progress(at, time);
        if !self.follower.can_replan(at) || self.pushing.is_some() {
            return;
        }
        let spare = self
            .detour_budget
            .unwrap_or(0.0)
            .min(self.follower.speed() * (1.5 + 2.0 * self.persona.curiosity))
            / 2.0;
        let shown = self.goals().len();
        if shown == 0 && self.object.is_none() {
            // Patience does not run out while there is no goal.
            self.patience.renew(time);
        }
        if std::mem::replace(&mut self.visible_goals, shown) < shown || routes::changed() {
            self.interactions.restart_rounds();
            self.failed_attempts = 0;
            self.choose(at, time);
        } else if self.objective == Objective::Approach {
            self.choose(at, time);
        } else if self.objective == Objective::Goal(Prospect::Sure)
            && spare > 1.5
            && random::chance(0.04 * self.persona.curiosity)
        {
            self.wander(at, spare, false);
        }
    }
}

impl Policy for GoalSeeker {
    fn describe() -> Description {
        Description::new(
            "goal_seeker",
            "Plans a way to the nearest goal, with whatever moves and errands the level needs.",
        )
        .option("target", Value::None, "A point to go to in place of the goals, as [x, y, z]")
        .option("use", Value::None, "The name or id of an entity to go to and use, in their place")
        .option(
            "avoid",
            Value::List(Vec::new()),
            "The names or ids of entities to keep out of",
        )
    }

    fn start(persona: Persona, options: &Value) -> Self {
        let numbers = Vec::from_iter(
            options.get("target").items().iter().filter_map(|it| Some(it.as_number()? as f32)),
        );
        let point = <[f32; 3]>::try_from(numbers).ok().map(Vec3::from);
        let named = |it: &Value| {
            it.as_text().and_then(senses::named).or(it.as_number().map(|id| id as Entity))
        };
        let object = named(options.get("use"));
        if object.is_none() && !options.get("use").is_none() {
            run::warn("`use` names no entity");
        }
        if point.is_none() && object.is_none() && run::goals().is_empty() {
            run::warn("the level has no entity tagged `goal` or `objective`, so the bot wanders");
        }
        let avoided =
            options.get("avoid").items().iter().filter_map(named).filter_map(senses::look);
        let margin = Vec3::new(0.8, 2.0, 0.8);
        Self {
            persona,
            follower: RouteFollower::new(persona, false),
            errands: Errands::new(if point.is_none() && object.is_none() {
                links::errands()
            } else {
                Vec::new()
            }),
            interactions: Interactions::default(),
            point,
            object,
            avoided_areas: avoided
                .map(|it| Bounds {
                    min: it.bounds.min - margin,
                    max: it.bounds.max + margin.with_y(0.1),
                })
                .collect(),
            objective: Objective::Detour,
            target: around(Vec3::ZERO, 0.0),
            pushing: None,
            failed_attempts: 0,
            patience: Patience::new(),
            restarts: 0,
            visible_goals: usize::MAX,
            goals_left: 0,
            next_decision: 0.0,
            detour_budget: None,
        }
    }

    fn decide(&mut self, time: f32) {
        let Some(at) = routes::footing().filter(|_| !run::completed()) else {
            return if run::completed() {
                run::end(Ending::Finished)
            };
        };
        let has_restarted =
            std::mem::replace(&mut self.restarts, self.follower.restarts()) != self.restarts;
        if has_restarted {
            self.restart();
        }
        if time >= self.next_decision {
            self.reconsider(&at, time);
        }
        if let Some(pushing) = self.pushing {
            if pushing.1 < f32::MAX
                && flat(self.target.centre() - at.feet).length() > pushing.1 + 2.5
                || !self.push(&at, time, pushing)
            {
                self.pushing = None;
                self.failed_attempts = if self.objective == Objective::Goal(Prospect::Sure) {
                    self.failed_attempts + 1
                } else {
                    0
                };
                if self.point.is_some() || self.object.is_some() {
                    run::end(Ending::Finished);
                }
            }
        } else {
            match (self.follower.play(&at, time), self.objective) {
                (_, Objective::Approach) => self.patience.skip_time(DT),
                (Status::Going, _) => {}
                // Waiting for a platform is part of the way.
                (Status::Waiting, _) => self.patience.skip_time(DT),
                (Status::Arrived, Objective::Goal(_)) => self.pushing = Some((time, f32::MAX)),
                (Status::Arrived, Objective::Errand(index)) => self.errands.finish(index, time),
                (status @ (Status::Arrived | Status::Blocked), Objective::Object(id)) => {
                    self.interactions.mark_tried(id);
                    self.pushing = (status == Status::Arrived).then_some((time, f32::MAX));
                }
                (Status::Blocked, _) => self.failed_attempts += 1,
                _ if at.grounded => {
                    if at.carry != Vec3::ZERO {
                        self.patience.skip_time(DT);
                    }
                    self.choose(&at, time);
                }
                _ => {}
            }
        }
        if self.patience.spent(time) > self.persona.patience
            && (at.grounded
                || has_restarted
                || self.patience.spent(time) > 2.0 * self.persona.patience)
            && (self.object.is_some() || !self.goals().is_empty())
        {
            run::end(Ending::Quit);
        }
    }
}

export_policy!(GoalSeeker);

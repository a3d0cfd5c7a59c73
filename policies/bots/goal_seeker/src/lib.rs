//! A bot that makes for the nearest goal, tries what it finds when the way is shut, and gives up
//! when it gets no nearer.

mod errands;
mod patience;

use playcrew_guest::policy::routes::{self, Footing, Gait, Plan, Prospect};
use playcrew_guest::policy::run::{self, Ending};
use playcrew_guest::policy::{Description, Persona, Policy, senses};
use playcrew_guest::{Bounds, Entity, Value, Vec2, Vec3, export_policy, random};
use steering::{Status, Walker, around, flat};

use errands::Errands;
use patience::Patience;

const GOAL_REACH: f32 = 1.0;
/// Seconds that it pushes at what it came for without getting nearer.
const PUSH: f32 = 1.2;
/// The share of its way that a wholly curious player adds in side trips.
const DETOURS: f32 = 0.45;

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Goal(Prospect),
    Thing(Entity),
    Sight,
}

struct GoalSeeker {
    persona: Persona,
    walker: Walker,
    errands: Errands,
    point: Option<Vec3>,
    /// What it was told to use.
    thing: Option<Entity>,
    shunned: Vec<Bounds>,
    aim: Aim,
    target: Bounds,
    /// Since when it has been at the target without getting nearer, and how near it is.
    pushing: Option<(f32, f32)>,
    /// How often a way to the goal that seemed sure has failed.
    rebuffs: u32,
    /// Its progress is by what it is making for, and by how many goals are left.
    patience: Patience<(Aim, usize)>,
    /// The walker's restarts and the goals that are there, when it last looked.
    restarts: u32,
    goals_shown: usize,
    next_decision: f32,
    /// Metres of side trips that it has left.
    detours: Option<f32>,
}

impl GoalSeeker {
    fn goals(&self) -> Vec<Bounds> {
        let own =
            || run::goals().into_iter().filter_map(senses::look).map(|it| it.bounds).collect();
        self.point.map_or_else(own, |it| vec![around(it + Vec3::Y * 0.2, 0.1)])
    }

    fn choose(&mut self, at: &Footing) {
        if let Some(id) = self.thing {
            let bounds = senses::look(id).map(|it| it.bounds);
            let plan = bounds.and_then(|it| self.walker.find(&[it], errands::REACH, &self.shunned));
            return match plan {
                Some(plan) => self.run_errand(id, plan),
                None => run::end(Ending::Finished),
            };
        }
        let goals = self.goals();
        if goals.is_empty() {
            // A switch or a pickup may be what makes the goal appear.
            return match self.errands.next(&self.walker, &self.shunned) {
                Some((id, errand)) => self.run_errand(id, errand),
                None => self.wander(at, 8.0, true),
            };
        }
        let Some(plan) = self.walker.find(&goals, GOAL_REACH, &self.shunned) else {
            // With no ground that it knows, straight on is as good as any way.
            (self.aim, self.target) = (Aim::Goal(Prospect::Short), goals[0]);
            self.pushing = (at.carry == Vec3::ZERO).then_some((f32::MAX, f32::MAX));
            return;
        };
        let is_shut = plan.prospect != Prospect::Sure || self.rebuffs >= 2;
        if is_shut
            && at.carry != Vec3::ZERO
            && at.ground.and_then(|id| routes::deck(id, 0.0)).is_none()
        {
            // A lift that it has set going.
            return;
        }
        match (is_shut && self.point.is_none())
            .then(|| self.errands.next(&self.walker, &self.shunned))
            .flatten()
        {
            Some((id, errand)) => self.run_errand(id, errand),
            None => {
                (self.aim, self.target) = (Aim::Goal(plan.prospect), goals[plan.target]);
                self.walker.follow(plan);
                self.detours = self
                    .detours
                    .or(self.walker.remaining(at).map(|it| it * DETOURS * self.persona.curiosity));
            }
        }
    }

    fn run_errand(&mut self, id: Entity, plan: Plan) {
        (self.aim, self.target) =
            (Aim::Thing(id), senses::look(id).map_or(self.target, |it| it.bounds));
        self.walker.follow(plan);
    }

    fn wander(&mut self, at: &Footing, distance: f32, takes_any: bool) {
        let way = Vec2::from_angle(random::between(0.0, std::f32::consts::TAU)) * distance;
        let sight = around(at.feet + Vec3::new(way.x, 0.3, way.y), 0.3);
        let Some(plan) = self
            .walker
            .find(&[sight], 0.5, &self.shunned)
            .filter(|it| it.prospect != Prospect::Doubtful)
        else {
            return;
        };
        let length: f32 = plan.legs.iter().map(|it| it.start.distance(it.end)).sum();
        let is_a_stroll = plan.legs.iter().all(|it| it.gait == Gait::Walk && it.room > 0.8)
            && length < 1.2 * distance;
        if takes_any || is_a_stroll {
            self.detours = self.detours.map(|it| it - 2.0 * length);
            self.aim = Aim::Sight;
            self.walker.follow(plan);
        }
    }

    /// One tick at the target. Says whether to go on with it.
    fn push(&mut self, at: &Footing, time: f32, (since, nearest): (f32, f32)) -> bool {
        let distance = flat(self.target.centre() - at.feet).length();
        self.pushing =
            Some(if distance < nearest - 0.3 { (time, distance) } else { (since, nearest) });
        let Aim::Thing(id) = self.aim else {
            let wait = if self.aim == Aim::Goal(Prospect::Sure) { PUSH } else { 2.5 * PUSH };
            self.walker.push(at, self.target, time);
            return !at.grounded
                || time - since.min(time) < wait
                    && self
                        .goals()
                        .iter()
                        .any(|it| it.nearest(self.target.centre()) == self.target.centre());
        };
        let is_at_hand = self.target.nearest(at.feet).distance(at.feet) < errands::ARMS_REACH;
        if is_at_hand && ((time - since) / flight::DT).round() as u32 % 20 == 1 {
            errands::operate(id);
        }
        let is_there = senses::position(id).is_some() && at.carry == Vec3::ZERO;
        if is_there {
            self.walker.push(at, self.target, time)
        } else {
            self.walker.stand(at, time)
        }
        !at.grounded || time - since.min(time) < if is_there { PUSH } else { PUSH / 2.0 }
    }

    fn note_progress(&mut self, at: &Footing, time: f32) {
        let counts = self.aim != Aim::Sight
            && (self.errands.is_first_round() || matches!(self.aim, Aim::Goal(_)));
        let Some(left) = self.walker.remaining(at).filter(|_| counts) else { return };
        self.patience.note((self.aim, run::goals().len()), left, time);
    }

    /// It has died, or has been teleported.
    fn restart(&mut self) {
        self.patience.set_back();
        self.pushing = None;
        if let Aim::Thing(id) = self.aim {
            let is_a_teleport = self.walker.has_travelled();
            if is_a_teleport {
                self.errands.mark_tried(id);
            }
            if is_a_teleport && self.thing.is_some() {
                run::end(Ending::Finished);
            }
        }
    }

    fn think(&mut self, at: &Footing, time: f32) {
        self.next_decision = time + self.persona.reaction_time;
        self.note_progress(at, time);
        if !self.walker.is_at_ease(at) || self.pushing.is_some() {
            return;
        }
        let spare = self
            .detours
            .unwrap_or(0.0)
            .min(self.walker.speed() * (1.5 + 2.0 * self.persona.curiosity))
            / 2.0;
        let shown = self.goals().len();
        if shown == 0 && self.thing.is_none() {
            // With no goal to get nearer to, there is nothing to give up.
            self.patience.renew(time);
        }
        if std::mem::replace(&mut self.goals_shown, shown) < shown || routes::changed() {
            self.errands.take_heart();
            self.rebuffs = 0;
            self.choose(at);
        } else if self.aim == Aim::Goal(Prospect::Sure)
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
            "Plans a way to the nearest goal, and tries pickups and switches when it is shut.",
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
        let thing = named(options.get("use"));
        if thing.is_none() && !options.get("use").is_none() {
            run::warn("`use` names no entity");
        }
        if point.is_none() && thing.is_none() && run::goals().is_empty() {
            run::warn("the level has no entity tagged `goal` or `objective`, so the bot wanders");
        }
        let avoided =
            options.get("avoid").items().iter().filter_map(named).filter_map(senses::look);
        let margin = Vec3::new(0.8, 2.0, 0.8);
        Self {
            persona,
            walker: Walker::new(persona, false),
            errands: Errands::default(),
            point,
            thing,
            shunned: avoided
                .map(|it| Bounds {
                    min: it.bounds.min - margin,
                    max: it.bounds.max + margin.with_y(0.1),
                })
                .collect(),
            aim: Aim::Sight,
            target: around(Vec3::ZERO, 0.0),
            pushing: None,
            rebuffs: 0,
            patience: Patience::new(),
            restarts: 0,
            goals_shown: usize::MAX,
            next_decision: 0.0,
            detours: None,
        }
    }

    fn decide(&mut self, time: f32) {
        let Some(at) = routes::footing().filter(|_| !run::completed()) else {
            return if run::completed() {
                run::end(Ending::Finished)
            };
        };
        let has_restarted =
            std::mem::replace(&mut self.restarts, self.walker.restarts()) != self.restarts;
        if has_restarted {
            self.restart();
        }
        if time >= self.next_decision {
            self.think(&at, time);
        }
        if let Some(pushing) = self.pushing {
            if pushing.1 < f32::MAX
                && flat(self.target.centre() - at.feet).length() > pushing.1 + 2.5
                || !self.push(&at, time, pushing)
            {
                self.pushing = None;
                self.rebuffs =
                    if self.aim == Aim::Goal(Prospect::Sure) { self.rebuffs + 1 } else { 0 };
                if self.point.is_some() || self.thing.is_some() {
                    run::end(Ending::Finished);
                }
            }
        } else {
            match (self.walker.play(&at, time), self.aim) {
                (Status::Going, _) => {}
                // Waiting for a platform is part of the way.
                (Status::Waiting, _) => self.patience.excuse(flight::DT),
                (Status::Arrived, Aim::Goal(_)) => self.pushing = Some((time, f32::MAX)),
                (status @ (Status::Arrived | Status::Blocked), Aim::Thing(id)) => {
                    self.errands.mark_tried(id);
                    self.pushing = (status == Status::Arrived).then_some((time, f32::MAX));
                }
                (Status::Blocked, _) => self.rebuffs += 1,
                _ if at.grounded => {
                    if at.carry != Vec3::ZERO {
                        self.patience.excuse(flight::DT);
                    }
                    self.choose(&at);
                }
                _ => {}
            }
        }
        if self.patience.spent(time) > self.persona.patience
            && (at.grounded || has_restarted)
            && (self.thing.is_some() || !self.goals().is_empty())
        {
            run::end(Ending::Quit);
        }
    }
}

export_policy!(GoalSeeker);

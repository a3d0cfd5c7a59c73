//! A bot that heads for the nearest goal, as well or as badly as its persona plays.

mod hands;
mod terrain;
mod way;

use playcrew_guest::policy::run::{self, Ending};
use playcrew_guest::policy::{Description, Persona, Policy, senses};
use playcrew_guest::{Entity, Value, Vec2, export_policy, random};

use hands::Hands;
use terrain::{Body, Obstacle, flat};
use way::Way;

/// Getting this much nearer counts as progress.
const PROGRESS: f32 = 0.5;
const WORST_AIM_DEGREES: f32 = 35.0;
/// How far off a jump can be for a player with no skill.
const WORST_TIMING_SECONDS: f32 = 0.16;

struct GoalSeeker {
    persona: Persona,
    hands: Hands,
    way: Way,
    next_decision: f32,
    deaths: u32,
    goal: Option<Entity>,
    best_distance: f32,
    last_progress: f32,
    /// A heading that is held, whatever the goal, until a time.
    detour: Option<(Vec2, f32)>,
}

impl Policy for GoalSeeker {
    fn describe() -> Description {
        Description::new("goal_seeker", "Heads for the nearest goal, keeps clear of hazards and jumps gaps.")
    }

    fn start(persona: Persona, _options: &Value) -> Self {
        if run::goals().is_empty() {
            run::warn("the level has no active entity tagged `goal` or `objective`, so the bot wanders");
        }
        Self {
            persona,
            hands: Hands::new(),
            way: Way::default(),
            // Players do not all set off on the same tick, and so meet moving things at other times.
            next_decision: random::between(0.0, 1.0) + persona.reaction_time,
            deaths: 0,
            goal: None,
            best_distance: f32::INFINITY,
            last_progress: 0.0,
            detour: None,
        }
    }

    fn decide(&mut self, time: f32) {
        if run::completed() {
            return run::end(Ending::Finished);
        }
        if run::deaths() != self.deaths {
            (self.deaths, self.way, self.detour) = (run::deaths(), Way::default(), None);
            self.hands.steer(Vec2::ZERO);
            self.next_decision = time + self.persona.reaction_time + random::between(0.0, 0.5);
        }
        if time >= self.next_decision && let Some(body) = run::player().and_then(Body::of) {
            self.next_decision = time + self.persona.reaction_time;
            self.choose(&body, time);
        }
        self.hands.act(time);
    }
}

impl GoalSeeker {
    fn choose(&mut self, body: &Body, time: f32) {
        let Persona { skill, reaction_time, curiosity, .. } = self.persona;
        let wanted = self.toward_goal(body, time);
        if body.is_airborne {
            return self.steer_in_the_air(body, wanted, time);
        }

        let detour_ended = self.detour.map_or(f32::MIN, |(_, until)| until);
        if run::stuck() && time > detour_ended + 1.0 {
            self.start_detour(time + random::between(0.8, 2.0));
            random::chance(0.4 + 0.5 * skill).then(|| self.hands.jump_at(time));
        } else if time > detour_ended && (self.goal.is_none() || random::chance(0.04 * curiosity)) {
            self.start_detour(time + 0.5 + curiosity);
        }
        let detour = self.detour.filter(|(_, until)| time < *until).map(|(heading, _)| heading);

        let wanted = detour.unwrap_or(wanted);
        let steered = (wanted + terrain::push_from_hazards(body, wanted, skill)).normalize_or(wanted);
        // Where the ground ends ahead, one that has any more of it to the side is preferred.
        let stride = body.speed * reaction_time;
        let heading = body.passable_heading(steered, wanted, stride, detour.is_none());
        let slip = random::between(-1.0, 1.0) * (WORST_AIM_DEGREES * (1.0 - skill)).to_radians();
        let obstacle = body.obstacle(heading, stride + body.lead(Obstacle::Hurdle));
        match obstacle {
            Some((distance, kind @ (Obstacle::Gap | Obstacle::Hurdle))) => {
                // Players line a jump up with more care than a walk.
                self.hands.steer(heading.rotate(Vec2::from_angle(slip / 3.0)));
                let late = random::between(-1.0, 1.0) * WORST_TIMING_SECONDS * (1.0 - skill);
                let delay = (distance - body.lead(kind)) / body.speed + late;
                if delay < reaction_time + WORST_TIMING_SECONDS {
                    self.hands.jump_at(time + delay.max(0.0));
                }
            }
            _ => self.hands.steer(heading.rotate(Vec2::from_angle(slip))),
        }
    }

    /// Lets go over ground that it would otherwise overshoot, and tries a second jump over none.
    fn steer_in_the_air(&mut self, body: &Body, wanted: Vec2, time: f32) {
        let heading = self.hands.heading().try_normalize().unwrap_or(wanted);
        if body.has_ground_at(Vec2::ZERO) {
            let overshoots = body.is_falling && !body.has_ground_at(heading * body.speed * self.persona.reaction_time);
            self.hands.steer(if overshoots { Vec2::ZERO } else { heading });
        } else if body.is_falling {
            self.hands.steer(heading);
            self.hands.jump_at(time);
        }
    }

    fn start_detour(&mut self, until: f32) {
        self.detour = Some((Vec2::from_angle(random::between(0.0, std::f32::consts::TAU)), until));
        self.way = Way::default();
    }

    /// Picks the nearest goal, and gives up when it has not come nearer for too long.
    fn toward_goal(&mut self, body: &Body, time: f32) -> Vec2 {
        let goals = run::goals().into_iter().filter_map(senses::look);
        let distance = |bounds: &playcrew_guest::Bounds| bounds.nearest(body.feet).distance(body.feet);
        let Some(goal) = goals.min_by(|a, b| distance(&a.bounds).total_cmp(&distance(&b.bounds))) else {
            self.goal = None;
            return self.hands.heading();
        };
        let spot = goal.bounds.centre().with_y(goal.bounds.min.y);
        let (next, remaining) = self.way.follow(body, spot, body.speed * self.persona.reaction_time);
        if self.goal != Some(goal.id) || remaining < self.best_distance - PROGRESS {
            (self.goal, self.best_distance, self.last_progress) = (Some(goal.id), remaining, time);
        } else if time - self.last_progress > self.persona.patience {
            run::end(Ending::Quit);
        }
        flat(next - body.feet).normalize_or_zero()
    }
}

export_policy!(GoalSeeker);

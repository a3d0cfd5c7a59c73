//! A bot that heads for the nearest goal, and gives up when it gets no nearer.

use playcrew_guest::policy::run::{self, Ending};
use playcrew_guest::policy::{Description, Persona, Policy, senses};
use playcrew_guest::{Bounds, Entity, Value, export_policy};
use steering::{Walker, flat};

/// Getting this much nearer counts as progress.
const PROGRESS: f32 = 0.5;

struct GoalSeeker {
    persona: Persona,
    walker: Walker,
    goal: Option<Entity>,
    best_distance: f32,
    last_progress: f32,
}

impl Policy for GoalSeeker {
    fn describe() -> Description {
        Description::new(
            "goal_seeker",
            "Heads for the nearest goal, keeps clear of hazards and jumps gaps.",
        )
    }

    fn start(persona: Persona, _options: &Value) -> Self {
        if run::goals().is_empty() {
            run::warn(
                "the level has no active entity tagged `goal` or `objective`, so the bot wanders",
            );
        }
        Self {
            persona,
            walker: Walker::new(persona),
            goal: None,
            best_distance: f32::INFINITY,
            last_progress: 0.0,
        }
    }

    fn decide(&mut self, time: f32) {
        if run::completed() {
            return run::end(Ending::Finished);
        }
        self.walker.play(time, |body, way| {
            let distance = |bounds: &Bounds| bounds.nearest(body.feet).distance(body.feet);
            let goal = run::goals()
                .into_iter()
                .filter_map(senses::look)
                .min_by(|a, b| distance(&a.bounds).total_cmp(&distance(&b.bounds)))?;
            let spot = goal.bounds.centre().with_y(goal.bounds.min.y);
            let (next, remaining) = way.follow(body, spot, body.speed * self.persona.reaction_time);
            if self.goal != Some(goal.id) || remaining < self.best_distance - PROGRESS {
                (self.goal, self.best_distance, self.last_progress) =
                    (Some(goal.id), remaining, time);
            } else if time - self.last_progress > self.persona.patience {
                run::end(Ending::Quit);
            }
            Some(flat(next - body.feet).normalize_or_zero())
        });
    }
}

export_policy!(GoalSeeker);

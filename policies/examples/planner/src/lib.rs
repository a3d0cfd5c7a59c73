//! A bot that tries random moves in a copy of the game, and plays the one that gets furthest.

use playcrew_guest::glam::Quat;
use playcrew_guest::policy::look_ahead::{self, Step};
use playcrew_guest::policy::{Description, Persona, Policy, routes, run, senses};
use playcrew_guest::{Value, Vec3, export_policy, random};

/// The steps that it has still to play.
struct Planner(Vec<Step>);

/// A run in about this direction, up to two jumps, and a rest.
fn random_move(way: Vec3) -> Vec<Step> {
    let direction = Quat::from_rotation_y(random::between(-1.2, 1.2).powi(3)) * way;
    let jump = Vec::from_iter(routes::abilities().jump);
    let ticks = |most: f32| random::between(1.0, most) as u32;
    let mut steps = vec![Step { ticks: ticks(25.0), direction, held: Vec::new() }];
    for _ in 0..random::between(0.0, 3.0) as u32 {
        steps.push(Step { ticks: ticks(25.0), direction, held: jump.clone() });
        steps.push(Step { ticks: ticks(20.0), direction, held: Vec::new() });
    }
    steps.push(Step { ticks: ticks(30.0), direction: Vec3::ZERO, held: Vec::new() });
    steps
}

fn best_move() -> Option<Vec<Step>> {
    let (feet, goal) = (routes::footing()?.feet, run::goals().into_iter().find_map(senses::look)?);
    let route = routes::find(&[goal.bounds], 0.5, &[])?;
    let corner = route.legs.iter().map(|it| it.end).find(|it| it.distance(feet) > 1.0);
    let target = corner.unwrap_or(goal.bounds.centre());
    let moves = (0..45).map(|_| random_move((target - feet).with_y(0.0).normalize_or_zero()));
    let scored = moves.filter_map(|steps| {
        let end =
            look_ahead::play(&steps).filter(|it| !it.died && (it.grounded || it.completed))?;
        let miss = (end.feet - target) * Vec3::new(1.0, 3.0, 1.0);
        Some((if end.completed { 0.0 } else { miss.length() }, steps))
    });
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

impl Policy for Planner {
    fn describe() -> Description {
        Description::new("planner", "Looks ahead before each move.")
    }

    fn start(_: Persona, _: &Value) -> Self {
        Self(Vec::new())
    }

    fn decide(&mut self, _time: f32) {
        if self.0.is_empty() {
            self.0 = best_move().unwrap_or_default();
        }
        if let Some(step) = self.0.first_mut() {
            step.give();
            step.ticks -= 1;
        }
        self.0.retain(|it| it.ticks > 0);
    }
}

export_policy!(Planner);

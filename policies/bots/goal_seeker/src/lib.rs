//! A bot that heads for the nearest goal, or for what its options name.

use playcrew_guest::policy::{Description, Navigator, Persona, Policy, Progress, run, senses};
use playcrew_guest::{Bounds, Entity, Value, Vec3, export_policy};

struct GoalSeeker {
    navigator: Navigator,
    point: Option<Vec3>,
    /// The entity of the `use` option.
    object: Option<Entity>,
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
        let (mut navigator, margin) = (Navigator::new(persona), Vec3::new(0.8, 2.0, 0.8));
        for Bounds { min, max } in avoided.map(|it| it.bounds) {
            navigator.avoid(Bounds { min: min - margin, max: max + margin.with_y(0.1) });
        }
        Self { navigator, point, object }
    }

    fn decide(&mut self, time: f32) {
        let progress = match (self.object, self.point) {
            _ if run::completed() => Progress::Done,
            (Some(object), _) => self.navigator.operate(object, time),
            (_, Some(point)) => self.navigator.go_to(point, time),
            _ => self.navigator.reach_goals(time),
        };
        progress.end_run();
    }
}

export_policy!(GoalSeeker);

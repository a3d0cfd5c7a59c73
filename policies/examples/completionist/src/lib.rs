//! A bot that takes every pickup that it can, and then goes to the goal.

use playcrew_guest::policy::{Description, Navigator, Persona, Policy, Progress, run};
use playcrew_guest::{Value, export_policy};

struct Bot(Navigator);

impl Policy for Bot {
    fn describe() -> Description {
        Description::new("completionist", "Takes every pickup, and then goes to the goal.")
    }

    fn start(persona: Persona, _options: &Value) -> Self {
        Self(Navigator::new(persona))
    }

    fn decide(&mut self, time: f32) {
        if self.0.collect(&run::pickups(), time) != Progress::Going {
            self.0.reach_goals(time);
        }
    }

    fn finish(&mut self) {
        run::record_metric("pickups_missed", run::pickups().len() as f64);
    }
}

export_policy!(Bot);

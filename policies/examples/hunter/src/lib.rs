//! A bot that walks up to the first enemy, and fires until it is dead.

use playcrew_guest::policy::run::{self, Ending, Finding, Severity};
use playcrew_guest::policy::{Description, Persona, Policy, input, senses};
use playcrew_guest::{Value, export_policy};

struct Hunter {
    range: f32,
    shots: u32,
}

impl Policy for Hunter {
    fn describe() -> Description {
        Description::new("hunter", "Shoots the first enemy.").option("range", 3.0, "Metres")
    }

    fn start(_: Persona, options: &Value) -> Self {
        Self { range: options.get("range").as_number().unwrap_or(3.0) as f32, shots: 0 }
    }

    fn decide(&mut self, time: f32) {
        if senses::events().iter().any(|event| event.name == "enemy_killed") {
            run::record_metric("shots", self.shots.into());
            if self.shots > 4 {
                Finding::new("difficulty", Severity::Low, "An enemy takes over four shots").file();
            }
            return run::end(Ending::Finished);
        }
        let Some(enemy) = senses::tagged("enemy").into_iter().find_map(senses::look) else {
            return;
        };
        let Some(here) = run::player().and_then(senses::position) else { return };
        let way = enemy.pose.position - here;
        if way.length() > self.range {
            input::set_action("move", way.x, -way.z, 1);
        } else if senses::vars(enemy.id).get("health").as_number() > Some(0.0)
            && time >= self.shots as f32 + 3.0
        {
            input::set_action("fire", 1.0, 0.0, 1);
            self.shots += 1;
        }
    }
}

export_policy!(Hunter);

//! A bot that walks up to each enemy and fires until it is dead, and then goes to the goal.

use playcrew_guest::policy::run::{self, Finding, Severity};
use playcrew_guest::policy::{Description, Navigator, Persona, Policy, input, routes, senses};
use playcrew_guest::{Value, export_policy};

struct Hunter {
    navigator: Navigator,
    range: f32,
    shots: u32,
}

impl Policy for Hunter {
    fn describe() -> Description {
        Description::new("hunter", "Shoots every enemy.").option("range", 3.0, "Metres")
    }

    fn start(persona: Persona, options: &Value) -> Self {
        let range = options.get("range").as_number().unwrap_or(3.0) as f32;
        Self { navigator: Navigator::new(persona), range, shots: 0 }
    }

    fn decide(&mut self, time: f32) {
        let is_alive = |id: &_| senses::vars(*id).get("health").as_number() > Some(0.0);
        let Some(enemy) = senses::tagged("enemy").into_iter().find(is_alive) else {
            self.navigator.reach_goals(time);
            return;
        };
        self.navigator.collect(&[enemy], time);
        let Some((me, there)) = routes::footing().zip(senses::position(enemy)) else { return };
        if me.feet.distance(there) < self.range && time >= self.shots as f32 + 3.0 {
            input::set_action("fire", 1.0, 0.0, 1);
            self.shots += 1;
        }
    }

    fn finish(&mut self) {
        run::record_metric("shots", self.shots.into());
        if self.shots > 4 {
            Finding::new("difficulty", Severity::Low, "The enemies take over four shots").file();
        }
    }
}

export_policy!(Hunter);

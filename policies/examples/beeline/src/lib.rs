//! A bot that walks straight at the goal, and reports where that gets it stuck.

use playcrew_guest::policy::run::{self, Ending, Finding, Severity};
use playcrew_guest::policy::{Description, Persona, Policy, input, senses};
use playcrew_guest::{Value, export_policy};

struct Bot {
    jumps: bool,
}

impl Policy for Bot {
    fn describe() -> Description {
        Description::new("beeline", "Walks straight at the goal.").option(
            "jumps",
            false,
            "Whether it hops all the way",
        )
    }

    fn start(_persona: Persona, options: &Value) -> Self {
        Self { jumps: options.get("jumps").as_bool() == Some(true) }
    }

    fn decide(&mut self, time: f32) {
        let here = run::player().and_then(senses::position);
        let goal = run::goals().into_iter().find_map(senses::position);
        let Some((here, goal)) = here.zip(goal) else { return run::end(Ending::Finished) };

        let way = (goal - here).with_y(0.0).normalize_or_zero();
        input::set_action("move", way.x, -way.z, 1);
        if self.jumps && time.fract() < 0.1 {
            input::set_action("jump", 1.0, 0.0, 1);
        }
        if run::stuck() {
            Finding::new("clarity", Severity::Low, "The straight way to the goal is blocked")
                .at(here)
                .file();
            run::end(Ending::Quit);
        }
    }
}

export_policy!(Bot);

//! A bot that walks and performs links, and reports the tightest one.

use playcrew_guest::glam::Vec3Swizzles;
use playcrew_guest::policy::links::{self, Leg, Outcome};
use playcrew_guest::policy::run::{self, Ending};
use playcrew_guest::policy::{Description, Persona, Policy, routes, senses, steering};
use playcrew_guest::{Value, export_policy};

struct Pathfinder {
    legs: Vec<Leg>,
    is_performing: bool,
    tightest: f32,
}

impl Policy for Pathfinder {
    fn describe() -> Description {
        Description::new("pathfinder", "Reports the tightest move on the way to the goal.")
    }

    fn start(_: Persona, _: &Value) -> Self {
        Self { legs: Vec::new(), is_performing: false, tightest: 1.0 }
    }

    fn decide(&mut self, _time: f32) {
        let goal = run::goals().into_iter().find_map(senses::look);
        let Some((at, goal)) = routes::footing().zip(goal) else {
            return run::end(Ending::Finished);
        };
        if self.is_performing {
            self.is_performing = links::perform(0.0) == Outcome::Going;
            return;
        }
        let Some(leg) = self.legs.first() else {
            self.legs = links::find(&[goal.bounds], 0.5, &[]).map_or(Vec::new(), |it| it.legs);
            return;
        };
        let way = (if leg.link.is_some() { leg.plain.start } else { leg.plain.end } - at.feet).xz();
        steering::steer((4.0 * way).clamp_length_max(1.0));
        if way.length() < 0.05
            && let Some(id) = self.legs.remove(0).link
        {
            self.tightest = self.tightest.min(links::get(id).map_or(1.0, |it| it.timing_tolerance));
            run::record_metric("tightest", self.tightest.into());
            links::begin(id, &[]);
            self.is_performing = true;
        }
    }
}

export_policy!(Pathfinder);

//! Serves the `navigator` import, for bots that are not written in Rust. The host starts it as a
//! policy, and tells it the tick before each call.

use playcrew_guest::instance::Slot;
use playcrew_guest::policy::{Description, Navigator, Persona, Policy, Progress};
use playcrew_guest::{Value, export_policy};

use bindings::exports::playcrew::guest::navigator as wit;

mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "navigation",
        with: { "playcrew:guest/types@0.1.0": playcrew_guest::shared::wit::types },
    });
}

/// With the time of the coming tick.
static NAVIGATOR: Slot<(Navigator, f32)> = Slot::empty();

struct Server;

impl Policy for Server {
    fn describe() -> Description {
        Description::new("navigator", "Plays for another bot.")
    }

    fn start(persona: Persona, _options: &Value) -> Self {
        NAVIGATOR.put((Navigator::new(persona), 0.0));
        Self
    }

    fn decide(&mut self, time: f32) {
        NAVIGATOR.with(|it| it.1 = time);
    }
}

fn step(how: impl FnOnce(&mut Navigator, f32) -> Progress) -> wit::Progress {
    match NAVIGATOR.with(|(navigator, time)| how(navigator, *time)) {
        Progress::Going => wit::Progress::Going,
        Progress::Done => wit::Progress::Done,
        Progress::GaveUp => wit::Progress::GaveUp,
    }
}

impl wit::Guest for Server {
    fn collect(things: Vec<wit::Entity>) -> wit::Progress {
        step(|it, time| it.collect(&things, time))
    }

    fn reach_goals() -> wit::Progress {
        step(Navigator::reach_goals)
    }

    fn go_to(point: wit::Vec3) -> wit::Progress {
        step(|it, time| it.go_to(point.into(), time))
    }

    fn operate(thing: wit::Entity) -> wit::Progress {
        step(|it, time| it.operate(thing, time))
    }
}

export_policy!(Server);
bindings::export!(Server with_types_in bindings);

//! Game scripts in Rust: implement [`Behavior`] and name the type in
//! [`export_behavior!`](crate::export_behavior).

#[doc(hidden)]
pub mod scripts;

use crate::{Entity, Value};

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../wit",
        world: "behavior",
        skip: ["save", "restore"],
        pub_export_macro: true,
        export_macro_name: "export_behavior_bindings",
        with: {
            "playcrew:guest/types@0.1.0": crate::shared::wit::types,
            "playcrew:guest/random@0.1.0": crate::shared::wit::random,
            "playcrew:guest/log@0.1.0": crate::shared::wit::log,
        },
    });
}

pub use bindings::Moment;
pub use bindings::playcrew::guest::{clock, controls, events, physics, report, scene};
pub use events::Happening;

/// How many happenings wait for a script while the game is paused. Older ones are dropped.
pub const MAX_HELD: usize = 256;

impl events::Event {
    pub fn data(&self) -> Value {
        Value::from_atoms(self.payload.clone())
    }
}

/// Each entity that uses the component gets one.
pub trait Behavior: Sized + 'static {
    fn attach(me: Entity) -> Self;

    /// Called for each event, contact and input, before `tick`.
    fn on(&mut self, _me: Entity, _happening: &Happening) {}

    fn tick(&mut self, _me: Entity, _now: Moment) {}

    /// Called before a frame is shown. What it does to the scene is undone afterwards.
    fn display(&self, _me: Entity, _now: Moment) {}
}

/// An entity's var, shared with its other scripts. `Value::None` if it has none.
pub fn var(id: Entity, name: &str) -> Value {
    scene::var(id, name).ok().flatten().map(Value::from_atoms).unwrap_or_default()
}

pub fn set_var(id: Entity, name: &str, value: impl Into<Value>) -> Result<(), String> {
    scene::set_var(id, name, &value.into().to_atoms())
}

/// Queues an event for the next tick, for `target` or for everyone.
pub fn emit(me: Entity, name: &str, payload: &Value, target: Option<Entity>) -> Result<(), String> {
    events::emit(
        &events::Event { name: name.into(), sender: Some(me), payload: payload.to_atoms() },
        target,
    )
}

/// Makes a type that implements [`Behavior`] this component's script.
#[macro_export]
macro_rules! export_behavior {
    ($script:ty) => {
        const _: () = {
            use $crate::Entity;
            use $crate::behavior::bindings::{self, Delivery, Moment, TestProgress, Turn};
            use $crate::behavior::scripts::Scripts;
            use $crate::instance::Slot;

            static SCRIPTS: Slot<Scripts<$script>> = Slot::holding(Scripts::EMPTY);

            struct Exports;

            impl bindings::Guest for Exports {
                fn attach(id: Entity, script: u32, _: String, _: Option<bindings::Value>) -> bool {
                    $crate::instance::report_panics();
                    SCRIPTS.with(|scripts| scripts.attach(id, script));
                    false
                }

                fn detach(id: Entity, script: Option<u32>) {
                    SCRIPTS.with(|scripts| scripts.detach(id, script));
                }

                fn tick(now: Moment, order: Vec<Turn>, deliveries: Vec<Delivery>) {
                    SCRIPTS.with(|scripts| scripts.tick(now, &order, &deliveries));
                }

                fn display(now: Moment, order: Vec<Turn>) {
                    SCRIPTS.with(|scripts| scripts.display(now, &order));
                }

                fn inspect(_: Entity, _: u32) -> bindings::Value {
                    Vec::new()
                }

                // It declined the vars and has no tests, so the host calls none of these.
                fn read_vars(_: Entity, _: Option<String>) -> bindings::Value {
                    Vec::new()
                }

                fn write_var(_: Entity, _: String, _: bindings::Value) {}

                fn run_test(_: Entity, _: u32, _: u32, _: Moment) -> TestProgress {
                    TestProgress { ended: true, expectations: 0 }
                }
            }

    bindings::export_behavior_bindings!(Exports with_types_in bindings);
        };
    };
}

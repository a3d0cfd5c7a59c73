//! Game scripts in Rust: implement [`Behavior`] and name the type in
//! [`export_behavior!`](crate::export_behavior).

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
pub use bindings::playcrew::guest::{controls, events, physics, report, scene};
pub use events::Happening;

/// Each entity that uses the component gets one.
pub trait Behavior: Sized + 'static {
    fn attach(me: Entity) -> Self;

    /// Called for each event, contact and input, before `tick`.
    fn on(&mut self, _me: Entity, _happening: &Happening) {}

    fn tick(&mut self, _me: Entity, _now: Moment) {}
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
            use ::std::collections::BTreeMap;
            use $crate::Entity;
            use $crate::behavior::{Behavior, Moment, bindings};

            static ALL: $crate::instance::Slot<BTreeMap<Entity, $script>> =
                $crate::instance::Slot::holding(BTreeMap::new());
            struct Exports;

            impl bindings::Guest for Exports {
                fn attach(id: Entity, _: u32, _: String, _: Option<bindings::Value>) -> bool {
                    $crate::instance::report_panics();
                    ALL.with(|all| all.insert(id, <$script as Behavior>::attach(id)));
                    false
                }

                fn detach(id: Entity) {
                    ALL.with(|all| all.remove(&id));
                }

                fn tick(now: Moment, order: Vec<Entity>, deliveries: Vec<bindings::Delivery>) {
                    ALL.with(|all| {
                        for id in order {
                            let Some(script) = all.get_mut(&id) else { continue };
                            for delivery in
                                deliveries.iter().filter(|it| it.target.is_none_or(|to| to == id))
                            {
                                Behavior::on(script, id, &delivery.what);
                            }
                            Behavior::tick(script, id, now);
                        }
                    });
                }

                // It declined the vars and has no tests, so the host calls none of these.
                fn read_vars(_: Entity) -> bindings::Value {
                    Vec::new()
                }

                fn write_var(_: Entity, _: String, _: bindings::Value) {}

                fn run_test(_: u32, _: u32, _: Moment) -> bool {
                    true
                }
            }

    bindings::export_behavior_bindings!(Exports with_types_in bindings);
        };
    };
}

//! Playtest bots: implement [`Policy`] and name the type in [`export_policy!`](crate::export_policy).

#[doc(hidden)]
pub mod briefing;
pub mod follower;
pub mod input;
pub mod links;
pub mod look_ahead;
mod navigator;
pub mod routes;
pub mod run;
pub mod senses;
pub mod steering;

use crate::Value;

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../wit",
        world: "briefed-bot",
        skip: ["save", "restore"],
        pub_export_macro: true,
        export_macro_name: "export_policy_bindings",
        with: {
            "playcrew:guest/types@0.1.0": crate::shared::wit::types,
            "playcrew:guest/random@0.1.0": crate::shared::wit::random,
            "playcrew:guest/log@0.1.0": crate::shared::wit::log,
        },
    });
}

pub use bindings::{Description, Persona};
pub use navigator::{Navigator, Progress};

pub const TICKS_PER_SECOND: f32 = 60.0;

/// A bot. Each run gets a fresh one.
pub trait Policy: Sized + 'static {
    fn describe() -> Description;

    /// `options` is a map that has every described option.
    fn start(persona: Persona, options: &Value) -> Self;

    /// Called before each tick, with the seconds since the run began. Look
    /// through [`senses`] and [`routes`], act through [`input`] and report through [`run`].
    fn decide(&mut self, time: f32);

    /// Called once after the last tick, however the run ended. It may still record and file.
    fn finish(&mut self) {}
}

impl Description {
    pub fn new(name: &str, summary: &str) -> Self {
        Self { name: name.into(), summary: summary.into(), options: Vec::new() }
    }

    /// Declares a key of the playtest's `options`.
    pub fn option(mut self, name: &str, default: impl Into<Value>, summary: &str) -> Self {
        let default = default.into().to_atoms();
        self.options.push(bindings::Setting {
            name: name.into(),
            summary: summary.into(),
            default,
        });
        self
    }
}

/// Makes a type that implements [`Policy`] this component's bot.
#[macro_export]
macro_rules! export_policy {
    ($bot:ty) => {
        const _: () = {
            use $crate::policy::{Policy, bindings};

            static BOT: $crate::instance::Slot<$bot> = $crate::instance::Slot::empty();
            struct Exports;

            impl bindings::Guest for Exports {
                fn describe() -> bindings::Description {
                    $crate::instance::report_panics();
                    <$bot as Policy>::describe()
                }

                fn start(persona: bindings::Persona, options: bindings::Value) {
                    $crate::instance::report_panics();
                    BOT.put(<$bot as Policy>::start(persona, &$crate::Value::from_atoms(options)));
                }

                fn decide(tick: u32) {
                    BOT.with(|bot| {
                        Policy::decide(bot, tick as f32 / $crate::policy::TICKS_PER_SECOND)
                    });
                }

                fn decide_briefed(
                    tick: u32,
                    footing: Option<bindings::Stance>,
                    completed: bool,
                    deaths: u32,
                ) {
                    $crate::policy::briefing::Briefing { footing, completed, deaths }
                        .hold_during(|| Self::decide(tick));
                }

                fn finish() {
                    BOT.with(Policy::finish);
                }
            }

    bindings::export_policy_bindings!(Exports with_types_in bindings);
        };
    };
}

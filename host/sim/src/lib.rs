//! Advances a level one fixed tick at a time: input, scripts, characters, bodies, triggers.
//! Knows nothing of bots, reports or the studio, and writes no files.

mod clock;
mod directory;
mod editing;
mod events;
mod gesture;
mod hosting;
mod input;
mod level;
mod message;
mod nav_layout;
mod navigation;
mod packing;
mod physics;
mod process;
mod scripts;
mod settling;
mod spawning;
mod stage;
mod testing;
pub mod wander;
mod world;

pub use clock::Clock;
pub use gesture::Gesture;
pub use input::{Gamepad, Input};
pub use level::Level;
pub use message::{Message, MessageKind};
pub use navigation::NavPath;
pub use physics::{ColliderKind, Filter, Hit, Physics, Puppet, Solid, Volume};
pub use playcrew_sandbox::Random;
pub use playcrew_sandbox::behavior::Event;
pub use playcrew_wander::{
    Compiled, Diagnostic, InputName, Outline, Param, Severity, format, signatures,
};
pub use scripts::Script;
pub use stage::Stage;
pub use testing::{TestOutcome, Testbed};
pub use world::{Snapshot, World};

pub const TICKS_PER_SECOND: u32 = 60;
pub const DT: f32 = 1.0 / TICKS_PER_SECOND as f32;

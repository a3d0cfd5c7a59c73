//! Our own engine. It advances a level one fixed tick at a time: input, scripts, characters,
//! bodies, triggers. Knows nothing of bots, reports or the studio, and writes no files.

mod clock;
mod errors;
mod events;
mod game;
mod index;
mod level;
mod physics;
mod scripts;
mod state;
mod testing;
pub mod wander;
mod world;

pub use clock::Clock;
pub use level::Level;
pub use physics::{ColliderKind, Filter, Physics, Volume};
pub use playcrew_wander::{Compiled, Diagnostic, Outline, Param, Severity, format, signatures};
pub use scripts::Script;
pub use state::{NavPath, WorldState};
pub use testing::{TestOutcome, Testbed};
pub use world::{World, WorldSnapshot};

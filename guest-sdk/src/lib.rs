//! Write Playcrew guests in Rust: one trait and one macro for each world.

pub mod behavior;
#[cfg(target_arch = "wasm32")]
mod heap;
#[doc(hidden)]
pub mod instance;
pub mod loops;
pub mod policy;
pub mod random;
#[doc(hidden)]
pub mod shared;
mod value;

pub use glam::{self, Vec2, Vec3};
pub use shared::{Bounds, Color, Entity, Hit, Pose};
pub use value::Value;

/// Adds a line to this guest's log.
pub fn log(text: impl AsRef<str>) {
    shared::wit::log::write(text.as_ref());
}

//! The program as its users meet it. The ignored tests need the WebAssembly target or other
//! programs, or are slow, and `tests/run` runs them.

mod bad_input;
mod bodies;
mod character;
mod components;
mod dressing;
mod editing;
mod game;
mod importing;
mod large;
mod loops;
#[cfg(target_os = "linux")]
mod memory;
mod merging;
mod picture;
mod playtests;
mod rendering;
mod rights;
mod scale;
mod setup;
mod simulation;
mod studio;
mod wander;
mod window;

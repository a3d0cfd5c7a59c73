//! The program as its users meet it. The ignored tests need the WebAssembly target, and
//! `tests/run` runs them.

mod bad_input;
mod bodies;
mod character;
mod components;
mod editing;
mod game;
mod large;
mod loops;
mod merging;
mod playtests;
mod rights;
mod scale;
mod setup;
mod simulation;
mod studio;
mod wander;

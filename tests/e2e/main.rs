//! The program as its users meet it. The ignored tests need the WebAssembly target or other
//! programs, or are slow, and `tests/run` runs them.

mod audits;
mod bad_input;
mod blender;
mod bodies;
mod bots;
mod character;
mod components;
#[cfg(target_os = "linux")]
mod crashes;
mod crushing;
mod downloads;
mod dressing;
mod editing;
mod game;
mod gates;
mod generated;
mod hazards;
mod history;
mod importing;
mod large;
mod loop_files;
mod loops;
mod measuring;
#[cfg(target_os = "linux")]
mod memory;
mod merging;
mod navigation;
mod outcomes;
mod own_measures;
mod picture;
mod playtests;
mod prefabs;
mod released;
mod rendering;
mod replays;
mod rights;
mod scale;
mod setup;
mod shards;
mod shipping;
mod simulation;
mod stress;
mod studio;
mod terminal;
mod tuning;
mod verdicts;
mod wander;
mod window;

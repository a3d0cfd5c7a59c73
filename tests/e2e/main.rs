//! End-to-end tests, which use the program as its users do. The ignored ones are slow, or need the
//! WebAssembly target, other programs or the external levels. `tests/run` runs them too.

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
mod editing;
mod external_levels;
mod finding_measures;
mod game;
mod gates;
mod generated;
mod godot;
mod hazards;
mod history;
mod ignored_arguments;
mod importing;
mod large;
mod links;
mod loop_files;
mod loops;
mod measuring;
#[cfg(target_os = "linux")]
mod memory;
mod merging;
mod moves;
mod navigation;
mod outcomes;
mod picture;
mod playtests;
mod prefabs;
mod released;
mod rendering;
mod replays;
mod reviews;
mod rights;
mod scale;
mod scene_tools;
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
mod write_back;

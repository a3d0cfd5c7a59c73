//! Walkable surfaces and paths from triangles. Knows nothing of scenes, jumps or moving things.
//!
//! A surface is a grid of spots, and a spot is one floor level of one cell. Spots are grouped into
//! patches of at most one tile. A search first crosses the level by patches, and then looks at spots
//! only along that corridor.

mod build;
mod floors;
mod patches;
mod paths;
mod search;
mod solids;
mod surface;
mod threads;

pub use build::Ground;
pub use paths::Corner;
pub use search::Search;
pub use surface::{Patch, PatchId, Spot, Surface, TILE, Walker};

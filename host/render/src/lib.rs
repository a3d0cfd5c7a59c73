//! Scene to pixels, on a graphics adapter or without one, and rays among what is drawn.
//! Knows nothing of physics or scripts, and writes no files.

mod assets;
mod canvas;
mod frame;
mod gpu;
mod preview;
mod rays;
mod renderer;
mod sky;
mod texture;
mod view;
mod visible;

pub use assets::RenderAssets;
pub use canvas::{Canvas, Rgba};
pub use frame::{RenderScene, Shot};
pub use rays::{MeshHit, Meshes};
pub use renderer::Renderer;
pub use view::{Lens, Orbit, View};
pub use visible::VisibleEntity;

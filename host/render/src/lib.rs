//! Scene to pixels, on a graphics adapter or without one, and rays among what is drawn.
//! Knows nothing of physics or scripts, and writes no files.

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
mod wardrobe;

pub use canvas::{Canvas, Ink};
pub use frame::{Set, Shot};
pub use rays::{MeshHit, Meshes};
pub use renderer::Renderer;
pub use view::{Lens, Orbit, View};
pub use visible::Sighting;
pub use wardrobe::Wardrobe;

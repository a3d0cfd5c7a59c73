//! Pictures and pages of results. Sees a game only through the `Game` trait, and runs no bots.

mod heatmap;
pub mod junit;
mod map;
mod page;
mod plot;
mod screenshots;
pub mod views;

pub use heatmap::Heatmap;
pub use page::Pictures;
pub use plot::plot;
pub use screenshots::{ScreenshotOptions, add_screenshots, frame_cost};

//! Pictures and pages of results. Sees a game only through the `Game` trait, and runs no bots.

mod heatmap;
pub mod junit;
mod map;
mod page;
mod plot;
mod proof;
mod review_page;
mod screenshots;
pub mod views;

pub use heatmap::Heatmap;
pub use page::Pictures;
pub use plot::plot;
pub use proof::proof_in_words;
pub use review_page::{ReviewPage, Version};
pub use screenshots::{ScreenshotOptions, add_screenshots, frame_cost};

//! The flags that `playcrew play` shares with a built game.

use std::path::PathBuf;

use clap::{Args, value_parser};
use playcrew_scene::Quality;
use playcrew_window::Display;

#[derive(Args)]
#[command(next_help_heading = "The window")]
pub struct WindowArgs {
    /// [default: the game's]
    #[arg(long, value_parser = value_parser!(u32).range(64..=8192))]
    width: Option<u32>,
    /// [default: the game's]
    #[arg(long, value_parser = value_parser!(u32).range(64..=8192))]
    height: Option<u32>,
    /// Fill the screen
    #[arg(long)]
    fullscreen: bool,
    /// low, medium, high or ultra
    #[arg(long, value_parser = |name: &str| serde_json::from_value::<Quality>(name.into()))]
    quality: Option<Quality>,
    /// Quit after this long
    #[arg(long, value_parser = crate::common::seconds, allow_negative_numbers = true)]
    seconds: Option<f64>,
    /// Save a frame, and quit
    #[arg(long, value_name = "PNG")]
    capture: Option<PathBuf>,
    /// Which frame is captured
    #[arg(long, default_value_t = 90)]
    frames: u32,
}

impl WindowArgs {
    pub fn display(self) -> Display {
        let Self { width, height, fullscreen, quality, seconds, capture, frames } = self;
        Display { width, height, fullscreen, quality, seconds, capture, frames }
    }
}

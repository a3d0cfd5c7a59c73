//! The flags that `playcrew play` shares with a built game.

use std::path::PathBuf;

use clap::{Args, value_parser};
use playcrew_scene::{GameSettings, Quality};

#[derive(Args, Clone)]
#[command(next_help_heading = "The window")]
pub struct Showing {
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
    #[arg(long, value_parser = crate::cli::seconds, allow_negative_numbers = true)]
    pub seconds: Option<f64>,
    /// Save a frame, and quit
    #[arg(long, value_name = "PNG")]
    pub capture: Option<PathBuf>,
    /// Which frame is captured
    #[arg(long, default_value_t = 90)]
    pub frames: u32,
}

impl Showing {
    pub fn apply(&self, settings: &mut GameSettings) {
        let window = &mut settings.window;
        (window.width, window.height) =
            (self.width.unwrap_or(window.width), self.height.unwrap_or(window.height));
        window.fullscreen |= self.fullscreen;
        settings.quality = self.quality.unwrap_or(settings.quality);
        // Nobody is there to give it the focus.
        if self.capture.is_some() || self.seconds.is_some() {
            settings.pause_on_focus_loss = Some(false);
        }
    }
}

//! What to play, and how to show it.

use std::path::PathBuf;

use playcrew_scene::{GameSettings, Quality};
use playcrew_studio::PlaytestId;

pub struct Options {
    /// Starts with the camera behind the player, even if the scene has its own.
    pub follow_camera: bool,
    /// `None` takes the scene's.
    pub seed: Option<u64>,
    /// Stores the play as a playtest.
    pub record: bool,
    pub replay: Option<StoredRun>,
    /// A built game neither reloads nor switches its camera.
    pub is_built_game: bool,
    pub display: Display,
    /// Shows one line to whoever started the game.
    pub log: fn(&str),
}

#[derive(Clone, Copy)]
pub struct StoredRun {
    pub playtest: PlaytestId,
    /// Counts from 0.
    pub run: usize,
    /// Plays its input on the scene as it is now, and not on the stored one.
    pub on_current_scene: bool,
}

/// Overrides of the game's window settings, and when to quit unattended.
pub struct Display {
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub fullscreen: bool,
    pub quality: Option<Quality>,
    /// Quits after this long.
    pub seconds: Option<f64>,
    /// Saves the last frame here, and quits after `frames` frames at the latest.
    pub capture: Option<PathBuf>,
    pub frames: u32,
}

impl Display {
    pub(crate) fn apply(&self, settings: &mut GameSettings) {
        let window = &mut settings.window;
        window.width = self.width.unwrap_or(window.width);
        window.height = self.height.unwrap_or(window.height);
        window.fullscreen |= self.fullscreen;
        settings.quality = self.quality.unwrap_or(settings.quality);
        // An unattended window may never get the focus.
        if self.capture.is_some() || self.seconds.is_some() {
            settings.pause_on_focus_loss = Some(false);
        }
    }
}

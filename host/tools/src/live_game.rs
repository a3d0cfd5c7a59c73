//! One caller's running copy of the game.

use std::collections::VecDeque;

use playcrew_game::{DT, TICKS_PER_SECOND};
use playcrew_project::{Code, Error, ProjectPath, Result, json};
use playcrew_scene::{Editor, Inputs};
use playcrew_sim::{Level, World};
use serde_json::Value as Json;

use crate::client::Client;
use crate::sim_input::SimInput;

const KEPT_MESSAGES: usize = 500;

#[derive(Default)]
pub(crate) struct LiveGame {
    /// `None` while editing.
    running: Option<(ProjectPath, World)>,
    pub is_paused: bool,
    /// Input given before play began.
    pub waiting: Vec<SimInput>,
    pub log: VecDeque<Json>,
    /// `None` frames the whole scene.
    pub camera: Option<playcrew_render::Orbit>,
}

pub fn in_play(action: &str) -> Error {
    Code::InvalidState
        .error(format!("cannot {action} in play"))
        .hint("stop first, with `sim_control`")
}

fn display_until_next_tick(world: &mut World, hertz: f64) {
    let seconds = |tick: u32| f64::from(tick) / f64::from(TICKS_PER_SECOND);
    let (now, frames_by) = (world.state.frame, |tick| (seconds(tick) * hertz).ceil() as u64);
    for frame in frames_by(now)..frames_by(now + 1) {
        world.display((frame as f64 / hertz - seconds(now)) as f32, hertz.recip() as f32);
    }
}

impl LiveGame {
    pub fn world(&mut self) -> Option<&mut World> {
        self.running.as_mut().map(|(_, world)| world)
    }

    /// Starts the game, paused, unless it is running already.
    pub fn begin(&mut self, load: impl FnOnce() -> Result<Level>) -> Result<&mut World> {
        let running = match self.running.take() {
            Some(running) => running,
            None => {
                let level = load()?;
                let mut world = World::new(&level, level.state.scene.seed);
                std::mem::take(&mut self.waiting)
                    .iter()
                    .try_for_each(|input| input.apply(&mut world.state))?;
                self.is_paused = true;
                (level.path, world)
            }
        };
        Ok(&mut self.running.insert(running).1)
    }

    pub fn stop(&mut self) {
        (self.running, self.waiting) = (None, Vec::new());
    }

    /// Runs ticks of a game that has begun, and returns the latest script messages.
    pub fn step(
        &mut self,
        client: &dyn Client,
        ticks: u32,
        display_hz: Option<f64>,
    ) -> Result<Vec<Json>> {
        let Some(world) = self.world() else { return Ok(Vec::new()) };
        let mut logged = VecDeque::new();
        for _ in 0..ticks {
            if client.is_cancelled() {
                return Err(Code::Cancelled
                    .error(format!("stepping was cancelled at frame {}", world.state.frame)));
            }
            world.step();
            if let Some(hertz) = display_hz {
                display_until_next_tick(world, hertz);
            }
            logged.extend(world.state.messages.drain(..));
            logged.drain(..logged.len().saturating_sub(KEPT_MESSAGES));
        }
        let logged: Vec<_> = logged.into_iter().map(json::to_value).collect();
        self.log.extend(logged.iter().cloned());
        self.log.drain(..self.log.len().saturating_sub(KEPT_MESSAGES));
        Ok(logged)
    }

    pub fn state(&self) -> &'static str {
        match self.running {
            None => "editing",
            Some(_) if self.is_paused => "paused",
            Some(_) => "playing",
        }
    }

    pub fn frame(&self) -> u32 {
        self.running.as_ref().map_or(0, |(_, world)| world.state.frame)
    }

    /// The game's own time, which stops while the game is paused.
    pub fn time(&self) -> f64 {
        json::round(self.running.as_ref().map_or(0.0, |(_, world)| world.state.clock.time), 4)
    }

    pub fn unscaled_time(&self) -> f64 {
        json::round(self.frame() as f32 * DT, 4)
    }

    /// An editor for the running scene, or `None` while editing.
    pub fn editor(&mut self) -> Option<Editor> {
        self.running
            .as_mut()
            .map(|(path, world)| Editor::of_scene(path.clone(), world.current_scene()))
    }

    pub fn adopt(&mut self, editor: &Editor, inputs: &mut Inputs) -> Result<()> {
        self.running.as_mut().map_or(Ok(()), |(path, world)| {
            world.apply_edits(editor.scene().clone(), path.as_str(), inputs)
        })
    }
}

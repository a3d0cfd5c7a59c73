//! One caller's running copy of the game.

use std::collections::VecDeque;

use playcrew_project::{Code, Error, ProjectPath, Result, json};
use playcrew_scene::{Editor, Inputs};
use playcrew_sim::{DT, Stage, TICKS_PER_SECOND, World};
use serde_json::Value as Json;

use super::input::SimInput;
use crate::bench::{Call, locked};

const KEPT_MESSAGES: usize = 500;

#[derive(Default)]
pub(crate) struct Play {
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
    let (now, frames_by) = (world.stage.frame, |tick| (seconds(tick) * hertz).ceil() as u64);
    for frame in frames_by(now)..frames_by(now + 1) {
        world.display((frame as f64 / hertz - seconds(now)) as f32, hertz.recip() as f32);
    }
}

impl Play {
    pub fn world(&mut self) -> Option<&mut World> {
        self.running.as_mut().map(|(_, world)| world)
    }

    /// Begins play, paused, unless it is under way.
    pub fn begin(&mut self, call: &Call) -> Result<&mut World> {
        let running = match self.running.take() {
            Some(running) => running,
            None => {
                let level = call.bench.level()?;
                let mut world = World::new(&level, level.stage.scene.seed);
                std::mem::take(&mut self.waiting)
                    .iter()
                    .try_for_each(|input| input.apply(&mut world.stage))?;
                self.is_paused = true;
                (level.path, world)
            }
        };
        Ok(&mut self.running.insert(running).1)
    }

    pub fn stop(&mut self) {
        (self.running, self.waiting) = (None, Vec::new());
    }

    /// Runs the ticks, and returns the last of what scripts said.
    pub fn step(&mut self, call: &Call, ticks: u32, display_hz: Option<f64>) -> Result<Vec<Json>> {
        let (world, mut said) = (self.begin(call)?, VecDeque::new());
        for _ in 0..ticks {
            if call.client.is_cancelled() {
                return Err(Code::Cancelled
                    .error(format!("stepping was cancelled at frame {}", world.stage.frame)));
            }
            world.step();
            display_hz.inspect(|hertz| display_until_next_tick(world, *hertz));
            said.extend(world.stage.messages.drain(..));
            said.drain(..said.len().saturating_sub(KEPT_MESSAGES));
        }
        let said: Vec<_> = said.into_iter().map(json::to_value).collect();
        self.log.extend(said.iter().cloned());
        self.log.drain(..self.log.len().saturating_sub(KEPT_MESSAGES));
        Ok(said)
    }

    pub fn state(&self) -> &'static str {
        match self.running {
            None => "editing",
            Some(_) if self.is_paused => "paused",
            Some(_) => "playing",
        }
    }

    pub fn frame(&self) -> u32 {
        self.running.as_ref().map_or(0, |(_, world)| world.stage.frame)
    }

    /// The game's own, which a pause stops.
    pub fn time(&self) -> f64 {
        json::round(self.running.as_ref().map_or(0.0, |(_, world)| world.stage.clock.time), 4)
    }

    pub fn unscaled_time(&self) -> f64 {
        json::round(self.frame() as f32 * DT, 4)
    }

    /// For the live scene. `None` while editing.
    pub fn editor(&mut self) -> Option<Editor> {
        self.running.as_mut().map(|(path, world)| Editor::of_scene(path.clone(), world.scene_now()))
    }

    pub fn adopt(&mut self, editor: &Editor, inputs: &mut Inputs) -> Result<()> {
        self.running.as_mut().map_or(Ok(()), |(path, world)| {
            world.adopt(editor.scene().clone(), path.as_str(), inputs)
        })
    }
}

impl Call<'_> {
    /// The scene as this caller sees it: live in play, else as it is stored.
    pub fn look(&self) -> Result<Editor> {
        let live = locked(&self.play()).editor();
        live.map_or_else(|| Editor::open(self.bench.scene()?), Ok)
    }

    /// As [`look`](Self::look), with physics.
    pub fn stage(&self) -> Result<Stage> {
        let live = locked(&self.play()).world().map(|world| world.stage.clone());
        live.map_or_else(|| self.bench.level().map(|level| level.stage), Ok)
    }

    pub fn require_editing(&self, action: &str) -> Result<()> {
        if locked(&self.play()).running.is_some() { Err(in_play(action)) } else { Ok(()) }
    }
}

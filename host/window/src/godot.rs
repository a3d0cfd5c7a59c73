//! Shows a stored run of a Godot game in Godot's own window.

use std::sync::Arc;
use std::time::{Duration, Instant};

use playcrew_game::DT;
use playcrew_godot::Level;
use playcrew_playtest::{Attempt, TestLevel};
use playcrew_project::Result;
use playcrew_results::{Config, Replay, Run};

pub fn watch(level: &Level, config: Config, replay: &Replay) -> Result<Run> {
    let tested = TestLevel::new(Arc::new(level.clone()), config)?;
    let (mut attempt, began) =
        (Attempt::in_session(&tested, level.in_a_window(replay.seed)?, replay)?, Instant::now());
    while attempt.tick() < replay.ticks && !attempt.run().player_lost {
        attempt.step();
        let due = Duration::from_secs_f32(attempt.tick() as f32 * DT);
        std::thread::sleep(due.saturating_sub(began.elapsed()));
    }
    Ok(attempt.finish().0)
}

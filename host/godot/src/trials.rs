//! What is tried on a game before bots play it.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use playcrew_game::{Observation, Session, TICKS_PER_SECOND};
use playcrew_project::{Code, Result};
use playcrew_scene::InputEvent;

use crate::engine::Engine;
use crate::protocol::{Input, KEY_PREFIX};
use crate::session::GodotSession;
use crate::view::{PLAYER, View};

const TAP_TICKS: u32 = 3;
/// Inputs are tried this many metres over the start, to see whether they send the player back.
const AWAY: f32 = 6.0;
const HOLD_TICKS: u32 = 12;
const REPEAT_TICKS: u32 = 4 * TICKS_PER_SECOND;

fn hold(session: &mut GodotSession, input: &Input, ticks: u32) {
    let (press, release) = match input.name.strip_prefix(KEY_PREFIX) {
        Some(key) => (InputEvent::Hold(key.into()), InputEvent::Release(key.into())),
        None => {
            let name = input.name.to_string();
            (InputEvent::Action(name.clone(), Vec2::X, ticks), InputEvent::ReleaseAction(name))
        }
    };
    _ = session.send(&press);
    (0..ticks).for_each(|_| session.step());
    _ = session.send(&release);
}

/// The inputs that quit, pause, restart or leave the level, which bots must leave alone. If the game ends
/// by itself, the error says how.
pub fn ending_inputs(engine: &Arc<Engine>, loaded: &View) -> Result<Vec<Arc<str>>> {
    let start = || GodotSession::start(engine.clone(), loaded.clone(), 1);
    let mut session = start();
    let ticks = 2 * TAP_TICKS * engine.inputs.len() as u32;
    (0..ticks).for_each(|_| session.step());
    session.view().check()?;
    if session.view().is_paused {
        let error = Code::InvalidState.error("the game stays paused");
        return Err(error.hint("name the inputs that start it as `menu`"));
    }
    let start_position = loaded.scene.world_position(PLAYER);
    let away = start_position + Vec3::Y * AWAY;
    let (mut ending, mut running) = (Vec::new(), None);
    drop(session);
    for input in &engine.inputs {
        let mut session = running.take().unwrap_or_else(start);
        session.teleport(PLAYER, away);
        session.step();
        hold(&mut session, input, TAP_TICKS);
        (0..TAP_TICKS).for_each(|_| session.step());
        let view = session.view();
        let has_restarted = view.scene.world_position(PLAYER).distance(start_position) < AWAY / 4.0;
        match view.failure.is_some()
            || view.is_paused
            || view.other_scene.is_some()
            || has_restarted
        {
            true => ending.push(input.name.clone()),
            false => running = Some(session),
        }
    }
    Ok(ending)
}

/// Whether the same seed and input take the player and the solids the same way twice.
pub fn repeats(engine: &Arc<Engine>, loaded: &View) -> bool {
    let play = || {
        let (mut session, mut places) =
            (GodotSession::start(engine.clone(), loaded.clone(), 1), Vec::<Vec3>::new());
        for input in engine.inputs.iter().cycle().take((REPEAT_TICKS / HOLD_TICKS) as usize) {
            hold(&mut session, input, HOLD_TICKS);
            let view = session.view();
            let solids = view.colliders().iter().filter(|it| it.role.is_level_geometry());
            places.extend(solids.map(|it| it.pose.translation));
            places.push(view.scene.world_position(PLAYER));
        }
        places
    };
    play() == play()
}

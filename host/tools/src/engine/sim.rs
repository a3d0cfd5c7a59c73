//! Tools that run the caller's own copy of the game.

use glam::Vec3;
use playcrew_project::{Code, Result};
use playcrew_scene::{EntityId, EntityRef, Property, Value};
use playcrew_sim::{Clock, World};
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::draft::Draft;
use crate::live_game::LiveGame;
use crate::sim_input::SimInput;
use crate::workbench::locked;
use crate::{Reply, Tool};

const MAX_STEP_TICKS: i64 = 36_000;
const MAX_TRACE_TICKS: i64 = 7200;
const MAX_TRACE_VALUES: usize = 1_000_000;

pub fn tools() -> Vec<Tool> {
    use ToolCategory::Sim;
    vec![
        Tool::new(
            "sim_control",
            Sim,
            Reach::Mutating,
            control,
            "Plays, steps or stops the caller's own copy of the game. Only `step` moves time on.",
        ),
        Tool::new(
            "sim_trace",
            Sim,
            Reach::Mutating,
            trace,
            "Runs the game and samples properties of entities as it goes.",
        ),
        Tool::edit(
            "sim_teleport",
            Sim,
            teleport,
            "Puts an entity at a local position and clears its velocity.",
        ),
        Tool::new(
            "logs",
            Sim,
            Reach::ReadOnly,
            logs,
            "The latest of what scripts logged in the caller's play. 500 messages are kept.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Play,
    Pause,
    Stop,
    Step,
    Status,
    PauseGame,
    ResumeGame,
    TimeScale,
}

#[derive(Deserialize, JsonSchema)]
struct Control {
    action: Action,
    /// For `step`: 1 to 36,000, at 60 a second. Default 60.
    ticks: Option<i64>,
    /// For `time_scale`, from 0 to 10. It acts on the next tick, as a pause does.
    scale: Option<f64>,
    /// Accepted, and has no effect without a window.
    interpolation: Option<bool>,
}

fn clock(game: &mut LiveGame) -> Result<&mut Clock> {
    let error =
        || Code::InvalidState.error("the game is not running").hint("`play` or `step` first");
    game.world().map(|world| &mut world.state.clock).ok_or_else(error)
}

fn control(call: &Call, Control { action, ticks, scale, interpolation }: Control) -> Result<Reply> {
    let (game, mut messages) = (call.live_game(), Vec::new());
    let mut game = locked(&game);
    let load = || call.bench.level();
    match action {
        Action::Play => {
            game.begin(load)?;
            game.is_paused = false;
        }
        Action::Pause => game.is_paused = true,
        Action::Stop => game.stop(),
        Action::Step => {
            game.begin(load)?;
            let ticks = ticks.unwrap_or(60).clamp(1, MAX_STEP_TICKS) as u32;
            messages = game.step(call.client, ticks, None)?;
            game.is_paused = true;
        }
        Action::Status => {}
        Action::PauseGame => clock(&mut game)?.wants_pause = true,
        Action::ResumeGame => clock(&mut game)?.wants_pause = false,
        Action::TimeScale => clock(&mut game)?.request_scale(
            scale.ok_or_else(|| Code::InvalidArguments.error("give the `scale`, from 0 to 10"))?,
        ),
    }
    let (state, frame) = (game.state(), game.frame());
    let (paused, scale) =
        clock(&mut game).map_or((false, 1.0), |it| (it.wants_pause, it.wanted_scale()));
    let status = json!({"state": state, "time": game.time(), "unscaledTime": game.unscaled_time(), "frame": frame,
        "game": {"paused": paused, "timeScale": Value::Number(scale).to_json()}, "messages": messages});
    Ok(Reply::new(format!("The game is {state}, at frame {frame}."), status)
        .with_ignored(&[("interpolation", interpolation.is_some())]))
}

#[derive(Deserialize, JsonSchema)]
struct Trace {
    entities: Vec<EntityRef>,
    /// Such as `transform.position`, `vars.score`, `name`, `enabled` or `tags`.
    properties: Vec<String>,
    /// Default 120, at most 7200.
    ticks: Option<i64>,
    /// Ticks between samples. Default 10.
    every: Option<i64>,
    /// Keys that are pressed on the first tick.
    #[serde(default)]
    press: Vec<String>,
    /// Keys that are held throughout.
    #[serde(default)]
    hold: Vec<String>,
    /// Goes back to editing, if the trace began there. Default true.
    restore: Option<bool>,
    /// Runs `on frame` handlers this often a second, from 1 to 480. Their writes are undone, so only their messages show.
    display_hz: Option<f64>,
    /// Accepted, and has no effect without a window.
    interpolation: Option<bool>,
}

fn read(world: &mut World, id: EntityId, paths: &[String]) -> Json {
    let vars = world.vars(id);
    let Some(entity) = world.state.scene.get(id) else { return "destroyed".into() };
    let value = |path: &String| match Property::parse(path) {
        Property::Key(key) => entity.to_record()[key].take(),
        Property::Var(name) => vars.get(&name).to_json(),
        Property::Component(_) => Json::Null,
        Property::Field(component, field) => entity.components.get(&component, &field).to_json(),
    };
    paths.iter().map(|path| (path, value(path))).collect()
}

fn trace(call: &Call, trace: Trace) -> Result<Reply> {
    let game = call.live_game();
    let mut game = locked(&game);
    let goes_back = game.world().is_none() && trace.restore != Some(false);
    let ignored = [("interpolation", trace.interpolation.is_some())];
    let outcome = sample(call, &mut game, trace);
    if goes_back {
        game.stop();
    }
    Ok(outcome?.with_ignored(&ignored))
}

fn sample(
    call: &Call,
    game: &mut LiveGame,
    Trace { entities, properties, ticks, every, press, hold, display_hz, .. }: Trace,
) -> Result<Reply> {
    let (ticks, every) = (
        ticks.unwrap_or(120).clamp(1, MAX_TRACE_TICKS) as u32,
        every.unwrap_or(10).clamp(1, MAX_TRACE_TICKS) as u32,
    );
    let load = || call.bench.level();
    if (ticks / every + 1) as usize * entities.len() * properties.len() > MAX_TRACE_VALUES {
        return Err(Code::TooLarge
            .error(format!("a trace has at most {MAX_TRACE_VALUES} values"))
            .hint("sample less often"));
    }
    let state = &mut game.begin(load)?.state;
    let ids =
        entities.iter().map(|it| Ok(state.scene.resolve(it)?.id)).collect::<Result<Vec<_>>>()?;
    SimInput { press, hold: hold.clone(), ..SimInput::default() }.apply(state)?;
    let (mut samples, mut messages, mut done) = (Vec::new(), Vec::new(), 0);
    for tick in (0..ticks).step_by(every as usize).chain([ticks]) {
        messages.extend(game.step(
            call.client,
            tick - std::mem::replace(&mut done, tick),
            display_hz.map(|it| it.clamp(1.0, 480.0)),
        )?);
        let mut sample = json!({"tick": tick, "time": game.time()});
        let world = game.begin(load)?;
        for id in &ids {
            sample[id.to_string()] = read(world, *id, &properties);
        }
        samples.push(sample);
    }
    SimInput { release: hold, ..SimInput::default() }.apply(&mut game.begin(load)?.state)?;
    Ok(Reply::new(
        format!("{} samples over {ticks} ticks.", samples.len()),
        json!({"samples": samples, "messages": messages}),
    )
    .rest_by("sample less often"))
}

#[derive(Deserialize, JsonSchema)]
struct Teleport {
    entity: EntityRef,
    position: Option<[f32; 3]>,
    rotation: Option<[f32; 3]>,
}

fn teleport(draft: &mut Draft, Teleport { entity, position, rotation }: Teleport) -> Result<Reply> {
    let id = draft.id(&entity)?;
    draft.place(id, [position.map(Vec3::from), rotation.map(Vec3::from), None])?;
    for component in ["character", "body"] {
        if draft.editor()?.scene().get(id).is_some_and(|it| it.components.has(component)) {
            draft.set(id, &format!("{component}.velocity"), Json::Null)?;
        }
    }
    let position = draft.local(id)?.position;
    Ok(Reply::new(
        format!("#{id} is at {position}."),
        json!({"entity": id, "position": Value::Vector(position).to_json()}),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct Logs {
    /// Default 30.
    limit: Option<usize>,
}

fn logs(call: &Call, Logs { limit }: Logs) -> Result<Reply> {
    let game = call.live_game();
    let log = &locked(&game).log;
    let messages: Vec<_> = log.iter().skip(log.len().saturating_sub(limit.unwrap_or(30))).collect();
    Ok(Reply::new(
        format!("Messages: {} of {}.", messages.len(), log.len()),
        json!({"messages": messages}),
    ))
}

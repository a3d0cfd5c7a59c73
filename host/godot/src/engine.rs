//! What the sessions of one level share: its processes, and how to start it.

use std::sync::Arc;

use playcrew_game::InputState;
use playcrew_project::{Code, Error, Result};
use playcrew_scene::GameSettings;
use playcrew_scene::input_map::{Action, InputMap};

use crate::pool::{Pool, Ticket};
use crate::protocol::{Input, KEY_PREFIX, Launch, Refusal, Request};
use crate::view::{Context, View};

#[derive(Clone)]
pub struct Engine {
    pub pool: Arc<Pool>,
    pub launch: Launch,
    pub settings: GameSettings,
    /// What bots may press.
    pub inputs: Vec<Input>,
    pub are_pickups_goals: bool,
}

impl Engine {
    pub fn context(&self) -> Context<'_> {
        let (shapes, has_pickups) = (&self.pool.shapes, !self.launch.pickups.is_empty());
        Context {
            shapes,
            settings: &self.settings,
            has_pickups,
            are_pickups_goals: self.are_pickups_goals,
        }
    }

    pub fn idle_input(&self) -> InputState {
        let action = |it: &Input| {
            // Bots try only actions that have a binding, and a mouse or a pad is as good as a key.
            let key = if it.key.is_empty() { &*it.name } else { &it.key };
            let binding = serde_json::from_value(format!("{KEY_PREFIX}{key}").into());
            (it.name.to_string(), Action { bindings: Vec::from_iter(binding), ..Action::default() })
        };
        let actions = self.inputs.iter().filter(|it| !it.name.starts_with(KEY_PREFIX)).map(action);
        InputState::new(InputMap { actions: actions.collect() })
    }

    /// Starts the level in a session's process, and brings `view` to its first state.
    pub fn start(&self, ticket: Ticket, seed: u32, view: &mut View) -> Result<()> {
        let request = Request::Reset { settings: &self.launch, seed };
        let frame = self.pool.lease(ticket)?.call(&request)?;
        if let Some(refusal) = frame.error {
            return Err(self.explain(refusal));
        }
        view.apply(frame, &self.context());
        view.forget_last_tick();
        Ok(())
    }

    fn explain(&self, refusal: Refusal) -> Error {
        let Launch { scene, player, .. } = &self.launch;
        let scene = if scene.is_empty() { "the main scene" } else { scene };
        let (code, what, hint) = match refusal {
            Refusal::NoScene => (
                Code::NotFound,
                format!("Godot cannot load {scene}"),
                "name the level's file as `scene`, such as res://levels/one.tscn",
            ),
            Refusal::TwoDimensional => {
                (Code::InvalidScene, format!("{scene} is 2D"), "bots play only 3D games")
            }
            Refusal::NoPlayer if player.is_empty() => (
                Code::NoPlayer,
                format!("no CharacterBody3D or RigidBody3D in {scene} looks like a player"),
                "name it as `player`, the level's file as `scene`, or the inputs that get past a menu as `menu`",
            ),
            Refusal::NoPlayer => (
                Code::NoPlayer,
                format!("{scene} has no CharacterBody3D or RigidBody3D called `{player}`"),
                "`player` takes a name, a path or a group",
            ),
        };
        code.error(what).hint(hint)
    }
}

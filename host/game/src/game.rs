//! What an engine has to provide for bots to play it.

use std::any::Any;
use std::sync::Arc;

use glam::Vec3;
use playcrew_scene::{EntityId, GameSettings, InputEvent, Scene, Value};

use crate::observation::Observation;
use crate::script::Scripts;

/// A level of a game, ready to be played any number of times, on any number of threads.
pub trait Game: Send + Sync {
    /// What reports call the level.
    fn name(&self) -> &str;

    fn ticks_per_second(&self) -> u32;

    fn settings(&self) -> &GameSettings;

    /// The level before its first tick. Its input declares the game's actions.
    fn loaded(&self) -> &dyn Observation;

    /// Starts the level. The same seed and the same input must give the same run.
    fn reset(&self, seed: u64) -> Box<dyn Session>;

    /// The same level with other values in its entities, for tuning.
    fn with_scene(&self, scene: Scene) -> Arc<dyn Game>;

    /// The scripts of the level's own entities, in scene order.
    fn scripts(&self) -> Scripts<'_> {
        Box::new(std::iter::empty())
    }

    fn scripts_of(&self, id: EntityId) -> Scripts<'_> {
        Box::new(self.scripts().filter(move |it| it.entity() == id))
    }

    /// The scripts of the entities that can be spawned during play.
    fn spawnable_scripts(&self) -> Scripts<'_> {
        Box::new(std::iter::empty())
    }

    /// What every report of the level should warn of.
    fn warnings(&self) -> &[String] {
        &[]
    }

    /// Describes the parts of the level that would move or support a player but are not simulated.
    fn not_simulated(&self) -> Option<String> {
        None
    }

    /// Whether the game runs in an engine of its own. Its player's component then gives only a size,
    /// and the rest has to be measured.
    fn is_external(&self) -> bool {
        false
    }

    /// False if the same seed and the same input have been seen to give different runs.
    fn repeats(&self) -> bool {
        true
    }

    /// About how many microseconds a tick takes, if that does not follow from the scene's size.
    /// Searches get fewer ticks in a slow game.
    fn tick_cost(&self) -> Option<f32> {
        None
    }
}

/// One running copy of a [`Game`].
pub trait Session: Send {
    fn observe(&self) -> &dyn Observation;

    /// Adds to the batch of input that the next tick gets. The error says why it was refused.
    fn send(&mut self, input: &InputEvent) -> Result<(), String>;

    /// Plays one tick.
    fn step(&mut self);

    fn save(&mut self) -> Box<dyn Snapshot>;

    /// The snapshot must be of the same game. An engine may come only close to it, so this is for
    /// experiments.
    fn restore(&mut self, snapshot: &dyn Snapshot);

    /// From now on the game draws other random numbers than it would have.
    fn reseed(&mut self, seed: u64);

    /// Allows experiments, such as adding a floor or hiding a pickup. An edit takes effect on the
    /// next tick.
    fn scene_mut(&mut self) -> &mut Scene;

    /// Puts an entity somewhere, at rest.
    fn teleport(&mut self, id: EntityId, to: Vec3) {
        self.scene_mut().set_world_position(id, to);
    }

    /// Forgets the observation's messages, once they have been read.
    fn clear_messages(&mut self) {}

    /// A map of an entity's variables, or of the game's if `owner` is `None`.
    fn vars(&mut self, owner: Option<EntityId>) -> Value {
        let entity = owner.and_then(|id| self.observe().scene().get(id));
        Value::map(entity.into_iter().flat_map(|it| it.vars.clone()))
    }

    /// Sets a variable as a script would: an entity's, or the game's if `owner` is `None`.
    fn set_var(&mut self, owner: Option<EntityId>, name: &str, to: &Value) {
        if let Some(entity) = owner.and_then(|id| self.scene_mut().get_mut(id)) {
            entity.vars.insert(name.into(), to.clone());
        }
    }

    /// The current state of each state machine in an entity's scripts.
    fn script_states(&mut self, _id: EntityId) -> Vec<Value> {
        Vec::new()
    }

    /// The scene as a frame shows it, `ahead` seconds after the last tick and `dt` after the last
    /// frame. It has no effect on play.
    fn display(&mut self, _ahead: f32, _dt: f32) -> Scene {
        self.observe().scene().clone()
    }
}

/// The ticks that are played again to get back to a snapshot. Searches pay for them.
#[derive(Default)]
pub struct ReplayedTicks {
    pub to_resume: u32,
    pub to_restore: u32,
}

/// A saved state of a [`Session`].
pub trait Snapshot: Any + Send + Sync {
    fn observe(&self) -> &dyn Observation;

    /// Starts a new session from this state. It is exact, unless a restore has led to the state.
    fn resume(&self) -> Box<dyn Session>;

    fn replayed_ticks(&self) -> ReplayedTicks {
        ReplayedTicks::default()
    }

    /// Roughly how much memory it takes.
    fn bytes(&self) -> usize;
}

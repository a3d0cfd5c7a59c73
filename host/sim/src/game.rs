//! The simulation as a [`Game`].

use std::any::Any;
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::{Game, Observation, ScriptInfo, Scripts, Session, Snapshot, TICKS_PER_SECOND};
use playcrew_sandbox::Random;
use playcrew_sandbox::behavior::SceneImports;
use playcrew_scene::{EntityId, GameSettings, InputEvent, Scene, Value};

use crate::level::{Level, not_simulated};
use crate::scripts::Script;
use crate::state::WorldState;
use crate::world::{World, WorldSnapshot};

fn script_infos(scripts: &[Script]) -> Scripts<'_> {
    Box::new(scripts.iter().map(|it| it as &dyn ScriptInfo))
}

impl Game for Level {
    fn name(&self) -> &str {
        self.path.as_str()
    }

    fn ticks_per_second(&self) -> u32 {
        TICKS_PER_SECOND
    }

    fn settings(&self) -> &GameSettings {
        &self.settings
    }

    fn loaded(&self) -> &dyn Observation {
        &self.state
    }

    fn reset(&self, seed: u64) -> Box<dyn Session> {
        Box::new(World::new(self, seed))
    }

    fn with_scene(&self, scene: Scene) -> Arc<dyn Game> {
        let (models, input_map) = (&*self.state.models, &*self.state.input.map);
        let state = WorldState::new(scene, models.clone(), input_map.clone());
        Arc::new(Self { state, ..self.clone() })
    }

    fn scripts(&self) -> Scripts<'_> {
        script_infos(&self.linked.scripts[..self.own_scripts])
    }

    fn spawnable_scripts(&self) -> Scripts<'_> {
        script_infos(&self.linked.scripts[self.own_scripts..])
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn not_simulated(&self) -> Option<String> {
        not_simulated(&self.state.scene)
    }
}

impl Session for World {
    fn observe(&self) -> &dyn Observation {
        &self.state
    }

    fn send(&mut self, input: &InputEvent) -> Result<(), String> {
        self.state.apply(input)
    }

    fn step(&mut self) {
        World::step(self);
    }

    fn save(&mut self) -> Box<dyn Snapshot> {
        Box::new(self.snapshot())
    }

    fn restore(&mut self, snapshot: &dyn Snapshot) {
        let own = (snapshot as &dyn Any).downcast_ref();
        World::restore(self, own.expect("a session is given only its own game's snapshots"));
    }

    fn reseed(&mut self, seed: u64) {
        self.state.random = Random::game(seed);
    }

    fn scene_mut(&mut self) -> &mut Scene {
        &mut self.state.scene
    }

    fn teleport(&mut self, id: EntityId, to: Vec3) {
        // An entity that is gone has nowhere to be put.
        _ = SceneImports::teleport(self, id, to);
    }

    fn clear_messages(&mut self) {
        self.state.messages.clear();
    }

    fn vars(&mut self, owner: Option<EntityId>) -> Value {
        match owner {
            Some(id) => World::vars(self, id),
            None => self.game_vars(),
        }
    }

    fn set_var(&mut self, owner: Option<EntityId>, name: &str, to: &Value) {
        self.write_var(owner, name, to);
    }

    fn script_states(&mut self, id: EntityId) -> Vec<Value> {
        let states = |script: &Value| match script.get("behaviors") {
            Value::List(all) => Vec::from_iter(all.iter().map(|it| it.get("state").clone())),
            _ => Vec::new(),
        };
        let all = self.inspect(id).into_iter().flat_map(|it| states(&it.1));
        all.filter(|it| *it != Value::None).collect()
    }

    fn display(&mut self, ahead: f32, dt: f32) -> Scene {
        World::display(self, ahead, dt)
    }
}

impl Snapshot for WorldSnapshot {
    fn observe(&self) -> &dyn Observation {
        self.state()
    }

    fn resume(&self) -> Box<dyn Session> {
        Box::new(World::resume(self))
    }

    /// An estimate. Snapshots share their entities, but each has its own tables of entities and
    /// colliders.
    fn bytes(&self) -> usize {
        16_384 + self.guest_bytes() + 500 * self.state().scene.count()
    }
}

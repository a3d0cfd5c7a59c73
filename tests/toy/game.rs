//! A small engine of its own: a point that walks, jumps and falls among boxes, and dies in hazards.

use std::any::Any;
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::rules::is_hazard;
use playcrew_game::{Colliders, DT, Game, InputState, Observation, Relocations, Session, Snapshot};
use playcrew_scene::{EntityId, Event, GameSettings, InputEvent, Models, Scene, Value};

const SPEED: f32 = 5.0;
const JUMP_SPEED: f32 = 7.0;
const GRAVITY: f32 = 20.0;
/// From the player's position to its feet, and to its side.
pub const HALF_HEIGHT: f32 = 0.9;
pub const RADIUS: f32 = 0.3;

/// It is the game, a session of it and a snapshot all at once: each is a copy.
#[derive(Clone, Default)]
pub struct Toy {
    pub rate: u32,
    scene: Scene,
    fixed: Arc<(Models, GameSettings)>,
    colliders: Colliders,
    input: InputState,
    tick: u32,
    player: EntityId,
    start: Vec3,
    velocity: Vec3,
    ground: Option<EntityId>,
    events: Vec<(Event, Option<EntityId>)>,
    relocations: Relocations,
}

impl Toy {
    pub fn new(mut scene: Scene) -> Self {
        let player = scene.matches("Player")[0].id;
        let start = scene.world_position(player);
        scene.touch_all();
        let mut toy = Self { rate: 60, scene, player, start, ..Self::default() };
        toy.follow_edits();
        toy.colliders.mark_loaded();
        toy
    }

    fn follow_edits(&mut self) {
        let mut edited = Vec::new();
        self.scene.take_touched(&mut edited);
        for id in edited {
            self.colliders.update(&self.scene, &self.fixed.0, id, drop);
        }
    }

    /// Where the player's input and gravity take it.
    fn move_player(&mut self, from: Vec3) -> Vec3 {
        let [stick, jump] = ["move", "jump"].map(|name| self.input.action(name).unwrap());
        let way = Vec3::new(stick.x, 0.0, -stick.y).clamp_length_max(1.0);
        let rise = if jump.pressed && self.ground.is_some() { JUMP_SPEED } else { self.velocity.y };
        let cast =
            |from, way, reach| self.colliders.raycast(from, way, reach, |id| id != self.player);
        let wall = cast(from - Vec3::Y * (HALF_HEIGHT - 0.2), way, RADIUS + SPEED * DT);
        let velocity = wall.map_or(way * SPEED, |_| Vec3::ZERO).with_y(rise - GRAVITY * DT);
        let to = from + velocity * DT;
        let under = |side: Vec3| {
            cast(to.with_y(from.y) + side * RADIUS / 2.0, -Vec3::Y, HALF_HEIGHT - velocity.y * DT)
        };
        let sides = [Vec3::X, -Vec3::X, Vec3::Z, -Vec3::Z];
        let floor = sides.into_iter().find_map(under).filter(|_| velocity.y <= 0.0);
        self.ground = floor.map(|it| it.entity);
        self.velocity = if floor.is_some() { velocity.with_y(0.0) } else { velocity };
        floor.map_or(to, |it| to.with_y(it.point.y + HALF_HEIGHT))
    }
}

impl Game for Toy {
    fn name(&self) -> &str {
        "toy"
    }

    fn ticks_per_second(&self) -> u32 {
        self.rate
    }

    fn settings(&self) -> &GameSettings {
        &self.fixed.1
    }

    fn loaded(&self) -> &dyn Observation {
        self
    }

    fn reset(&self, _seed: u64) -> Box<dyn Session> {
        Box::new(self.clone())
    }

    fn with_scene(&self, scene: Scene) -> Arc<dyn Game> {
        Arc::new(Self::new(scene))
    }
}

impl Session for Toy {
    fn observe(&self) -> &dyn Observation {
        self
    }

    fn send(&mut self, input: &InputEvent) -> Result<(), String> {
        self.input.apply(input)
    }

    fn step(&mut self) {
        self.follow_edits();
        (self.events, self.relocations) = Default::default();
        self.tick += 1;
        self.input.begin_tick(|_| {});
        let mut to = self.move_player(self.scene.world_position(self.player));
        let is_deadly = |id: &EntityId| is_hazard(self.scene.get(*id).unwrap());
        if let sender @ Some(_) = self.touched_by(self.player).into_iter().find(is_deadly) {
            self.events.push((Event { name: "death".into(), sender, payload: Value::None }, None));
            self.relocations.record(self.player, to.distance(self.start));
            (to, self.velocity) = (self.start, Vec3::ZERO);
        }
        self.scene.set_world_position(self.player, to);
        let player = &mut self.scene.get_mut(self.player).unwrap().components;
        player.character.as_mut().unwrap().velocity = self.velocity;
        self.follow_edits();
        self.input.end_tick();
    }

    fn save(&mut self) -> Box<dyn Snapshot> {
        Box::new(self.clone())
    }

    fn restore(&mut self, snapshot: &dyn Snapshot) {
        self.clone_from((snapshot as &dyn Any).downcast_ref().unwrap());
    }

    fn reseed(&mut self, _seed: u64) {}

    fn scene_mut(&mut self) -> &mut Scene {
        &mut self.scene
    }
}

impl Snapshot for Toy {
    fn observe(&self) -> &dyn Observation {
        self
    }

    fn resume(&self) -> Box<dyn Session> {
        Box::new(self.clone())
    }

    fn bytes(&self) -> usize {
        8192
    }
}

impl Observation for Toy {
    fn tick(&self) -> u32 {
        self.tick
    }

    fn scene(&self) -> &Scene {
        &self.scene
    }

    fn models(&self) -> &Models {
        &self.fixed.0
    }

    fn colliders(&self) -> &Colliders {
        &self.colliders
    }

    fn input(&self) -> &InputState {
        &self.input
    }

    fn events(&self) -> &[(Event, Option<EntityId>)] {
        &self.events
    }

    fn relocations(&self) -> &Relocations {
        &self.relocations
    }

    fn velocity(&self, id: EntityId) -> Vec3 {
        if id == self.player { self.velocity } else { Vec3::ZERO }
    }

    fn ground(&self, id: EntityId) -> Option<EntityId> {
        self.ground.filter(|_| id == self.player)
    }

    fn touched_by(&self, id: EntityId) -> Vec<EntityId> {
        self.colliders.overlap(self.scene.world_position(id), RADIUS, |other| other != id)
    }
}

//! A running game as a scene with colliders, kept up from what the bridge reports.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use playcrew_game::event_classes::classify;
use playcrew_game::{
    Colliders, DT, InputState, Message, Observation, Origin, Relocations, TICKS_PER_SECOND,
};
use playcrew_project::{Code, Result};
use playcrew_scene::components::{self, Character, Collider, Shape, Transform, degrees_of};
use playcrew_scene::{
    Behavior, Color, Entity, EntityId, Event, EventClass, GameSettings, MessageKind, Models, Scene,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::protocol::{Body, Happening, Kind, Motion, Piece, Reply, Script};
use crate::shapes::Shapes;

/// The bridge numbers its pieces above these.
pub const PLAYER: EntityId = 1;
const CAMERA: EntityId = 2;
const GOAL_POINT: EntityId = 3;
/// A player that is this many metres from where its velocity would take it has been teleported.
const TELEPORT_DISTANCE: f32 = 1.0;
/// A player that has no node for this long is gone for good.
const MAX_MISSING_TICKS: u32 = 10 * TICKS_PER_SECOND;
const SCALE_TOLERANCE: f32 = 0.002;
const CONTACT_DISTANCE: f32 = 0.04;
const HAZARD_COLOR: Color = Color([0.85, 0.25, 0.15, 1.0]);
const TRIGGER_COLOR: Color = Color([0.95, 0.8, 0.2, 1.0]);

/// What a view needs to know of its game.
pub struct Context<'a> {
    pub shapes: &'a Shapes,
    pub settings: &'a GameSettings,
    pub has_pickups: bool,
    pub are_pickups_goals: bool,
}

#[derive(Clone, Default)]
pub struct View {
    pub tick: u32,
    pub scene: Scene,
    pub input: InputState,
    pub messages: Vec<Message>,
    pub body: Arc<Body>,
    pub pieces: Arc<FxHashMap<EntityId, Arc<Piece>>>,
    /// The scene that the game has gone on to.
    pub other_scene: Option<String>,
    pub is_paused: bool,
    /// Why the game can no longer be played.
    pub failure: Option<String>,
    models: Arc<Models>,
    colliders: Colliders,
    events: Vec<(Event, Option<EntityId>)>,
    relocations: Relocations,
    velocities: FxHashMap<EntityId, Vec3>,
    ground: Option<EntityId>,
    pub script_errors: u32,
    missing_ticks: u32,
}

fn transform_of(matrix: Affine3A) -> Transform {
    let (scale, rotation, position) = matrix.to_scale_rotation_translation();
    let rotation = if rotation.is_finite() { degrees_of(rotation.normalize()) } else { Vec3::ZERO };
    Transform { position, rotation, scale }
}

fn entity(id: EntityId, name: &str, script: Option<&Script>) -> Entity {
    let mut entity = Entity::named(name);
    entity.id = id;
    if let Some(Script { file, params, .. }) = script {
        let (name, file) = (file.clone(), Some(file.clone()));
        entity.behaviors.push(Behavior { name, file, ..Behavior::default() });
        entity.vars.extend(params.iter().map(|(name, it)| (name.clone(), Value::Number(*it))));
    }
    entity
}

impl View {
    pub fn add_goal_point(&mut self, position: Vec3) {
        let mut goal = entity(GOAL_POINT, "Goal", None);
        (goal.tags, goal.components.transform.position) = (vec!["goal".into()], position);
        _ = self.scene.put(goal);
    }

    /// Takes the view as that of the level before anyone has played.
    pub fn mark_loaded(&mut self) {
        self.colliders.mark_loaded();
        self.forget_last_tick();
    }

    pub fn forget_last_tick(&mut self) {
        self.events.clear();
        self.relocations.clear();
        self.velocities.clear();
    }

    /// Ends the run, as when the game has crashed.
    pub fn fail(&mut self, why: String) {
        self.report_error(None, why.clone());
        self.failure = Some(why);
        self.scene.remove(&[PLAYER]);
        self.update_colliders();
    }

    /// An error if the game can no longer be played.
    pub fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), |why| Err(Code::GuestFault.error(why)))
    }

    fn report_error(&mut self, origin: Option<Origin>, text: String) {
        self.messages.push(Message { kind: MessageKind::RuntimeError, origin, text });
        self.script_errors += 1;
    }

    pub fn apply(&mut self, frame: Reply, context: &Context) {
        self.forget_last_tick();
        if frame.is_whole {
            let kept = FxHashSet::from_iter(frame.added.iter().map(|it| it.id));
            let gone = Vec::from_iter(self.pieces.keys().copied().filter(|it| !kept.contains(it)));
            self.scene.remove(&gone);
            Arc::make_mut(&mut self.pieces).clear();
        }
        frame.added.into_iter().for_each(|it| self.add_piece(it, context));
        for (id, is_on) in frame.switched {
            self.scene.get_mut(id).into_iter().for_each(|it| it.enabled = is_on);
        }
        for (id, matrix) in frame.moved {
            self.move_to(id, transform_of(matrix));
        }
        let is_new = frame.body.map(|it| self.set_body(it)).is_some();
        (self.other_scene, self.is_paused) = (frame.other_scene, frame.paused);
        match frame.player {
            Some(motion) => self.move_player(motion, is_new),
            None => self.missing_ticks += 1,
        }
        if self.missing_ticks > MAX_MISSING_TICKS {
            self.scene.remove(&[PLAYER]);
        }
        self.update_colliders();
        self.ground =
            frame.player.filter(|it| it.grounded).and_then(|_| self.ground_under_player());
        frame.events.into_iter().for_each(|it| self.add_event(it, context));
        for error in frame.errors {
            let origin = Origin { entity: 0, script: error.file, line: error.line };
            self.report_error(Some(origin), error.text);
        }
    }

    fn update_colliders(&mut self) {
        let mut touched = Vec::new();
        self.scene.take_touched(&mut touched);
        for id in touched {
            self.colliders.update(&self.scene, &self.models, id, drop);
        }
    }

    fn add_piece(&mut self, piece: Piece, context: &Context) {
        let Some(mesh) = context.shapes.get(&piece.shape) else { return };
        if !self.models.has(&piece.shape) {
            Arc::make_mut(&mut self.models).insert(piece.shape.clone(), mesh.geometry);
        }
        let mut it = entity(piece.id, &piece.name, piece.script.as_ref());
        (it.enabled, it.tags) = (piece.on, piece.tags.clone());
        if it.has_tag("goal") {
            it.tags.push(Entity::ALTERNATIVE_TAG.into());
        } else if context.are_pickups_goals && it.has_tag("pickup") {
            it.tags.push("goal".into());
        }
        let is_trigger = piece.kind == Kind::Trigger;
        if is_trigger && it.has_tag("goal") {
            it.tags.push(Entity::CONTACT_TAG.into());
        }
        let color = match () {
            _ if it.has_tag("hazard") => Some(HAZARD_COLOR),
            _ => Some(TRIGGER_COLOR).filter(|_| is_trigger),
        };
        let (is_shown, own) = (!is_trigger || !it.tags.is_empty(), &mut it.components);
        own.transform = transform_of(piece.transform);
        let looks = own.mesh.get_or_insert_default();
        (looks.mesh, looks.visible) = (piece.shape.clone(), is_shown);
        looks.color = color.unwrap_or(looks.color);
        let shape = if mesh.is_convex { Shape::Convex } else { Shape::Mesh };
        own.collider = Some(Box::new(Collider { shape, is_trigger, ..Collider::default() }));
        let motion = match piece.kind {
            Kind::Kinematic => Some(components::Motion::Kinematic),
            Kind::Dynamic => Some(components::Motion::Dynamic),
            Kind::Static | Kind::Trigger => None,
        };
        if let Some(motion) = motion {
            own.body.get_or_insert_default().motion = motion;
        }
        if self.scene.put(it).is_ok() {
            Arc::make_mut(&mut self.pieces).insert(piece.id, Arc::new(piece));
        }
    }

    fn move_to(&mut self, id: EntityId, mut to: Transform) {
        if id == CAMERA && self.scene.get(id).is_none() {
            let mut camera = entity(CAMERA, "Camera", None);
            camera.components.camera = Some(Box::default());
            _ = self.scene.put(camera);
        }
        let Some(it) = self.scene.get_to_move(id) else { return };
        let velocity = (to.position - it.components.transform.position) / DT;
        // Something that only turns must not seem to be at rest.
        let velocity = if velocity == Vec3::ZERO { Vec3::splat(f32::EPSILON) } else { velocity };
        // Rounding gives a thing that turns another scale on each tick, which would rebuild its shape.
        let scale = it.components.transform.scale;
        if to.scale.abs_diff_eq(scale, SCALE_TOLERANCE * scale.abs().min_element()) {
            to.scale = scale;
        }
        it.components.transform = to;
        self.velocities.insert(id, velocity);
    }

    fn set_body(&mut self, body: Body) {
        let mut player = entity(PLAYER, &body.name, body.script.as_ref());
        player.tags.push("player".into());
        let own = &mut player.components;
        own.transform.position = self.scene.world_position(PLAYER);
        own.character = Some(Box::new(Character {
            radius: body.radius.min(body.height / 2.0).max(0.02),
            height: body.height.max(0.05),
            max_slope: body.max_slope.min(89.0),
            // Godot's bodies climb no steps, but a round one rolls over an edge that is low enough.
            step_height: if body.is_round { 0.3 * body.radius } else { 0.0 }.max(0.08),
            ..Character::default()
        }));
        _ = self.scene.put(player);
        self.body = Arc::new(body);
    }

    fn move_player(&mut self, motion: Motion, is_new: bool) {
        let Some(player) = self.scene.get_to_move(PLAYER) else { return };
        let (own, mut to) = (&mut player.components, transform_of(motion.transform));
        (to.position.y, to.scale) = (to.position.y + self.body.centre, Vec3::ONE);
        let step = to.position - own.transform.position;
        own.transform = to;
        if let Some(character) = &mut own.character {
            let rise = if motion.grounded { 0.0 } else { motion.velocity.y };
            character.velocity = motion.velocity.with_y(rise);
        }
        self.missing_ticks = 0;
        if !is_new && step.distance(motion.velocity * DT) < TELEPORT_DISTANCE {
            self.velocities.insert(PLAYER, step / DT);
            return;
        }
        self.relocations.record(PLAYER, step.length());
        if is_new {
            self.relocations.record_teleport(PLAYER);
        }
    }

    /// Godot says whether the player stands, and the geometry says on what.
    fn ground_under_player(&self) -> Option<EntityId> {
        let centre = self.scene.get(PLAYER)?.components.transform.position;
        let feet = centre - Vec3::Y * self.body.height / 2.0;
        let is_solid = |id| self.pieces.get(&id).is_some_and(|it| it.kind != Kind::Trigger);
        let below = self.colliders.raycast(centre, Vec3::NEG_Y, centre.y - feet.y + 0.15, is_solid);
        let beside = || self.colliders.overlap(feet, 1.5 * self.body.radius + 0.1, is_solid);
        below.map(|it| it.entity).or_else(|| beside().first().copied()).or(Some(PLAYER))
    }

    fn add_event(&mut self, happening: Happening, context: &Context) {
        let (name, sender) = match happening {
            Happening::PickedUp(id) => ("pickup".into(), Some(id)),
            Happening::Signal { name, sender } => {
                // With its sender's name, an enemy's `died` is not taken for the player's.
                let is_own =
                    sender.is_empty() || context.settings.playtest_events.contains_key(&name);
                (if is_own { name } else { format!("{sender}.{name}") }, None)
            }
        };
        let is_counted =
            context.has_pickups && classify(&name, context.settings) == EventClass::Pickup;
        if sender.is_some() || !is_counted {
            self.events.push((Event { name, sender, payload: Value::None }, None));
        }
    }
}

impl Observation for View {
    fn tick(&self) -> u32 {
        self.tick
    }

    fn scene(&self) -> &Scene {
        &self.scene
    }

    fn models(&self) -> &Models {
        &self.models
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
        self.velocities.get(&id).copied().unwrap_or_default()
    }

    fn ground(&self, id: EntityId) -> Option<EntityId> {
        self.ground.filter(|_| id == PLAYER)
    }

    fn touched_by(&self, id: EntityId) -> Vec<EntityId> {
        let Some(own) = self.colliders.get((id, true)) else { return Vec::new() };
        let (radius, height) = (self.body.radius, self.body.height);
        let feet = self.scene.world_position(id) - Vec3::Y * (height / 2.0 + CONTACT_DISTANCE);
        let touches = |other: &EntityId| {
            let solid = self.colliders.solid(*other).filter(|_| *other != id);
            solid.is_some_and(|it| {
                it.touches(feet, radius + CONTACT_DISTANCE, height + 2.0 * CONTACT_DISTANCE)
            })
        };
        let region = parry3d::bounding_volume::BoundingVolume::loosened(&own.aabb, radius);
        let mut all =
            Vec::from_iter(self.colliders.near(&region).map(|it| it.entity).filter(touches));
        all.sort_unstable();
        all
    }

    fn messages(&self) -> &[Message] {
        &self.messages
    }

    fn script_errors(&self) -> u32 {
        self.script_errors
    }
}

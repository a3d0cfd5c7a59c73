//! Moves a scene's characters, and lets them push bodies.

use glam::Vec3;
use playcrew_game::DT;
use playcrew_game::character::{self, CharacterMove, CharacterState};
use playcrew_scene::components::{Character, Motion};
use playcrew_scene::{EntityId, Scene};

use super::contacts::Touches;
use super::crush::{Crush, Sweep};
use super::{Load, Physics};

/// A character slower than this, in metres a second, does not turn to face where it is going.
const MIN_TURNING_SPEED: f32 = 0.2;
/// A contact is from the side if the Y of its normal is less than this.
const SIDE_NORMAL_Y: f32 = 0.7;

/// Turns `yaw` toward `direction`, by at most `max_degrees`.
pub(crate) fn turn_toward(yaw: &mut f32, direction: Vec3, max_degrees: f32) {
    let wrapped = |it: f32| if it.abs() <= 180.0 { it } else { libm::remainderf(it, 360.0) };
    let change = wrapped(libm::atan2f(-direction.x, -direction.z).to_degrees() - *yaw);
    *yaw = wrapped(*yaw + change.clamp(-max_degrees, max_degrees));
}

impl Physics {
    /// The owner of what a character stands on.
    pub fn ground(&self, id: EntityId) -> Option<EntityId> {
        self.colliders.get((self.characters.get(&id)?.ground?.entity, false)).map(|it| it.owner)
    }

    pub(crate) fn walk(&mut self, id: EntityId, direction: Vec3) {
        if let Some(state) = self.characters.get_mut(&id) {
            state.wish = direction.with_y(0.0).clamp_length_max(1.0);
        }
    }

    pub(crate) fn jump(&mut self, id: EntityId, speed: f32) -> bool {
        let Some(state) = self.characters.get_mut(&id).filter(|it| it.ground.is_some()) else {
            return false;
        };
        state.jump = Some(speed);
        true
    }

    pub fn is_grounded(&self, id: EntityId) -> bool {
        self.characters.get(&id).is_some_and(|it| it.ground.is_some())
    }

    pub(crate) fn keep_velocity(&mut self, id: EntityId) {
        if let Some(state) = self.characters.get_mut(&id) {
            state.keeps_velocity = true;
        }
    }

    pub(crate) fn reset_character(&mut self, id: EntityId) {
        if let Some(state) = self.characters.get_mut(&id) {
            *state = CharacterState::default();
        }
    }

    /// Finds what each character stands on, so that one that starts on the ground can jump on the
    /// first tick.
    pub(crate) fn find_ground(&mut self, scene: &Scene) {
        let all = std::mem::take(&mut self.characters);
        let grounded = |(id, mut state): (EntityId, CharacterState)| {
            let character = scene.get(id)?.components.character.as_deref()?;
            let start = scene.world_position(id) + character.offset;
            let moved = self.advance(id, character, &mut state, start, DT, &mut Touches::default());
            Some((id, CharacterState { ground: moved.ground, ..CharacterState::default() }))
        };
        self.characters = all.into_iter().filter_map(grounded).collect();
    }

    fn advance(
        &self,
        id: EntityId,
        character: &Character,
        state: &mut CharacterState,
        start: Vec3,
        dt: f32,
        collisions: &mut Touches,
    ) -> CharacterMove {
        let mut record = |other, touch| collisions.record(touch, id, other);
        character::advance(&self.colliders, (id, character), state, start, dt, &mut record)
    }

    pub(crate) fn move_characters(&mut self, scene: &mut Scene, dt: f32) -> Vec<Crush> {
        let mut crushes = Vec::new();
        let (mut characters, mut collisions) =
            (std::mem::take(&mut self.characters), std::mem::take(&mut self.collisions));
        collisions.0.clear();
        for (&id, state) in &mut characters {
            let Some(character) = scene.get(id).and_then(|it| it.components.character.as_deref())
            else {
                continue;
            };
            let (start, offset) = (scene.world_position(id) + character.offset, character.offset);
            let earlier = collisions.0.len();
            let stopped = std::mem::take(&mut state.stopped);
            let mut moved = self.advance(id, character, state, start, dt, &mut collisions);
            let sweep = Sweep { id, character, from: start, to: moved.centre };
            let movers = self.movers_near(sweep, &stopped);
            if !movers.is_empty() {
                let with_stopped = CharacterState { stopped: movers, ..state.clone() };
                let retry = |collisions: &mut _| {
                    self.advance(id, character, &mut with_stopped.clone(), start, dt, collisions)
                };
                let end_if_stopped = || retry(&mut Touches::default()).centre;
                if self.is_crushed(sweep, (&with_stopped.stopped, &stopped), end_if_stopped) {
                    collisions.0.truncate(earlier);
                    moved = retry(&mut collisions);
                    if stopped.is_empty()
                        && let Some(mover) = self.crushing_mover(&with_stopped.stopped)
                    {
                        crushes.push(Crush { character: id, mover });
                    }
                    state.stopped = with_stopped.stopped;
                }
            }
            let CharacterMove { centre: end, velocity, ground } = moved;
            let (own_motion, max_turn) =
                (state.wish * character.move_speed, character.turn_speed * dt);
            if self.dynamics.is_some() || !self.stale.is_empty() {
                let mut own = Touches(collisions.0[earlier..].into());
                own.sort_and_dedup();
                self.push_bodies(scene, id, own_motion, character.push_strength, &own, dt);
            }
            (state.wish, state.jump, state.keeps_velocity) = (Vec3::ZERO, None, false);
            state.ground = ground;

            scene.set_world_position(id, end - offset);
            let Some(components) = scene.get_to_move(id).map(|it| &mut it.components) else {
                continue;
            };
            if let Some(character) = &mut components.character {
                character.velocity = velocity;
            }
            if own_motion.length() > MIN_TURNING_SPEED {
                turn_toward(&mut components.transform.rotation.y, own_motion, max_turn);
            }
        }
        (self.characters, self.collisions) = (characters, collisions);
        self.previous.clear();
        crushes
    }

    /// Pushes the dynamic bodies that a character walks into, up to its own speed. The push goes
    /// through a body's centre, so that a crate slides and does not tip.
    fn push_bodies(
        &mut self,
        scene: &Scene,
        id: EntityId,
        motion: Vec3,
        strength: f32,
        collisions: &Touches,
        dt: f32,
    ) {
        for &((_, other), touch) in
            collisions.0.iter().filter(|(pair, it)| pair.0 == id && it.normal.y < SIDE_NORMAL_Y)
        {
            let body = scene
                .get(other)
                .and_then(|it| it.components.body.as_deref())
                .filter(|it| it.motion == Motion::Dynamic);
            if let Some((body, direction)) = body
                .zip((-touch.normal).with_y(0.0).try_normalize())
                .filter(|(_, direction)| motion.dot(*direction) > 0.0)
            {
                let needed = (motion - body.velocity).dot(direction) * body.mass / dt;
                self.add_load(
                    other,
                    Load { force: direction * needed.clamp(0.0, strength), ..Load::default() },
                );
            }
        }
    }
}

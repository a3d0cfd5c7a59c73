//! Moves a scene's characters, and lets them push bodies.

use glam::Vec3;
use playcrew_game::DT;
use playcrew_game::character::{self, CharacterMove, CharacterState};
use playcrew_scene::components::{Character, Motion};
use playcrew_scene::{EntityId, Scene};

use super::contacts::Touches;
use super::crush::{Crush, Sweep};
use super::{Load, Physics};

/// Metres a second. A character that moves more slowly does not turn to face its way.
const SLOWEST_TURNING_SPEED: f32 = 0.2;
/// A touch whose normal rises less than this is from the side.
const STEEP: f32 = 0.7;

/// Turns `yaw` to face `way`, by at most `most` degrees.
pub(crate) fn turn_toward(yaw: &mut f32, way: Vec3, most: f32) {
    let change = libm::remainderf(libm::atan2f(-way.x, -way.z).to_degrees() - *yaw, 360.0);
    *yaw = libm::remainderf(*yaw + change.clamp(-most, most), 360.0);
}

impl Physics {
    /// The owner of what a character stands on.
    pub fn ground(&self, id: EntityId) -> Option<EntityId> {
        self.colliders.get((self.characters.get(&id)?.ground?.entity, false)).map(|it| it.owner)
    }

    pub(crate) fn walk(&mut self, id: EntityId, direction: Vec3) {
        self.characters
            .entry(id)
            .and_modify(|it| it.wish = direction.with_y(0.0).clamp_length_max(1.0));
    }

    pub(crate) fn jump(&mut self, id: EntityId, speed: f32) -> bool {
        let state = self.characters.get_mut(&id).filter(|it| it.ground.is_some());
        state.map(|it| it.jump = Some(speed)).is_some()
    }

    pub fn is_grounded(&self, id: EntityId) -> bool {
        self.characters.get(&id).is_some_and(|it| it.ground.is_some())
    }

    pub(crate) fn keep_velocity(&mut self, id: EntityId) {
        self.characters.entry(id).and_modify(|it| it.keeps_velocity = true);
    }

    pub(crate) fn lift_off(&mut self, id: EntityId) {
        self.characters.entry(id).and_modify(|it| *it = CharacterState::default());
    }

    /// A character that starts on the ground can jump on the first tick.
    pub(crate) fn find_ground(&mut self, scene: &Scene) {
        let grounded = |(&id, state): (&EntityId, &CharacterState)| {
            let character = scene.get(id)?.components.character.as_deref()?;
            let start = scene.world_position(id) + character.offset;
            let moved = self.advance(id, character, state, start, DT, &mut Touches::default());
            Some((id, CharacterState { ground: moved.ground, ..CharacterState::default() }))
        };
        self.characters = self.characters.iter().filter_map(grounded).collect();
    }

    fn advance(
        &self,
        id: EntityId,
        character: &Character,
        state: &CharacterState,
        start: Vec3,
        dt: f32,
        bumps: &mut Touches,
    ) -> CharacterMove {
        let mut record = |other, touch| bumps.record(touch, id, other);
        character::advance(&self.colliders, (id, character), state, start, dt, &mut record)
    }

    pub(crate) fn move_characters(&mut self, scene: &mut Scene, dt: f32) -> Vec<Crush> {
        let mut crushes = Vec::new();
        let (mut characters, mut bumps) =
            (std::mem::take(&mut self.characters), std::mem::take(&mut self.bumps));
        bumps.0.clear();
        for (&id, state) in &mut characters {
            let Some(character) = scene.get(id).and_then(|it| it.components.character.as_deref())
            else {
                continue;
            };
            let (start, offset) = (scene.world_position(id) + character.offset, character.offset);
            let earlier = bumps.0.len();
            let stopped = std::mem::take(&mut state.stopped);
            let mut moved = self.advance(id, character, state, start, dt, &mut bumps);
            let sweep = Sweep { id, character, from: start, to: moved.centre };
            let movers = self.movers_near(sweep, &stopped);
            if !movers.is_empty() {
                let spared = CharacterState { stopped: movers, ..state.clone() };
                let again = |bumps: &mut _| self.advance(id, character, &spared, start, dt, bumps);
                let otherwise = || again(&mut Touches::default()).centre;
                if self.squeezes(sweep, (&spared.stopped, &stopped), otherwise) {
                    bumps.0.truncate(earlier);
                    moved = again(&mut bumps);
                    let mover = self.crusher(&spared.stopped).filter(|_| stopped.is_empty());
                    crushes.extend(mover.map(|mover| Crush { character: id, mover }));
                    state.stopped = spared.stopped;
                }
            }
            let CharacterMove { centre: end, velocity, ground } = moved;
            let (own_motion, turn) = (state.wish * character.move_speed, character.turn_speed * dt);
            if self.dynamics.is_some() || !self.stale.is_empty() {
                let mut own = Touches(bumps.0[earlier..].into());
                own.settle();
                self.push_bodies(scene, id, own_motion, character.push_strength, &own, dt);
            }
            *state = CharacterState {
                ground,
                stopped: std::mem::take(&mut state.stopped),
                ..CharacterState::default()
            };

            scene.set_world_position(id, end - offset);
            let Some(components) = scene.get_to_move(id).map(|it| &mut it.components) else {
                continue;
            };
            components.character.iter_mut().for_each(|it| it.velocity = velocity);
            if own_motion.length() > SLOWEST_TURNING_SPEED {
                turn_toward(&mut components.transform.rotation.y, own_motion, turn);
            }
        }
        (self.characters, self.bumps) = (characters, bumps);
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
        bumps: &Touches,
        dt: f32,
    ) {
        for &((_, other), touch) in
            bumps.0.iter().filter(|(pair, it)| pair.0 == id && it.normal.y < STEEP)
        {
            let body = scene
                .get(other)
                .and_then(|it| it.components.body.as_deref())
                .filter(|it| it.motion == Motion::Dynamic);
            if let Some((body, way)) = body
                .zip((-touch.normal).with_y(0.0).try_normalize())
                .filter(|(_, way)| motion.dot(*way) > 0.0)
            {
                let needed = (motion - body.velocity).dot(way) * body.mass / dt;
                self.add_load(
                    other,
                    Load { force: way * needed.clamp(0.0, strength), ..Load::default() },
                );
            }
        }
    }
}

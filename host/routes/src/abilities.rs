//! What the player can do, and with which input. It is learned by trying.

mod probe;

use flight::Limits;
use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::{Observation, Session};
use playcrew_scene::components::{Character, Motion};
use playcrew_scene::{EntityId, InputEvent};

#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Key(String),
    Action(String, Vec2),
}

impl Control {
    fn set(&self, session: &mut dyn Session, is_down: bool) {
        let input_events = match (self.clone(), is_down) {
            (Self::Key(key), true) => vec![InputEvent::Press(key.clone()), InputEvent::Hold(key)],
            (Self::Key(key), false) => vec![InputEvent::Release(key)],
            (Self::Action(name, value), true) => vec![InputEvent::Action(name, value, 3600)],
            (Self::Action(name, _), false) => vec![InputEvent::ReleaseAction(name)],
        };
        // What the game refuses does nothing, which is what the probe then finds.
        input_events.iter().for_each(|it| _ = session.send(it));
    }
}

#[derive(Clone, Debug)]
pub struct Stride {
    pub control: Control,
    /// In X and Z, at a bearing of zero.
    pub velocity: Vec2,
    /// Radians a second.
    pub turn: f32,
}

/// What the controls are relative to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Frame {
    Camera,
    World,
    Body,
}

impl Frame {
    /// The angle of its right-hand side, from +X toward +Z.
    pub fn bearing(self, state: &dyn Observation, player: EntityId) -> f32 {
        let id = match self {
            Self::Camera => state.game_camera().map(|it| it.id),
            Self::World => None,
            Self::Body => Some(player),
        };
        id.map_or(0.0, |id| (state.scene().world_rotation(id) * Vec3::X).xz().to_angle())
    }
}

#[derive(Clone, Debug)]
pub struct Abilities {
    pub player: EntityId,
    pub strides: Vec<Stride>,
    pub frame: Frame,
    pub sprint: Option<Control>,
    pub jump: Option<Control>,
    pub limits: Limits,
    /// The player's own, or one that stands in for it.
    pub body: Character,
    /// From the player's origin to its feet.
    pub to_feet: Vec3,
    /// False for a player that only a script moves.
    pub has_weight: bool,
    /// Metres that it takes to reach full speed.
    pub run_up: f32,
    /// No input was found to move it, so the playtest's `controls` are taken on trust.
    pub is_assumed: bool,
    /// Its script walks it by writing its position.
    pub is_moved_by_writes: bool,
}

impl Abilities {
    /// With no input yet.
    fn bare(state: &dyn Observation, player: EntityId) -> Self {
        let (components, bounds) =
            (state.scene().get(player).map(|it| &it.components), state.bounds(player));
        let own = components.and_then(|it| it.character.as_deref());
        let (size, is_a_body) = (
            bounds.size(),
            components
                .is_some_and(|it| it.body.as_ref().is_some_and(|it| it.motion == Motion::Dynamic)),
        );
        let radius = (size.xz().max_element() / 2.0).clamp(0.05, 5.0);
        let body = own.cloned().unwrap_or(Character {
            radius,
            height: size.y.max(2.0 * radius),
            step_height: 0.2 * radius,
            air_control: 1.0,
            ..Character::default()
        });
        Self {
            player,
            strides: Vec::new(),
            frame: Frame::World,
            sprint: None,
            jump: None,
            limits: Limits {
                speed: body.move_speed.max(0.1),
                air_control: body.air_control,
                gravity: body.gravity,
                ..Limits::default()
            },
            to_feet: match own {
                Some(it) => it.offset - Vec3::Y * (it.height / 2.0).max(it.radius),
                None => Vec3::Y * (bounds.min.y - state.scene().world_position(player).y),
            },
            has_weight: own.is_some_and(|it| it.gravity > 0.0) || is_a_body,
            run_up: 0.0,
            is_assumed: false,
            is_moved_by_writes: false,
            body,
        }
    }

    pub fn feet(&self, state: &dyn Observation) -> Vec3 {
        state.scene().world_position(self.player) + self.to_feet
    }

    pub fn is_grounded(&self, state: &dyn Observation) -> bool {
        match state.scene().get(self.player).and_then(|it| it.components.character.as_ref()) {
            Some(it) if it.gravity > 0.0 => state.is_grounded(self.player),
            _ if self.has_weight => state
                .colliders()
                .raycast(self.feet(state) + Vec3::Y * 0.1, Vec3::NEG_Y, 0.25, |id| {
                    id != self.player
                })
                .is_some(),
            _ => state.velocity(self.player).y.abs() < 1e-3,
        }
    }

    /// Of a side-on game: the one line that the player moves along.
    pub fn lane(&self) -> Option<Vec2> {
        let first = self.strides.first()?.velocity.normalize_or_zero();
        let is_along = |it: &Stride| {
            it.turn == 0.0 && it.velocity.normalize_or_zero().perp_dot(first).abs() < 0.05
        };
        self.strides.iter().all(is_along).then_some(first)
    }

    pub fn has_a_stick(&self) -> bool {
        let name = |it: &Stride| {
            if let Control::Action(name, _) = &it.control { Some(name.clone()) } else { None }
        };
        self.strides.iter().all(|it| name(it).is_some() && name(it) == name(&self.strides[0]))
    }

    /// The share of its speed that it keeps along a heading. Keys zigzag between their eight ways.
    pub fn share_toward(&self, heading: Vec2) -> f32 {
        let eighth = std::f32::consts::FRAC_PI_4;
        let off = match (self.frame, self.strides.first()) {
            _ if self.has_a_stick() => return 1.0,
            (Frame::World, Some(first)) => {
                first.velocity.angle_to(heading).rem_euclid(eighth) - eighth / 2.0
            }
            _ => 0.0,
        };
        Vec2::from_angle(eighth / 2.0).x / Vec2::from_angle(off).x
    }

    /// With the jump that a pickup may have given its character since.
    pub fn as_of(&self, state: &dyn Observation) -> Self {
        Self { limits: self.limits_as_of(state), ..self.clone() }
    }

    pub fn limits_as_of(&self, state: &dyn Observation) -> Limits {
        let now = state.scene().get(self.player).and_then(|it| it.components.character.as_ref());
        let gain = now
            .filter(|_| self.body.jump_speed > 0.0)
            .map_or(1.0, |it| it.jump_speed / self.body.jump_speed);
        Limits {
            jump_speed: self.limits.jump_speed * gain,
            air_jump_speed: self.limits.air_jump_speed * gain,
            ..self.limits
        }
    }
}

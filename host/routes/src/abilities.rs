//! What the player can do, and with which input. It is learned by trying.

mod probe;

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::{Observation, Session};
use playcrew_scene::components::{Character, Motion};
use playcrew_scene::{EntityId, InputEvent};

use crate::flight::Limits;

/// Longer than any run, so that an input lasts until it is changed.
pub(crate) const HOLD_TICKS: u32 = 360_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Key(String),
    Action(String, Vec2),
}

impl Control {
    /// The input that presses or releases the control.
    pub fn events(&self, is_down: bool) -> Vec<InputEvent> {
        match (self.clone(), is_down) {
            (Self::Key(key), true) => vec![InputEvent::Press(key.clone()), InputEvent::Hold(key)],
            (Self::Key(key), false) => vec![InputEvent::Release(key)],
            (Self::Action(name, value), true) => vec![InputEvent::Action(name, value, HOLD_TICKS)],
            (Self::Action(name, _), false) => vec![InputEvent::ReleaseAction(name)],
        }
    }

    fn set(&self, session: &mut dyn Session, is_down: bool) {
        // An input that the game refuses has no effect, and the probe measures just that.
        for event in &self.events(is_down) {
            _ = session.send(event);
        }
    }
}

/// A control that moves or turns the player while it is held.
#[derive(Clone, Debug)]
pub struct MoveInput {
    pub control: Control,
    /// The velocity in X and Z when the frame's bearing is zero.
    pub velocity: Vec2,
    /// The turn rate, in radians a second.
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
    /// The angle of the frame's right axis, in radians from +X toward +Z.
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
    pub move_inputs: Vec<MoveInput>,
    pub frame: Frame,
    pub sprint: Option<Control>,
    pub jump: Option<Control>,
    pub limits: Limits,
    /// The player's character component, or one made from its bounds if it has none.
    pub body: Character,
    /// The offset from the player's origin to its feet.
    pub to_feet: Vec3,
    /// False for a player that only a script moves.
    pub has_gravity: bool,
    /// The metres that the player needs to reach full speed.
    pub run_up: f32,
    /// No input was found to move it, so the playtest's `controls` are taken on trust.
    pub is_assumed: bool,
    /// A script moves the player by writing its position.
    pub is_moved_by_script: bool,
}

impl Abilities {
    /// What the player's components say, before any input has been tried.
    fn without_controls(state: &dyn Observation, player: EntityId) -> Self {
        let (components, bounds) =
            (state.scene().get(player).map(|it| &it.components), state.bounds(player));
        let own = components.and_then(|it| it.character.as_deref());
        let (size, is_dynamic) = (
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
            move_inputs: Vec::new(),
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
            has_gravity: own.is_some_and(|it| it.gravity > 0.0) || is_dynamic,
            run_up: 0.0,
            is_assumed: false,
            is_moved_by_script: false,
            body,
        }
    }

    pub fn feet(&self, state: &dyn Observation) -> Vec3 {
        state.scene().world_position(self.player) + self.to_feet
    }

    pub fn is_grounded(&self, state: &dyn Observation) -> bool {
        match state.scene().get(self.player).and_then(|it| it.components.character.as_ref()) {
            Some(it) if it.gravity > 0.0 => state.is_grounded(self.player),
            _ if self.has_gravity => state
                .colliders()
                .raycast(self.feet(state) + Vec3::Y * 0.1, Vec3::NEG_Y, 0.25, |id| {
                    id != self.player
                })
                .is_some(),
            _ => state.velocity(self.player).y.abs() < 1e-3,
        }
    }

    /// The direction of the one line that the player moves along in a side-scroller.
    pub(crate) fn lane(&self) -> Option<Vec2> {
        let first = self.move_inputs.first()?.velocity.normalize_or_zero();
        let is_along = |it: &MoveInput| {
            it.turn == 0.0 && it.velocity.normalize_or_zero().perp_dot(first).abs() < 0.05
        };
        self.move_inputs.iter().all(is_along).then_some(first)
    }

    /// Whether all movement comes from one action, which can take values in between.
    pub(crate) fn is_analog(&self) -> bool {
        self.move_inputs.iter().all(|it| match (&it.control, &self.move_inputs[0].control) {
            (Control::Action(name, _), Control::Action(first, _)) => name == first,
            _ => false,
        })
    }

    /// The share of full speed that the player keeps along a heading. Keys give only eight
    /// directions, so any other heading takes a zigzag.
    pub(crate) fn speed_share_toward(&self, heading: Vec2) -> f32 {
        let eighth = std::f32::consts::FRAC_PI_4;
        let off_centre = match (self.frame, self.move_inputs.first()) {
            _ if self.is_analog() => return 1.0,
            (Frame::World, Some(first)) => {
                first.velocity.angle_to(heading).rem_euclid(eighth) - eighth / 2.0
            }
            _ => 0.0,
        };
        Vec2::from_angle(eighth / 2.0).x / Vec2::from_angle(off_centre).x
    }

    /// These abilities with the jump speed of this state, which a pickup may have changed.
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

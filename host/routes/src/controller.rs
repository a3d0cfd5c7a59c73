//! Turns a direction and a set of buttons into whatever input this game uses.

use glam::Vec2;
use playcrew_game::{DT, Observation};
use playcrew_scene::InputEvent;

use crate::abilities::{Abilities, Control, HOLD_TICKS, MoveInput};

/// Smaller changes of the stick are not sent.
const MIN_STICK_CHANGE: f32 = 1.0 / 64.0;

#[derive(Clone)]
enum Steering<'a> {
    /// The player only goes forward, and turns.
    Turning,
    /// The stick's action, and each way to push it with the direction that results.
    Stick(&'a str, Vec<(Vec2, Vec2)>),
    Keys,
}

impl<'a> Steering<'a> {
    fn of(abilities: &'a Abilities) -> Self {
        let pushes = abilities.move_inputs.iter().filter_map(|it| match &it.control {
            Control::Action(_, value) => Some((*value, way(it))),
            Control::Key(_) => None,
        });
        match abilities.move_inputs.first().map(|it| &it.control) {
            _ if abilities.move_inputs.iter().any(|it| it.turn != 0.0) => Self::Turning,
            Some(Control::Action(name, _)) if abilities.is_analog() => {
                Self::Stick(name, pushes.collect())
            }
            _ => Self::Keys,
        }
    }
}

#[derive(Clone)]
pub struct Controller<'a> {
    pub abilities: &'a Abilities,
    steering: Steering<'a>,
    /// The movement inputs that can be held together, as a bit set, each with the direction that
    /// results.
    key_combinations: Vec<(u32, Vec2)>,
    held: u32,
    stick: Vec2,
    /// The accumulated difference between the desired direction and the few that keys allow.
    /// Alternating keys cancels it.
    direction_error: Vec2,
    is_sprinting: bool,
    /// The input that has not been taken yet.
    events: Vec<InputEvent>,
}

fn way(input: &MoveInput) -> Vec2 {
    input.velocity.normalize_or_zero()
}

impl<'a> Controller<'a> {
    pub fn new(abilities: &'a Abilities) -> Self {
        let moving = || {
            let walking = (0..).zip(&abilities.move_inputs).filter(|(_, it)| it.turn == 0.0);
            walking.map(|(at, it)| (1u32 << at, way(it)))
        };
        let pairs = moving().flat_map(|a| {
            moving()
                .filter(move |b| a.0 < b.0 && a.1.dot(b.1).abs() < 0.7)
                .map(move |b| (a.0 | b.0, (a.1 + b.1).normalize()))
        });
        Self {
            abilities,
            steering: Steering::of(abilities),
            key_combinations: [(0, Vec2::ZERO)].into_iter().chain(moving()).chain(pairs).collect(),
            held: 0,
            stick: Vec2::ZERO,
            direction_error: Vec2::ZERO,
            is_sprinting: false,
            events: Vec::new(),
        }
    }

    /// The input that is due on this tick.
    pub fn take_events(&mut self) -> impl Iterator<Item = InputEvent> {
        self.events.drain(..)
    }

    pub(crate) fn set(&mut self, control: &Control, is_down: bool) {
        self.events.extend(control.events(is_down));
    }

    pub(crate) fn give(&mut self, event: InputEvent) {
        self.events.push(event);
    }

    /// Gives this tick's movement input. `direction` is in X and Z, and its length is a fraction of
    /// the top speed.
    pub fn steer(&mut self, state: &dyn Observation, direction: Vec2) {
        let abilities = self.abilities;
        if !std::mem::replace(&mut self.is_sprinting, true)
            && let Some(sprint) = &abilities.sprint
        {
            self.set(sprint, true);
        }
        let direction = if direction == Vec2::ZERO {
            direction
        } else {
            let bearing = abilities.frame.bearing(state, abilities.player);
            Vec2::from_angle(-bearing).rotate(direction.clamp_length_max(1.0))
        };
        match &self.steering {
            Steering::Turning => self.steer_by_turning(direction),
            &Steering::Stick(action, ref pushes) => {
                let share = |(value, way): &(Vec2, Vec2)| value * way.dot(direction).max(0.0);
                self.push_stick(action, pushes.iter().map(share).sum());
            }
            Steering::Keys => self.steer_with_keys(direction),
        }
    }

    fn push_stick(&mut self, action: &str, stick: Vec2) {
        if stick.distance(self.stick) > MIN_STICK_CHANGE
            || (stick == Vec2::ZERO) != (self.stick == Vec2::ZERO)
        {
            self.stick = stick;
            self.give(InputEvent::Action(action.into(), stick, HOLD_TICKS));
        }
    }

    fn steer_with_keys(&mut self, direction: Vec2) {
        let (aim, count) = (direction + self.direction_error, self.key_combinations.len());
        // At full speed, never release all keys, or a long jump would fall short.
        let choices =
            self.key_combinations.iter().skip(usize::from(direction.length() > 0.95 && count > 3));
        let (keys, taken) = choices
            .min_by(|a, b| a.1.distance(aim).total_cmp(&b.1.distance(aim)))
            .copied()
            .unwrap_or_default();
        let possible = if count > 3 {
            aim
        } else {
            aim.project_onto(self.key_combinations[count - 1].1 + 1e-6)
        };
        self.direction_error = if direction == Vec2::ZERO {
            direction
        } else {
            (possible - taken).clamp_length_max(1.0)
        };
        if direction.length() > 0.95 {
            self.direction_error = self.direction_error.reject_from(direction);
        }
        self.hold(if direction == Vec2::ZERO { 0 } else { keys });
    }

    /// For a player that only goes forward, and turns.
    fn steer_by_turning(&mut self, direction: Vec2) {
        let Some((forward, ahead)) =
            self.key_combinations.get(1).copied().filter(|_| direction != Vec2::ZERO)
        else {
            return self.hold(0);
        };
        let (error, mut inputs) = (ahead.angle_to(direction), self.abilities.move_inputs.iter());
        let turn =
            inputs.position(|it| it.turn * error > 0.0 && error.abs() > it.turn.abs() * DT * 0.6);
        self.hold(turn.map_or(0, |at| 1 << at) | if error.abs() < 0.25 { forward } else { 0 });
    }

    fn hold(&mut self, keys: u32) {
        let changed = std::mem::replace(&mut self.held, keys) ^ keys;
        let inputs = &self.abilities.move_inputs;
        let controls = |bits: u32| {
            let chosen = (0..).zip(inputs).filter(move |(at, _)| bits >> at & 1 == 1);
            chosen.map(|(at, it)| (at, &it.control))
        };
        controls(changed & !keys).for_each(|it| self.set(it.1, false));
        for (at, control) in controls(keys).filter(|_| changed != 0) {
            match control {
                // Inputs of the same action are its axes, so they are added up.
                Control::Action(name, _) => {
                    let axes = controls(keys).filter_map(|it| match it.1 {
                        Control::Action(other, value) if other == name => Some(*value),
                        _ => None,
                    });
                    self.give(InputEvent::Action(name.clone(), axes.sum(), HOLD_TICKS));
                }
                Control::Key(_) if changed >> at & 1 == 1 => self.set(control, true),
                Control::Key(_) => {}
            }
        }
    }
}

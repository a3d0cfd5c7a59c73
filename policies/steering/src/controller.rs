//! Turns a desired direction into whatever input this game uses.

use playcrew_guest::Vec2;
use playcrew_guest::policy::input;
use playcrew_guest::policy::routes::{self, Control, Skills, Stride};

/// Longer than any run, so that an input lasts until it is changed.
const HOLD_TICKS: u32 = 360_000;
/// Smaller changes of the stick are not sent.
const MIN_STICK_CHANGE: f32 = 1.0 / 64.0;

pub struct Controller {
    strides: Vec<Stride>,
    jump: Option<Control>,
    /// The movement inputs that can be held together, as a bit set, each with the direction that
    /// results.
    key_combinations: Vec<(u32, Vec2)>,
    held: u32,
    stick: Vec2,
    /// The accumulated difference between the desired direction and the few that keys allow.
    /// Alternating keys cancels it.
    direction_error: Vec2,
    is_jump_down: bool,
}

fn set(control: &Control, is_down: bool) {
    match (control, is_down) {
        (Control::Key(key), true) => {
            input::press_key(key);
            input::hold_key(key);
        }
        (Control::Key(key), false) => input::release_key(key),
        (Control::Action((name, x, y)), true) => input::set_action(name, *x, *y, HOLD_TICKS),
        (Control::Action((name, ..)), false) => input::release_action(name),
    }
}

fn way(stride: &Stride) -> Vec2 {
    Vec2::new(stride.x, stride.z).normalize_or_zero()
}

impl Controller {
    pub fn new(skills: &Skills) -> Self {
        skills.sprint.iter().for_each(|it| set(it, true));
        let moving = || {
            (0..)
                .zip(&skills.strides)
                .filter(|(_, it)| it.turn == 0.0)
                .map(|(at, it)| (1u32 << at, way(it)))
        };
        let pairs = moving().flat_map(|a| {
            moving()
                .filter(move |b| a.0 < b.0 && a.1.dot(b.1).abs() < 0.7)
                .map(move |b| (a.0 | b.0, (a.1 + b.1).normalize()))
        });
        let key_combinations = [(0, Vec2::ZERO)].into_iter().chain(moving()).chain(pairs).collect();
        Self {
            strides: skills.strides.clone(),
            jump: skills.jump.clone(),
            key_combinations,
            held: 0,
            stick: Vec2::ZERO,
            direction_error: Vec2::ZERO,
            is_jump_down: false,
        }
    }

    /// Gives this tick's movement input. `direction` is in X and Z, and its length is a fraction of
    /// the top speed.
    pub fn steer(&mut self, direction: Vec2) {
        let direction = if direction == Vec2::ZERO {
            direction
        } else {
            Vec2::from_angle(-routes::bearing()).rotate(direction.clamp_length_max(1.0))
        };
        if self.strides.iter().any(|it| it.turn != 0.0) {
            self.steer_by_turning(direction);
        } else if !self.steer_with_stick(direction) {
            self.steer_with_keys(direction);
        }
    }

    /// Steers with a stick. Returns false if the game does not move the player with a single one.
    fn steer_with_stick(&mut self, direction: Vec2) -> bool {
        let Some(Control::Action((name, ..))) = self.strides.first().map(|it| &it.control) else {
            return false;
        };
        let mut stick = Vec2::ZERO;
        for stride in &self.strides {
            match &stride.control {
                Control::Action((own, x, y)) if own == name => {
                    stick += Vec2::new(*x, *y) * way(stride).dot(direction).max(0.0)
                }
                _ => return false,
            }
        }
        if stick.distance(self.stick) > MIN_STICK_CHANGE
            || (stick == Vec2::ZERO) != (self.stick == Vec2::ZERO)
        {
            self.stick = stick;
            input::set_action(name, stick.x, stick.y, HOLD_TICKS);
        }
        true
    }

    fn steer_with_keys(&mut self, direction: Vec2) {
        let aim = direction + self.direction_error;
        // At full speed, never release all keys, or a long jump would fall short.
        let choices = self
            .key_combinations
            .iter()
            .skip(usize::from(direction.length() > 0.95 && self.key_combinations.len() > 3));
        let (keys, taken) = choices
            .min_by(|a, b| a.1.distance(aim).total_cmp(&b.1.distance(aim)))
            .copied()
            .unwrap_or_default();
        let possible = if self.key_combinations.len() > 3 {
            aim
        } else {
            aim.project_onto(self.key_combinations[self.key_combinations.len() - 1].1 + 1e-6)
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
        let error = ahead.angle_to(direction);
        let turn = self
            .strides
            .iter()
            .position(|it| it.turn * error > 0.0 && error.abs() > it.turn.abs() * flight::DT * 0.6);
        self.hold(turn.map_or(0, |at| 1 << at) | if error.abs() < 0.25 { forward } else { 0 });
    }

    fn hold(&mut self, keys: u32) {
        let changed = std::mem::replace(&mut self.held, keys) ^ keys;
        let strides = |bits: u32| {
            (0..)
                .zip(&self.strides)
                .filter(move |(at, _)| bits >> at & 1 == 1)
                .map(|it| &it.1.control)
        };
        strides(changed & !keys).for_each(|it| set(it, false));
        for control in strides(keys).filter(|_| changed != 0) {
            match control {
                // Inputs of the same action are its axes, so they are added up.
                Control::Action((name, ..)) => {
                    let own = strides(keys).filter_map(|it| {
                        if let Control::Action((other, x, y)) = it {
                            (other == name).then_some(Vec2::new(*x, *y))
                        } else {
                            None
                        }
                    });
                    let sum: Vec2 = own.sum();
                    input::set_action(name, sum.x, sum.y, HOLD_TICKS);
                }
                Control::Key(_) if strides(changed).any(|it| std::ptr::eq(it, control)) => {
                    set(control, true)
                }
                Control::Key(_) => {}
            }
        }
    }

    /// Presses and holds jump, and returns whether it did. If jump is already held, it is released
    /// for this tick instead.
    pub fn jump(&mut self) -> bool {
        self.is_jump_down = !self.is_jump_down;
        let Some(control) = &self.jump else { return false };
        set(control, self.is_jump_down);
        self.is_jump_down
    }

    pub fn end_jump(&mut self) {
        if self.is_jump_down {
            self.jump();
        }
    }
}

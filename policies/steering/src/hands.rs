//! Turns a wish to move into whatever input this game takes.

use playcrew_guest::Vec2;
use playcrew_guest::policy::input;
use playcrew_guest::policy::routes::{self, Control, Skills, Stride};

/// Input lasts until it is changed.
const FOR_GOOD: u32 = 360_000;
/// A stick is not nudged by less than this.
const NOTCH: f32 = 1.0 / 64.0;

pub struct Hands {
    strides: Vec<Stride>,
    jump: Option<Control>,
    /// The sets of strides that can be held together, as bits, each with the way that it goes.
    chords: Vec<(u32, Vec2)>,
    held: u32,
    stick: Vec2,
    /// How far the keys' few directions have strayed from the wish. Tapping makes it up.
    owed: Vec2,
    is_jump_down: bool,
}

fn set(control: &Control, is_down: bool) {
    match (control, is_down) {
        (Control::Key(key), true) => {
            input::press_key(key);
            input::hold_key(key);
        }
        (Control::Key(key), false) => input::release_key(key),
        (Control::Action((name, x, y)), true) => input::set_action(name, *x, *y, FOR_GOOD),
        (Control::Action((name, ..)), false) => input::release_action(name),
    }
}

fn way(stride: &Stride) -> Vec2 {
    Vec2::new(stride.x, stride.z).normalize_or_zero()
}

impl Hands {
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
        let chords = [(0, Vec2::ZERO)].into_iter().chain(moving()).chain(pairs).collect();
        Self {
            strides: skills.strides.clone(),
            jump: skills.jump.clone(),
            chords,
            held: 0,
            stick: Vec2::ZERO,
            owed: Vec2::ZERO,
            is_jump_down: false,
        }
    }

    /// Gives this tick's movement. `wish` is a share of the top speed, in X and Z.
    pub fn steer(&mut self, wish: Vec2) {
        let wish = if wish == Vec2::ZERO {
            wish
        } else {
            Vec2::from_angle(-routes::bearing()).rotate(wish.clamp_length_max(1.0))
        };
        if self.strides.iter().any(|it| it.turn != 0.0) {
            self.drive(wish);
        } else if !self.tilt(wish) {
            self.tap(wish);
        }
    }

    /// Says whether one stick does all the moving.
    fn tilt(&mut self, wish: Vec2) -> bool {
        let Some(Control::Action((name, ..))) = self.strides.first().map(|it| &it.control) else {
            return false;
        };
        let mut stick = Vec2::ZERO;
        for stride in &self.strides {
            match &stride.control {
                Control::Action((own, x, y)) if own == name => {
                    stick += Vec2::new(*x, *y) * way(stride).dot(wish).max(0.0)
                }
                _ => return false,
            }
        }
        if stick.distance(self.stick) > NOTCH || (stick == Vec2::ZERO) != (self.stick == Vec2::ZERO)
        {
            self.stick = stick;
            input::set_action(name, stick.x, stick.y, FOR_GOOD);
        }
        true
    }

    fn tap(&mut self, wish: Vec2) {
        let aim = wish + self.owed;
        // At full speed it never lets go, or it would fall short of a long jump.
        let choices =
            self.chords.iter().skip(usize::from(wish.length() > 0.95 && self.chords.len() > 3));
        let (keys, taken) = choices
            .min_by(|a, b| a.1.distance(aim).total_cmp(&b.1.distance(aim)))
            .copied()
            .unwrap_or_default();
        let possible = if self.chords.len() > 3 {
            aim
        } else {
            aim.project_onto(self.chords[self.chords.len() - 1].1 + 1e-6)
        };
        self.owed =
            if wish == Vec2::ZERO { wish } else { (possible - taken).clamp_length_max(1.0) };
        if wish.length() > 0.95 {
            self.owed = self.owed.reject_from(wish);
        }
        self.hold(if wish == Vec2::ZERO { 0 } else { keys });
    }

    /// For a player that only goes forward, and turns.
    fn drive(&mut self, wish: Vec2) {
        let Some((forward, ahead)) = self.chords.get(1).copied().filter(|_| wish != Vec2::ZERO)
        else {
            return self.hold(0);
        };
        let error = ahead.angle_to(wish);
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
                // Strides of one action are its axes, and add up.
                Control::Action((name, ..)) => {
                    let own = strides(keys).filter_map(|it| {
                        if let Control::Action((other, x, y)) = it {
                            (other == name).then_some(Vec2::new(*x, *y))
                        } else {
                            None
                        }
                    });
                    let sum: Vec2 = own.sum();
                    input::set_action(name, sum.x, sum.y, FOR_GOOD);
                }
                Control::Key(_) if strides(changed).any(|it| std::ptr::eq(it, control)) => {
                    set(control, true)
                }
                Control::Key(_) => {}
            }
        }
    }

    /// Presses the jump, and keeps it down. If it is down already, it is let go for a tick first.
    pub fn jump(&mut self) -> bool {
        self.is_jump_down = !self.is_jump_down;
        self.jump.as_ref().inspect(|it| set(it, self.is_jump_down)).is_some() && self.is_jump_down
    }

    pub fn end_jump(&mut self) {
        self.is_jump_down.then(|| self.jump());
    }
}

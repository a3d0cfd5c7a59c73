//! Turns a level's own solution into recorded input, with no help from our routes. It finds the
//! moments to jump and to set off by trying them all.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use playcrew_playtest::{Attempt, TestLevel};
use playcrew_scene::{EntityId, InputEvent};
use playcrew_sim::{Level, World};

use super::builder::{Builder, Move, Scheme};

pub struct Solver<'a> {
    pub level: &'a Builder,
    world: World,
    player: EntityId,
    given: Vec<(u32, InputEvent)>,
    has_died: bool,
}

impl Solver<'_> {
    /// In the level's own space.
    pub fn feet(&self) -> Vec3 {
        self.level.turn().inverse() * self.world.state.scene.world_position(self.player)
            - Vec3::Y * self.level.height / 2.0
    }

    /// In the level's own space.
    pub fn velocity(&self) -> Vec3 {
        let player = self.world.state.scene.get(self.player).unwrap();
        self.level.turn().inverse() * player.components.character.as_ref().unwrap().velocity
    }

    /// Where a point that is fixed to the named entity is now, in the level's own space.
    pub fn place(&self, name: &str, offset: Vec3) -> Vec3 {
        let transform = &self.world.state.scene.matches(name)[0].components.transform;
        transform.position + Quat::from_rotation_y(transform.rotation.y.to_radians()) * offset
    }

    /// How many ticks a jump rises for.
    pub fn apex(&self) -> u32 {
        (self.level.jump_speed / self.level.gravity * 60.0) as u32
    }

    /// The steering that leads to a point and stops there.
    pub fn toward(&self, to: Vec3) -> Vec3 {
        ((to - self.feet()).with_y(0.0) * 5.0).clamp_length_max(1.0)
    }

    pub fn is_grounded(&self) -> bool {
        self.world.state.physics.is_grounded(self.player)
    }

    fn give(&mut self, input: InputEvent) {
        self.world.state.apply(&input).unwrap();
        self.given.push((self.world.state.frame, input));
    }

    /// Keeps a key down for the next tick.
    pub fn press(&mut self, key: &str) {
        self.give(InputEvent::Press(key.into()));
    }

    pub fn tick(&mut self, own: Vec3, jumps: bool) {
        let (way, scene) = (self.level.turn() * own, &self.world.state.scene);
        let seen = Quat::from_rotation_y(
            -scene.matches("Camera")[0].components.transform.rotation.y.to_radians(),
        ) * way;
        let (action, value, jump) = match self.level.scheme {
            Scheme::Actions => ("move", Vec2::new(way.x, -way.z), "space"),
            Scheme::Rebound => ("go", way.zx(), "x"),
            Scheme::CameraRelative => ("move", Vec2::new(seen.x, -seen.z), "space"),
            Scheme::SideOn => ("run", Vec2::X * own.x, "up"),
            Scheme::RawKeys => ("", Vec2::ZERO, "z"),
        };
        let keys = [("h", way.x), ("f", -way.x), ("g", way.z), ("t", -way.z)]
            .into_iter()
            .filter(|it| action.is_empty() && it.1 > 0.38);
        keys.map(|it| it.0)
            .chain(jumps.then_some(jump))
            .for_each(|key| self.give(InputEvent::Press(key.into())));
        if !action.is_empty() {
            self.give(InputEvent::Action(action.into(), value, 1));
        }
        self.world.step();
        self.has_died |=
            self.world.state.events.as_slice().iter().any(|(event, _)| event.name == "death");
    }

    /// Gives no input for this many ticks, and returns whether the player lived.
    pub fn wait(&mut self, ticks: u32) -> bool {
        (0..ticks).for_each(|_| self.tick(Vec3::ZERO, false));
        !self.has_died
    }

    /// Calls `play` with a count of ticks until `is_done`. It fails on a death, and after 40 s.
    pub fn until(
        &mut self,
        is_done: impl Fn(&Self) -> bool,
        mut play: impl FnMut(&mut Self, u32),
    ) -> bool {
        for tick in 0..2400 {
            if self.has_died || is_done(self) {
                return !self.has_died;
            }
            play(self, tick);
        }
        false
    }

    /// Steers until the player stands at the point. On each tick, `jumps` may also press keys.
    pub fn head_for(&mut self, to: Vec3, mut jumps: impl FnMut(&mut Self, u32) -> bool) -> bool {
        self.until(
            |it| it.is_grounded() && it.feet().distance(to) < 0.25,
            |it, tick| {
                let jumps = jumps(it, tick);
                it.tick(it.toward(to), jumps);
            },
        )
    }

    pub fn go(
        &mut self,
        to: impl Fn(&Self) -> Vec3,
        jump_at: Option<u32>,
        again_after: u32,
    ) -> bool {
        let lowest = self.feet().y.min(to(self).y) - 2.5;
        for tick in 0..900 {
            let offset = to(self) - self.feet();
            if self.has_died || self.feet().y < lowest || jump_at.is_some_and(|it| tick > it + 200)
            {
                return false;
            } else if self.is_grounded()
                && offset.xz().length() < 0.2
                && jump_at.is_none_or(|it| tick > it)
            {
                return offset.y.abs() < 0.5;
            }
            let jumps = jump_at.is_some_and(|it| {
                tick == it || self.level.air_jumps > 0 && tick == it + again_after
            });
            self.tick(self.toward(to(self)), jumps);
        }
        false
    }

    /// Keeps the first that works.
    pub fn any<T>(
        &mut self,
        choices: impl IntoIterator<Item = T>,
        attempt: impl Fn(&mut Self, T) -> bool,
    ) -> bool {
        let (start, count) = (self.world.snapshot(), self.given.len());
        choices.into_iter().any(|choice| {
            self.world.restore(&start);
            self.given.truncate(count);
            self.has_died = false;
            attempt(self, choice)
        })
    }

    fn make(&mut self, step: &Move, is_timed: bool) -> bool {
        let apex = self.apex();
        let moments = (0..if is_timed { 1 } else { 45 }).flat_map(|at| {
            [4, 3, 2, 5]
                .map(|halves| (at, apex * halves / 2))
                .into_iter()
                .take(1 + 3 * self.level.air_jumps as usize)
        });
        match step {
            Move::Go(to) => self.go(|_| *to, None, 0),
            Move::Jump(to) if is_timed => {
                self.any([0, 5, 10, 15], |it, at| it.go(|_| *to, Some(at), 2 * apex))
            }
            Move::Jump(to) => {
                self.any(Vec::from_iter(moments), |it, (at, again)| it.go(|_| *to, Some(at), again))
            }
            Move::Board(name) => {
                let deck = |it: &Self| {
                    it.world.state.scene.matches(name)[0].components.transform.position
                        + Vec3::Y * 0.15
                };
                self.any([0, 6], |it, at| it.go(deck, Some(at), 2 * apex))
            }
            Move::Timed(steps) => (0..300).any(|_| {
                let (start, count) = (self.world.snapshot(), self.given.len());
                steps.iter().all(|it| self.make(it, true)) || {
                    self.world.restore(&start);
                    self.given.truncate(count);
                    self.has_died = false;
                    self.wait(10);
                    false
                }
            }),
            Move::Use => {
                self.press("e");
                true
            }
            Move::Play(play) => play(self),
        }
    }
}

pub fn solves(loaded: &Level, tested: &TestLevel, level: &Builder) -> bool {
    let mut solver = Solver {
        level,
        world: World::new(loaded, 1),
        player: tested.player().unwrap(),
        given: Vec::new(),
        has_died: false,
    };
    _ = level.solution.iter().all(|step| solver.make(step, false));
    let mut replay = Attempt::new(tested, 1);
    for (tick, input) in solver.given {
        replay.step_to(tick);
        replay.give(input).unwrap();
    }
    replay.step();
    replay.run().completed && replay.run().deaths.is_empty()
}

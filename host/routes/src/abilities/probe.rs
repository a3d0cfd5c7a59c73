//! Learns abilities by trying inputs from a snapshot, on an empty floor where no wall interferes.

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::input::NAMED_KEYS;
use playcrew_game::{DT, ScriptInput, Session, Snapshot};
use playcrew_scene::input_map::{self, ActionKind, InputMap, Sources};
use playcrew_scene::{Controls, Entity, EntityId, InputEvent};

use super::{Abilities, Control, Frame, MoveInput};
use crate::setup::Setup;

/// How long a control is held. Another engine's player may take longer to reach its speed.
const HOLD_TICKS: [usize; 2] = [36, 75];
const AIR_STEERING_TICKS: usize = 18;
/// Anything slower than this, in metres a second, does not count as moving.
const MIN_SPEED: f32 = 0.2;
const MAX_AIR_JUMPS: u32 = 3;
const MAX_FLIGHT_TICKS: usize = 300;

struct Probe {
    session: Box<dyn Session>,
    start: Box<dyn Snapshot>,
    player: EntityId,
    hold_ticks: usize,
    /// The player's path when there is no input.
    idle_path: Vec<Vec3>,
}

/// What holding a control did.
struct Trial {
    control: Control,
    velocity: Vec2,
    turn: f32,
    run_up: f32,
    is_moved_by_script: bool,
    /// The bearing of each of `FRAMES` before the control was pressed.
    bearings: [f32; 3],
}

const FRAMES: [Frame; 3] = [Frame::Camera, Frame::World, Frame::Body];

fn wrap_angle(angle: f32) -> f32 {
    Vec2::from_angle(angle).to_angle()
}

impl Probe {
    /// The game runs for `warm_up_ticks` ticks first. Unless `is_in_place` is set, a player with
    /// gravity is then put on a new floor above the level.
    fn new(setup: Setup, abilities: &Abilities, warm_up_ticks: u32, is_in_place: bool) -> Self {
        let (mut session, player) = (setup.game.reset(setup.seed), abilities.player);
        (0..warm_up_ticks).for_each(|_| session.step());
        if abilities.has_gravity && !is_in_place {
            let top = abilities.feet(session.observe()).with_y(setup.rules.bounds.max.y + 10.0);
            let mut floor = Entity::named("Floor");
            (floor.components.transform.position, floor.components.transform.scale) =
                (top - Vec3::Y / 2.0, Vec3::new(300.0, 1.0, 300.0));
            floor.components.collider = Some(Box::default());
            if session.scene_mut().add(floor).is_ok() {
                session.scene_mut().set_world_position(player, top - abilities.to_feet);
            }
        }
        // Let the player land and come to rest.
        (0..30).for_each(|_| session.step());
        let hold_ticks = HOLD_TICKS[usize::from(setup.game.is_external())];
        let mut probe =
            Self { start: session.save(), session, player, hold_ticks, idle_path: Vec::new() };
        probe.idle_path = probe.run_for(hold_ticks);
        probe
    }

    fn reset(&mut self) {
        self.session.restore(&*self.start);
    }

    /// The player's offset from its starting position after each tick.
    fn run_for(&mut self, ticks: usize) -> Vec<Vec3> {
        let from = self.session.observe().scene().world_position(self.player);
        let step = |_| {
            self.session.step();
            self.session.observe().scene().world_position(self.player) - from
        };
        (0..ticks).map(step).collect()
    }

    fn bearings(&self) -> [f32; 3] {
        FRAMES.map(|it| it.bearing(self.session.observe(), self.player))
    }

    /// Holds a control from the current state, without a reset, and measures the effect.
    fn hold(&mut self, control: &Control) -> Trial {
        let before = self.bearings();
        control.set(&mut *self.session, true);
        let mut path = self.run_for(3);
        let early = self.bearings();
        path.extend(
            self.run_for(self.hold_ticks - 3)
                .into_iter()
                .map(|it| it + path[2])
                .collect::<Vec<_>>(),
        );
        control.set(&mut *self.session, false);
        let own = Vec::from_iter(
            path.iter().zip(&self.idle_path).map(|(at, idle_path)| (*at - *idle_path).xz()),
        );
        let speeds = Vec::from_iter(own.windows(2).map(|it| it[0].distance(it[1]) / DT));
        // Take the lowest of the last speeds, so that a dash or a respawn is not taken for walking.
        // In a long hold, a camera that swings round may slow the player again.
        let lowest = |it: &[f32]| it.iter().copied().fold(f32::MAX, f32::min);
        let speed = speeds[HOLD_TICKS[0] - 9..].windows(8).map(lowest).fold(0.0, f32::max);
        let direction =
            own[2..].iter().find(|it| it.length() > 0.01).map_or(Vec2::ZERO, |it| it.normalize());
        // The turn rates of the camera and the body.
        let turns = [0, 2].map(|at| wrap_angle(early[at] - before[at]) / (3.0 * DT));
        Trial {
            control: control.clone(),
            velocity: if speed > MIN_SPEED { direction * speed } else { Vec2::ZERO },
            turn: turns
                .into_iter()
                .rev()
                .find(|it| speed <= MIN_SPEED && it.abs() > 0.2)
                .unwrap_or(0.0),
            run_up: speeds.iter().take_while(|it| **it < 0.95 * speed).sum::<f32>() * DT,
            is_moved_by_script: self
                .session
                .observe()
                .relocations()
                .longest_move(self.player)
                .is_some(),
            bearings: before,
        }
    }

    fn try_control(&mut self, control: &Control) -> Trial {
        self.reset();
        self.hold(control)
    }

    /// Finds the first control for each direction. Controls that turn are kept only if the player
    /// walks in just one or two directions.
    fn find_moves(&mut self, controls: &[Control]) -> Vec<Trial> {
        let mut kept: Vec<Trial> = Vec::new();
        for control in controls {
            let it = self.try_control(control);
            let is_alike = |old: &Trial| {
                old.velocity.normalize_or_zero().dot(it.velocity.normalize_or_zero()) > 0.9
                    || old.turn * it.turn > 0.0
            };
            if (it.velocity != Vec2::ZERO || it.turn != 0.0) && !kept.iter().any(is_alike) {
                kept.push(it);
            }
            if kept.iter().filter(|it| it.turn == 0.0).count() == 4 {
                break;
            }
        }
        let walks = kept.iter().filter(|it| it.turn == 0.0).count();
        kept.retain(|it| it.turn == 0.0 || (1..=2).contains(&walks));
        kept.sort_by_key(|it| it.turn != 0.0);
        kept
    }

    /// Turns the camera and the body, and sees which frame the controls follow.
    fn find_frame(&mut self, trials: &[Trial]) -> Frame {
        self.reset();
        let scene = self.session.scene_mut();
        let camera_rig = scene
            .game_camera()
            .and_then(|it| scene.lineage(it.id).take_while(|it| it.id != self.player).last())
            .map(|it| it.id);
        if let Some(entity) = camera_rig.and_then(|id| scene.get_mut(id)) {
            entity.components.transform.rotation.y += 50.0;
        }
        for _ in 0..10 {
            _ = self.session.send(&InputEvent::MoveMouse(Vec2::X * 12.0, 0.0));
            self.session.step();
        }
        let first = &trials[0];
        let sideways = trials.iter().find(|it| {
            it.turn != 0.0 || it.velocity.normalize().dot(first.velocity.normalize()).abs() < 0.5
        });
        self.hold(&sideways.unwrap_or(first).control);
        self.run_for(30);
        let again = self.hold(&first.control);
        let change = if again.velocity == Vec2::ZERO {
            0.0
        } else {
            first.velocity.angle_to(again.velocity)
        };
        let errors =
            [0, 1, 2].map(|at| wrap_angle(change - again.bearings[at] + first.bearings[at]).abs());
        let least = errors.into_iter().fold(f32::MAX, f32::min);
        let is_possible = |frame: Frame| {
            frame != Frame::Camera || self.session.observe().scene().game_camera().is_some()
        };
        FRAMES
            .into_iter()
            .zip(errors)
            .find(|(frame, error)| is_possible(*frame) && *error <= least + 0.005)
            .map_or(Frame::World, |it| it.0)
    }

    /// Presses a control again at the top of each rise. Returns the height that each press gained,
    /// and the ticks spent in the air.
    fn flight(&mut self, control: &Control, presses: u32) -> (Vec<f32>, usize) {
        self.reset();
        self.fly_on(control, presses)
    }

    fn fly_on(&mut self, control: &Control, presses: u32) -> (Vec<f32>, usize) {
        let (mut gains, mut ticks, mut height) = (Vec::new(), 0, 0.0);
        for _ in 0..presses {
            control.set(&mut *self.session, true);
            let (base, mut top) = (height, height);
            for tick in 0..MAX_FLIGHT_TICKS {
                let rise = self.run_for(1)[0].y;
                (height, ticks) = (height + rise, ticks + 1);
                top = f32::max(top, height);
                if rise <= 0.0 && (top > base || tick > 6) {
                    break;
                }
            }
            gains.push(top - base);
            control.set(&mut *self.session, false);
            (height, ticks) = (height + self.run_for(1)[0].y, ticks + 1);
        }
        let falling = (0..MAX_FLIGHT_TICKS).take_while(|_| self.run_for(1)[0].y < 0.0).count();
        (gains, ticks + falling)
    }

    fn learn_jump(&mut self, abilities: &mut Abilities, controls: &[Control], is_external: bool) {
        let lifts = |control: &&Control| (0.1..50.0).contains(&self.flight(control, 1).0[0]);
        let Some(control) = controls.iter().find(lifts).cloned() else { return };
        let (gains, ticks) = self.flight(&control, 1);
        let (own, seconds) = (abilities.limits.gravity, ticks as f32 * DT);
        // A jump of height h that lasts t seconds implies a gravity of 8h / t².
        let measured = 8.0 * gains[0] / (seconds * seconds);
        let is_own = !is_external && (measured / own - 1.0).abs() < 0.25;
        let gravity = if is_own { own } else { measured };
        let speed = |height: f32| (2.0 * gravity * height).sqrt() + gravity * DT / 2.0;
        let mut air_gains = |held: Option<&Control>| {
            self.reset();
            held.inspect(|it| it.set(&mut *self.session, true));
            let gains = self.fly_on(&control, 1 + MAX_AIR_JUMPS).0;
            Vec::from_iter(gains.into_iter().skip(1).take_while(|it| *it > 0.1))
        };
        // Some players jump again only while they move.
        let air_gains = Some(air_gains(None))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| air_gains(Some(&abilities.move_inputs[0].control)));
        abilities.limits.air_jump_speed =
            air_gains.iter().copied().reduce(f32::min).map_or(0.0, speed);
        (abilities.limits.gravity, abilities.limits.jump_speed, abilities.limits.air_jumps) =
            (gravity, speed(gains[0]), air_gains.len() as u32);
        abilities.jump = Some(control);
    }

    /// Jumps from rest and then steers, and sees how soon the player gains speed.
    fn learn_air_control(&mut self, abilities: &mut Abilities) {
        let (Some(jump), first) = (&abilities.jump, &abilities.move_inputs[0]) else { return };
        self.reset();
        jump.set(&mut *self.session, true);
        self.run_for(3);
        first.control.set(&mut *self.session, true);
        let covered = self.run_for(AIR_STEERING_TICKS)[AIR_STEERING_TICKS - 1].xz().length();
        let distance_with = |share: f32| {
            let speeds = (1..=AIR_STEERING_TICKS as i32).map(|tick| 1.0 - (1.0 - share).powi(tick));
            speeds.sum::<f32>() * first.velocity.length() * DT
        };
        let mut shares = (0..200).map(|it| it as f32 / 200.0);
        let share = shares.find(|it| distance_with(*it) >= 0.995 * covered).unwrap_or(1.0);
        (abilities.limits.air_control, abilities.body.air_control) = (share, share);
        first.control.set(&mut *self.session, false);
        let [early, late] =
            [1, 8].map(|ticks| self.run_for(ticks)[ticks - 1].xz().length() / ticks as f32);
        abilities.limits.coasts = early > 0.0 && late > 0.98 * early;
    }

    fn learn_sprint(&mut self, abilities: &mut Abilities, controls: &[Control]) {
        for control in controls.iter().filter(|it| abilities.jump.as_ref() != Some(it)) {
            self.reset();
            control.set(&mut *self.session, true);
            let speed = self.hold(&abilities.move_inputs[0].control).velocity.length();
            if speed > 1.1 * abilities.move_inputs[0].velocity.length() {
                (abilities.limits.speed, abilities.sprint) = (
                    abilities.limits.speed * speed / abilities.move_inputs[0].velocity.length(),
                    Some(control.clone()),
                );
                return;
            }
        }
    }
}

fn keys<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<Control> {
    names.into_iter().map(|it| Control::Key(input_map::key_name(it))).collect()
}

/// The controls of each action of this kind that has a binding. `move` and `jump` come first.
fn actions(map: &InputMap, kind: ActionKind, values: &[Vec2]) -> Vec<Vec<Control>> {
    let mut all = Vec::from_iter(map.actions.iter().filter(|(name, it)| {
        it.kind == kind && !it.bindings.is_empty() && !["pause", "cursor"].contains(&name.as_str())
    }));
    all.sort_by_key(|(name, _)| !["move", "jump"].contains(&name.as_str()));
    all.into_iter()
        .map(|(name, _)| values.iter().map(|value| Control::Action(name.clone(), *value)).collect())
        .collect()
}

/// Scripts may read any key, so every usual one is tried.
fn every_key(map: &InputMap) -> Vec<Control> {
    let sources =
        map.actions.values().flat_map(|it| &it.bindings).flat_map(|it| match &it.sources {
            Sources::One(source) => vec![source],
            Sources::Composite(parts) => parts.iter().map(|it| &it.0).collect(),
        });
    let bound = sources.filter_map(|it| {
        if let input_map::Control::Key(key) = &it.control { Some(key.as_str()) } else { None }
    });
    // WSAD comes first, so that it is preferred to other keys that do the same.
    let letters = "wsadabcefghijklmnopqrtuvxyz0123456789,./;".split_inclusive(|_| true);
    keys(indexmap::IndexSet::<_>::from_iter(
        letters.chain(NAMED_KEYS).chain(bound).filter(|it| *it != "escape"),
    ))
}

fn keys_read(setup: Setup, player: EntityId) -> Vec<Control> {
    let inputs = setup.game.scripts_of(player).filter_map(|it| it.inputs()).flatten();
    keys(inputs.filter_map(|it| if let ScriptInput::Key(key) = it { Some(key) } else { None }))
}

impl Abilities {
    /// For each control, whether it walks or jumps exactly as one of the known controls does.
    pub(crate) fn duplicates(&self, setup: Setup, controls: &[Control]) -> Vec<bool> {
        if controls.is_empty() {
            return Vec::new();
        }
        let mut probe = Probe::new(setup, self, 1, false);
        let mut effect = |it: &Control| (probe.try_control(it).velocity, probe.flight(it, 1).0[0]);
        let own = self.move_inputs.iter().map(|it| &it.control).chain(&self.jump);
        let own = Vec::from_iter(own.map(&mut effect));
        let is_duplicate = |(velocity, rise): (Vec2, f32)| {
            (velocity != Vec2::ZERO || rise > 0.1)
                && own
                    .iter()
                    .any(|it| it.0.distance(velocity) < MIN_SPEED && (it.1 - rise).abs() < 0.05)
        };
        controls.iter().map(effect).map(is_duplicate).collect()
    }

    /// The keys that change where a run and a jump end, when they are held on the ground or in the
    /// air. It stands in for reading a script that is compiled.
    pub(crate) fn keys_with_an_effect(&self, setup: Setup) -> Vec<String> {
        let mut probe = Probe::new(setup, self, 1, false);
        let mut path = |key: Option<&Control>| {
            probe.reset();
            self.move_inputs[0].control.set(&mut *probe.session, true);
            let mut path = Vec::new();
            for (control, is_down) in
                [(key, true), (key, false), (self.jump.as_ref(), true), (key, true), (key, false)]
            {
                control.inspect(|it| it.set(&mut *probe.session, is_down));
                path.extend(probe.run_for(15));
            }
            path
        };
        let plain = path(None);
        let name = |key: Control| match (path(Some(&key)) != plain, key) {
            (true, Control::Key(name)) => Some(name),
            _ => None,
        };
        every_key(&setup.game.loaded().input().map).into_iter().filter_map(name).collect()
    }

    pub(crate) fn learn(setup: Setup, player: EntityId) -> Self {
        let (mut abilities, given) =
            (Self::without_controls(setup.rules.initial(), player), setup.controls);
        let (map, defaults) = (&setup.game.loaded().input().map, Controls::default());
        let own = keys([&given.up, &given.down, &given.left, &given.right].map(String::as_str));
        let all = if setup.game.is_external() { keys_read(setup, player) } else { every_key(map) };
        let buttons = actions(map, ActionKind::Button, &[Vec2::X]).concat();
        let mut choices = actions(map, ActionKind::Axis2d, &[Vec2::Y, -Vec2::Y, Vec2::X, -Vec2::X]);
        choices.extend([
            actions(map, ActionKind::Axis, &[Vec2::X, -Vec2::X]).concat(),
            [buttons.clone(), all.clone()].concat(),
        ]);
        // If the playtest names its own movement keys, only those are tried.
        if (Controls { jump: defaults.jump.clone(), ..given.clone() }) != defaults {
            choices = vec![own.clone()];
        }
        // A game may count down before it takes input, or may not work with the player outside its
        // level.
        let found = [(1, false), (300, false), (1, true)].into_iter().find_map(
            |(warm_up_ticks, is_in_place)| {
                let mut probe = Probe::new(setup, &abilities, warm_up_ticks, is_in_place);
                let trials =
                    choices.iter().map(|it| probe.find_moves(it)).find(|it| !it.is_empty())?;
                Some((probe, trials))
            },
        );
        let Some((mut probe, trials)) = found else {
            let move_input = |(control, direction): (Control, Vec2)| MoveInput {
                control,
                velocity: direction * abilities.limits.speed,
                turn: 0.0,
            };
            abilities.move_inputs = own
                .into_iter()
                .zip([-Vec2::Y, Vec2::Y, -Vec2::X, Vec2::X])
                .map(move_input)
                .collect();
            (abilities.jump, abilities.is_assumed) = (Some(Control::Key(given.jump.clone())), true);
            abilities.limits.jump_speed =
                if abilities.has_gravity { abilities.body.jump_speed } else { 0.0 };
            return abilities;
        };
        abilities.frame = probe.find_frame(&trials);
        let at = FRAMES.iter().position(|it| *it == abilities.frame).unwrap_or_default();
        let move_input = |it: &Trial| MoveInput {
            control: it.control.clone(),
            velocity: Vec2::from_angle(-it.bearings[at]).rotate(it.velocity),
            turn: it.turn,
        };
        abilities.move_inputs = trials.iter().map(move_input).collect();
        let speeds = trials.iter().map(|it| it.velocity.length()).filter(|it| *it > 0.0);
        abilities.limits.speed = if trials.iter().any(|it| it.turn != 0.0) {
            trials[0].velocity.length()
        } else {
            speeds.fold(f32::MAX, f32::min)
        };
        (abilities.run_up, abilities.is_moved_by_script) =
            (trials[0].run_up, trials[0].is_moved_by_script);
        let jump = keys([given.jump.as_str()]);
        probe.learn_jump(
            &mut abilities,
            &if given.jump == defaults.jump { [buttons.clone(), jump, all].concat() } else { jump },
            setup.game.is_external(),
        );
        if setup.game.is_external() {
            probe.learn_air_control(&mut abilities);
        }
        let is_for_running = |it: &Control| matches!(it, Control::Action(name, _) if ["sprint", "run"].contains(&name.as_str()));
        probe.learn_sprint(
            &mut abilities,
            &Vec::from_iter(buttons.into_iter().filter(is_for_running).chain(keys(["shift"]))),
        );
        abilities
    }
}

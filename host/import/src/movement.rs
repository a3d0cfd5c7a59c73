//! The player's size and moves, from the options, a preset or a guess.

use glam::Vec3;
use playcrew_project::{Code, Result, json};
use playcrew_scene::components::Character;
use playcrew_scene::map::MAP_UNIT;

use crate::options::{Options, Preset, Strength};
use crate::scripts::Script;
use crate::summary::Notes;

const DT: f32 = 1.0 / 60.0;
const DEFAULT_JUMP_HEIGHT: f32 = 0.85;
const USUAL_DASH_DISTANCE: f32 = 4.0;
const USUAL_SPRINT_FACTOR: f32 = 1.6;

impl Preset {
    /// `unit` is the metres in one of Quake's units.
    fn options(self, unit: f32) -> Options {
        let basic = |speed: f32, jump_height: f32, gravity: f32| Options {
            speed: Some(speed),
            jump_height: Some(jump_height),
            gravity: Some(gravity),
            air_jumps: Some(0),
            ..Options::default()
        };
        let sprint = |speed: f32| Some(Strength::Given(speed));
        match self {
            Self::Platformer => Options {
                acceleration: Some(50.0),
                coyote_time: Some(0.1),
                variable_jump: Some(true),
                ..basic(7.0, 2.0, 30.0)
            },
            Self::Acrobat => Options {
                air_jumps: Some(1),
                dash: Some(Strength::Usual(true)),
                wall_jump: Some(true),
                ..Self::Platformer.options(unit)
            },
            Self::Shooter => Options { sprint: sprint(7.5), ..basic(5.0, 1.0, 20.0) },
            Self::Quake => Options {
                height: Some(56.0 * unit),
                // Just under 16, so that it fits a gap of its own width.
                radius: Some(15.75 * unit),
                step_height: Some(18.0 * unit),
                ..basic(320.0 * unit, 45.0 * unit, 800.0 * unit)
            },
            // These three are the engines' own third-person templates.
            Self::Godot => basic(5.0, 1.03, 9.8),
            Self::Unity => Options {
                radius: Some(0.28),
                step_height: Some(0.25),
                sprint: sprint(5.335),
                ..basic(2.0, 1.2, 15.0)
            },
            Self::Unreal => Options {
                height: Some(1.92),
                radius: Some(0.42),
                step_height: Some(0.45),
                acceleration: Some(20.48),
                ..basic(5.0, 2.5, 9.8)
            },
        }
    }
}

/// What the level's own `player` node says of the player's size.
#[derive(Clone, Copy)]
pub struct PlayerModel {
    pub size: Vec3,
    /// The size is that of a collider. A mesh's width says little, since it has arms.
    pub is_collider: bool,
}

pub struct Movement {
    pub character: Character,
    /// In the order in which they have to run.
    pub scripts: Vec<Script>,
}

/// Sets the speed, or the gravity if the speed is fixed, so that a jump clears `distance`.
fn fit_jump(it: &mut Character, height: f32, distance: f32, is_speed_fixed: bool) -> Result<()> {
    // A capsule stands on an edge until the contact is too steep, on both sides of the gap.
    let in_the_air = distance - 2.0 * it.radius * it.max_slope.to_radians().sin();
    if is_speed_fixed {
        it.gravity = 8.0 * height / (in_the_air / it.move_speed).powi(2);
    } else {
        it.move_speed = in_the_air / (8.0 * height / it.gravity).sqrt();
    }
    let fitted =
        Options { speed: Some(it.move_speed), gravity: Some(it.gravity), ..Options::default() };
    if in_the_air <= 0.0 || fitted.check().is_err() {
        return Err(Code::InvalidArguments
            .error(format!("no jump of this player clears just {distance} m"))
            .hint("change --jump-distance, --jump-height or --speed"));
    }
    Ok(())
}

impl Movement {
    pub fn new(
        given: &Options,
        is_a_map: bool,
        model: Option<PlayerModel>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let preset = given.preset.or(is_a_map.then_some(Preset::Quake));
        let unit = given.scale.filter(|_| is_a_map).unwrap_or(MAP_UNIT);
        let all = given.clone().or(preset.map(|it| it.options(unit)).unwrap_or_default());
        let default = Character::default();
        let own_height = model.map_or(default.height, |it| it.size.y.clamp(0.1, 100.0));
        let height = all.height.unwrap_or(own_height.max(2.0 * all.radius.unwrap_or(0.0)));
        let share = height / default.height;
        let own_radius = model.filter(|it| it.is_collider).map(|it| it.size.x.min(it.size.z) / 2.0);
        let radius = all.radius.or(own_radius).unwrap_or(default.radius * share);
        let mut character = Character {
            height,
            radius: radius.min(height / 2.0).max(0.02),
            step_height: all.step_height.unwrap_or(default.step_height * share),
            move_speed: all.speed.unwrap_or(default.move_speed),
            gravity: all.gravity.unwrap_or(default.gravity),
            ..default
        };
        let (jump, air_jumps) =
            (all.jump_height.unwrap_or(DEFAULT_JUMP_HEIGHT), all.air_jumps.unwrap_or(0));
        if let Some(distance) = all.jump_distance {
            fit_jump(&mut character, jump, distance, all.speed.is_some())?;
        }
        // Gravity acts on the tick of the jump too, which costs half a tick's rise.
        let (gravity, lost) = (character.gravity, character.gravity * DT / 2.0);
        character.jump_speed =
            if jump > 0.0 { lost + (lost * lost + 2.0 * gravity * jump).sqrt() } else { 0.0 };

        let is_gravity_fitted = all.jump_distance.and(all.speed).is_some();
        let facts = [
            (given.height, height, "the player is {} m tall (--height)"),
            (given.radius, character.radius, "its radius is {} m (--radius)"),
            (given.speed, character.move_speed, "it walks at {} m/s (--speed)"),
            (given.jump_height, jump, "it jumps {} m high (--jump-height)"),
            (
                given.air_jumps.map(|_| 0.0),
                air_jumps as f32,
                "it has {} jumps in the air (--air-jumps)",
            ),
            (
                given.gravity.filter(|_| !is_gravity_fitted),
                gravity,
                "gravity is {} m/s² (--gravity)",
            ),
        ];
        for (_, value, words) in facts.into_iter().filter(|it| it.0.is_none()) {
            notes.assumed.say(words.replace("{}", &json::round(value, 2).to_string()));
        }
        let scripts = Self::scripts(&all, air_jumps, character.move_speed);
        let extra = scripts.iter().map(Script::name).filter(|it| it != "Walk");
        extra.for_each(|name| notes.found.add("the player's moves", name));
        Ok(Self { character, scripts })
    }

    fn scripts(all: &Options, air_jumps: u32, speed: f32) -> Vec<Script> {
        let positive = |amount: Option<f32>| amount.filter(|it| *it > 0.0);
        let sprint = all.sprint.and_then(|it| it.or_usual(USUAL_SPRINT_FACTOR * speed));
        let dash = all.dash.and_then(|it| it.or_usual(USUAL_DASH_DISTANCE));
        let scripts = [
            positive(all.coyote_time).map(|coyote_time| Script::CoyoteTime { coyote_time }),
            (all.wall_jump == Some(true)).then_some(Script::WallJump {}),
            Some(Script::Walk { air_jumps }),
            sprint.map(|sprint_speed| Script::Sprint { sprint_speed }),
            positive(all.acceleration).map(|acceleration| Script::Acceleration { acceleration }),
            (all.variable_jump == Some(true)).then_some(Script::VariableJump {}),
            dash.map(|dash_distance| Script::Dash { dash_distance }),
        ];
        scripts.into_iter().flatten().collect()
    }
}

//! Import settings that the level's file cannot provide. They are flags, and a tool's arguments.

use std::str::FromStr;

use clap::{Args, ValueEnum};
use playcrew_project::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Place {
    Point([f32; 3]),
    Node(String),
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<f32>, _> = text.split(',').map(|it| it.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[x, y, z]) => Ok(Self::Point([x, y, z])),
            Ok([_, _, ..]) => Err("a point is X,Y,Z".into()),
            _ => Ok(Self::Node(text.into())),
        }
    }
}

/// Which meshes collide.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Solid {
    All,
    Marked,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    Platformer,
    Acrobat,
    Shooter,
    Quake,
    Godot,
    Unity,
    Unreal,
}

/// A move that is off, on at its usual strength, or on at this strength.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Strength {
    Usual(bool),
    Given(f32),
}

impl Strength {
    /// `None` if the move is off.
    pub(crate) fn or_usual(self, usual: f32) -> Option<f32> {
        match self {
            Self::Usual(is_on) => is_on.then_some(usual),
            Self::Given(amount) => (amount != 0.0).then_some(amount),
        }
    }
}

impl FromStr for Strength {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        serde_json::from_str(text).map_err(|_| "it is a number, `true` or `false`".into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, Args)]
#[serde(default)]
#[command(next_help_heading = "The level and its player")]
pub struct Options {
    /// Where the player's feet start: a point, or a node's name [default: a node named `spawn` or `player`]
    #[arg(long, value_name = "X,Y,Z|NODE", allow_hyphen_values = true)]
    pub start: Option<Place>,
    /// A point, or a node's name [default: the nodes named `goal`]
    #[arg(long, value_name = "X,Y,Z|NODE", allow_hyphen_values = true)]
    pub goal: Option<Place>,
    /// Metres in one of the file's units [default: 1, or 1/32 for a map]
    #[arg(long)]
    pub scale: Option<f32>,
    /// The file has Z up
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub z_up: Option<bool>,
    /// Which meshes are solid: `all`, or those `marked` with a collider or a suffix such as -col [default: all, unless the file has colliders]
    #[arg(long, value_name = "WHICH")]
    pub colliders: Option<Solid>,
    /// Which of a map's entities are there, from 0 for easy to 2 for hard [default: 1]
    #[arg(long)]
    pub skill: Option<u8>,
    /// A common player, which the other settings then change [default: none, or `quake` for a map]
    #[arg(long, value_name = "NAME")]
    pub preset: Option<Preset>,
    /// Of the player's capsule, in metres [default: 1.8, or that of a `player` node]
    #[arg(long, value_name = "METRES", alias = "capsule-height")]
    pub height: Option<f32>,
    /// Of the player's capsule, in metres [default: 0.35, in proportion to the height]
    #[arg(long, value_name = "METRES", alias = "capsule-radius")]
    pub radius: Option<f32>,
    /// The highest step that the player walks up, in metres [default: 0.35, in proportion to the height]
    #[arg(long, value_name = "METRES")]
    pub step_height: Option<f32>,
    /// In metres a second [default: 4]
    #[arg(long)]
    pub speed: Option<f32>,
    /// In metres [default: 0.85]
    #[arg(long, value_name = "METRES")]
    pub jump_height: Option<f32>,
    /// The widest level gap that one plain jump clears, in metres. It sets the speed, or the gravity if the speed is given
    #[arg(long, value_name = "METRES")]
    pub jump_distance: Option<f32>,
    /// 1 is a double jump [default: 0]
    #[arg(long, value_name = "COUNT")]
    pub air_jumps: Option<u32>,
    /// On the player, in m/s² [default: 20]
    #[arg(long)]
    pub gravity: Option<f32>,
    /// In m/s² [default: 0, which is full speed at once]
    #[arg(long)]
    pub acceleration: Option<f32>,
    /// For how many seconds after leaving an edge the player can still jump [default: 0]
    #[arg(long, value_name = "SECONDS")]
    pub coyote_time: Option<f32>,
    /// The player can dash this many metres, or 4 if no number is given
    #[arg(long, value_name = "METRES", num_args = 0..=1, default_missing_value = "true")]
    pub dash: Option<Strength>,
    /// The player can sprint at this speed, or at 1.6 times its own if no number is given
    #[arg(long, value_name = "SPEED", num_args = 0..=1, default_missing_value = "true")]
    pub sprint: Option<Strength>,
    /// The player can jump off walls
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub wall_jump: Option<bool>,
    /// Letting go of `jump` early cuts the jump short
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub variable_jump: Option<bool>,
}

impl Options {
    /// Takes from `other` whatever is not given here.
    pub(crate) fn or(self, other: Self) -> Self {
        macro_rules! either {
            ($($field:ident)+) => { Self { $($field: self.$field.or(other.$field)),+ } };
        }
        either!(
            start goal scale z_up colliders skill preset height radius step_height speed jump_height
            jump_distance air_jumps gravity acceleration coyote_time dash sprint wall_jump
            variable_jump
        )
    }

    pub fn check(&self) -> Result<()> {
        let amount = |given: Option<Strength>| given?.or_usual(1.0);
        let farthest = |given: &Option<Place>| match given {
            Some(Place::Point(point)) => point.map(f32::abs).into_iter().max_by(f32::total_cmp),
            _ => None,
        };
        let ranges = [
            ("start", farthest(&self.start), -1e7, 1e7),
            ("goal", farthest(&self.goal), -1e7, 1e7),
            ("height", self.height, 0.05, 100.0),
            ("radius", self.radius, 0.02, self.height.unwrap_or(100.0) / 2.0),
            ("step-height", self.step_height, 0.0, 50.0),
            ("speed", self.speed, 0.01, 300.0),
            ("jump-height", self.jump_height, 0.0, 40.0),
            ("jump-distance", self.jump_distance, 0.1, 200.0),
            ("gravity", self.gravity, 0.1, 1000.0),
            ("acceleration", self.acceleration, 0.0, 1e4),
            ("coyote-time", self.coyote_time, 0.0, 2.0),
            ("dash", amount(self.dash), 0.0, 40.0),
            ("sprint", amount(self.sprint), 0.0, 300.0),
            ("scale", self.scale, 1e-4, 1e4),
            ("skill", self.skill.map(f32::from), 0.0, 3.0),
        ];
        match ranges
            .into_iter()
            .find(|(_, given, low, high)| given.is_some_and(|it| !(*low..=*high).contains(&it)))
        {
            Some((name, _, low, high)) => {
                Err(Code::InvalidArguments.error(format!("--{name} must be from {low} to {high}")))
            }
            None => Ok(()),
        }
    }
}

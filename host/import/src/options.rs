//! Import settings that the level's file cannot provide.

use std::str::FromStr;

use glam::Vec3;
use playcrew_project::{Code, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Place {
    Point(Vec3),
    Node(String),
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<f32>, _> = text.split(',').map(|it| it.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[x, y, z]) => {
                playcrew_scene::components::checked(Vec3::new(x, y, z)).map(Self::Point)
            }
            Ok([_, _, ..]) => Err("a point is X,Y,Z".into()),
            _ => Ok(Self::Node(text.into())),
        }
    }
}

/// Which meshes collide.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solid {
    All,
    /// Only meshes with one of Godot's collision suffixes.
    Marked,
}

impl FromStr for Solid {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        serde_json::from_value(text.into()).map_err(|_| "it is `all` or `marked`".into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub start: Option<Place>,
    pub goal: Option<Place>,
    pub height: Option<f32>,
    pub radius: Option<f32>,
    pub speed: Option<f32>,
    pub jump_height: Option<f32>,
    pub air_jumps: Option<u32>,
    pub gravity: Option<f32>,
    /// Metres in one of the file's units.
    pub scale: Option<f32>,
    pub z_up: Option<bool>,
    pub colliders: Option<Solid>,
}

impl Options {
    pub(crate) fn or(self, other: Self) -> Self {
        macro_rules! either {
            ($($field:ident),+) => { Self { $($field: self.$field.or(other.$field)),+ } };
        }
        either!(
            start,
            goal,
            height,
            radius,
            speed,
            jump_height,
            air_jumps,
            gravity,
            scale,
            z_up,
            colliders
        )
    }

    pub fn check(&self) -> Result<()> {
        let ranges = [
            ("height", self.height, 0.05, 100.0),
            ("radius", self.radius, 0.02, self.height.unwrap_or(100.0) / 2.0),
            ("speed", self.speed, 0.01, 300.0),
            ("jump-height", self.jump_height, 0.0, 40.0),
            ("gravity", self.gravity, 0.1, 1000.0),
            ("scale", self.scale, 1e-4, 1e4),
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

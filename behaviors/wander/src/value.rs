//! A value in 64 bits, and a readable view of one.

use indexmap::IndexMap;
use playcrew_guest::glam::Vec4;
use playcrew_guest::{Entity, Vec3};
use rustc_hash::FxBuildHasher;
use wander_abi::bits;

pub type Map = IndexMap<Box<str>, Value, FxBuildHasher>;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value(f64);

#[derive(Clone, Copy)]
pub enum View<'a> {
    None,
    Bool(bool),
    Number(f64),
    Entity(Entity),
    Vector(Vec3),
    Color(Vec4),
    Text(&'a str),
    List(&'a [Value]),
    Map(&'a Map),
}

impl Value {
    pub const NONE: Self = Self::from_bits(bits::NONE);

    pub const fn from_bits(bits: u64) -> Self {
        Self(f64::from_bits(bits))
    }

    pub fn bits(self) -> u64 {
        self.0.to_bits()
    }

    pub fn is_none(self) -> bool {
        self.bits() == bits::NONE
    }

    pub fn entity(id: Entity) -> Self {
        Self::from_bits(bits::ENTITY + u64::from(id))
    }

    pub fn entity_or_none(id: Option<Entity>) -> Self {
        id.map_or(Self::NONE, Self::entity)
    }

    /// Its place on the heap, if it lives there.
    pub fn object(self) -> Option<usize> {
        self.bits().checked_sub(bits::OBJECT).map(|index| index as usize)
    }
}

impl From<f64> for Value {
    /// Every NaN becomes the one that cannot be mistaken for another type.
    fn from(number: f64) -> Self {
        Self(if number.is_nan() { f64::NAN } else { number })
    }
}

impl From<f32> for Value {
    fn from(number: f32) -> Self {
        f64::from(number).into()
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self(count as f64)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::from_bits(if flag { bits::TRUE } else { bits::FALSE })
    }
}

impl View<'_> {
    /// A bool counts as 0 or 1.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Bool(flag) => Some(flag.into()),
            _ => None,
        }
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Bool(_) => "bool",
            Self::Number(_) => "number",
            Self::Entity(_) => "entity",
            Self::Vector(_) => "vector",
            Self::Color(_) => "color",
            Self::Text(_) => "string",
            Self::List(_) => "list",
            Self::Map(_) => "map",
        }
    }
}

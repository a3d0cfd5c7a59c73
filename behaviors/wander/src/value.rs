//! A value in 64 bits, and a readable view of one.

use playcrew_guest::glam::Vec4;
use playcrew_guest::{Entity, Vec3};
use wander_abi::{bits, tag};

use crate::heap::{Lanes, List, Map, Text};
use crate::host;
use crate::meter::{Outcome, charge};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value(f64);

/// Its references hold until the next collection, which never comes during a run.
#[derive(Clone, Copy)]
pub enum View {
    None,
    Bool(bool),
    Number(f64),
    Entity(Entity),
    Vector(Vec3),
    Color(Vec4),
    Text(&'static Text),
    List(&'static List),
    Map(&'static Map),
}

impl Value {
    pub const NONE: Self = Self::from_bits(bits::NONE);
    pub const HALT: Self = Self::from_bits(bits::HALT);
    pub const UNSET: Self = Self::from_bits(bits::UNSET);

    pub const fn from_bits(bits: u64) -> Self {
        Self(f64::from_bits(bits))
    }

    #[inline(always)]
    pub fn is(self, other: Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }

    /// A NaN, unless it is a number.
    #[inline(always)]
    pub fn as_float(self) -> f64 {
        self.0
    }

    #[inline(always)]
    pub fn tag(self) -> u32 {
        (self.0.to_bits() >> 32) as u32
    }

    #[inline(always)]
    fn tagged(tag: u32, low: u32) -> Self {
        Self::from_bits(u64::from(tag) << 32 | u64::from(low))
    }

    pub fn entity(id: Entity) -> Self {
        Self::tagged(tag::ENTITY, id)
    }

    #[inline(always)]
    pub fn of<T: Object>(object: &'static T) -> Self {
        Self::tagged(T::TAG, std::ptr::from_ref(object).expose_provenance() as u32)
    }

    #[inline(always)]
    pub fn object<T: Object>(self) -> Option<&'static T> {
        let address = std::ptr::with_exposed_provenance(self.0.to_bits() as u32 as usize);
        // SAFETY: only `of` makes this tag, and the collector rewrites every value that it keeps.
        (self.tag() == T::TAG).then(|| unsafe { &*address })
    }

    #[inline(always)]
    pub fn vector(self) -> Option<Vec3> {
        self.object().map(|it: &Lanes<3>| it.lanes.into())
    }

    #[inline(always)]
    pub fn id(self) -> Option<Entity> {
        (self.tag() == tag::ENTITY).then_some(self.0.to_bits() as u32)
    }

    /// A bool counts as 0 or 1.
    #[inline(always)]
    pub fn number(self) -> Option<f64> {
        match self.0.to_bits() {
            number if number < bits::NONE => Some(self.0),
            bits::FALSE => Some(0.0),
            bits::TRUE => Some(1.0),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn strict_number(self) -> Option<f64> {
        (self.tag() < tag::SIMPLE).then_some(self.0)
    }

    #[inline(always)]
    pub fn view(self) -> View {
        let found = match self.tag() {
            ..tag::SIMPLE => Some(View::Number(self.0)),
            tag::SIMPLE => self.number().map(|flag| View::Bool(flag != 0.0)),
            tag::ENTITY => self.id().map(View::Entity),
            tag::VECTOR => self.vector().map(View::Vector),
            tag::COLOR => self.object().map(|it: &Lanes<4>| View::Color(it.lanes.into())),
            tag::TEXT => self.object().map(View::Text),
            tag::LIST => self.object().map(View::List),
            _ => self.object().map(View::Map),
        };
        found.unwrap_or(View::None)
    }

    pub fn type_name(self) -> &'static str {
        match self.view() {
            View::None => "none",
            View::Bool(_) => "bool",
            View::Number(_) => "number",
            View::Entity(_) => "entity",
            View::Vector(_) => "vector",
            View::Color(_) => "color",
            View::Text(_) => "string",
            View::List(_) => "list",
            View::Map(_) => "map",
        }
    }

    pub fn is_true(self) -> bool {
        match self.view() {
            View::None => false,
            View::Bool(flag) => flag,
            View::Number(number) => number != 0.0,
            View::Entity(id) => host::exists(id),
            View::Vector(_) | View::Color(_) => true,
            View::Text(text) => !text.is_empty(),
            View::List(list) => !list.items().is_empty(),
            View::Map(map) => map.count() > 0,
        }
    }

    #[inline]
    pub fn equals(self, other: Self) -> Outcome<bool> {
        if self.tag() < tag::SIMPLE && other.tag() < tag::SIMPLE {
            return Ok(self.0 == other.0);
        }
        self.equals_in_depth(other)
    }

    fn equals_in_depth(self, other: Self) -> Outcome<bool> {
        Ok(match (self.view(), other.view()) {
            (View::None | View::Entity(_), _) => self.is(other),
            (View::Vector(a), View::Vector(b)) => a == b,
            (View::Color(a), View::Color(b)) => a == b,
            (View::Text(a), View::Text(b)) => a == b,
            (View::List(a), View::List(b)) => {
                a.items().len() == b.items().len()
                    && all_equal(a.values().zip(b.values().map(Some)))?
            }
            (View::Map(a), View::Map(b)) => {
                a.count() == b.count() && all_equal(a.pairs().map(|(key, it)| (it, b.get(key))))?
            }
            _ => self.number().is_some() && self.number() == other.number(),
        })
    }
}

fn all_equal(pairs: impl Iterator<Item = (Value, Option<Value>)>) -> Outcome<bool> {
    for (a, b) in pairs {
        charge(1)?;
        if !b.map_or(Ok(false), |b| a.equals(b))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// What lives on the heap.
pub trait Object {
    const TAG: u32;
}

impl<T: Object> From<&'static T> for Value {
    #[inline(always)]
    fn from(object: &'static T) -> Self {
        Self::of(object)
    }
}

impl From<f64> for Value {
    /// Every NaN becomes the one that cannot be mistaken for another type.
    #[inline(always)]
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
    #[inline(always)]
    fn from(flag: bool) -> Self {
        Self::from_bits(bits::FALSE + u64::from(flag))
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::NONE
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline(always)]
    fn from(maybe: Option<T>) -> Self {
        maybe.map_or(Self::NONE, Into::into)
    }
}

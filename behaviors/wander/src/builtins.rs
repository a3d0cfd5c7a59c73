//! Exports typed functions as builtins. The compiler's `builtins.txt` lists the same ones.

use playcrew_guest::glam::Vec4;
use playcrew_guest::{Entity, Vec3};

use crate::heap::{List, Map, Text};
use crate::host;
use crate::meter::{Halted, Outcome};
use crate::value::{Object, Value, View};

/// Each function is exported as `rt_NAME`, with its arguments checked and unwrapped. Its body
/// may use `?`.
macro_rules! builtins {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)? $body:block)+) => {$(
        const _: () = {
            #[inline(always)]
            #[allow(unused_parens, unreachable_code, clippy::diverging_sub_expression, clippy::needless_question_mark, clippy::unit_arg)]
            fn checked($($argument: $crate::value::Value),*) -> $crate::meter::Outcome<($($result)?)> {
                $(let $argument = <$kind as $crate::builtins::Argument>::read($argument, stringify!($name))?;)*
                Ok($body)
            }

            $(#[$doc])*
            #[unsafe(export_name = concat!("rt_", stringify!($name)))]
            extern "C" fn export($($argument: $crate::value::Value),*) -> $crate::value::Value {
                $crate::builtins::to_result_value(checked($($argument),*))
            }
        };
    )+};
}

mod collections;
mod control;
mod input;
mod lists;
mod math;
mod members;
mod operators;
mod physics;
mod random;
mod scene;
mod strings;

#[inline(always)]
pub fn to_result_value(outcome: Outcome<impl Into<Value>>) -> Value {
    outcome.map_or(Value::HALT, Into::into)
}

#[cold]
#[inline(never)]
fn wrong_argument(symbol: &str, wanted: &str, given: Value) -> Halted {
    let (name, given) = (wander_abi::script_name(symbol), given.type_name());
    format!("`{name}` needs {wanted} here, not {given}").into()
}

trait Argument: Sized {
    fn read(value: Value, symbol: &str) -> Outcome<Self>;
}

/// A vector, or an entity's world position.
struct Point(Vec3);

/// An entity that may no longer exist.
#[derive(Clone, Copy)]
struct Id(Entity);

impl From<Id> for Value {
    fn from(Id(id): Id) -> Self {
        Self::entity(id)
    }
}

macro_rules! arguments {
    ($($kind:ty, $wanted:literal, |$value:ident| $read:expr;)+) => {$(
        impl Argument for $kind {
            #[inline(always)]
            fn read($value: Value, symbol: &str) -> Outcome<Self> {
                $read.ok_or_else(|| wrong_argument(symbol, $wanted, $value))
            }
        }
    )+};
}

fn object<T: Object>(value: Value) -> Option<&'static T> {
    value.object()
}

arguments! {
    Value, "a value", |it| Some(it);
    f64, "a number", |it| it.number();
    f32, "a number", |it| it.number().map(|number| number as f32);
    Vec3, "a vector", |it| it.vector();
    Vec4, "a color", |it| if let View::Color(color) = it.view() { Some(color) } else { None };
    Id, "an entity", |it| it.id().map(Id);
    &'static Text, "a string", |it| object(it);
    &'static List, "a list", |it| object(it);
    &'static Map, "a map", |it| object(it);
}

/// A string argument that is read in full, and is charged for by its length.
impl Argument for &'static str {
    fn read(value: Value, symbol: &str) -> Outcome<Self> {
        <&Text>::read(value, symbol)?.scanned()
    }
}

impl Argument for Point {
    #[inline(always)]
    fn read(value: Value, symbol: &str) -> Outcome<Self> {
        match (value.vector(), value.id()) {
            (Some(point), _) => Ok(Self(point)),
            (_, Some(id)) => host::world_position(id).map(Self),
            _ => Err(wrong_argument(symbol, "a vector or an entity", value)),
        }
    }
}

/// `None` when it was left out.
impl<T: Argument> Argument for Option<T> {
    #[inline(always)]
    fn read(value: Value, symbol: &str) -> Outcome<Self> {
        if value.is(Value::UNSET) { Ok(None) } else { T::read(value, symbol).map(Some) }
    }
}

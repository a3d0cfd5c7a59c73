//! Converts host types to and from their WIT form, and turns a host trait into imports.

use glam::Vec3;
use playcrew_scene::{Bounds, Color, Value};
use wasmtime::{Result, bail};

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "shared", imports: { default: trappable } });
}

pub use bindings::playcrew::guest::{log, random, types};
use types::Atom;

const MAX_VALUE_DEPTH: usize = 128;

pub trait WireType: Sized {
    type Wire;
    fn lift(wire: Self::Wire) -> Result<Self>;
    fn lower(self) -> Self::Wire;
    /// The fuel that copying it costs.
    fn copy_cost(&self) -> u64 {
        8
    }
}

/// Implements `WireType` for types that need no conversion, optionally with their copy cost.
macro_rules! same_on_wire {
    ($($kind:ty $(: |$it:ident| $copy_cost:expr)?),+ $(,)?) => {$(
        impl $crate::wire::WireType for $kind {
            type Wire = Self;
            fn lift(wire: Self) -> wasmtime::Result<Self> { Ok(wire) }
            fn lower(self) -> Self { self }
            $(fn copy_cost(&self) -> u64 { let $it = self; 4 * $copy_cost as u64 })?
        }
    )+};
}

impl types::Hit {
    pub fn new(entity: u32, point: Vec3, normal: Vec3, distance: f32) -> Self {
        Self { entity, point: point.into(), normal: normal.into(), distance }
    }
}

same_on_wire!((), bool, u32, f32, f64, types::Hit, String: |it| it.len());

impl From<Vec3> for types::Vec3 {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Bounds> for types::Bounds {
    fn from(bounds: Bounds) -> Self {
        Self { min: bounds.min.into(), max: bounds.max.into() }
    }
}

impl From<types::Vec3> for Vec3 {
    fn from(types::Vec3 { x, y, z }: types::Vec3) -> Self {
        // The bits of a NaN can differ between processors.
        Self::new(x, y, z).map(|part| if part.is_nan() { f32::NAN } else { part })
    }
}

impl WireType for Vec3 {
    type Wire = types::Vec3;

    fn lift(wire: Self::Wire) -> Result<Self> {
        Ok(wire.into())
    }

    fn lower(self) -> Self::Wire {
        self.into()
    }
}

impl<T: WireType> WireType for Option<T> {
    type Wire = Option<T::Wire>;

    fn lift(wire: Self::Wire) -> Result<Self> {
        wire.map(T::lift).transpose()
    }

    fn lower(self) -> Self::Wire {
        self.map(T::lower)
    }

    fn copy_cost(&self) -> u64 {
        self.as_ref().map_or(0, T::copy_cost)
    }
}

impl<T: WireType> WireType for Vec<T> {
    type Wire = Vec<T::Wire>;

    fn lift(wire: Self::Wire) -> Result<Self> {
        wire.into_iter().map(T::lift).collect()
    }

    fn lower(self) -> Self::Wire {
        self.into_iter().map(T::lower).collect()
    }

    fn copy_cost(&self) -> u64 {
        self.iter().map(|item| item.copy_cost() + 8).sum()
    }
}

impl<T: WireType> WireType for Result<T, String> {
    type Wire = Result<T::Wire, String>;

    fn lift(wire: Self::Wire) -> Result<Self> {
        wire.map_or_else(|why| Ok(Err(why)), |it| T::lift(it).map(Ok))
    }

    fn lower(self) -> Self::Wire {
        self.map(T::lower)
    }

    fn copy_cost(&self) -> u64 {
        self.as_ref().map_or(0, T::copy_cost)
    }
}

impl WireType for Value {
    type Wire = Vec<Atom>;

    fn lift(atoms: Self::Wire) -> Result<Self> {
        if atoms.is_empty() { Ok(Self::None) } else { read(&mut atoms.into_iter(), 0) }
    }

    fn lower(self) -> Self::Wire {
        atoms(&self)
    }

    fn copy_cost(&self) -> u64 {
        200 + match self {
            Self::Text(text) => text.copy_cost(),
            Self::List(items) => items.copy_cost(),
            Self::Map(map) => {
                map.iter().map(|(key, item)| key.copy_cost() + item.copy_cost()).sum()
            }
            _ => 0,
        }
    }
}

fn read(atoms: &mut std::vec::IntoIter<Atom>, depth: usize) -> Result<Value> {
    if depth > MAX_VALUE_DEPTH {
        bail!("it gave a value nested over {MAX_VALUE_DEPTH} deep");
    }
    let Some(atom) = atoms.next() else { bail!("it gave a value with parts missing") };
    Ok(match atom {
        Atom::None => Value::None,
        Atom::Boolean(flag) => Value::Bool(flag),
        Atom::Number(number) => Value::Number(if number.is_nan() { f64::NAN } else { number }),
        Atom::Text(text) => Value::Text(text),
        Atom::Vector(vector) => Value::Vector(vector.into()),
        Atom::Color(types::Color { r, g, b, a }) => Value::Color(Color([r, g, b, a])),
        Atom::Entity(id) => Value::Entity(id),
        Atom::Items(count) => {
            Value::List((0..count).map(|_| read(atoms, depth + 1)).collect::<Result<_>>()?)
        }
        Atom::Pairs(count) => {
            let pair = |_| match atoms.next() {
                Some(Atom::Text(key)) => Ok((key, read(atoms, depth + 1)?)),
                _ => bail!("it gave a map whose key is not text"),
            };
            Value::map((0..count).map(pair).collect::<Result<Vec<_>>>()?)
        }
    })
}

pub fn atoms(value: &Value) -> Vec<Atom> {
    let mut atoms = Vec::new();
    write(value, &mut atoms);
    atoms
}

fn write(value: &Value, atoms: &mut Vec<Atom>) {
    match value {
        Value::None => atoms.push(Atom::None),
        Value::Bool(flag) => atoms.push(Atom::Boolean(*flag)),
        Value::Number(number) => atoms.push(Atom::Number(*number)),
        Value::Text(text) => atoms.push(Atom::Text(text.clone())),
        Value::Vector(vector) => atoms.push(Atom::Vector((*vector).into())),
        &Value::Color(Color([r, g, b, a])) => atoms.push(Atom::Color(types::Color { r, g, b, a })),
        Value::Entity(id) => atoms.push(Atom::Entity(*id)),
        Value::List(items) => {
            atoms.push(Atom::Items(items.len() as u32));
            items.iter().for_each(|item| write(item, atoms));
        }
        Value::Map(map) => {
            atoms.push(Atom::Pairs(map.len() as u32));
            for (key, item) in map.iter() {
                atoms.push(Atom::Text(key.clone()));
                write(item, atoms);
            }
        }
    }
}

/// Declares a trait of plain types, and serves a WIT interface from it. `search` is the fuel
/// that a call costs for each thing searched, and `extra` what it costs besides.
macro_rules! imports {
    ($(#[$doc:meta])* $name:ident of $host:ident serves $interface:path {
        $($([search $search:literal])? $(<extra $extra:literal>)? fn $function:ident($($argument:ident: $kind:ty),*) -> $result:ty;)+
    }) => {
        $(#[$doc])*
        pub trait $name {
            $(fn $function(&mut self, $($argument: $kind),*) -> $result;)+
        }

        impl $interface for State<dyn $host> {
            $(fn $function(&mut self, $($argument: <$kind as WireType>::Wire),*) -> wasmtime::Result<<$result as WireType>::Wire> {
                $(let $argument = <$kind as WireType>::lift($argument)?;
                self.charge_fuel($argument.copy_cost())?;)*
                $(let searched = self.host()?.search_size() as u64;
                self.charge_fuel(searched * $search)?;)?
                $(self.charge_fuel($extra)?;)?
                let result = $name::$function(self.host()?, $($argument),*);
                self.charge_fuel(result.copy_cost())?;
                Ok(result.lower())
            })+
        }
    };
}

pub(crate) use {imports, same_on_wire};

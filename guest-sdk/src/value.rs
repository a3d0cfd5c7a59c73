//! Vars, options and payloads, and their flat form on the wire.

use crate::shared::wit::types::Atom;
use crate::{Color, Entity, Vec3};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Number(f64),
    Text(String),
    Vector(Vec3),
    Color(Color),
    Entity(Entity),
    List(Vec<Value>),
    /// In insertion order.
    Map(Vec<(String, Value)>),
}

impl Value {
    pub fn map<K: Into<String>>(pairs: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Map(pairs.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// A map's entry, or `Value::None`.
    pub fn get(&self, key: &str) -> &Value {
        let found = self.pairs().iter().find(|(name, _)| name == key);
        found.map_or(&Value::None, |(_, value)| value)
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_vector(&self) -> Option<Vec3> {
        if let Self::Vector(vector) = self { Some(*vector) } else { None }
    }

    pub fn as_entity(&self) -> Option<Entity> {
        if let Self::Entity(entity) = self { Some(*entity) } else { None }
    }

    /// A list's items; empty for any other value.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// A map's entries; empty for any other value.
    pub fn pairs(&self) -> &[(String, Value)] {
        if let Self::Map(pairs) = self { pairs } else { &[] }
    }

    #[doc(hidden)]
    pub fn from_atoms(atoms: Vec<Atom>) -> Self {
        Self::read(&mut atoms.into_iter())
    }

    #[doc(hidden)]
    pub fn to_atoms(&self) -> Vec<Atom> {
        let mut atoms = Vec::new();
        self.write(&mut atoms);
        atoms
    }

    fn read(atoms: &mut std::vec::IntoIter<Atom>) -> Self {
        match atoms.next().unwrap_or(Atom::None) {
            Atom::None => Self::None,
            Atom::Boolean(flag) => Self::Bool(flag),
            Atom::Number(number) => Self::Number(number),
            Atom::Text(text) => Self::Text(text),
            Atom::Vector(vector) => Self::Vector(vector.into()),
            Atom::Color(color) => Self::Color(color),
            Atom::Entity(entity) => Self::Entity(entity),
            Atom::Items(count) => Self::List((0..count).map(|_| Self::read(atoms)).collect()),
            Atom::Pairs(count) => Self::map((0..count).map(|_| match Self::read(atoms) {
                Self::Text(key) => (key, Self::read(atoms)),
                _ => unreachable!("the host sends text keys"),
            })),
        }
    }

    fn write(&self, atoms: &mut Vec<Atom>) {
        atoms.push(match self {
            Self::None => Atom::None,
            Self::Bool(flag) => Atom::Boolean(*flag),
            Self::Number(number) => Atom::Number(*number),
            Self::Text(text) => Atom::Text(text.clone()),
            Self::Vector(vector) => Atom::Vector((*vector).into()),
            Self::Color(color) => Atom::Color(*color),
            Self::Entity(entity) => Atom::Entity(*entity),
            Self::List(items) => Atom::Items(items.len() as u32),
            Self::Map(pairs) => Atom::Pairs(pairs.len() as u32),
        });
        self.items().iter().for_each(|item| item.write(atoms));
        for (key, value) in self.pairs() {
            atoms.push(Atom::Text(key.clone()));
            value.write(atoms);
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $case:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self::$case(source.into())
            }
        }
    )*};
}

value_from!(
    bool => Bool, f64 => Number, f32 => Number, i32 => Number, &str => Text, String => Text,
    Vec3 => Vector, Color => Color, Vec<Value> => List
);

//! Sets of possible types, and what operators make of them.

use std::fmt;

use bitflags::bitflags;
use playcrew_scene::Value;

use crate::syntax::Operator;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Types: u16 {
        const NUMBER = 1;
        const BOOL = 1 << 1;
        const STRING = 1 << 2;
        const VECTOR = 1 << 3;
        const COLOR = 1 << 4;
        const LIST = 1 << 5;
        const MAP = 1 << 6;
        const ENTITY = 1 << 7;
        const NONE = 1 << 8;
    }
}

impl Types {
    pub const ANY: Self = Self::all();
    /// What arithmetic takes.
    pub const SCALAR: Self = Self::NUMBER.union(Self::BOOL);
    pub const POINT: Self = Self::VECTOR.union(Self::ENTITY);
    /// What can be changed in place.
    pub const COLLECTION: Self = Self::LIST.union(Self::MAP);
    /// What can be indexed and walked.
    pub const SEQUENCE: Self = Self::COLLECTION.union(Self::STRING);

    pub const WORDS: &[(&str, Self)] = &[
        ("number", Self::NUMBER),
        ("num", Self::NUMBER),
        ("float", Self::NUMBER),
        ("int", Self::NUMBER),
        ("bool", Self::BOOL),
        ("boolean", Self::BOOL),
        ("string", Self::STRING),
        ("str", Self::STRING),
        ("text", Self::STRING),
        ("vec", Self::VECTOR),
        ("vector", Self::VECTOR),
        ("vec3", Self::VECTOR),
        ("color", Self::COLOR),
        ("entity", Self::ENTITY),
        ("list", Self::LIST),
        ("map", Self::MAP),
        ("none", Self::NONE),
        ("any", Self::ANY),
        ("point", Self::POINT),
    ];

    pub fn named(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(known, _)| *known == word).map(|(_, types)| *types)
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::None => Self::NONE,
            Value::Bool(_) => Self::BOOL,
            Value::Number(_) => Self::NUMBER,
            Value::Text(_) => Self::STRING,
            Value::Vector(_) => Self::VECTOR,
            Value::Color(_) => Self::COLOR,
            Value::Entity(_) => Self::ENTITY,
            Value::List(_) => Self::LIST,
            Value::Map(_) => Self::MAP,
        }
    }

    /// `result` if it may be one of `wanted`, else nothing.
    pub fn gives(self, wanted: Self, result: Self) -> Self {
        if self.intersects(wanted) { result } else { Self::empty() }
    }

    /// Empty if no combination is valid.
    pub fn operate(self, operator: Operator, right: Self) -> Self {
        let pair = |left, other, result| self.gives(left, right.gives(other, result));
        let either = |one, other, result| pair(one, other, result) | pair(other, one, result);
        let alike = |kinds: Self| self & right & kinds;
        let numbers = pair(Self::SCALAR, Self::SCALAR, Self::NUMBER);
        match operator {
            Operator::Add => {
                numbers
                    | alike(Self::VECTOR | Self::COLOR | Self::LIST)
                    | either(Self::STRING, Self::ANY, Self::STRING)
            }
            Operator::Subtract => numbers | alike(Self::VECTOR),
            Operator::Multiply => {
                let scaled = |kind| either(kind, Self::SCALAR, kind);
                numbers | alike(Self::VECTOR) | scaled(Self::VECTOR) | scaled(Self::COLOR)
            }
            Operator::Divide => numbers | pair(Self::VECTOR, Self::SCALAR, Self::VECTOR),
            Operator::Remainder => numbers,
            Operator::Equal => Self::BOOL,
            Operator::In => {
                pair(Self::ANY, Self::COLLECTION, Self::BOOL)
                    | pair(Self::STRING, Self::STRING, Self::BOOL)
            }
            Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast => {
                (numbers | alike(Self::STRING)).gives(Self::ANY, Self::BOOL)
            }
        }
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        match names.split_last() {
            _ if *self == Self::ANY => f.write_str("any"),
            Some((last, [])) => f.write_str(last),
            Some((last, others)) => write!(f, "{} or {last}", others.join(", ")),
            None => f.write_str("nothing"),
        }
    }
}

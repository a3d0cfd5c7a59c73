//! How a component's fields are read and written by name, for files and scripts alike.

use glam::Vec3;
use playcrew_project::{Code, Error};
use serde_json::Value as Json;

use crate::{Color, Value};

/// Past this, single-precision geometry overflows when it is squared and multiplied.
const MAX_MAGNITUDE: f32 = 1e7;

#[derive(Debug, PartialEq)]
pub enum FieldError {
    Unknown,
    /// Describes the values that the field accepts.
    Expected(String),
}

pub struct FieldInfo {
    pub name: &'static str,
    pub default: Value,
    pub range: Option<(f64, f64)>,
    pub words: &'static [&'static str],
}

pub(crate) trait Field: Sized {
    fn expected() -> String;
    fn read(value: &Value) -> Option<Self>;
    fn value(&self) -> Value;

    /// Every value that it can have, if it is one of a few words.
    const WORDS: &[&str] = &[];
}

impl Field for f32 {
    fn expected() -> String {
        "a number between -1e7 and 1e7".into()
    }

    fn read(value: &Value) -> Option<Self> {
        value.as_number().map(|number| number as f32).filter(|number| number.abs() <= MAX_MAGNITUDE)
    }

    fn value(&self) -> Value {
        Value::Number((*self).into())
    }
}

impl Field for bool {
    fn expected() -> String {
        "true or false".into()
    }

    fn read(value: &Value) -> Option<Self> {
        if let Value::Bool(flag) = value { Some(*flag) } else { None }
    }

    fn value(&self) -> Value {
        Value::Bool(*self)
    }
}

impl Field for String {
    fn expected() -> String {
        "text".into()
    }

    fn read(value: &Value) -> Option<Self> {
        value.as_text().map(String::from)
    }

    fn value(&self) -> Value {
        Value::Text(self.clone())
    }
}

/// Whether it is finite, and small enough for physics.
#[inline]
pub fn is_in_range(vector: Vec3) -> bool {
    vector.abs().cmple(Vec3::splat(MAX_MAGNITUDE)).all()
}

impl Field for Vec3 {
    fn expected() -> String {
        "three numbers between -1e7 and 1e7".into()
    }

    fn read(value: &Value) -> Option<Self> {
        let axis = |name| f32::read(value.get(name));
        let vector = match value {
            Value::Vector(vector) => *vector,
            Value::Number(all) => Vec3::splat(*all as f32),
            Value::Map(_) => Vec3::new(axis("x")?, axis("y")?, axis("z")?),
            list => Vec3::from_array(list.numbers()?.try_into().ok()?),
        };
        is_in_range(vector).then_some(vector)
    }

    fn value(&self) -> Value {
        Value::Vector(*self)
    }
}

impl Field for Color {
    fn expected() -> String {
        "a color such as #3d8bfd or [0.2, 0.5, 1]".into()
    }

    fn read(value: &Value) -> Option<Self> {
        match (value, value.numbers().as_deref()) {
            (Value::Color(color), _) => Some(*color),
            (Value::Vector(rgb), _) => Some(Self(rgb.extend(1.0).to_array())),
            (Value::Text(text), _) => Self::from_hex(text),
            (_, Some(&[r, g, b])) => Some(Self([r, g, b, 1.0])),
            (_, Some(&[r, g, b, a])) => Some(Self([r, g, b, a])),
            _ => None,
        }
    }

    fn value(&self) -> Value {
        Value::Color(*self)
    }
}

pub trait Component {
    fn get(&self, field: &str) -> Option<Value>;
    /// Returns whether the value had to be clamped.
    fn set(&mut self, field: &str, value: &Value) -> Result<bool, FieldError>;
}

/// A component whose fields we know.
pub trait Fields: Component + Default {
    fn describe() -> Vec<FieldInfo>;

    /// Says whether the value had to be clamped. Null changes nothing.
    fn assign(&mut self, field: &str, value: &Json) -> playcrew_project::Result<bool> {
        let outcome = if value.is_null() {
            Ok(false)
        } else {
            self.set(field, &Value::from_plain_json(value))
        };
        outcome.map_err(|error| match error {
            FieldError::Unknown => {
                Error::unknown("field", field, Self::describe().iter().map(|it| it.name))
                    .with_code(Code::UnknownField)
            }
            FieldError::Expected(expected) => {
                Code::InvalidValue.error(format!("`{field}` must be {expected}"))
            }
        })
    }

    /// Every field, default or not.
    fn to_json(&self) -> Json {
        let entry =
            |it: FieldInfo| (it.name, self.get(it.name).unwrap_or_default().to_field_json());
        Self::describe().into_iter().map(entry).collect()
    }

    /// The fields that are not at their defaults.
    fn changes(&self) -> Json {
        let entry = |it: FieldInfo| {
            Some((it.name, self.get(it.name).filter(|own| *own != it.default)?.to_field_json()))
        };
        Self::describe().into_iter().filter_map(entry).collect()
    }
}

/// An enum that files and scripts spell as words.
macro_rules! choice {
    ($name:ident { $($case:ident = $word:literal),+ $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($case),+ }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$case),)+ _ => None }
            }
        }

        impl $crate::fields::Field for $name {
            const WORDS: &[&str] = &[$($word),+];

            fn expected() -> String {
                format!("one of {}", Self::WORDS.join(", "))
            }

            fn read(value: &$crate::Value) -> Option<Self> {
                Self::from_word(value.as_text()?)
            }

            fn value(&self) -> $crate::Value {
                $crate::Value::Text(Self::WORDS[*self as usize].into())
            }
        }
    };
}

/// A component: each field has its name in files, a type, a default and perhaps a range.
macro_rules! component {
    ($name:ident { $($field:ident $key:literal: $kind:ty = $default:expr $(; $low:literal to $high:literal)?),+ $(,)? }) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $(pub $field: $kind),+ }

        impl $name {
            pub const FIELDS: &[&str] = &[$($key),+];
        }

        impl $crate::Fields for $name {
            fn describe() -> Vec<$crate::FieldInfo> {
                use $crate::fields::Field;
                vec![$($crate::FieldInfo {
                    name: $key,
                    default: <$kind>::value(&$default),
                    range: None$(.or(Some(($low, $high))))?,
                    words: <$kind as Field>::WORDS,
                }),+]
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default),+ }
            }
        }

        impl $crate::fields::Component for $name {
            fn get(&self, field: &str) -> Option<$crate::Value> {
                match field { $($key => Some($crate::fields::Field::value(&self.$field)),)+ _ => None }
            }

            fn set(&mut self, field: &str, value: &$crate::Value) -> Result<bool, $crate::FieldError> {
                use $crate::fields::Field;
                match field {
                    $($key => {
                        let given = <$kind>::read(value)
                            .ok_or_else(|| $crate::FieldError::Expected(<$kind>::expected()))?;
                        self.$field = Clone::clone(&given)$(.clamp($low, $high))?;
                        Ok(self.$field != given)
                    })+
                    _ => Err($crate::FieldError::Unknown),
                }
            }
        }
    };
}

pub(crate) use {choice, component};

//! The values that vars, fields and payloads hold, and their JSON form.

use glam::{Vec3, Vec4};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::EntityId;

/// Red, green, blue and alpha, in sRGB.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Color(pub [f32; 4]);

impl Color {
    /// Reads `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`.
    pub fn from_hex(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#')?.chars().map(|digit| digit.to_digit(16));
        let digits: Vec<u32> = digits.collect::<Option<_>>()?;
        let width = match digits.len() {
            3 | 4 => 1,
            6 | 8 => 2,
            _ => return None,
        };
        let mut channels = [1.0; 4];
        for (channel, digits) in channels.iter_mut().zip(digits.chunks(width)) {
            *channel = (digits[0] * 16 + digits[width - 1]) as f32 / 255.0;
        }
        Some(Self(channels))
    }

    /// Converts to linear RGB, and drops the alpha.
    pub fn linear(self) -> Vec3 {
        let decode = |it: f32| {
            if it <= 0.04045 { it.max(0.0) / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) }
        };
        Vec4::from(self.0).truncate().map(decode)
    }

    pub fn from_linear(linear: Vec4) -> Self {
        let encode =
            |it: f32| if it <= 0.0031308 { it * 12.92 } else { 1.055 * it.powf(1.0 / 2.4) - 0.055 };
        Self(linear.truncate().map(encode).extend(linear.w).into())
    }

    /// `None` if a channel is outside 0 to 1.
    pub fn to_hex(self) -> Option<String> {
        let shown = &self.0[..if self.0[3] == 1.0 { 3 } else { 4 }];
        let digits = shown.iter().map(|it| {
            (0.0..=1.0).contains(it).then(|| format!("{:02x}", (it * 255.0).round() as u8))
        });
        Some(format!("#{}", digits.collect::<Option<String>>()?))
    }
}

/// A dynamic value. Its serde form is exact, for replays. Files that people edit use
/// [`Value::to_json`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Number(f64),
    Text(String),
    Vector(Vec3),
    Color(Color),
    Entity(EntityId),
    List(Vec<Value>),
    Map(Box<IndexMap<String, Value>>),
}

impl Value {
    pub fn map(pairs: impl IntoIterator<Item = (String, Value)>) -> Self {
        Self::Map(Box::new(pairs.into_iter().collect()))
    }

    /// JSON as it stands: lists stay lists and text stays text.
    pub fn from_plain_json(json: &Json) -> Self {
        Self::convert(json, Self::from_plain_json)
    }

    /// JSON as vars are stored: three numbers make a vector, four or `#hex` a color, and
    /// `{"$entity": id}` an entity.
    pub fn from_json(json: &Json) -> Self {
        let value = Self::convert(json, Self::from_json);
        let special = match (&value, value.numbers().as_deref()) {
            (_, Some(&[x, y, z])) => Some(Self::Vector(Vec3::new(x, y, z))),
            (_, Some(&[r, g, b, a])) => Some(Self::Color(Color([r, g, b, a]))),
            (Self::Text(text), _) => Color::from_hex(text).map(Self::Color),
            (Self::Map(map), _) if map.len() == 1 => {
                value.get("$entity").as_number().map(|id| Self::Entity(id as EntityId))
            }
            _ => None,
        };
        special.unwrap_or(value)
    }

    fn convert(json: &Json, inner: fn(&Json) -> Self) -> Self {
        match json {
            Json::Null => Self::None,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => number.as_f64().map_or(Self::None, Self::Number),
            Json::String(text) => Self::Text(text.clone()),
            Json::Array(items) => Self::List(items.iter().map(inner).collect()),
            Json::Object(map) => {
                Self::map(map.iter().map(|(key, item)| (key.clone(), inner(item))))
            }
        }
    }

    pub fn to_json(&self) -> Json {
        // Convert through text, so that 0.1f32 is written as 0.1.
        let single = |x: f32| Self::Number(x.to_string().parse().unwrap_or(f64::NAN)).to_json();
        match self {
            Self::None => Json::Null,
            Self::Bool(flag) => json!(flag),
            Self::Number(n) if n.fract() == 0.0 && n.abs() < 1e15 => json!(*n as i64),
            Self::Number(number) => json!(number),
            Self::Text(text) => json!(text),
            Self::Vector(vector) => vector.to_array().map(single).into(),
            Self::Color(color) => color.0.map(single).into(),
            Self::Entity(id) => json!({"$entity": id}),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(map) => map.iter().map(|(key, item)| (key.clone(), item.to_json())).collect(),
        }
    }

    /// As a component's field is saved: colors in hex, and numbers to four decimals.
    pub fn to_field_json(&self) -> Json {
        match self {
            Self::Color(color) => color.to_hex().map_or_else(|| self.to_json(), Json::from),
            Self::Number(number) => {
                Self::Number(playcrew_project::json::round(*number, 4)).to_json()
            }
            other => other.to_json(),
        }
    }

    /// A map's entry, or `Value::None`.
    pub fn get(&self, key: &str) -> &Self {
        let Self::Map(map) = self else { return &Self::None };
        map.get(key).unwrap_or(&Self::None)
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The items of a list that holds only numbers.
    pub(crate) fn numbers(&self) -> Option<Vec<f32>> {
        let Self::List(items) = self else { return None };
        items.iter().map(|item| item.as_number().map(|number| number as f32)).collect()
    }
}

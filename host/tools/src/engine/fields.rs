//! The schemas of components' fields, and such fields as a tool's arguments.

use std::borrow::Cow;
use std::marker::PhantomData;

use playcrew_project::json;
use playcrew_scene::{FieldInfo, Fields, Value};
use playcrew_studio::Object;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value as Json, json};

pub fn schema_of(fields: Vec<FieldInfo>) -> Json {
    json!({"type": "object", "properties": fields.into_iter().map(field_schema).collect::<Json>()})
}

/// Any of the fields of `T`.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct AnyFields<T>(pub Object, #[serde(skip)] PhantomData<fn() -> T>);

impl<T: Fields> JsonSchema for AnyFields<T> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<T>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        Schema::try_from(schema_of(T::describe())).expect("it is an object")
    }
}

fn field_schema(FieldInfo { name, default, range, words }: FieldInfo) -> (&'static str, Json) {
    let mut schema = match default {
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Number(_) => json!({"type": "number"}),
        Value::Vector(_) => {
            json!({"type": "array", "items": {"type": "number"}, "minItems": 3, "maxItems": 3})
        }
        Value::Color(_) => json!({"description": "#rrggbb, or 3 or 4 numbers from 0 to 1"}),
        _ => json!({"type": "string"}),
    };
    let default = default
        .as_number()
        .map_or(default, |number| Value::Number(json::round(number, 4)))
        .to_json();
    let ((minimum, maximum), words) = (range.unzip(), Some(words).filter(|it| !it.is_empty()));
    json::merge(
        &mut schema,
        json!({"default": default, "minimum": minimum, "maximum": maximum, "enum": words}),
    );
    (name, schema)
}

//! Argument schemas in the plain form that every MCP client takes: no references, no boolean
//! schemas, no lists of types and no formats.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value as Json, json};

/// For a tool that takes no arguments.
#[derive(serde::Deserialize, JsonSchema)]
pub struct Nothing {}

pub fn of<A: JsonSchema>() -> Json {
    let generator = SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let mut schema = generator.into_root_schema_for::<A>().to_value();
    simplify(&mut schema);
    playcrew_project::json::merge(&mut schema, json!({"description": null, "properties": {}}));
    schema
}

fn simplify(schema: &mut Json) {
    if !schema.is_object() {
        *schema = json!({});
    }
    let Json::Object(keys) = schema else { return };
    keys.retain(|key, value| match key.as_str() {
        "$schema" | "title" | "format" | "minimum" | "maximum" => false,
        "additionalProperties" => value.is_object(),
        "default" => value.is_number() || *value == true,
        _ => true,
    });
    for key in ["type", "enum"] {
        if let Some(Json::Array(choices)) = keys.get_mut(key) {
            choices.retain(|it| !it.is_null() && (key == "enum" || it != "null"));
        }
    }
    if let Some(Json::Array(types)) = keys.get("type") {
        keys["type"] = types[0].clone();
    }
    if let Some(Json::String(text)) = keys.get_mut("description") {
        *text = text.replace('\n', " ");
    }
    keys.retain(|key, value| key != "description" || value != "");
    if let Some(Json::Array(mut branches)) =
        keys.shift_remove("anyOf").or_else(|| keys.shift_remove("oneOf"))
    {
        branches.retain(|branch| branch["type"] != "null");
        branches.iter_mut().for_each(simplify);
        match <[Json; 1]>::try_from(branches) {
            Ok([Json::Object(only)]) => {
                for (key, value) in only {
                    keys.entry(key).or_insert(value);
                }
            }
            Ok(_) => {}
            Err(branches) => _ = keys.insert("anyOf".into(), branches.into()),
        }
        return;
    }
    if !keys.contains_key("type") {
        let types = ["string", "number", "boolean", "object"].map(|name| json!({"type": name}));
        let list = json!({"type": "array", "items": {"anyOf": types}});
        keys.insert("anyOf".into(), types.into_iter().chain([list]).collect());
        return;
    }
    for (key, inner) in keys {
        match (key.as_str(), inner) {
            ("properties", Json::Object(properties)) => properties.values_mut().for_each(simplify),
            ("items" | "additionalProperties", inner) => simplify(inner),
            _ => {}
        }
    }
}

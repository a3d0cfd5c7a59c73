//! Checks a call's arguments against the tool's schema, before the tool runs.

use playcrew_project::{Code, Error, Result, shorten, suggest};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::{reply, schema};

pub const MAX_ARGUMENT_BYTES: usize = 4 << 20;

fn invalid(path: &str, why: &str) -> Error {
    Code::InvalidArguments.error(if path.is_empty() {
        why.into()
    } else {
        format!("`{path}`: {why}")
    })
}

/// Refuses unknown names, and reads values that a client sent as text.
pub fn check(value: &mut Json, schema: &Json, path: &str) -> Result<()> {
    let branches = schema["anyOf"].as_array().map_or(std::slice::from_ref(schema), Vec::as_slice);
    let takes = |name: &str| branches.iter().find(|branch| branch["type"] == name);
    let takes_any_text =
        takes("string").is_some_and(|it| it["enum"].is_null() || branches.len() == 1);
    if let Some(parsed) =
        value.as_str().filter(|_| !takes_any_text).and_then(|text| serde_json::from_str(text).ok())
    {
        *value = parsed;
    }
    let inner =
        |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
    match value {
        Json::Object(given) => {
            let Some(schema) = takes("object") else { return Ok(()) };
            for (key, value) in given {
                let known = schema["properties"].as_object();
                match known.and_then(|known| known.get(key)).or(schema.get("additionalProperties"))
                {
                    Some(schema) => check(value, schema, &inner(key))?,
                    None => {
                        let Some(known) = known else { continue };
                        let error =
                            invalid(path, &format!("there is no argument `{}`", shorten(key, 100)));
                        return Err(Error { hint: suggest(key, known.keys()), ..error });
                    }
                }
            }
        }
        Json::Array(items) => {
            let Some(schema) = takes("array") else { return Ok(()) };
            items.iter_mut().enumerate().try_for_each(|(index, item)| {
                check(item, &schema["items"], &format!("{path}[{index}]"))
            })?;
        }
        Json::String(word) => {
            let is_one_list = branches.iter().filter(|it| it["type"] == "string").count() == 1;
            let words =
                takes("string").filter(|_| is_one_list).and_then(|it| it["enum"].as_array());
            if let Some(words) = words.filter(|words| !words.iter().any(|known| known == word)) {
                let error =
                    invalid(path, &format!("`{}` is not one of its values", shorten(word, 100)));
                return Err(Error {
                    hint: suggest(word, words.iter().filter_map(Json::as_str)),
                    ..error
                });
            }
        }
        // Some languages cannot tell 3.0 from 3.
        Json::Number(number) if number.is_f64() && takes("integer").is_some() => {
            *value = playcrew_scene::Value::from_plain_json(value).to_json();
        }
        _ => {}
    }
    Ok(())
}

/// The first value that is not of a type that its schema takes.
fn wrong_type(value: &Json, schema: &Json, path: &str) -> Option<Error> {
    let branches = schema["anyOf"].as_array().map_or(std::slice::from_ref(schema), Vec::as_slice);
    let kind = |branch: &Json| match branch["type"].as_str().unwrap_or_default() {
        "integer" => ("a whole number", value.is_i64() || value.is_u64()),
        "number" => ("a number", value.is_number()),
        "string" => ("text", value.is_string()),
        "boolean" => ("true or false", value.is_boolean()),
        "array" => ("a list", value.is_array()),
        "object" => ("an object", value.is_object()),
        _ => ("anything", true),
    };
    let Some(schema) = branches.iter().find(|it| value.is_null() || kind(it).1) else {
        let mut kinds = Vec::from_iter(branches.iter().map(|it| kind(it).0));
        kinds.dedup();
        let why =
            format!("it must be {}, not {}", kinds.join(" or "), shorten(&value.to_string(), 100));
        return Some(invalid(path.trim_start_matches('.'), &why));
    };
    match value {
        Json::Object(given) => given.iter().find_map(|(key, it)| {
            let own = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
            wrong_type(it, own, &format!("{path}.{key}"))
        }),
        Json::Array(items) => (0..)
            .zip(items)
            .find_map(|(index, it)| wrong_type(it, &schema["items"], &format!("{path}[{index}]"))),
        _ => None,
    }
}

/// The parser's message, without Rust's names for types.
fn in_plain_words(message: &str) -> String {
    let (start, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
    let expected = match expected {
        "" => return message.replace("missing field", "missing the argument"),
        "u8" => "a whole number from 0 to 255",
        "u16" | "u32" | "u64" | "usize" => "a whole number that is not negative, nor too large",
        "i32" | "i64" => "a whole number that is not too large",
        "f32" | "f64" => "a number",
        other => other,
    };
    format!("{start}, expected {expected}")
}

/// For a value that has no schema.
pub fn parsed<A: DeserializeOwned>(given: &Json) -> Result<A> {
    serde_path_to_error::deserialize(given).map_err(|cause| {
        let why = in_plain_words(&cause.inner().to_string());
        invalid(cause.path().to_string().trim_start_matches('.'), shorten(&why, 500))
    })
}

pub fn typed<A: DeserializeOwned + JsonSchema>(given: Json) -> Result<A> {
    parsed(&given).map_err(|error| {
        // The parser loses the path inside a flattened type, so the schema is asked for it.
        let wrong = error
            .message
            .contains("invalid type")
            .then(|| wrong_type(&given, &schema::of::<A>(), ""));
        wrong.flatten().unwrap_or(error).hint("`playcrew tools TOOL` shows what a tool takes")
    })
}

/// The arguments that every tool takes.
#[derive(Deserialize, JsonSchema)]
pub struct Common {
    #[serde(rename = "as")]
    pub member: Option<String>,
    pub request_key: Option<String>,
}

pub fn check_size(arguments: &Json) -> Result<()> {
    if reply::size(arguments) > MAX_ARGUMENT_BYTES {
        return Err(Code::TooLarge
            .error("a call's arguments are at most 4 MiB")
            .hint("split the work into several calls"));
    }
    Ok(())
}

/// Checks a call's arguments, and splits them into the tool's own and the common ones.
pub fn split(mut given: Json, schema: &Json) -> Result<(Json, Common)> {
    check_size(&given)?;
    if given.is_null() {
        given = json!({});
    }
    let Json::Object(keys) = &mut given else {
        return Err(Code::InvalidArguments.error("the arguments must be a JSON object"));
    };
    // Gemini CLI adds `wait_for_previous` to every call.
    keys.retain(|key, value| key != "wait_for_previous" && !value.is_null());
    check(&mut given, schema, "")?;
    let mut take = |key: &str| given.as_object_mut().and_then(|keys| keys.shift_remove(key));
    let common = typed(json!({"as": take("as"), "request_key": take("request_key")}))?;
    Ok((given, common))
}

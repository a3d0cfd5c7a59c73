//! JSON files: errors that name a line, and the two layouts that we write.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Code, ProjectPath, Result, TextFile, line_and_column};

/// The deepest nesting that the parser takes.
const MAX_DEPTH: usize = 127;

/// Whether the text is nested too deeply for [`TextFile::parse`].
pub fn is_too_deep(json: &[u8]) -> bool {
    let (mut depth, mut is_in_text, mut is_escaped) = (0usize, false, false);
    for byte in json {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_text = !is_in_text,
            b'[' | b'{' if !is_in_text && depth == MAX_DEPTH => return true,
            b'[' | b'{' if !is_in_text => depth += 1,
            b']' | b'}' if !is_in_text => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Refuses JSON for the file at `path` that could not be read again.
pub fn check_depth(path: &ProjectPath, json: &[u8]) -> Result<()> {
    if is_too_deep(json) {
        return Err(Code::TooLarge
            .error(format!("{path} would have over {MAX_DEPTH} levels of JSON, and not open again"))
            .hint("nothing was changed; nest the value less deeply"));
    }
    Ok(())
}

impl TextFile {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let mut reader = serde_json::Deserializer::from_str(&self.text);
        let value = serde_path_to_error::deserialize(&mut reader)
            .map_err(|error| self.parse_error(error.inner(), &error.path().to_string()))?;
        reader.end().map_err(|error| self.parse_error(&error, "."))?;
        Ok(value)
    }

    /// Parses JSON Lines: one value on each line.
    pub fn parse_lines<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let values = serde_json::Deserializer::from_str(&self.text).into_iter();
        values.collect::<Result<_, _>>().map_err(|error| self.parse_error(&error, "."))
    }

    fn parse_error(&self, cause: &serde_json::Error, path: &str) -> crate::Error {
        let (line, column) = (cause.line().max(1), cause.column().max(1));
        let text = cause.to_string();
        let reason = text.rsplit_once(" at line ").map_or(text.as_str(), |(reason, _)| reason);
        let reason = crate::shorten(reason, 500);
        let bad_line = self.text.lines().nth(line - 1).unwrap_or_default();
        let (message, hint) = if ["<<<<<<<", "=======", ">>>>>>>"]
            .iter()
            .any(|mark| bad_line.starts_with(mark))
        {
            (
                "the file has merge-conflict markers".into(),
                if ["studio/", "agents/"].iter().any(|folder| self.name.starts_with(folder)) {
                    "run `playcrew studio repair` while git is still in the merge"
                } else {
                    "finish the merge"
                },
            )
        } else if cause.is_eof() {
            ("the file ends too early".into(), "restore it, or close its open brackets and quotes")
        } else if cause.is_data() && path != "." {
            (format!("`{path}`: {reason}"), "correct that value")
        } else {
            (reason.into(), "correct the JSON at that place")
        };
        Code::InvalidFile.error(message).at(format!("{}:{line}:{column}", self.name)).hint(hint)
    }

    /// `file:line:column` of the value at `steps`, or of the nearest one that holds it.
    pub fn place(&self, steps: &[&str]) -> String {
        let mut found = self.text.trim_start();
        for step in steps {
            let Some(inner) = child(found, step) else { break };
            found = inner;
        }
        let offset = found.as_ptr().addr() - self.text.as_ptr().addr();
        let (line, column) = line_and_column(&self.text, offset);
        format!("{}:{line}:{column}", self.name)
    }
}

fn child<'a>(json: &'a str, step: &str) -> Option<&'a str> {
    let raw: &RawValue = if json.starts_with('[') {
        serde_json::from_str::<Vec<_>>(json).ok()?.into_iter().nth(step.parse().ok()?)?
    } else {
        serde_json::from_str::<HashMap<String, _>>(json).ok()?.remove(step)?
    };
    Some(raw.get())
}

/// Shows an enum by the name that it has in JSON.
#[macro_export]
macro_rules! display_by_name {
    ($($kind:ty),+) => {$(
        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )+};
}

pub fn to_value(value: impl Serialize) -> Value {
    serde_json::to_value(value).expect("our types have text keys")
}

/// Two-space indent and a final newline.
pub fn pretty(value: impl Serialize) -> String {
    format!("{:#}\n", to_value(value))
}

/// As [`pretty`], but a list of plain values stays on one line, as people write vectors.
pub fn tidy(value: impl Serialize) -> String {
    let mut text = String::new();
    write_tidy(&to_value(value), 0, &mut text);
    text + "\n"
}

fn write_tidy(value: &Value, depth: usize, text: &mut String) {
    let (brackets, members): (_, Vec<_>) = match value {
        Value::Array(items) if items.iter().any(|item| item.is_array() || item.is_object()) => {
            (['[', ']'], items.iter().map(|item| (None, item)).collect())
        }
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(Value::to_string).collect();
            return text.push_str(&format!("[{}]", items.join(", ")));
        }
        Value::Object(fields) if !fields.is_empty() => {
            (['{', '}'], fields.iter().map(|(key, item)| (Some(key.as_str()), item)).collect())
        }
        plain => return text.push_str(&plain.to_string()),
    };
    text.push(brackets[0]);
    for (index, (key, member)) in members.into_iter().enumerate() {
        text.push_str(if index == 0 { "\n" } else { ",\n" });
        text.push_str(&"  ".repeat(depth + 1));
        if let Some(key) = key {
            text.push_str(&format!("{}: ", Value::from(key)));
        }
        write_tidy(member, depth + 1, text);
    }
    text.push_str(&format!("\n{}{}", "  ".repeat(depth), brackets[1]));
}

/// Applies a JSON merge patch: objects merge, null removes and anything else replaces.
pub fn merge(target: &mut Value, patch: Value) {
    let Value::Object(changes) = patch else { return *target = patch };
    let mut fields = match target.take() {
        Value::Object(fields) => fields,
        _ => serde_json::Map::new(),
    };
    for (key, change) in changes {
        if change.is_null() {
            fields.shift_remove(&key);
        } else {
            merge(fields.entry(key).or_insert(Value::Null), change);
        }
    }
    *target = Value::Object(fields);
}

/// Rounds a number for a report. The result is never a negative zero.
pub fn round(number: impl Into<f64>, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (number.into() * scale).round() / scale + 0.0
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn file(text: &str) -> TextFile {
        TextFile::decode("a.json", text.as_bytes()).unwrap()
    }

    #[test]
    fn errors_name_the_line() {
        let message = |text| file(text).parse::<HashMap<String, u8>>().unwrap_err().message;
        assert_eq!(
            message("{\n<<<<<<< ours\n}"),
            "a.json:2:1: the file has merge-conflict markers"
        );
        assert_eq!(message("{\n\"a\": 1"), "a.json:2:6: the file ends too early");
        assert!(message("{\n\n\"a\": true}").starts_with("a.json:3:9: `a`: invalid type"));
    }

    #[test]
    fn a_value_is_found_by_its_path() {
        let file = file("\u{feff}{\r\n \"a\": [1,\r\n   {\"b\": 2}]}");
        assert_eq!(file.place(&["a", "1", "b"]), "a.json:3:10");
        assert_eq!(file.place(&["a", "1", "absent"]), "a.json:3:4");
    }

    #[test]
    fn what_is_too_deep_is_just_what_does_not_parse() {
        for depth in MAX_DEPTH - 1..MAX_DEPTH + 2 {
            let text = format!(r#"{}"[\"[\\"{}"#, "[".repeat(depth), "]".repeat(depth));
            assert_eq!(is_too_deep(text.as_bytes()), file(&text).parse::<Value>().is_err());
        }
    }

    #[test]
    fn tidy_text_reads_back() {
        let value = json!({"at": [1, 2.5], "rows": [{"a\"": {}}, []]});
        assert!(tidy(&value).contains("\"at\": [1, 2.5],\n"));
        assert_eq!(file(&tidy(&value)).parse::<Value>().unwrap(), value);
    }
}

//! The Chat Completions API.

use std::collections::BTreeMap;

use playcrew_studio::usage::Spent;
use serde_json::{Value as Json, json};

use super::images::{IMAGES_FOLLOW, with_images};
use super::{Request, count, events, items, text_of};
use crate::transcript::{Call, Entry, Stop, Turn};

pub fn body(Request { opening, history, .. }: &Request, sees_images: bool) -> Json {
    let mut messages = vec![
        json!({"role": "system", "content": opening.system}),
        json!({"role": "user", "content": opening.prompt}),
    ];
    for (entry, images) in with_images(history, sees_images) {
        messages.extend(match entry {
            Entry::Turn(turn) if turn.is_kept() => Some(turn.raw.clone()),
            Entry::Result(it) => {
                Some(json!({"role": "tool", "tool_call_id": it.id, "content": it.text}))
            }
            Entry::Note { text } | Entry::Message { text } => {
                Some(json!({"role": "user", "content": text}))
            }
            _ => None,
        });
        if !images.is_empty() {
            let pictures =
                images.iter().map(|url| json!({"type": "image_url", "image_url": {"url": url}}));
            let content: Json = [json!({"type": "text", "text": IMAGES_FOLLOW})]
                .into_iter()
                .chain(pictures)
                .collect();
            messages.push(json!({"role": "user", "content": content}));
        }
    }
    let tools = opening.tools.iter().map(|it| {
        json!({"type": "function", "function": {"name": it.name, "description": it.description, "parameters": it.schema}})
    });
    json!({"model": opening.model, "messages": messages, "tools": tools.collect::<Json>()})
}

pub fn delta_text(event: &Json) -> &str {
    text_of(&event["choices"][0]["delta"]["content"])
}

/// Joins a stream's chunks into one reply. A stream with no finish reason is incomplete.
pub fn assemble(stream: &str) -> Result<Json, String> {
    let (mut message, mut calls) = (json!({}), BTreeMap::new());
    let (mut finish_reason, mut usage) = (Json::Null, Json::Null);
    for event in events(stream) {
        let mut event = event?;
        if !event["error"].is_null() {
            return Ok(event);
        }
        let choice = &event["choices"][0];
        let mut delta = choice["delta"].as_object().cloned().unwrap_or_default();
        for call in items(&delta.shift_remove("tool_calls").unwrap_or_default()) {
            let mut call = call.as_object().cloned().ok_or("a tool call is not an object")?;
            let index = call.shift_remove("index").and_then(|it| it.as_u64());
            append_delta(
                calls.entry(index.unwrap_or(calls.len() as u64)).or_default(),
                call.into(),
            );
        }
        append_delta(&mut message, delta.into());
        finish_reason = choice["finish_reason"].as_str().map_or(finish_reason, Json::from);
        usage = event.get_mut("usage").filter(|it| it.is_object()).map_or(usage, Json::take);
    }
    message["tool_calls"] = calls.into_values().collect();
    let reply =
        json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage});
    if finish_reason.is_null() { Err("the stream ended early".into()) } else { Ok(reply) }
}

/// Merges a chunk into the message, appending text. Names and ids are not appended, since some
/// servers repeat them in every chunk.
fn append_delta(whole: &mut Json, part: Json) {
    match (whole, part) {
        (_, Json::Null) => {}
        (Json::String(text), Json::String(more)) => *text += &more,
        (Json::Object(whole), Json::Object(part)) => {
            for (key, more) in part {
                let is_a_name = ["role", "id", "type", "name"].contains(&key.as_str());
                let known = whole.entry(key).or_insert(Json::Null);
                if !is_a_name || text_of(known).is_empty() {
                    append_delta(known, more);
                }
            }
        }
        (whole, part) => *whole = part,
    }
}

/// `place` is the turn's index in its conversation. It is used to make ids for calls that have
/// none.
pub fn turn(reply: &Json, place: usize) -> Option<Turn> {
    let choice = &reply["choices"][0];
    let mut message = choice["message"].as_object()?.clone();
    let (mut calls, mut replayed) = (Vec::<Call>::new(), Vec::new());
    for given in items(&choice["message"]["tool_calls"]) {
        let id =
            given["id"].as_str().filter(|id| !id.is_empty() && calls.iter().all(|it| it.id != *id));
        let id = id.map_or_else(|| format!("call_{place}_{}", calls.len()), String::from);
        let call = Call::new(id, &given["function"]["name"], &given["function"]["arguments"]);
        let arguments = given["function"]["arguments"]
            .as_str()
            .filter(|it| call.input.is_ok() && !it.trim().is_empty());
        let arguments = arguments.map_or_else(|| call.input_or_empty().to_string(), String::from);
        // What else a server put there, such as a signature, goes back to it.
        let mut sent_back = given.clone();
        playcrew_project::json::merge(
            &mut sent_back,
            json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}),
        );
        replayed.push(sent_back);
        calls.push(call);
    }
    let text = text_of(&choice["message"]["content"]).to_owned();
    message.insert("role".into(), "assistant".into());
    if replayed.is_empty() {
        message.shift_remove("tool_calls");
        message.insert("content".into(), text.clone().into());
    } else {
        message.insert("tool_calls".into(), replayed.into());
    }
    let stop = match text_of(&choice["finish_reason"]) {
        _ if !text_of(&choice["message"]["refusal"]).is_empty() => Stop::Refused,
        "" | "stop" | "tool_calls" | "function_call" => Stop::Finished,
        "length" => Stop::CutOff,
        "content_filter" => Stop::Refused,
        other => Stop::Other(other.into()),
    };
    let usage = &reply["usage"];
    let cached = count(&usage["prompt_tokens_details"]["cached_tokens"]);
    let spent = Spent {
        input_tokens: count(&usage["prompt_tokens"]).saturating_sub(cached),
        output_tokens: count(&usage["completion_tokens"]),
        cache_read_tokens: cached,
        ..Spent::default()
    };
    let turn = Turn { text, calls, stop, usage: vec![spent], ..Turn::default() };
    Some(Turn { raw: if turn.is_kept() { message.into() } else { Json::Null }, ..turn })
}

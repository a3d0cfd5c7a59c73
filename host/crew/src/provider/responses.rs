//! The Responses API, with nothing stored on the server.

use playcrew_studio::usage::Spent;
use serde_json::{Value as Json, json};

use super::images::{IMAGES_FOLLOW, with_images};
use super::{Request, count, events, items, text_of};
use crate::transcript::{Call, Entry, Stop, Turn};

pub fn body(Request { opening, history, .. }: &Request, sees_images: bool) -> Json {
    let mut input = vec![json!({"role": "user", "content": opening.prompt})];
    for (entry, images) in with_images(history, sees_images) {
        match entry {
            Entry::Turn(turn) => input.extend_from_slice(items(&turn.raw)),
            Entry::Result(it) => input
                .push(json!({"type": "function_call_output", "call_id": it.id, "output": it.text})),
            Entry::Note { text } | Entry::Message { text } => {
                input.push(json!({"role": "user", "content": text}))
            }
            _ => {}
        }
        if !images.is_empty() {
            let pictures =
                images.iter().map(|url| json!({"type": "input_image", "image_url": url}));
            let content: Json = [json!({"type": "input_text", "text": IMAGES_FOLLOW})]
                .into_iter()
                .chain(pictures)
                .collect();
            input.push(json!({"role": "user", "content": content}));
        }
    }
    let tools = opening.tools.iter().map(|it| {
        json!({"type": "function", "name": it.name, "description": it.description, "parameters": it.schema, "strict": false})
    });
    json!({"model": opening.model, "instructions": opening.system, "input": input, "tools": tools.collect::<Json>(),
        "store": false, "include": ["reasoning.encrypted_content"]})
}

pub fn delta_text(event: &Json) -> &str {
    if event["type"] == "response.output_text.delta" { text_of(&event["delta"]) } else { "" }
}

/// A stream's last event holds the whole reply.
pub fn assemble(stream: &str) -> Result<Json, String> {
    for event in events(stream) {
        let event = event?;
        match text_of(&event["type"]) {
            "response.completed" | "response.incomplete" | "response.failed" => {
                return Ok(event["response"].clone());
            }
            "error" => return Err(format!("the stream failed: {}", text_of(&event["message"]))),
            _ => {}
        }
    }
    Err("the stream ended early".into())
}

pub fn turn(reply: &Json) -> Option<Turn> {
    let stop = match [&reply["status"], &reply["incomplete_details"]["reason"]].map(text_of) {
        ["failed", _] => return None,
        ["completed" | "", _] => Stop::Finished,
        [_, "max_output_tokens"] => Stop::CutOff,
        [_, "content_filter"] => Stop::Refused,
        [other, _] => Stop::Other(other.into()),
    };
    let (mut turn, mut output) =
        (Turn { stop, ..Turn::default() }, reply["output"].as_array()?.clone());
    for item in &mut output {
        if item["type"] == "function_call" {
            let call =
                Call::new(text_of(&item["call_id"]).into(), &item["name"], &item["arguments"]);
            if call.input.is_err() {
                item["arguments"] = call.input_or_empty().to_string().into();
            }
            turn.calls.push(call);
        }
        for part in items(&item["content"]) {
            match text_of(&part["type"]) {
                "output_text" => turn.text += text_of(&part["text"]),
                "refusal" => turn.stop = Stop::Refused,
                _ => {}
            }
        }
    }
    // A reply that was cut off can end in a reasoning item, which the server refuses to take back.
    while output.pop_if(|it| it["type"] == "reasoning").is_some() {}
    let usage = &reply["usage"];
    let cached = count(&usage["input_tokens_details"]["cached_tokens"]);
    turn.usage.push(Spent {
        input_tokens: count(&usage["input_tokens"]).saturating_sub(cached),
        output_tokens: count(&usage["output_tokens"]),
        cache_read_tokens: cached,
        ..Spent::default()
    });
    Some(Turn { raw: if turn.is_kept() { output.into() } else { Json::Null }, ..turn })
}

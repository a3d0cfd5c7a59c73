//! Anthropic's Messages API.

mod stream;

use playcrew_project::child::ANTHROPIC_KEY;
use playcrew_project::{Result, json};
use playcrew_studio::usage::Spent;
use serde_json::{Value as Json, json};

use super::http::{Endpoint, Post};
use super::{Model, Request, count, env_var, events, items, no_key, text_of};
use crate::transcript::{Call, Entry, Stop, ToolResult, Turn};
use stream::Message;

pub const NAME: &str = "anthropic";
const BASE_VARIABLE: &str = "ANTHROPIC_BASE_URL";
const VERSION: &str = "2026-10-21";
/// Some gateways know only this version, which takes the key in another header.
const OLD_VERSION: &str = "2023-06-01";
const FALLBACK_BETA: &str = "server-side-fallback-2026-07-01";
const MAX_TOKENS: u64 = 32_000;

type Version = (u32, u32);
const NEVER: Version = (u32::MAX, 0);
/// By family, the first version with adaptive thinking, with effort, and with refusal fallback.
const FEATURES: [(&str, [Version; 3]); 4] = [
    ("opus", [(4, 6), (4, 5), (5, 0)]),
    ("sonnet", [(4, 6), (4, 6), (5, 5)]),
    ("haiku", [(5, 5), (5, 5), NEVER]),
    ("fable", [(0, 0), (0, 0), (5, 0)]),
];

/// Which features a model has, in the order of [`FEATURES`]. An unknown model has none.
fn features(model: &str) -> [bool; 3] {
    let mut parts = model.split('-').skip(1);
    let since = parts.next().and_then(|family| FEATURES.iter().find(|it| it.0 == family));
    // A longer number is a date.
    let mut number =
        || parts.next().filter(|it| it.len() <= 2).and_then(|it| it.parse().ok()).unwrap_or(0);
    let version = (number(), number());
    since.map_or([false; 3], |(_, since)| since.map(|first| version >= first))
}

pub struct Anthropic(Endpoint);

impl Anthropic {
    pub fn from_environment() -> Result<Self> {
        let key = env_var(ANTHROPIC_KEY).ok_or_else(|| no_key(NAME, ANTHROPIC_KEY))?;
        let base = env_var(BASE_VARIABLE).unwrap_or("https://api.anthropic.com".into());
        Endpoint::new(&base, BASE_VARIABLE, Some(key)).map(Self)
    }
}

impl Model for Anthropic {
    fn answer(&self, request: &Request) -> Result<Turn> {
        let (opening, cached) = (request.opening, json!({"type": "ephemeral"}));
        let [thinks, has_effort, falls_back] = features(&opening.model);
        let tools = opening.tools.iter().map(
            |it| json!({"name": it.name, "description": it.description, "input_schema": it.schema}),
        );
        let mut body = json!({"model": opening.model, "stream": true, "cache_control": cached,
            "system": [{"type": "text", "text": opening.system, "cache_control": cached}], "tools": tools.collect::<Json>(), "messages": messages(request)});
        json::merge(
            &mut body,
            json!({"thinking": thinks.then(|| json!({"type": "adaptive"})),
            "output_config": has_effort.then(|| json!({"effort": "high"})), "fallbacks": falls_back.then_some("default")}),
        );

        let version = env_var("ANTHROPIC_VERSION").unwrap_or(VERSION.into());
        let key = if version == OLD_VERSION {
            self.0.key().map(|it| ("x-api-key", it.into()))
        } else {
            self.0.bearer()
        };
        let headers = [
            key,
            Some(("anthropic-version", version)),
            falls_back.then(|| ("anthropic-beta", FALLBACK_BETA.into())),
        ];
        let post = Post {
            path: "/v1/messages",
            headers: Vec::from_iter(headers.into_iter().flatten()),
            body,
            limit: ("max_tokens", MAX_TOKENS),
            delta_text: |event| text_of(&event["delta"]["text"]),
            usage: |stream| {
                let start = events(stream).flatten().find(|it| it["type"] == "message_start")?;
                Some(spent(&start["message"]["usage"], None))
            },
        };
        match self.0.post(request, &post, Message::read) {
            Ok(message) => Ok(turn(message)),
            Err(error_reply)
                if text_of(&error_reply.details["message"]).contains("prompt is too long") =>
            {
                Ok(Turn { stop: Stop::ContextFull, ..Turn::default() })
            }
            Err(error_reply) => Err(error_reply.error),
        }
    }
}

fn result_block(ToolResult { id, text, is_error, image, .. }: &ToolResult) -> Json {
    let picture = image.iter().map(|data| json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}));
    let content: Json =
        [json!({"type": "text", "text": text})].into_iter().chain(picture).collect();
    json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error})
}

/// Each request repeats the previous request's messages unchanged, so that the prompt cache
/// applies.
fn messages(Request { opening, history, .. }: &Request) -> Vec<Json> {
    let mut messages = vec![json!({"role": "user", "content": opening.prompt})];
    for entry in *history {
        let block = match entry {
            Entry::Turn(turn) if turn.is_kept() => {
                // The API refuses a turn that ends in thinking, as one that was cut off may.
                let blocks = items(&turn.raw);
                let last =
                    blocks.iter().rposition(|it| !text_of(&it["type"]).ends_with("thinking"));
                messages
                    .extend(last.map(|at| json!({"role": "assistant", "content": blocks[..=at]})));
                continue;
            }
            Entry::Result(outcome) => result_block(outcome),
            Entry::Note { text } | Entry::Message { text } => json!({"type": "text", "text": text}),
            _ => continue,
        };
        match messages
            .last_mut()
            .filter(|it| it["role"] == "user")
            .and_then(|it| it["content"].as_array_mut())
        {
            Some(blocks) => blocks.push(block),
            None => messages.push(json!({"role": "user", "content": [block]})),
        }
    }
    messages
}

fn spent(usage: &Json, model: Option<String>) -> Spent {
    Spent {
        model: usage["model"].as_str().map(String::from).or(model),
        input_tokens: count(&usage["input_tokens"]),
        output_tokens: count(&usage["output_tokens"]),
        cache_read_tokens: count(&usage["cache_read_input_tokens"]),
        cache_write_tokens: count(&usage["cache_creation_input_tokens"]),
    }
}

fn turn(Message { model, blocks, stop_reason, usage }: Message) -> Turn {
    let stop = match stop_reason.as_str() {
        "end_turn" | "stop_sequence" | "tool_use" => Stop::Finished,
        "max_tokens" => Stop::CutOff,
        "pause_turn" => Stop::Paused,
        "refusal" => Stop::Refused,
        "model_context_window_exceeded" => Stop::ContextFull,
        _ => Stop::Other(stop_reason),
    };
    // What a model had begun before another took over is neither run nor sent back.
    let last_fallback = blocks.iter().rposition(|it| it["type"] == "fallback").unwrap_or(0);
    let mut turn = Turn { stop, ..Turn::default() };
    let mut kept = Vec::new();
    for (place, mut block) in blocks.into_iter().enumerate() {
        match text_of(&block["type"]) {
            "thinking" | "redacted_thinking" | "connector_text" | "tool_use"
                if place < last_fallback =>
            {
                continue;
            }
            "thinking" if turn.stop == Stop::CutOff && text_of(&block["signature"]).is_empty() => {
                continue;
            }
            "text" if text_of(&block["text"]).trim().is_empty() => continue,
            "text" => turn.text += text_of(&block["text"]),
            "tool_use" => {
                let call = Call::new(text_of(&block["id"]).into(), &block["name"], &block["input"]);
                block["input"] = call.input_or_empty();
                turn.calls.push(call);
            }
            _ => {}
        }
        kept.push(block);
    }
    // After a fallback the totals cover only the last model.
    turn.usage = match items(&usage["iterations"]) {
        [] => vec![spent(&usage, model)],
        attempts => attempts.iter().map(|it| spent(it, model.clone())).collect(),
    };
    Turn { raw: if turn.is_kept() { kept.into() } else { Json::Null }, ..turn }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_model_is_sent_only_what_it_takes() {
        for (model, takes) in [
            ("claude-opus-5-5", [true, true, true]),
            ("claude-opus-4-5-20251101", [false, true, false]),
            ("claude-opus-4-20250514", [false, false, false]),
            ("claude-sonnet-5", [true, true, false]),
            ("claude-haiku-4-5", [false, false, false]),
            ("claude-haiku-5-5", [true, true, false]),
            ("claude-fable-5-2", [true, true, true]),
            ("house-model", [false, false, false]),
        ] {
            assert_eq!(super::features(model), takes, "{model}");
        }
    }
}

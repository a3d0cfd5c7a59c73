//! Puts a message together from its server-sent events.

use playcrew_project::json;
use serde_json::Value as Json;

use crate::provider::{events, text_of};

#[derive(Default)]
pub struct Message {
    pub model: Option<String>,
    /// A `tool_use` block's `input` may be its JSON text, whole or not.
    pub blocks: Vec<Json>,
    pub stop_reason: String,
    pub usage: Json,
}

impl Message {
    /// Only a stream that reaches its end is a message.
    pub fn read(stream: &str) -> Result<Self, String> {
        let mut message = Self::default();
        for event in events(stream) {
            let event = event?;
            match text_of(&event["type"]) {
                "message_start" => {
                    message.model = event["message"]["model"].as_str().map(String::from);
                    message.usage = event["message"]["usage"].clone();
                }
                "content_block_start" if event["content_block"].is_object() => {
                    message.blocks.push(event["content_block"].clone())
                }
                "content_block_delta" => {
                    message.extend(&event).ok_or("a delta belongs to no block")?
                }
                "message_delta" => {
                    message.stop_reason = text_of(&event["delta"]["stop_reason"]).into();
                    // A null there means that the figure has not changed.
                    let given = event["usage"]
                        .as_object()
                        .into_iter()
                        .flatten()
                        .filter(|it| !it.1.is_null());
                    json::merge(
                        &mut message.usage,
                        given.map(|(name, it)| (name.clone(), it.clone())).collect(),
                    );
                }
                "message_stop" => return Ok(message),
                "error" => {
                    return Err(format!(
                        "the stream failed: {}",
                        text_of(&event["error"]["message"])
                    ));
                }
                _ => {}
            }
        }
        Err("the stream ended early".into())
    }

    fn extend(&mut self, event: &Json) -> Option<()> {
        let (block, delta) =
            (self.blocks.get_mut(event["index"].as_u64()? as usize)?, &event["delta"]);
        let (from, to) = match text_of(&delta["type"]) {
            "text_delta" => ("text", "text"),
            "thinking_delta" => ("thinking", "thinking"),
            "signature_delta" => ("signature", "signature"),
            "input_json_delta" => ("partial_json", "input"),
            _ => return Some(()),
        };
        match &mut block[to] {
            Json::String(text) => *text += text_of(&delta[from]),
            other => *other = text_of(&delta[from]).into(),
        }
        Some(())
    }
}

//! Finds and calls the tools that are not listed, for clients that call only what is.

use std::cmp::Reverse;

use playcrew_project::{Code, Result, words_of};
use playcrew_tools::{Reply, Tool, all, find};
use serde_json::{Value as Json, json};

pub const SEARCH: &str = "tool_search";
pub const CALL: &str = "tool_call";
const MAX_FOUND: usize = 5;
/// A word in a tool's name counts as this many in its description.
const NAME_WEIGHT: usize = 3;

pub fn listings() -> [Json; 2] {
    let annotations = |title: &str, reads: bool| json!({"title": title, "readOnlyHint": reads, "destructiveHint": !reads, "idempotentHint": reads, "openWorldHint": !reads});
    [
        json!({
            "name": SEARCH,
            "description": "Finds the tools that are not listed, with their arguments: tasks, feedback, rulings, tuning, pictures, play, physics, imports, assets, Blender and more. With no query, names them all.",
            "inputSchema": {"type": "object", "properties": {"query": {"type": "string", "description": "A tool's name, or some words."}}},
            "annotations": annotations("Tool search", true),
        }),
        json!({
            "name": CALL,
            "description": "Calls any tool by its name.",
            "inputSchema": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}}},
            "annotations": annotations("Tool call", false),
        }),
    ]
}

fn relevance(tool: &Tool, query: &[String]) -> usize {
    let (name, description) = (words_of(tool.name), words_of(tool.description));
    let is_in = |words: &[String], wanted: &str| {
        usize::from(
            words.iter().any(|it| it.len() > 3 && wanted.starts_with(it) || it.starts_with(wanted)),
        )
    };
    let words = query.iter().filter(|it| it.len() > 2);
    words.map(|it| NAME_WEIGHT * is_in(&name, it) + is_in(&description, it)).sum()
}

pub fn search(arguments: &Json) -> Reply {
    let query = arguments["query"].as_str().unwrap_or_default().trim();
    let words = words_of(query);
    let mut found = Vec::from_iter(all().iter().filter(|it| relevance(it, &words) > 0));
    found.sort_by_cached_key(|it| Reverse(relevance(it, &words)));
    let found = find(query).map_or(found, |exact| vec![exact]);
    if found.is_empty() {
        let names = Vec::from_iter(all().iter().map(|it| it.name)).join(", ");
        return Reply::text_only(format!("Search for one of these by its name: {names}."));
    }
    let describe = |it: &&Tool| json!({"name": it.name, "description": it.description, "inputSchema": it.schema()});
    let (shown, others) = found.split_at(found.len().min(MAX_FOUND));
    let mut reply = Reply::text_only(format!("Call one of these with `{CALL}`."));
    reply.data = Some(json!({
        "tools": shown.iter().map(describe).collect::<Json>(),
        "others": others.iter().map(|it| it.name).collect::<Json>(),
    }));
    reply
}

/// The tool and the arguments that a call of `tool_call` stands for.
pub fn unwrap(mut given: Json) -> Result<(&'static Tool, Json)> {
    let invalid =
        || Code::InvalidArguments.error("give a tool's `name`, and its `arguments` as an object");
    let tool = find(given["name"].as_str().ok_or_else(invalid)?)?;
    let mut arguments = match given["arguments"].take() {
        Json::String(text) => serde_json::from_str(&text).map_err(|_| invalid())?,
        Json::Null => json!({}),
        other => other,
    };
    // An `as` that was put beside the arguments must not be lost, or the call would act for the human.
    let (Json::Object(own), Json::Object(beside)) = (&mut arguments, given) else {
        return Err(invalid());
    };
    own.extend(beside.into_iter().filter(|it| it.0 != "name" && it.0 != "arguments"));
    Ok((tool, arguments))
}

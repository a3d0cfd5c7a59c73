//! Records the tool calls of the built-in rules. The same replies lead the rules to the same calls,
//! so a run that was killed is resumed by giving them the replies that its transcript holds.

use std::cell::RefCell;
use std::collections::HashMap;

use playcrew_project::{Code, Result, content_hash};
use playcrew_scene::history::History;
use playcrew_studio::TaskId;
use playcrew_studio::board::Task;
use playcrew_tools::Reply;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::tool_client::ToolClient;
use crate::transcript::{Entry, Transcript};

pub struct Journal<'a, 'b> {
    tool_client: &'a ToolClient<'a>,
    transcript: RefCell<&'a mut Transcript<'b>>,
    /// Where this attempt's entries begin. The replies to an earlier, failed attempt may be out of
    /// date.
    start: usize,
    /// How often each call has been made.
    call_counts: RefCell<HashMap<String, u32>>,
}

impl<'a, 'b> Journal<'a, 'b> {
    pub fn new(tool_client: &'a ToolClient, transcript: &'a mut Transcript<'b>) -> Self {
        let start =
            transcript.entries.iter().rposition(|it| matches!(it, Entry::Opening(_))).unwrap_or(0);
        Self { tool_client, transcript: transcript.into(), start, call_counts: RefCell::default() }
    }

    /// The task as it is now, with all its comments.
    pub fn task(&self, id: TaskId) -> Result<Task> {
        self.tool_client.view(|studio| studio.task(id).cloned())
    }

    pub fn has_edits_after(&self, time: &str) -> Result<bool> {
        let project = &self.tool_client.bench.project;
        let history = project.view(|| History::open(project, &playcrew_studio::now()))?;
        Ok(history.entries().iter().any(|it| it.at.as_str() > time))
    }

    /// Makes a call that is safe to repeat.
    pub fn call(&self, tool: &str, input: Json) -> Result<Reply> {
        self.step(tool, input, false)
    }

    /// Makes a call that must not be repeated. After a crash, its reply may have no data.
    pub fn once(&self, tool: &str, input: Json) -> Result<Reply> {
        self.step(tool, input, true)
    }

    fn step(&self, tool: &str, input: Json, is_keyed: bool) -> Result<Reply> {
        let (mut transcript, call) = (self.transcript.borrow_mut(), format!("{tool}{input}"));
        let count = *self
            .call_counts
            .borrow_mut()
            .entry(call.clone())
            .and_modify(|it| *it += 1)
            .or_default();
        let key = content_hash(format!("{} {} {count} {call}", transcript.path, self.start));
        let known = transcript.entries[self.start..].iter().find_map(|entry| match entry {
            Entry::Step { key: own, reply, .. } if *own == key => Some(reply.clone()),
            _ => None,
        });
        if let Some(reply) = known {
            return Ok(reply);
        }
        let mut arguments = input.clone();
        if is_keyed {
            arguments["request_key"] = key.clone().into();
        }
        let reply = self.tool_client.call(tool, arguments)?;
        transcript.add(Entry::Step { key, tool: tool.into(), input, reply: reply.clone() })?;
        Ok(reply)
    }

    /// Every item of a list that a tool returns in pages under `key`.
    pub fn list<T: DeserializeOwned>(
        &self,
        tool: &str,
        mut arguments: Json,
        key: &str,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            let mut page: Json = self.call(tool, arguments.clone())?.parse()?;
            let more = Vec::deserialize(page[key].take());
            items.extend(more.map_err(|cause| {
                Code::InternalError.error(format!("`{tool}` lists something unexpected: {cause}"))
            })?);
            arguments["offset"] = page["next_offset"].take();
            if arguments["offset"].is_null() {
                return Ok(items);
            }
        }
    }
}

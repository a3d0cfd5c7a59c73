//! The rules' calls. The same replies lead the rules to the same calls, so a run that was killed
//! is resumed by giving them the replies that its transcript holds.

use std::cell::RefCell;
use std::collections::HashMap;

use playcrew_project::{Code, Result, content_hash};
use playcrew_tools::Reply;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::hands::Hands;
use crate::transcript::{Entry, Transcript};

pub struct Steps<'a, 'b> {
    hands: &'a Hands<'a>,
    transcript: RefCell<&'a mut Transcript<'b>>,
    /// Where this attempt's entries begin. What a failed one was told may no longer hold.
    start: usize,
    /// How often each call has been made.
    made: RefCell<HashMap<String, u32>>,
}

impl<'a, 'b> Steps<'a, 'b> {
    pub fn new(hands: &'a Hands, transcript: &'a mut Transcript<'b>) -> Self {
        let start =
            transcript.entries.iter().rposition(|it| matches!(it, Entry::Opening(_))).unwrap_or(0);
        Self { hands, transcript: transcript.into(), start, made: RefCell::default() }
    }

    /// For a call that does no harm if it is made again.
    pub fn call(&self, tool: &str, input: Json) -> Result<Reply> {
        self.step(tool, input, false)
    }

    /// For one that does. After a crash its reply may have no data.
    pub fn once(&self, tool: &str, input: Json) -> Result<Reply> {
        self.step(tool, input, true)
    }

    fn step(&self, tool: &str, input: Json, is_keyed: bool) -> Result<Reply> {
        let (mut transcript, call) = (self.transcript.borrow_mut(), format!("{tool}{input}"));
        let count =
            *self.made.borrow_mut().entry(call.clone()).and_modify(|it| *it += 1).or_default();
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
        let reply = self.hands.call(tool, arguments)?;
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

//! Scripted turns in place of a model.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Mutex;

use playcrew_project::{Error, Result, TextFile, locked};
use playcrew_studio::usage::Spent;
use serde::Deserialize;
use serde_json::Value as Json;

use super::{Model, Request};
use crate::budget::RequestSize;
use crate::transcript::{Call, Stop, Turn};

pub const NAME: &str = "mock";
/// A turn's `raw` says which list it came from.
const OWN: &str = "agents";
const SHARED: &str = "default";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MockScript {
    agents: Mutex<HashMap<String, VecDeque<ScriptedTurn>>>,
    default: Mutex<VecDeque<ScriptedTurn>>,
    #[serde(skip)]
    is_free: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ScriptedTurn {
    text: String,
    tool_calls: Vec<ScriptedCall>,
    stop: StopReason,
    usage: Usage,
}

#[derive(Deserialize)]
struct ScriptedCall {
    name: Json,
    #[serde(default)]
    input: Json,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StopReason {
    #[default]
    EndTurn,
    ToolUse,
    MaxTokens,
    Refusal,
    PauseTurn,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
struct Usage {
    input: u64,
    output: u64,
}

impl Default for Usage {
    fn default() -> Self {
        Self { input: 100, output: 20 }
    }
}

impl MockScript {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).map_err(|cause| Error::io("read", path.display(), cause))?;
        TextFile::decode(path.display(), &bytes)?.parse()
    }
    /// A script that does nothing and uses no tokens.
    pub fn stub() -> Self {
        Self { is_free: true, ..Self::default() }
    }

    /// On resuming, drops the scripted turn that an earlier process has already used.
    pub(crate) fn skip(&self, member: &str, given: &Turn) {
        self.pop(member, given.raw.as_str().unwrap_or_default());
    }

    fn pop(&self, member: &str, list: &str) -> Option<ScriptedTurn> {
        self.with_list(member, list, VecDeque::pop_front)
    }

    fn with_list<T>(
        &self,
        member: &str,
        list: &str,
        take: impl FnOnce(&mut VecDeque<ScriptedTurn>) -> Option<T>,
    ) -> Option<T> {
        match list {
            OWN => take(locked(&self.agents).get_mut(member)?),
            SHARED => take(&mut locked(&self.default)),
            _ => None,
        }
    }
}

impl Model for MockScript {
    fn answer(&self, request: &Request) -> Result<Turn> {
        let next = |list| self.with_list(request.member, list, |it| Some(it.front()?.usage));
        let Usage { input, output } = [OWN, SHARED].into_iter().find_map(next).unwrap_or_default();
        if !self.is_free {
            // A scripted turn cannot be cut short, so all of it has to fit.
            (request.allow)(RequestSize { prompt: input, output, min_output: output })?;
        }
        let scripted = [OWN, SHARED]
            .into_iter()
            .find_map(|list| Some((list, self.pop(request.member, list)?)));
        let fallback = || {
            (
                "",
                ScriptedTurn {
                    text: "I have nothing more to do.".into(),
                    ..ScriptedTurn::default()
                },
            )
        };
        let (list, ScriptedTurn { text, tool_calls, stop, usage }) =
            scripted.unwrap_or_else(fallback);
        let call = |(index, it): (usize, &ScriptedCall)| {
            Call::new(format!("call_{}_{index}", request.history.len()), &it.name, &it.input)
        };
        let stop = match stop {
            StopReason::EndTurn | StopReason::ToolUse => Stop::Finished,
            StopReason::MaxTokens => Stop::CutOff,
            StopReason::Refusal => Stop::Refused,
            StopReason::PauseTurn => Stop::Paused,
        };
        let spent =
            Spent { input_tokens: usage.input, output_tokens: usage.output, ..Spent::default() };
        Ok(Turn {
            id: None,
            text,
            calls: tool_calls
                .iter()
                .enumerate()
                .filter(|_| stop != Stop::Paused)
                .map(call)
                .collect(),
            stop,
            usage: Vec::from_iter((!self.is_free).then_some(spent)),
            raw: list.into(),
        })
    }
}

impl Model for &MockScript {
    fn answer(&self, request: &Request) -> Result<Turn> {
        MockScript::answer(self, request)
    }
}

//! A model works on an assignment or a message: it is asked, its calls are run, and it is asked again.

use std::cell::RefCell;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use playcrew_project::{Code, Error, Result, json, shorten};
use playcrew_studio::agent::Agent;
use playcrew_studio::rights::Reach;
use playcrew_studio::roster::Roster;
use playcrew_studio::usage::Spent;
use playcrew_studio::{Actor, Object};
use playcrew_tools::{Answer, Reply, Tool, ToolSet};
use serde_json::{Value as Json, json};

use crate::Log;
use crate::budget::BudgetMeter;

use crate::provider::{Allowance, Model, Request};
use crate::tool_client::ToolClient;
use crate::transcript::{Call, Entry, Opening, Stop, ToolResult, ToolSpec, Transcript, Turn};

pub const DELEGATE_TOOL: &str = "crew_delegate";
const MAX_RESULT_BYTES: usize = 30_000;
/// Providers refuse a request past either limit. Old images cannot be dropped to make room, since a
/// model's thinking blocks are valid only if all that came before them is unchanged.
const MAX_IMAGES: usize = 20;
const MAX_IMAGE_BYTES: usize = 9_000_000;
/// Providers take 128 tools, and a chat may add `crew_delegate`.
const MAX_TOOLS: usize = 127;
const RECAP_CALLS: usize = 100;

const CUT_OFF_CALL: &str = "Your reply reached the output limit, so this call was not run. Send it again, shorter or in parts.";
const CUT_OFF_TEXT: &str = "Your reply reached the output limit. Go on, and be brief.";
const RESTARTED: &str = "The runner was restarted. Your edits are kept, and a simulation that you had running has ended.";

pub struct Conversation<'a, 'b> {
    pub tool_client: &'a ToolClient<'a>,
    pub member: &'a Agent,
    pub model: &'a dyn Model,
    pub log: &'a dyn Log,
    pub transcript: &'a mut Transcript<'b>,
    pub meter: BudgetMeter<'a>,
    pub mode: Mode<'a>,
}

pub enum Mode<'a> {
    /// The function returns a reason once the loop wants no more requests.
    Loop(&'a dyn Fn() -> Result<Option<String>>),
    /// The function runs `crew_delegate`, given its arguments and the call's position in the
    /// transcript.
    Chat(&'a dyn Fn(Json, CallPosition) -> Result<Reply>),
    Delegated,
}

/// The index of a turn among a transcript's entries, and of a call within that turn.
pub type CallPosition = (usize, usize);

/// Describes tools to a model. It leaves out `as` and `request_key`, which the runner fills in.
pub fn tool_specs(tools: impl Iterator<Item = &'static Tool>) -> Vec<ToolSpec> {
    let mut tools = Vec::from_iter(tools);
    tools.sort_by_key(|it| !ToolSet::Core.has(it.name));
    let tool_spec = |tool: &Tool| {
        let mut schema = tool.schema().clone();
        json::merge(&mut schema, json!({"properties": {"as": null, "request_key": null}}));
        ToolSpec { name: tool.name.into(), description: tool.description.into(), schema }
    };
    tools.into_iter().take(MAX_TOOLS).map(tool_spec).collect()
}

fn random_id() -> String {
    let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{:x}-{:x}", now.as_nanos(), fastrand::u64(..))
}

impl Conversation<'_, '_> {
    /// Returns the member's report.
    pub fn run_to_report(mut self, opening: Opening) -> Result<String> {
        let mut is_resumed = self.transcript.turns().next().is_some();
        loop {
            if let Some(report) = self.finish_latest_turn()? {
                return Ok(report);
            }
            if let Some(why) = self.reason_to_stop()? {
                return Ok(self.stopped_report(&why));
            }
            if self.needs_opening(&opening) {
                self.log.briefed(self.member, &opening.system);
                let prompt = opening.prompt.clone() + &self.recap_of_calls();
                self.transcript.add(Entry::Opening(Opening { prompt, ..opening.clone() }))?;
            } else if is_resumed && matches!(self.transcript.entries.last(), Some(Entry::Result(_)))
            {
                self.transcript.add(Entry::Note { text: RESTARTED.into() })?;
            }
            is_resumed = false;
            match self.ask() {
                Err(error) if error.code == Code::Blocked => {
                    return Ok(self.stopped_report(&error.message));
                }
                asked => asked?,
            }
        }
    }

    fn stopped_report(&self, why: &str) -> String {
        let said =
            self.transcript.turns().rev().map(|it| &it.1.text).find(|it| !it.trim().is_empty());
        format!("{}\n\nI was stopped: {why}.", said.map_or("", |it| it)).trim().into()
    }

    fn needs_opening(&self, wanted: &Opening) -> bool {
        self.transcript.conversation().is_none_or(|(own, history)| {
            // A chat outlives changes to the member, which count from the next message.
            let is_outdated = self.transcript.turns().next().is_none()
                && (&own.system, &own.tools) != (&wanted.system, &wanted.tools);
            (&own.provider, &own.model) != (&wanted.provider, &wanted.model)
                || is_outdated
                || history
                    .iter()
                    .any(|it| matches!(it, Entry::Turn(turn) if turn.stop == Stop::ContextFull))
        })
    }

    /// Lists the calls of earlier conversations, so that a new one does not repeat them.
    fn recap_of_calls(&self) -> String {
        let (mut calls, mut lines) = (std::slice::Iter::<Call>::default(), Vec::new());
        for entry in &self.transcript.entries[self.transcript.exchange_start()..] {
            match entry {
                Entry::Turn(turn) => calls = turn.calls.iter(),
                Entry::Result(outcome) => lines.extend(calls.next().map(|call| {
                    let (input, said) =
                        (call.input_or_empty().to_string(), outcome.text.lines().next());
                    format!(
                        "\n- {} {}: {}",
                        call.name,
                        shorten(&input, 200),
                        shorten(said.unwrap_or_default(), 200)
                    )
                })),
                _ => {}
            }
        }
        match &lines[lines.len().saturating_sub(RECAP_CALLS)..] {
            [] => String::new(),
            latest => format!(
                "\n\nYou have begun this already. Do not repeat these calls:{}",
                latest.concat()
            ),
        }
    }

    fn reason_to_stop(&self) -> Result<Option<String>> {
        let rounds = self.member.max_rounds;
        match self.mode {
            _ if self.transcript.turns().count() >= rounds as usize => {
                Ok(Some(format!("my {rounds} rounds are spent")))
            }
            Mode::Loop(reason_to_halt) => reason_to_halt(),
            _ => Ok(None),
        }
    }

    fn ask(&mut self) -> Result<()> {
        let (opening, history) = self.transcript.conversation().expect("one has been opened");
        let (log, member, streamed) = (self.log, self.member, RefCell::new(String::new()));
        let draft = |text: &str| {
            text.clone_into(&mut streamed.borrow_mut());
            log.drafted(member, text);
        };
        let (grant, lost) = (RefCell::new(None), RefCell::new(Vec::new()));
        let allow = |size| {
            drop(grant.take());
            let it = self.meter.grant(&opening.model, size)?;
            let allowance = Allowance { output: it.output, may_fall_back: it.may_fall_back };
            grant.replace(Some(it));
            Ok(allowance)
        };
        let count_lost = |spent: Spent| {
            let spent = Spent { model: Some(opening.model.clone()), ..spent };
            self.meter.add(spent.clone());
            lost.borrow_mut().push(spent.clone());
            self.report(&spent, None)
        };
        let request = Request {
            member: &self.member.id,
            opening,
            history,
            watch: self.tool_client.client,
            remark: &|why| log.delayed(member, why),
            draft: if let Mode::Loop(_) = self.mode { None } else { Some(&draft) },
            allow: &allow,
            count_lost: &count_lost,
        };
        let (answer, model) = (self.model.answer(&request), opening.model.clone());
        let is_first =
            history.iter().all(|it| matches!(it, Entry::Lost { .. } | Entry::Unfinished { .. }));
        lost.take().into_iter().try_for_each(|usage| self.transcript.add(Entry::Lost { usage }))?;
        if answer.is_err() && !streamed.borrow().trim().is_empty() {
            self.transcript.add(Entry::Unfinished { text: streamed.take() })?;
            draft("");
        }
        let mut turn = Turn { id: Some(random_id()), ..answer? };
        if !turn.is_kept() {
            (turn.text, turn.calls) = Default::default();
        }
        for spent in &mut turn.usage {
            spent.model.get_or_insert_with(|| model.clone());
            self.meter.add(spent.clone());
        }
        let (tokens, dollars) = self.meter.totals();
        self.log.answered(self.member, tokens, dollars);
        if !turn.calls.is_empty() && !turn.text.trim().is_empty() {
            log.remark(member, &turn.text);
        }
        let failure = match &turn.stop {
            Stop::Other(reason) => {
                Some(format!("the model stopped with `{reason}`, and nothing was run"))
            }
            Stop::ContextFull if is_first => {
                Some("the assignment alone is more than the model's context holds. Pass `--tools core`, and give the model 32,000 tokens or more: for Ollama, with OLLAMA_CONTEXT_LENGTH".into())
            }
            _ => None,
        };
        self.transcript.add(Entry::Turn(turn))?;
        draft("");
        self.report_usage()?;
        failure.map_or(Ok(()), |why| Err(Code::ProviderError.error(why)))
    }

    /// Reports the latest turn's usage. The request key makes a repeated report count only once.
    fn report_usage(&self) -> Result<()> {
        let Some((place, turn)) = self.transcript.turns().next_back() else { return Ok(()) };
        let key = |index| format!("{} usage {index}", self.transcript.key_of(place));
        turn.usage.iter().enumerate().try_for_each(|(index, it)| self.report(it, Some(key(index))))
    }

    fn report(&self, spent: &Spent, key: Option<String>) -> Result<()> {
        let (runner, mut arguments) =
            (ToolClient { actor: Actor::human("user"), ..*self.tool_client }, json!(spent));
        json::merge(&mut arguments, json!({"agent": self.member.id, "request_key": key}));
        runner.call("studio_usage_report", arguments).map(drop)
    }

    /// Runs the latest turn's calls that have no result yet. Returns the report if that turn was
    /// the last.
    fn finish_latest_turn(&mut self) -> Result<Option<String>> {
        let latest = self.transcript.turns().next_back().map(|(place, turn)| (place, turn.clone()));
        let Some((place, Turn { text, calls, stop, .. })) = latest else { return Ok(None) };
        self.report_usage()?;
        let since = &self.transcript.entries[place + 1..];
        let (answered, is_noted) =
            (since.iter().filter(|it| matches!(it, Entry::Result(_))).count(), !since.is_empty());
        for (index, call) in calls.iter().enumerate().skip(answered) {
            let outcome = match stop {
                Stop::CutOff => ToolResult {
                    text: CUT_OFF_CALL.into(),
                    is_error: true,
                    ..ToolResult::default()
                },
                _ => self.run(call, (place, index))?,
            };
            let (mark, said) =
                (if outcome.is_error { " failed" } else { "" }, outcome.text.lines().next());
            self.log
                .remark(self.member, &format!("{}{mark}: {}", call.name, said.unwrap_or_default()));
            self.transcript.add(Entry::Result(ToolResult { id: call.id.clone(), ..outcome }))?;
        }
        Ok(match stop {
            Stop::Finished if calls.is_empty() => Some(text),
            Stop::Refused => {
                Some("The model refused to go on, and nothing of its last reply was run.".into())
            }
            Stop::CutOff if calls.is_empty() && !is_noted => {
                self.transcript.add(Entry::Note { text: CUT_OFF_TEXT.into() }).map(|()| None)?
            }
            _ => None,
        })
    }

    fn run(&self, call: &Call, place: CallPosition) -> Result<ToolResult> {
        let failed =
            |text: String| Ok(ToolResult { text, is_error: true, ..ToolResult::default() });
        let input = match &call.input {
            Ok(input) => input.clone(),
            Err(why) => {
                return failed(format!(
                    "INVALID_JSON: the call was not run, since its arguments do not parse: {why}"
                ));
            }
        };
        match self.dispatch(&call.name, input, place) {
            Err(error) if error.code == Code::Cancelled => Err(error),
            Err(error) => failed(shorten(&error.to_string(), MAX_RESULT_BYTES).into())
                .map(|it| ToolResult { is_declined: Answer::was_declined(&error), ..it }),
            Ok(reply) => {
                let mut text = shorten(&reply.text(), MAX_RESULT_BYTES).to_owned();
                let mut image = reply.image.map(|png| BASE64_STANDARD.encode(png));
                if image.take_if(|it| !self.has_room_for(it)).is_some() {
                    text +=
                        "\nThe image is left out, since this conversation holds all that it can.";
                }
                Ok(ToolResult { text, image, is_error: reply.is_error, ..ToolResult::default() })
            }
        }
    }

    fn dispatch(&self, name: &str, input: Json, place: CallPosition) -> Result<Reply> {
        if self.tool_client.client.is_cancelled() {
            return Err(Code::Cancelled.error("the run was cancelled"));
        }
        Roster::current(&self.tool_client.bench.project, self.member)?;
        let offered = self.transcript.conversation().map_or(&[][..], |(opening, _)| &opening.tools);
        let names = || offered.iter().map(|it| it.name.as_str());
        if let Mode::Chat(delegate) = self.mode
            && name == DELEGATE_TOOL
        {
            return delegate(input, place);
        }
        let tool = playcrew_tools::find(name).map_err(|_| Error::unknown("tool", name, names()))?;
        if tool.is_control && !matches!(self.mode, Mode::Chat(_)) {
            return Err(Code::PermissionDenied
                .error(format!("`{name}` is not for a member at work in a loop, or for another")));
        }
        let mut input: Object = serde_json::from_value(input).unwrap_or_default();
        if tool.reach != Reach::ReadOnly {
            // Replace any key that the model chose, since it may have used the same one in another
            // conversation.
            let key = format!("{} {}", self.transcript.key_of(place.0), place.1);
            input.insert("request_key".into(), key.into());
        }
        self.tool_client.call(name, input.into()).map(Reply::fitted)
    }

    fn has_room_for(&self, image: &str) -> bool {
        let history = self.transcript.conversation().map_or(&[][..], |(_, history)| history);
        let sent = history.iter().filter_map(|it| {
            if let Entry::Result(outcome) = it { outcome.image.as_ref() } else { None }
        });
        sent.clone().count() < MAX_IMAGES
            && sent.map(String::len).sum::<usize>() + image.len() <= MAX_IMAGE_BYTES
    }
}

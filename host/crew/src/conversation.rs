//! A model works on an assignment or a message: it is asked, its calls are run, and it is asked again.

use std::cell::RefCell;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use playcrew_project::{Code, Error, Result, json, shorten};
use playcrew_studio::rights::Reach;
use playcrew_studio::roster::{Agent, Roster};
use playcrew_studio::usage::Spent;
use playcrew_studio::{Actor, Object};
use playcrew_tools::{Reply, Tool};
use serde_json::{Value as Json, json};

use crate::Log;
use crate::budget::Meter;
use crate::chat::DELEGATE;
use crate::hands::Hands;
use crate::provider::{Allowance, Model, Request};
use crate::transcript::{Call, Entry, Offer, Opening, Outcome, Stop, Transcript, Turn};

const MAX_RESULT_BYTES: usize = 30_000;
/// Past either, providers refuse a request. Old images cannot be dropped, since thinking is bound
/// to all that came before it.
const MAX_IMAGES: usize = 20;
const MAX_IMAGE_BYTES: usize = 9_000_000;
/// A chat may add one.
const MAX_TOOLS: usize = 127;
const RECALLED_CALLS: usize = 100;

const CUT_OFF_CALL: &str = "Your reply reached the output limit, so this call was not run. Send it again, shorter or in parts.";
const CUT_OFF_TEXT: &str = "Your reply reached the output limit. Go on, and be brief.";
const RESTARTED: &str = "The runner was restarted. Your edits are kept, and a simulation that you had running has ended.";

pub struct Conversation<'a, 'b> {
    pub hands: &'a Hands<'a>,
    pub member: &'a Agent,
    pub model: &'a dyn Model,
    pub log: &'a dyn Log,
    pub transcript: &'a mut Transcript<'b>,
    pub meter: Meter<'a>,
    pub occasion: Occasion<'a>,
}

pub enum Occasion<'a> {
    /// With what says why the loop wants no more requests, if so.
    Loop(&'a dyn Fn() -> Result<Option<String>>),
    /// With what runs `crew_delegate`, given its arguments and the call's place in the transcript.
    Chat(&'a dyn Fn(Json, Place) -> Result<Reply>),
    Delegated,
}

/// Of a turn among the entries, and of a call in that turn.
pub type Place = (usize, usize);

/// The runner says who is calling, and gives each call its key.
pub fn offers(tools: impl Iterator<Item = &'static Tool>) -> Vec<Offer> {
    let mut tools = Vec::from_iter(tools);
    tools.sort_by_key(|it| !it.is_core);
    let offer = |tool: &Tool| {
        let mut schema = tool.schema().clone();
        json::merge(&mut schema, json!({"properties": {"as": null, "request_key": null}}));
        Offer { name: tool.name.into(), description: tool.description.into(), schema }
    };
    tools.into_iter().take(MAX_TOOLS).map(offer).collect()
}

fn random_id() -> String {
    let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{:x}-{:x}", now.as_nanos(), fastrand::u64(..))
}

impl Conversation<'_, '_> {
    /// Returns the member's report.
    pub fn hold(mut self, opening: Opening) -> Result<String> {
        let mut is_resumed = self.transcript.turns().next().is_some();
        loop {
            if let Some(report) = self.follow_up()? {
                return Ok(report);
            }
            if let Some(why) = self.reason_to_stop()? {
                return Ok(self.last_words(&why));
            }
            if self.needs_opening(&opening) {
                self.log.briefed(self.member, &opening.system);
                let prompt = opening.prompt.clone() + &self.recollection();
                self.transcript.add(Entry::Opening(Opening { prompt, ..opening.clone() }))?;
            } else if is_resumed && matches!(self.transcript.entries.last(), Some(Entry::Result(_)))
            {
                self.transcript.add(Entry::Note { text: RESTARTED.into() })?;
            }
            is_resumed = false;
            match self.ask() {
                Err(error) if error.code == Code::Blocked => {
                    return Ok(self.last_words(&error.message));
                }
                asked => asked?,
            }
        }
    }

    fn last_words(&self, why: &str) -> String {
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

    /// What a new conversation has to know of the earlier ones.
    fn recollection(&self) -> String {
        let (mut calls, mut lines) = (std::slice::Iter::<Call>::default(), Vec::new());
        for entry in &self.transcript.entries[self.transcript.exchange()..] {
            match entry {
                Entry::Turn(turn) => calls = turn.calls.iter(),
                Entry::Result(outcome) => lines.extend(calls.next().map(|call| {
                    let (input, said) =
                        (call.sound_input().to_string(), outcome.text.lines().next());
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
        match &lines[lines.len().saturating_sub(RECALLED_CALLS)..] {
            [] => String::new(),
            latest => format!(
                "\n\nYou have begun this already. Do not repeat these calls:{}",
                latest.concat()
            ),
        }
    }

    fn reason_to_stop(&self) -> Result<Option<String>> {
        let rounds = self.member.max_rounds;
        match self.occasion {
            _ if self.transcript.turns().count() >= rounds as usize => {
                Ok(Some(format!("my {rounds} rounds are spent")))
            }
            Occasion::Loop(halt) => halt(),
            _ => Ok(None),
        }
    }

    fn ask(&mut self) -> Result<()> {
        let (opening, history) = self.transcript.conversation().expect("one has been opened");
        let remark = |text: &str| self.log.remark(self.member, text);
        let draft = |text: &str| self.log.drafted(self.member, text);
        let (grant, lost) = (RefCell::new(None), RefCell::new(Vec::new()));
        let allow = |size| {
            drop(grant.take());
            let it = self.meter.grant(&opening.model, size)?;
            let allowance = Allowance { output: it.output, may_fall_back: it.may_fall_back };
            grant.replace(Some(it));
            Ok(allowance)
        };
        let lose = |spent: Spent| {
            let spent = Spent { model: Some(opening.model.clone()), ..spent };
            self.meter.add(spent.clone());
            lost.borrow_mut().push(spent.clone());
            self.report(&spent, None)
        };
        let request = Request {
            member: &self.member.id,
            opening,
            history,
            watch: self.hands.client,
            remark: &remark,
            draft: if let Occasion::Loop(_) = self.occasion { None } else { Some(&draft) },
            allow: &allow,
            lose: &lose,
        };
        let (answer, model) = (self.model.answer(&request), opening.model.clone());
        let is_first = history.iter().all(|it| matches!(it, Entry::Lost { .. }));
        lost.take().into_iter().try_for_each(|usage| self.transcript.add(Entry::Lost { usage }))?;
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
            remark(&turn.text);
        }
        let failure = match &turn.stop {
            Stop::Other(reason) => {
                Some(format!("the model stopped with `{reason}`, and nothing was run"))
            }
            Stop::ContextFull if is_first => {
                Some("the assignment alone is more than the model's context holds".into())
            }
            _ => None,
        };
        self.transcript.add(Entry::Turn(turn))?;
        draft("");
        self.report_usage()?;
        failure.map_or(Ok(()), |why| Err(Code::ProviderError.error(why)))
    }

    /// Of the latest turn. Its key makes that count once.
    fn report_usage(&self) -> Result<()> {
        let Some((place, turn)) = self.transcript.turns().next_back() else { return Ok(()) };
        let key = |index| format!("{} usage {index}", self.transcript.key_of(place));
        turn.usage.iter().enumerate().try_for_each(|(index, it)| self.report(it, Some(key(index))))
    }

    fn report(&self, spent: &Spent, key: Option<String>) -> Result<()> {
        let (runner, mut arguments) =
            (Hands { actor: Actor::human("user"), ..*self.hands }, json!(spent));
        json::merge(&mut arguments, json!({"agent": self.member.id, "request_key": key}));
        runner.call("studio_usage_report", arguments).map(drop)
    }

    /// Does what is still owed to the latest turn. Returns the report if that turn was the last.
    fn follow_up(&mut self) -> Result<Option<String>> {
        let latest = self.transcript.turns().next_back().map(|(place, turn)| (place, turn.clone()));
        let Some((place, Turn { text, calls, stop, .. })) = latest else { return Ok(None) };
        self.report_usage()?;
        let since = &self.transcript.entries[place + 1..];
        let (answered, is_noted) =
            (since.iter().filter(|it| matches!(it, Entry::Result(_))).count(), !since.is_empty());
        for (index, call) in calls.iter().enumerate().skip(answered) {
            let outcome = match stop {
                Stop::CutOff => {
                    Outcome { text: CUT_OFF_CALL.into(), is_error: true, ..Outcome::default() }
                }
                _ => self.run(call, (place, index))?,
            };
            let (mark, said) =
                (if outcome.is_error { " failed" } else { "" }, outcome.text.lines().next());
            self.log
                .remark(self.member, &format!("{}{mark}: {}", call.name, said.unwrap_or_default()));
            self.transcript.add(Entry::Result(Outcome { id: call.id.clone(), ..outcome }))?;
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

    fn run(&self, call: &Call, place: Place) -> Result<Outcome> {
        let failed = |text: String| Ok(Outcome { text, is_error: true, ..Outcome::default() });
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
            Err(error) => failed(shorten(&error.to_string(), MAX_RESULT_BYTES).into()),
            Ok(reply) => {
                let mut text = shorten(&reply.text(), MAX_RESULT_BYTES).to_owned();
                let mut image = reply.image.map(|png| BASE64_STANDARD.encode(png));
                if image.take_if(|it| !self.has_room_for(it)).is_some() {
                    text +=
                        "\nThe image is left out, since this conversation holds all that it can.";
                }
                Ok(Outcome { text, image, is_error: reply.is_error, ..Outcome::default() })
            }
        }
    }

    fn dispatch(&self, name: &str, input: Json, place: Place) -> Result<Reply> {
        if self.hands.client.is_cancelled() {
            return Err(Code::Cancelled.error("the run was cancelled"));
        }
        Roster::current(&self.hands.bench.project, self.member)?;
        let offered = self.transcript.conversation().map_or(&[][..], |(opening, _)| &opening.tools);
        let names = || offered.iter().map(|it| it.name.as_str());
        if let Occasion::Chat(delegate) = self.occasion
            && name == DELEGATE
        {
            return delegate(input, place);
        }
        let tool = playcrew_tools::find(name).map_err(|_| Error::unknown("tool", name, names()))?;
        if tool.is_control && !matches!(self.occasion, Occasion::Chat(_)) {
            return Err(Code::PermissionDenied
                .error(format!("`{name}` is not for a member at work in a loop, or for another")));
        }
        let mut input: Object = serde_json::from_value(input).unwrap_or_default();
        if tool.reach != Reach::ReadOnly {
            // A key of the model's own could be one that it used in another conversation.
            let key = format!("{} {}", self.transcript.key_of(place.0), place.1);
            input.insert("request_key".into(), key.into());
        }
        self.hands.call(name, input.into()).map(Reply::fitted)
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

//! The human talks with one member, who may hand work on to others.

mod record;

use playcrew_project::{Code, Error, Result, shorten};
use playcrew_studio::Actor;
use playcrew_studio::agent::Agent;
use playcrew_studio::loop_machine::Assignment;
use playcrew_studio::rights::Access;
use playcrew_studio::roster::Roster;
use playcrew_tools::{Client, Reply, Workbench, offered_to};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::budget::BudgetMeter;
pub use crate::conversation::DELEGATE_TOOL;
use crate::conversation::{CallPosition, Conversation, Mode, tool_specs};
use crate::provider::{NamedModel, Worker};
use crate::tool_client::ToolClient;
use crate::transcript::{Entry, Opening, ToolResult, ToolSpec, Transcript};
use crate::{Log, Providers};
pub use record::{Chat, Line, ToolCall};

const CHAT_INSTRUCTIONS: &str = "\n\n## This conversation\nThe human who leads the team is talking with you. Answer them briefly, in plain text.";
const NOT_RUN: &str = "This call was stopped, and may not have been carried out.";
const RECAP_LINES: usize = 40;
const RECAP_BYTES: usize = 2000;

/// What a chat needs from its front end.
pub struct ChatContext<'a> {
    pub bench: &'a Workbench,
    pub providers: &'a Providers,
    pub client: &'a dyn Client,
    pub log: &'a dyn Log,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Delegation {
    member: String,
    task: String,
}

impl ChatContext<'_> {
    /// Returns the member's answer. The message, and how it ended, stay in the chat.
    pub fn say(&self, member: &Agent, chat: &Chat, text: &str) -> Result<String> {
        let mut transcript = chat.transcript()?;
        answer_open_calls(&mut transcript)?;
        let prompt = recap(&chat.lines()?) + text;
        transcript.add(Entry::Message { text: text.into() })?;
        let tool_client = self.tool_client(Actor::agent(&member.id));
        let system =
            tool_client.view(|studio| Ok(studio.system_prompt(member) + CHAT_INSTRUCTIONS))?;
        let mut tools = self.tool_specs(offered_to(member, false));
        if member.is_decider() {
            tools.push(delegation_spec());
        }
        let opening = Opening { prompt, system, tools, ..Opening::default() };
        let delegate = |given, place| self.delegate(chat, member, given, place);
        self.converse(&tool_client, member, opening, Mode::Chat(&delegate), &mut transcript)
    }

    fn tool_client(&self, actor: Actor) -> ToolClient<'_> {
        ToolClient { bench: self.bench, actor, client: self.client }
    }

    fn tool_specs(
        &self,
        tools: impl Iterator<Item = &'static playcrew_tools::Tool>,
    ) -> Vec<ToolSpec> {
        tool_specs(tools.filter(|it| self.providers.tools.has(it.name)))
    }

    fn converse(
        &self,
        tool_client: &ToolClient,
        member: &Agent,
        opening: Opening,
        mode: Mode,
        transcript: &mut Transcript,
    ) -> Result<String> {
        let outcome =
            self.providers.chat_model(member).and_then(|NamedModel { provider, name, model }| {
                let (log, budget) = (self.log, self.providers.budget.within(member.budget));
                let (model, meter) = (&*model, BudgetMeter::new(budget, Vec::new(), None));
                Conversation { tool_client, member, model, log, transcript, meter, mode }
                    .run_to_report(Opening { provider, model: name, ..opening })
            });
        tool_client.bench.end_play(&tool_client.actor);
        answer_open_calls(transcript)?;
        transcript.add(match &outcome {
            Ok(text) => Entry::Report { text: text.clone() },
            Err(error) if error.code == Code::Cancelled => {
                Entry::Failure { text: "Stopped.".into() }
            }
            Err(Error { message, hint, .. }) => Entry::Failure {
                text: hint.iter().fold(message.clone(), |all, it| all + "; " + it),
            },
        })?;
        self.log.reported(member, outcome.as_deref().unwrap_or_default());
        outcome
    }

    fn delegate(
        &self,
        chat: &Chat,
        lead: &Agent,
        given: Json,
        place: CallPosition,
    ) -> Result<Reply> {
        let lead = &Roster::current(&self.bench.project, lead)?;
        if !lead.is_decider() {
            return Err(Code::PermissionDenied
                .error(format!("{} may not delegate", lead.id))
                .hint("that is for a member of direction or production"));
        }
        let Delegation { member, task } = serde_json::from_value(given)
            .map_err(|cause| Code::InvalidArguments.error(cause.to_string()))?;
        let (mut member, system) = self.tool_client(Actor::agent(&lead.id)).view(|studio| {
            studio.roster.find(&member).map(|it| (it.clone(), studio.system_prompt(it)))
        })?;
        if member.id == lead.id || task.trim().is_empty() {
            return Err(Code::InvalidArguments.error("give a teammate, and a task for them"));
        }
        let prompt =
            format!("@{} hands you this task. End with a report to them.\n\n{task}", lead.id);
        let (agent, stage, tasks) = (member.id.clone(), DELEGATE_TOOL.into(), Vec::new());
        let assignment = Assignment { agent, stage, tasks, prompt: prompt.clone() };
        self.log.assigned(&format!("A task from {}", lead.name), &member, &assignment);
        let shared = offered_to(&member, true)
            .filter(|it| lead.access(it.category, it.reach) != Access::Off);
        let opening =
            Opening { prompt, system, tools: self.tool_specs(shared), ..Opening::default() };
        let tool_client = self
            .tool_client(Actor { delegator: Some(lead.id.clone()), ..Actor::agent(&member.id) });
        member.budget = member.budget.within(lead.budget);
        let report = self.converse(
            &tool_client,
            &member,
            opening,
            Mode::Delegated,
            &mut chat.delegated(place)?,
        )?;
        Ok(Reply::text_only(report))
    }
}

impl Providers {
    /// Fails if the member cannot chat, and says why.
    pub fn check_chat(&self, member: &Agent) -> Result<()> {
        self.chat_model(member).map(drop)
    }

    fn chat_model(&self, member: &Agent) -> Result<NamedModel<'_>> {
        let rules = crate::builtin::NAME;
        match self.worker(member) {
            Ok(Worker::Model(chat_model)) => Ok(chat_model),
            Ok(Worker::Rules) => Err(Code::InvalidState
                .error(format!("the provider `{rules}` follows rules, and reads no messages"))
                .hint("choose another in the Agent Designer, or with `playcrew serve --provider`")),
            // The runner's advice for a missing key is no help in a chat.
            Err(error) if error.hint.as_ref().is_some_and(|it| it.contains(rules)) => {
                Err(error.hint("set it, and start `playcrew serve` again"))
            }
            Err(error) => Err(error),
        }
    }
}

fn delegation_spec() -> ToolSpec {
    let schema = json!({"type": "object", "required": ["member", "task"], "properties": {
        "member": {"type": "string", "description": "A teammate's id."},
        "task": {"type": "string", "description": "All that they need to know: they do not see this chat."},
    }});
    let description = "Has a teammate do a task now, and returns their report. They get only the rights that both of you hold.";
    ToolSpec { name: DELEGATE_TOOL.into(), description: description.into(), schema }
}

/// Providers refuse a history in which a call has no result.
fn answer_open_calls(transcript: &mut Transcript) -> Result<()> {
    let Some((place, turn)) = transcript.turns().next_back() else { return Ok(()) };
    let answered = transcript.entries[place..].iter().filter(|it| matches!(it, Entry::Result(_)));
    let open = Vec::from_iter(turn.calls.iter().skip(answered.count()).map(|it| it.id.clone()));
    open.into_iter().try_for_each(|id| {
        transcript.add(Entry::Result(ToolResult {
            id,
            text: NOT_RUN.into(),
            is_error: true,
            ..ToolResult::default()
        }))
    })
}

/// A summary of the chat so far, for a model that joins it in the middle.
fn recap(lines: &[Line]) -> String {
    let quote = |line: &Line| match line {
        Line::Human(text) => Some(format!("The human: {}\n", shorten(text, RECAP_BYTES))),
        Line::Member(text) => Some(format!("You: {}\n", shorten(text, RECAP_BYTES))),
        Line::Call(_) | Line::Failure(_) => None,
    };
    match Vec::from_iter(lines.iter().filter_map(quote)).rchunks(RECAP_LINES).next() {
        Some(latest) => {
            format!("Earlier in this chat:\n{}\nThe human now says:\n", latest.concat())
        }
        None => String::new(),
    }
}

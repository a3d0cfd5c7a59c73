//! Who does a member's work, and with which model.

mod anthropic;
mod completions;
mod http;
mod images;
mod mock;
mod openai;
mod responses;

use std::path::PathBuf;

use playcrew_project::{Code, Error, Progress, Result};
use playcrew_studio::agent::Agent;
use playcrew_studio::usage::{Budget, Spent, has_a_price};
use playcrew_tools::ToolSet;
use serde_json::Value as Json;

use crate::budget::RequestSize;
use crate::transcript::{Entry, Opening, Turn};
pub use mock::MockScript;

/// A safe bound. The tools' schemas and descriptions are plain English, at about four bytes a
/// token.
const MIN_BYTES_PER_TOOL_TOKEN: usize = 2;
const MAX_IMAGE_TOKENS: usize = 5000;
/// The tokens that a provider adds around one message.
const MAX_FRAMING_TOKENS: usize = 50;

pub struct Request<'a> {
    pub member: &'a str,
    pub opening: &'a Opening,
    pub history: &'a [Entry],
    pub watch: &'a dyn Progress,
    pub remark: &'a dyn Fn(&str),
    /// Receives the reply's text so far, as it grows. It is `None` if nobody is watching.
    pub draft: Option<&'a dyn Fn(&str)>,
    /// Call this before each attempt. It releases the tokens that were set aside for the attempt
    /// before.
    pub allow: &'a dyn Fn(RequestSize) -> Result<Allowance>,
    /// Counts an attempt that gave no turn, and that the provider may charge for.
    pub count_lost: &'a dyn Fn(Spent) -> Result<()>,
}

/// What the budgets leave for an attempt.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub output: u64,
    pub may_fall_back: bool,
}

impl Request<'_> {
    /// An upper bound on the prompt's tokens. It starts from the provider's last count, and adds
    /// one token for each byte since.
    fn max_prompt_tokens(&self) -> u64 {
        let Opening { prompt, system, tools, .. } = self.opening;
        let counted =
            self.history.iter().enumerate().rev().find_map(|(place, entry)| match entry {
                Entry::Turn(turn) => {
                    Some((place + 1, turn.usage.last()?.tokens())).filter(|it| it.1 > 0)
                }
                _ => None,
            });
        let (rest, tokens) = counted.unwrap_or_else(|| {
            let tools = playcrew_project::json::to_value(tools).to_string().len();
            (0, (prompt.len() + system.len() + tools / MIN_BYTES_PER_TOOL_TOKEN) as u64)
        });
        let size = |entry: &Entry| match entry {
            Entry::Turn(turn) => turn.raw.to_string().len(),
            Entry::Result(it) => it.text.len() + it.image.as_ref().map_or(0, |_| MAX_IMAGE_TOKENS),
            Entry::Note { text } | Entry::Message { text } => text.len(),
            _ => 0,
        };
        let added = self.history[rest..].iter().map(|it| size(it) + MAX_FRAMING_TOKENS);
        tokens.saturating_add(added.sum::<usize>() as u64)
    }
}

/// A model keeps nothing between requests: the transcript is the only state.
pub trait Model {
    fn answer(&self, request: &Request) -> Result<Turn>;
}

/// The user's choice of who does the crew's work, before any file that it names has been read.
#[derive(Clone, Default)]
pub struct ProviderOptions {
    pub provider: Option<String>,
    pub model: Option<String>,
    /// A file of scripted turns.
    pub mock: Option<PathBuf>,
    pub budget: Budget,
    pub tools: ToolSet,
}

impl ProviderOptions {
    /// Reads the mock script afresh, so the result starts from its first turn.
    pub fn load(&self) -> Result<Providers> {
        let Self { provider, model, mock, budget, tools } = self.clone();
        let script = mock.as_deref().map(MockScript::read).transpose()?;
        Ok(Providers { provider, model, script, budget, tools })
    }
}

/// Picks each member's provider and model. What is set here overrides the member's own settings.
#[derive(Default)]
pub struct Providers {
    pub provider: Option<String>,
    pub model: Option<String>,
    /// Stands in for every model.
    pub script: Option<MockScript>,
    /// Applies to each member, on top of its own budget.
    pub budget: Budget,
    pub tools: ToolSet,
}

pub enum Worker<'a> {
    Rules,
    Model(NamedModel<'a>),
}

pub struct NamedModel<'a> {
    pub provider: String,
    pub name: String,
    pub model: Box<dyn Model + 'a>,
}

impl Providers {
    /// Fails if the member cannot work, such as for a missing key.
    pub fn check(&self, member: &Agent) -> Result<()> {
        self.worker(member).map(drop)
    }

    pub(crate) fn uses_rules(&self, member: &Agent) -> bool {
        self.provider.as_ref().unwrap_or(&member.provider) == crate::builtin::NAME
    }

    pub(crate) fn worker(&self, member: &Agent) -> Result<Worker<'_>> {
        if self.uses_rules(member) {
            return Ok(Worker::Rules);
        }
        let mut overridden = member.clone();
        if let Some(other) =
            self.provider.as_ref().filter(|it| **it != member.provider && *it != mock::NAME)
        {
            // One provider's model means nothing to another.
            (overridden.provider, overridden.model) = (other.clone(), String::new());
        }
        let mut name = self.model.clone().unwrap_or_else(|| overridden.model_in_use().into());
        let (provider, model): (_, Box<dyn Model>) =
            match (&self.script, self.provider.as_ref().unwrap_or(&overridden.provider).as_str()) {
                (Some(script), _) => (mock::NAME, Box::new(script)),
                (None, mock::NAME) => (mock::NAME, Box::new(MockScript::default())),
                (None, anthropic::NAME) => {
                    (anthropic::NAME, Box::new(anthropic::Anthropic::from_environment()?))
                }
                (None, other) => {
                    (other, Box::new(openai::Compatible::from_environment(other, &mut name)?))
                }
            };
        if provider != mock::NAME
            && self.budget.within(member.budget).usd.is_some()
            && !has_a_price(&name)
        {
            return Err(Code::InvalidState
                .error(format!(
                    "a budget in dollars cannot be kept, since the price of `{name}` is not known"
                ))
                .hint("give a budget in tokens"));
        }
        Ok(Worker::Model(NamedModel { provider: provider.into(), name, model }))
    }
}

/// An empty variable counts as unset, since CI sets a missing secret to empty text.
fn env_var(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}

fn no_key(provider: &str, env_var: &str) -> Error {
    Code::ProviderError
        .error(format!("the provider `{provider}` needs a key, and {env_var} is not set"))
        .hint(format!("set {env_var}, or pass --provider builtin, which needs no model"))
}

/// The JSON of one line of a stream of server-sent events, if it holds any.
fn event_in(line: &str) -> Option<serde_json::Result<Json>> {
    line.strip_prefix("data:").filter(|it| it.trim() != "[DONE]").map(serde_json::from_str)
}

fn events(stream: &str) -> impl Iterator<Item = Result<Json, String>> {
    let events = stream.lines().filter_map(event_in);
    events.map(|it| it.map_err(|cause| format!("an event is not JSON: {cause}")))
}

fn text_of(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Json) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

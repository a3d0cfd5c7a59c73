//! Who does a member's work, and with which model.

mod anthropic;
mod chat;
mod http;
mod mock;
mod openai;
mod responses;

use std::path::PathBuf;

use playcrew_playtest::Watch;
use playcrew_project::{Code, Error, Result};
use playcrew_studio::roster::Agent;
use playcrew_studio::usage::{Budget, Spent, has_a_price};
use serde_json::Value as Json;

use crate::budget::Size;
use crate::transcript::{Entry, Opening, Turn};
pub use mock::Script;

/// The usual ones. Any other name is taken for a server that speaks as OpenAI does.
pub const PROVIDERS: [&str; 6] =
    [crate::builtin::NAME, anthropic::NAME, "openai", "ollama", "lmstudio", "llamacpp"];

/// The tools' schemas and descriptions are plain English, which takes about four.
const LEAST_BYTES_PER_TOOL_TOKEN: usize = 2;
const MOST_IMAGE_TOKENS: usize = 5000;
/// What a provider puts around one message.
const MOST_FRAMING_TOKENS: usize = 50;

pub struct Request<'a> {
    pub member: &'a str,
    pub opening: &'a Opening,
    pub history: &'a [Entry],
    pub watch: &'a dyn Watch,
    pub remark: &'a dyn Fn(&str),
    /// Is given the reply's text so far, as it grows. `None` if nobody is reading along.
    pub draft: Option<&'a dyn Fn(&str)>,
    /// To be asked before each attempt. It ends the grant of the attempt before.
    pub allow: &'a dyn Fn(Size) -> Result<Allowance>,
    /// Counts an attempt that gave no turn, and that the provider may charge for.
    pub lose: &'a dyn Fn(Spent) -> Result<()>,
}

/// What the budgets leave for an attempt.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub output: u64,
    pub may_fall_back: bool,
}

impl Request<'_> {
    /// The most tokens that its prompt can be. What the provider has counted is taken as counted, and
    /// a token of any other text is at least a byte.
    fn most_prompt_tokens(&self) -> u64 {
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
            (0, (prompt.len() + system.len() + tools / LEAST_BYTES_PER_TOOL_TOKEN) as u64)
        });
        let size = |entry: &Entry| match entry {
            Entry::Turn(turn) => turn.raw.to_string().len(),
            Entry::Result(it) => it.text.len() + it.image.as_ref().map_or(0, |_| MOST_IMAGE_TOKENS),
            Entry::Note { text } | Entry::Message { text } => text.len(),
            _ => 0,
        };
        let added = self.history[rest..].iter().map(|it| size(it) + MOST_FRAMING_TOKENS);
        tokens.saturating_add(added.sum::<usize>() as u64)
    }
}

/// It keeps nothing between requests: the transcript is all the state that there is.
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
    pub core_tools: bool,
}

impl ProviderOptions {
    /// Reads the mock script afresh, so the result starts from its first turn.
    pub fn load(&self) -> Result<Casting> {
        let Self { provider, model, mock, budget, core_tools } = self.clone();
        let script = mock.as_deref().map(Script::read).transpose()?;
        Ok(Casting { provider, model, script, budget, core_tools })
    }
}

/// What a run puts in place of its members' own settings.
#[derive(Default)]
pub struct Casting {
    pub provider: Option<String>,
    pub model: Option<String>,
    /// Stands in for every model.
    pub script: Option<Script>,
    /// For each member, beside its own.
    pub budget: Budget,
    /// Offers only the small set of tools, for models with little context.
    pub core_tools: bool,
}

pub enum Worker<'a> {
    Rules,
    Model(Speaker<'a>),
}

pub struct Speaker<'a> {
    pub provider: String,
    pub name: String,
    pub model: Box<dyn Model + 'a>,
}

impl Casting {
    /// Says what keeps the member from working, such as a missing key.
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
        let mut cast = member.clone();
        if let Some(other) =
            self.provider.as_ref().filter(|it| **it != member.provider && *it != mock::NAME)
        {
            // One provider's model means nothing to another.
            (cast.provider, cast.model) = (other.clone(), String::new());
        }
        let mut name = self.model.clone().unwrap_or_else(|| cast.model_in_use().into());
        let (provider, model): (_, Box<dyn Model>) =
            match (&self.script, self.provider.as_ref().unwrap_or(&cast.provider).as_str()) {
                (Some(script), _) => (mock::NAME, Box::new(script)),
                (None, mock::NAME) => (mock::NAME, Box::new(Script::default())),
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
        Ok(Worker::Model(Speaker { provider: provider.into(), name, model }))
    }
}

/// Empty counts as unset, as CI leaves a secret that it lacks.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}

fn no_key(provider: &str, variable: &str) -> Error {
    Code::ProviderError
        .error(format!("the provider `{provider}` needs a key, and {variable} is not set"))
        .hint(format!("set {variable}, or pass --provider builtin, which needs no model"))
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

//! OpenAI and compatible servers: their addresses, and which of the two APIs to use.

use std::cell::Cell;

use playcrew_project::child::OPENAI_KEY;
use playcrew_project::{Code, Result, json};
use playcrew_studio::Object;
use serde_json::json;

use super::http::{Endpoint, HttpError, Post};
use super::images::refuses_images;
use super::{Model, Request, completions, env_var, no_key, responses};
use crate::transcript::{Entry, Stop, Turn};

const BASE_VARIABLE: &str = "OPENAI_BASE_URL";
const LOCAL_PORTS: [(&str, u16); 5] = [
    ("ollama", 11434),
    ("lmstudio", 1234),
    ("vllm", 8000),
    ("llamacpp", 8080),
    ("llama.cpp", 8080),
];
/// Models that take tools only through the Responses API.
const NEED_RESPONSES: [&str; 2] = ["gpt-5.6", "gpt-6"];
const MAX_TOKENS: u64 = 16_000;
/// A context that has no room for a reply this long is full.
const MIN_TOKENS: u64 = 1000;
/// No tokeniser packs our prompts this tightly.
const MAX_BYTES_PER_TOKEN: usize = 7;
const USUAL_BYTES_PER_TOKEN: usize = 4;

pub struct Compatible {
    endpoint: Endpoint,
    /// The key that limits the reply's length. Ollama knows only the older name.
    limit_name: &'static str,
    /// `None` leaves it to the model's name and the server's answer.
    uses_responses: Option<bool>,
    sees_images: Cell<bool>,
    /// The longest reply to ask for. vLLM refuses a request for more than its context has left.
    max_tokens: Cell<u64>,
    /// Ollama cuts a prompt down to its context, and says nothing.
    truncates_silently: bool,
    extra_body: Object,
}

impl Compatible {
    /// Fills in `model` if it is empty.
    pub fn from_environment(provider: &str, model: &mut String) -> Result<Self> {
        let local = LOCAL_PORTS
            .iter()
            .find(|it| it.0 == provider)
            .map(|(_, port)| format!("http://127.0.0.1:{port}/v1"));
        let (base, key) = match (env_var(BASE_VARIABLE), local) {
            (Some(base), _) => (base, env_var(OPENAI_KEY)),
            (None, Some(base)) => (base, None),
            (None, None) => {
                let key = env_var(OPENAI_KEY).ok_or_else(|| no_key(provider, OPENAI_KEY))?;
                ("https://api.openai.com/v1".into(), Some(key))
            }
        };
        let invalid = |why: &str| Code::ProviderError.error(why);
        if model.is_empty() {
            *model = env_var("OPENAI_MODEL").ok_or_else(|| {
                invalid(&format!("the provider `{provider}` needs a model's name"))
                    .hint("set OPENAI_MODEL or the member's `model`, or pass --model")
            })?;
        }
        let uses_responses = match env_var("OPENAI_API").as_deref() {
            None => None,
            Some(api @ ("chat" | "responses")) => Some(api == "responses"),
            Some(_) => return Err(invalid("OPENAI_API is `chat` or `responses`")),
        };
        let extra_body =
            env_var("OPENAI_EXTRA_BODY").map(|it| serde_json::from_str(&it)).transpose();
        Ok(Self {
            endpoint: Endpoint::new(&base, BASE_VARIABLE, key)?,
            limit_name: if provider == "ollama" { "max_tokens" } else { "max_completion_tokens" },
            sees_images: (env_var("OPENAI_VISION").as_deref() != Some("0")).into(),
            max_tokens: MAX_TOKENS.into(),
            truncates_silently: provider == "ollama",
            extra_body: extra_body
                .map_err(|_| invalid("OPENAI_EXTRA_BODY is not a JSON object"))?
                .unwrap_or_default(),
            uses_responses,
        })
    }

    fn ask(&self, request: &Request, uses_responses: bool) -> Result<Turn, HttpError> {
        let (path, limit, mut body) = match uses_responses {
            true => (
                "/responses",
                "max_output_tokens",
                responses::body(request, self.sees_images.get()),
            ),
            false => (
                "/chat/completions",
                self.limit_name,
                completions::body(request, self.sees_images.get()),
            ),
        };
        body[limit] = json!(self.max_tokens.get());
        if request.draft.is_some() {
            let options = (!uses_responses).then(|| json!({"include_usage": true}));
            json::merge(&mut body, json!({"stream": true, "stream_options": options}));
        }
        json::merge(&mut body, self.extra_body.clone().into());
        // The user's extra keys may have replaced the limit, or moved it to the other name.
        let limit = [limit, "max_tokens"]
            .into_iter()
            .find_map(|name| Some((name, body[name].as_u64()?)))
            .unwrap_or((limit, MAX_TOKENS));
        let read = |text: &str| {
            // A server may answer with plain JSON even though a stream was asked for.
            let reply = match serde_json::from_str(text) {
                Ok(whole) => whole,
                Err(cause) if request.draft.is_none() => {
                    return Err(format!("the reply is not JSON: {cause}"));
                }
                Err(_) if uses_responses => responses::assemble(text)?,
                Err(_) => completions::assemble(text)?,
            };
            let turn = if uses_responses {
                responses::turn(&reply)
            } else {
                completions::turn(&reply, request.history.len())
            };
            let said = reply["error"]["message"].as_str().or(reply["error"].as_str());
            turn.ok_or_else(|| said.unwrap_or("the reply holds no answer").to_owned())
        };
        let (headers, delta_text) = (
            Vec::from_iter(self.endpoint.bearer()),
            if uses_responses { responses::delta_text } else { completions::delta_text },
        );
        self.endpoint.post(
            request,
            &Post { path, headers, body, limit, delta_text, usage: |_| None },
            read,
        )
    }
}

impl Model for Compatible {
    fn answer(&self, request: &Request) -> Result<Turn> {
        // A conversation stays with the API that it began on. Only the Responses API stores a turn
        // as a list.
        let api_so_far = request.history.iter().find_map(|entry| match entry {
            Entry::Turn(turn) if turn.is_kept() => Some(turn.raw.is_array()),
            _ => None,
        });
        let (known_api, model) = (api_so_far.or(self.uses_responses), &request.opening.model);
        let mut uses_responses =
            known_api.unwrap_or(NEED_RESPONSES.iter().any(|it| model.starts_with(it)));
        let context_full = |usage| Ok(Turn { stop: Stop::ContextFull, usage, ..Turn::default() });
        loop {
            let HttpError { error, details } = match self.ask(request, uses_responses) {
                Ok(turn) if self.truncates_silently && was_truncated(request, &turn) => {
                    return context_full(turn.usage);
                }
                Ok(turn) => return Ok(turn),
                Err(refusal) => refusal,
            };
            let has_images = request
                .history
                .iter()
                .any(|it| matches!(it, Entry::Result(it) if it.image.is_some()));
            let is_over_context = error.message.contains("maximum context length");
            if known_api.is_none() && !uses_responses && details["param"] == "reasoning_effort" {
                uses_responses = true;
            } else if has_images
                && refuses_images(&error.message)
                && self.sees_images.replace(false)
            {
                (request.remark)("the model takes no images, so it goes on without them");
            } else if is_over_context && self.max_tokens.get() > MIN_TOKENS {
                self.max_tokens.set(self.max_tokens.get() / 4);
            } else if is_over_context
                || details["code"] == "context_length_exceeded"
                || details["type"] == "exceed_context_size_error"
            {
                self.max_tokens.set(MAX_TOKENS);
                return context_full(Vec::new());
            } else {
                return Err(error);
            }
        }
    }
}

/// Whether the server has counted fewer tokens than it must have been sent.
fn was_truncated(Request { opening, history, .. }: &Request, turn: &Turn) -> bool {
    let prompt_tokens =
        |turn: &Turn| turn.usage.last().map(|it| it.input_tokens + it.cache_read_tokens);
    let bytes =
        opening.system.len() + opening.prompt.len() + json!(opening.tools).to_string().len();
    let earlier = history
        .iter()
        .filter_map(|it| if let Entry::Turn(it) = it { prompt_tokens(it) } else { None });
    let least = earlier.fold((bytes / MAX_BYTES_PER_TOKEN) as u64, u64::max);
    // A prompt that is only a little too long is cut to the context's size, a power of two.
    let fills_a_context =
        |it: u64| it.is_power_of_two() && it < (bytes / USUAL_BYTES_PER_TOKEN) as u64;
    prompt_tokens(turn).is_some_and(|it| (1..least).contains(&it) || fills_a_context(it))
}

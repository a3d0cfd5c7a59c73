//! OpenAI, and the servers that speak as it does: where they are, and which API to use.

use playcrew_project::child::OPENAI_KEY;
use playcrew_project::{Code, Result, json};
use playcrew_studio::Object;
use serde_json::json;

use super::http::{Endpoint, Post, Refusal};
use super::{Model, Request, chat, no_key, responses, text_of, variable};
use crate::transcript::{Entry, Outcome, Stop, Turn};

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

pub struct Compatible {
    endpoint: Endpoint,
    /// Ollama knows only the older name.
    limit_name: &'static str,
    /// `None` leaves it to the model's name and the server's answer.
    uses_responses: Option<bool>,
    sees_images: bool,
    extra_body: Object,
}

impl Compatible {
    /// Fills in `model` if it is empty.
    pub fn from_environment(provider: &str, model: &mut String) -> Result<Self> {
        let local = LOCAL_PORTS
            .iter()
            .find(|it| it.0 == provider)
            .map(|(_, port)| format!("http://127.0.0.1:{port}/v1"));
        let (base, key) = match (variable(BASE_VARIABLE), local) {
            (Some(base), _) => (base, variable(OPENAI_KEY)),
            (None, Some(base)) => (base, None),
            (None, None) => {
                let key = variable(OPENAI_KEY).ok_or_else(|| no_key(provider, OPENAI_KEY))?;
                ("https://api.openai.com/v1".into(), Some(key))
            }
        };
        let refusal = |why: &str| Code::ProviderError.error(why);
        if model.is_empty() {
            *model = variable("OPENAI_MODEL").ok_or_else(|| {
                refusal(&format!("the provider `{provider}` needs a model's name"))
                    .hint("set OPENAI_MODEL or the member's `model`, or pass --model")
            })?;
        }
        let uses_responses = match variable("OPENAI_API").as_deref() {
            None => None,
            Some(api @ ("chat" | "responses")) => Some(api == "responses"),
            Some(_) => return Err(refusal("OPENAI_API is `chat` or `responses`")),
        };
        let extra_body =
            variable("OPENAI_EXTRA_BODY").map(|it| serde_json::from_str(&it)).transpose();
        Ok(Self {
            endpoint: Endpoint::new(&base, BASE_VARIABLE, key)?,
            limit_name: if provider == "ollama" { "max_tokens" } else { "max_completion_tokens" },
            sees_images: variable("OPENAI_VISION").as_deref() != Some("0"),
            extra_body: extra_body
                .map_err(|_| refusal("OPENAI_EXTRA_BODY is not a JSON object"))?
                .unwrap_or_default(),
            uses_responses,
        })
    }

    fn ask(&self, request: &Request, uses_responses: bool) -> Result<Turn, Refusal> {
        let (path, limit, mut body) = match uses_responses {
            true => ("/responses", "max_output_tokens", responses::body(request, self.sees_images)),
            false => ("/chat/completions", self.limit_name, chat::body(request, self.sees_images)),
        };
        body[limit] = json!(MAX_TOKENS);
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
            // A server may ignore the wish for a stream.
            let reply = match serde_json::from_str(text) {
                Ok(whole) => whole,
                Err(cause) if request.draft.is_none() => {
                    return Err(format!("the reply is not JSON: {cause}"));
                }
                Err(_) if uses_responses => responses::assemble(text)?,
                Err(_) => chat::assemble(text)?,
            };
            let turn = if uses_responses {
                responses::turn(&reply)
            } else {
                chat::turn(&reply, request.history.len())
            };
            let said = reply["error"]["message"].as_str().or(reply["error"].as_str());
            turn.ok_or_else(|| said.unwrap_or("the reply holds no answer").to_owned())
        };
        let (headers, words) = (
            Vec::from_iter(self.endpoint.bearer()),
            if uses_responses { responses::words } else { chat::words },
        );
        self.endpoint.post(
            request,
            &Post { path, headers, body, limit, words, usage: |_| None },
            read,
        )
    }
}

impl Model for Compatible {
    fn answer(&self, request: &Request) -> Result<Turn> {
        // A conversation stays with the API that it began on, whose turns are lists.
        let so_far = request.history.iter().find_map(|entry| match entry {
            Entry::Turn(turn) if turn.is_kept() => Some(turn.raw.is_array()),
            _ => None,
        });
        let (settled, model) = (so_far.or(self.uses_responses), &request.opening.model);
        let uses_responses =
            settled.unwrap_or(NEED_RESPONSES.iter().any(|it| model.starts_with(it)));
        let outcome = self.ask(request, uses_responses).or_else(|refusal| {
            let wants_the_other = settled.is_none()
                && !uses_responses
                && refusal.details["param"] == "reasoning_effort";
            if wants_the_other { self.ask(request, true) } else { Err(refusal) }
        });
        outcome.or_else(|Refusal { error, details }| {
            match [&details["code"], &details["type"]].map(text_of) {
                ["context_length_exceeded", _] | [_, "exceed_context_size_error"] => {
                    Ok(Turn { stop: Stop::ContextFull, ..Turn::default() })
                }
                _ => Err(error),
            }
        })
    }
}

/// Neither API takes an image in a tool's result, so they follow the last result of a turn. Gives
/// each entry with the addresses of the images that are due after it.
pub fn with_images(
    history: &[Entry],
    sees_images: bool,
) -> impl Iterator<Item = (&Entry, Vec<String>)> {
    let image = |entry: &Entry| match entry {
        Entry::Result(Outcome { image: Some(data), .. }) => {
            Some(format!("data:image/png;base64,{data}"))
        }
        _ => None,
    };
    let stretches = history.chunk_by(|a, b| matches!((a, b), (Entry::Result(_), Entry::Result(_))));
    stretches.flat_map(move |stretch| {
        stretch.iter().enumerate().map(move |(place, entry)| {
            let due = if sees_images && place + 1 == stretch.len() { stretch } else { &[] };
            (entry, due.iter().filter_map(image).collect())
        })
    })
}

pub const IMAGES_FOLLOW: &str = "The images that those calls returned:";

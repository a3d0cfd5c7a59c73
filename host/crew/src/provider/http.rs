//! Sends a request to a provider, and retries it while that may help. Cancelling does not wait for
//! the reply.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use playcrew_project::{Code, Error, Result, shorten};
use playcrew_studio::usage::Spent;
use serde_json::Value as Json;
use ureq::http::{HeaderMap, Uri};

use super::images::refuses_images;
use super::{Request, event_in, text_of};
use crate::budget::RequestSize;

const RETRIES: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(8);
/// A server that asks for a longer wait gets this.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);
/// This is long, since a reply that is not streamed sends nothing until it is complete.
const READ_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MIN_OUTPUT_TOKENS: u64 = 256;
/// For guessing the length of a reply that broke off.
const TYPICAL_BYTES_PER_TOKEN: u64 = 4;
const POLL: Duration = Duration::from_millis(20);
/// A shorter key is a local server's placeholder, such as `test`, which a reply may hold by chance.
const MIN_SECRET_BYTES: usize = 12;

pub struct Endpoint {
    agent: ureq::Agent,
    base: String,
    host: String,
    key: Option<String>,
}

/// An error from the server or from the connection.
pub struct HttpError {
    pub error: Error,
    /// The `error` of its body.
    pub details: Box<Json>,
}

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        Self { error, details: Box::default() }
    }
}

pub struct Post {
    pub path: &'static str,
    pub headers: Vec<(&'static str, String)>,
    pub body: Json,
    /// The key in the body that limits the reply, and the limit that is wanted.
    pub limit: (&'static str, u64),
    /// What one event of a streamed reply adds to its text.
    pub delta_text: fn(&Json) -> &str,
    /// What the start of a reply says was used, if it says.
    pub usage: fn(&str) -> Option<Spent>,
}

enum Received {
    NotStarted,
    Line(String),
    End(Result<Response, String>),
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl Endpoint {
    /// `env_var` names the environment variable that the address came from.
    pub fn new(base: &str, env_var: &str, key: Option<String>) -> Result<Self> {
        let uri =
            base.parse::<Uri>().ok().filter(|it| matches!(it.scheme_str(), Some("http" | "https")));
        let host = uri.as_ref().and_then(Uri::host).ok_or_else(|| {
            Code::ProviderError
                .error(format!("{env_var} is not an address"))
                .hint("it begins with http:// or https://")
        })?;
        let is_local = ["localhost", "127.0.0.1", "[::1]"].contains(&host);
        let config = playcrew_external::web::client()
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .http_status_as_error(false)
            // A redirect would take the key or the project's text to another host.
            .max_redirects(0)
            .timeout_per_read(Some(READ_TIMEOUT));
        Ok(Self {
            agent: config.build().into(),
            base: base.trim_end_matches('/').into(),
            host: host.into(),
            key,
        })
    }

    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    pub fn bearer(&self) -> Option<(&'static str, String)> {
        self.key().map(|key| ("authorization", format!("Bearer {key}")))
    }

    fn redact_key(&self, text: &str, min_bytes: usize) -> String {
        self.key()
            .filter(|key| key.len() >= min_bytes)
            .map_or(text.into(), |key| text.replace(key, "[key]"))
    }

    /// `read` parses the body of a successful response. If it fails, the attempt is retried.
    pub fn post<T>(
        &self,
        request: &Request,
        post: &Post,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, HttpError> {
        for attempt in 0.. {
            let (mut pause, mut may_retry, mut details) = (backoff(attempt), true, Json::Null);
            let (name, output) = post.limit;
            let min_output = output.min(MIN_OUTPUT_TOKENS);
            let size = RequestSize { prompt: request.max_prompt_tokens(), output, min_output };
            let (allowed, mut body) = ((request.allow)(size)?, post.body.clone());
            body[name] = allowed.output.into();
            if !allowed.may_fall_back {
                playcrew_project::json::merge(&mut body, serde_json::json!({"fallbacks": null}));
            }
            let mut received = None;
            let sent = self.send(request, post, &body, &mut received);
            let count_lost = || {
                let Some(received) = &received else { return Ok(()) };
                let guess = || Spent { input_tokens: size.prompt, ..Spent::default() };
                let spent = (post.usage)(received).unwrap_or_else(guess);
                let written = (received.len() as u64 / TYPICAL_BYTES_PER_TOKEN).min(allowed.output);
                (request.count_lost)(Spent {
                    output_tokens: spent.output_tokens.max(written),
                    ..spent
                })
            };
            let why = match sent.or_else(|cancel| count_lost().and(Err(cancel)))? {
                Err(cause) => count_lost().map(|()| cause)?,
                Ok(Response { status: 200..300, body, .. }) => {
                    match read(&self.redact_key(&body, MIN_SECRET_BYTES)) {
                        Ok(answer) => return Ok(answer),
                        Err(cause) => count_lost().map(|()| cause)?,
                    }
                }
                Ok(response) => {
                    details =
                        serde_json::from_str::<Json>(&response.body).unwrap_or_default()["error"]
                            .clone();
                    (pause, may_retry) =
                        (response.retry_after().unwrap_or(pause), response.may_retry(&details));
                    let said =
                        details["message"].as_str().or(details.as_str()).unwrap_or(&response.body);
                    format!("HTTP {}: {}", response.status, said.trim())
                }
            };
            let why = format!("{}: {}", self.host, shorten(&self.redact_key(&why, 1), 500));
            if !may_retry || attempt == RETRIES {
                let tries = if attempt > 0 {
                    format!(" (after {} tries)", attempt + 1)
                } else {
                    String::new()
                };
                return Err(HttpError {
                    error: Code::ProviderError.error(why + &tries),
                    details: details.into(),
                });
            }
            (request.remark)(&format!("{why}; trying again in {:.1} s", pause.as_secs_f32()));
            let until = Instant::now() + pause;
            wait(request, || {
                if Instant::now() >= until {
                    return Some(());
                }
                std::thread::sleep(POLL);
                None
            })?;
        }
        unreachable!("the last attempt returns")
    }

    /// The inner error is the connection's. `received` is `None` if the server has not begun the
    /// work: it was not reached, or it refused.
    fn send(
        &self,
        request: &Request,
        it: &Post,
        body: &Json,
        received: &mut Option<String>,
    ) -> Result<Result<Response, String>> {
        let post = self.agent.post(format!("{}{}", self.base, it.path));
        let post = it.headers.iter().fold(post, |post, (name, value)| post.header(*name, value));
        let (post, body) = (post.content_type("application/json"), body.to_string());
        let (sender, receiver) = mpsc::channel();
        // On a cancel this thread is abandoned. It ends when it fails to pass on the next line.
        std::thread::spawn(move || {
            let exchange = || -> Result<Response, Box<dyn std::error::Error>> {
                let sent = post.send(body);
                if !sent.as_ref().map_or_else(may_have_arrived, |it| it.status().is_success()) {
                    sender.send(Received::NotStarted)?;
                }
                let (head, body) = sent?.into_parts();
                let mut whole = String::new();
                for line in BufReader::new(body.into_reader().take(MAX_REPLY_BYTES)).split(b'\n') {
                    let line = String::from_utf8_lossy(&line?).into_owned();
                    whole.extend([&line, "\n"]);
                    sender.send(Received::Line(line))?;
                }
                Ok(Response { status: head.status.as_u16(), headers: head.headers, body: whole })
            };
            _ = sender.send(Received::End(exchange().map_err(|cause| cause.to_string())));
        });
        let mut said = String::new();
        *received = Some(String::new());
        wait(request, || match receiver.recv_timeout(POLL) {
            Ok(Received::NotStarted) => {
                *received = None;
                None
            }
            Ok(Received::Line(line)) => {
                if let Some(text) = received {
                    text.extend([&line, "\n"]);
                }
                let draft = request.draft?;
                said +=
                    Some((it.delta_text)(&event_in(&line)?.ok()?)).filter(|it| !it.is_empty())?;
                draft(&self.redact_key(&said, MIN_SECRET_BYTES));
                None
            }
            Ok(Received::End(outcome)) => Some(outcome),
            Err(mpsc::RecvTimeoutError::Disconnected) => Some(Err("the connection failed".into())),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
        })
    }
}

/// Whether the request may have arrived, though no answer did.
fn may_have_arrived(cause: &ureq::Error) -> bool {
    use std::io::ErrorKind::{ConnectionAborted, ConnectionReset, UnexpectedEof};
    match cause {
        ureq::Error::Timeout(step) => {
            !matches!(step, ureq::Timeout::Resolve | ureq::Timeout::Connect)
        }
        ureq::Error::Io(it) => {
            [ConnectionAborted, ConnectionReset, UnexpectedEof].contains(&it.kind())
        }
        _ => false,
    }
}

/// Polls until `poll` returns a value, or the run is cancelled.
fn wait<T>(request: &Request, mut poll: impl FnMut() -> Option<T>) -> Result<T> {
    while !request.watch.is_cancelled() {
        if let Some(outcome) = poll() {
            return Ok(outcome);
        }
    }
    Err(Code::Cancelled.error("the run was cancelled"))
}

/// The wait has jitter, so that members who failed together do not retry together.
fn backoff(attempt: u32) -> Duration {
    (FIRST_BACKOFF * (1 << attempt)).min(MAX_BACKOFF).mul_f64(1.0 - fastrand::f64() / 4.0)
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn retry_after(&self) -> Option<Duration> {
        let number = |name| self.header(name)?.trim().parse::<f64>().ok();
        let seconds = number("retry-after-ms").map(|it| it / 1e3).or(number("retry-after"))?;
        Some(Duration::try_from_secs_f64(seconds).ok()?.min(MAX_RETRY_AFTER))
    }

    fn may_retry(&self, error: &Json) -> bool {
        let code = text_of(&error["code"]);
        let is_out_of_money = error["details"]["error_code"] == "enforced_spend_limit_reached"
            || error["type"] == "insufficient_quota"
            || code == "credit_balance_exhausted"
            || ["_spend_limit_exceeded", "_usage_limit_exceeded"]
                .iter()
                .any(|it| code.ends_with(it));
        let advice = self.header("x-should-retry").and_then(|it| it.parse().ok());
        let is_final = is_out_of_money || self.status == 500 && refuses_images(&self.body);
        advice.unwrap_or(matches!(self.status, 408 | 409 | 429 | 500..) && !is_final)
    }
}

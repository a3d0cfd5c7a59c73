//! A request to a provider, tried again while that may help. Ctrl-C does not wait for it.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use playcrew_project::{Code, Error, Result, shorten};
use playcrew_studio::usage::Spent;
use serde_json::Value as Json;
use ureq::http::{HeaderMap, Uri};

use super::{Request, event_in, text_of};
use crate::budget::Size;

const RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// A server that asks for a longer wait gets this.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(120);
/// A reply that is not streamed is silent until it is whole.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
const MAX_REPLY_BYTES: u64 = 64 << 20;
const LEAST_OUTPUT_TOKENS: u64 = 256;
/// For guessing the length of a reply that broke off.
const USUAL_BYTES_PER_TOKEN: u64 = 4;
const POLL: Duration = Duration::from_millis(20);
/// A shorter key is a local server's placeholder, such as `test`, which a reply may hold by chance.
const LEAST_SECRET_BYTES: usize = 12;

pub struct Endpoint {
    agent: ureq::Agent,
    base: String,
    host: String,
    key: Option<String>,
}

/// What the server, or the way to it, said in place of an answer.
pub struct Refusal {
    pub error: Error,
    /// The `error` of its body.
    pub details: Box<Json>,
}

impl From<Error> for Refusal {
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
    pub words: fn(&Json) -> &str,
    /// What the start of a reply says was used, if it says.
    pub usage: fn(&str) -> Option<Spent>,
}

enum Arrival {
    NotBegun,
    Line(String),
    End(Result<Response, String>),
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl Endpoint {
    /// `variable` is where the address came from.
    pub fn new(base: &str, variable: &str, key: Option<String>) -> Result<Self> {
        let uri =
            base.parse::<Uri>().ok().filter(|it| matches!(it.scheme_str(), Some("http" | "https")));
        let host = uri.as_ref().and_then(Uri::host).ok_or_else(|| {
            Code::ProviderError
                .error(format!("{variable} is not an address"))
                .hint("it begins with http:// or https://")
        })?;
        let is_local = ["localhost", "127.0.0.1", "[::1]"].contains(&host);
        let config = playcrew_external::web::client()
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .http_status_as_error(false)
            // A redirect would take the key or the project's text to another host.
            .max_redirects(0)
            .timeout_per_read(Some(LONGEST_SILENCE));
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

    fn without_key(&self, text: &str, least: usize) -> String {
        self.key()
            .filter(|key| key.len() >= least)
            .map_or(text.into(), |key| text.replace(key, "[key]"))
    }

    /// `read` takes the body of a success. If it fails, so has the attempt.
    pub fn post<T>(
        &self,
        request: &Request,
        post: &Post,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, Refusal> {
        for attempt in 0.. {
            let (mut pause, mut may_retry, mut details) = (backoff(attempt), true, Json::Null);
            let (name, output) = post.limit;
            let least_output = output.min(LEAST_OUTPUT_TOKENS);
            let size = Size { prompt: request.most_prompt_tokens(), output, least_output };
            let (allowed, mut body) = ((request.allow)(size)?, post.body.clone());
            body[name] = allowed.output.into();
            if !allowed.may_fall_back {
                playcrew_project::json::merge(&mut body, serde_json::json!({"fallbacks": null}));
            }
            let mut received = None;
            let sent = self.send(request, post, &body, &mut received);
            let lose = || {
                let Some(received) = &received else { return Ok(()) };
                let guess = || Spent { input_tokens: size.prompt, ..Spent::default() };
                let spent = (post.usage)(received).unwrap_or_else(guess);
                let written = (received.len() as u64 / USUAL_BYTES_PER_TOKEN).min(allowed.output);
                (request.lose)(Spent { output_tokens: spent.output_tokens.max(written), ..spent })
            };
            let why = match sent.or_else(|cancel| lose().and(Err(cancel)))? {
                Err(cause) => lose().map(|()| cause)?,
                Ok(Response { status: 200..300, body, .. }) => {
                    match read(&self.without_key(&body, LEAST_SECRET_BYTES)) {
                        Ok(answer) => return Ok(answer),
                        Err(cause) => lose().map(|()| cause)?,
                    }
                }
                Ok(response) => {
                    details =
                        serde_json::from_str::<Json>(&response.body).unwrap_or_default()["error"]
                            .clone();
                    (pause, may_retry) =
                        (response.asked_pause().unwrap_or(pause), response.may_retry(&details));
                    let said =
                        details["message"].as_str().or(details.as_str()).unwrap_or(&response.body);
                    format!("HTTP {}: {}", response.status, said.trim())
                }
            };
            let why = format!("{}: {}", self.host, shorten(&self.without_key(&why, 1), 500));
            if !may_retry || attempt == RETRIES {
                let tries = if attempt > 0 {
                    format!(" (after {} tries)", attempt + 1)
                } else {
                    String::new()
                };
                return Err(Refusal {
                    error: Code::ProviderError.error(why + &tries),
                    details: details.into(),
                });
            }
            (request.remark)(&format!("{why}; trying again in {:.1} s", pause.as_secs_f32()));
            let until = Instant::now() + pause;
            wait(request, || {
                (Instant::now() >= until).then_some(()).or_else(|| {
                    std::thread::sleep(POLL);
                    None
                })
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
        // It is left behind on a cancel, and ends with the next line.
        std::thread::spawn(move || {
            let exchange = || -> Result<Response, Box<dyn std::error::Error>> {
                let sent = post.send(body);
                if !sent.as_ref().map_or_else(is_unanswered, |it| it.status().is_success()) {
                    sender.send(Arrival::NotBegun)?;
                }
                let (head, body) = sent?.into_parts();
                let mut whole = String::new();
                for line in BufReader::new(body.into_reader().take(MAX_REPLY_BYTES)).split(b'\n') {
                    let line = String::from_utf8_lossy(&line?).into_owned();
                    whole.extend([&line, "\n"]);
                    sender.send(Arrival::Line(line))?;
                }
                Ok(Response { status: head.status.as_u16(), headers: head.headers, body: whole })
            };
            _ = sender.send(Arrival::End(exchange().map_err(|cause| cause.to_string())));
        });
        let mut said = String::new();
        *received = Some(String::new());
        wait(request, || match receiver.recv_timeout(POLL) {
            Ok(Arrival::NotBegun) => {
                *received = None;
                None
            }
            Ok(Arrival::Line(line)) => {
                received.iter_mut().for_each(|it| it.extend([&line, "\n"]));
                let draft = request.draft?;
                said += Some((it.words)(&event_in(&line)?.ok()?)).filter(|it| !it.is_empty())?;
                draft(&self.without_key(&said, LEAST_SECRET_BYTES));
                None
            }
            Ok(Arrival::End(outcome)) => Some(outcome),
            Err(mpsc::RecvTimeoutError::Disconnected) => Some(Err("the connection failed".into())),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
        })
    }
}

/// Whether the request may have arrived, though no answer did.
fn is_unanswered(cause: &ureq::Error) -> bool {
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

/// Until `poll` has something, or the run is cancelled.
fn wait<T>(request: &Request, mut poll: impl FnMut() -> Option<T>) -> Result<T> {
    while !request.watch.is_cancelled() {
        if let Some(outcome) = poll() {
            return Ok(outcome);
        }
    }
    Err(Code::Cancelled.error("the run was cancelled"))
}

/// Uneven, so that members who failed together do not come back together.
fn backoff(attempt: u32) -> Duration {
    (FIRST_PAUSE * (1 << attempt)).min(LONGEST_PAUSE).mul_f64(1.0 - fastrand::f64() / 4.0)
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn asked_pause(&self) -> Option<Duration> {
        let number = |name| self.header(name)?.trim().parse::<f64>().ok();
        let seconds = number("retry-after-ms").map(|it| it / 1e3).or(number("retry-after"))?;
        Some(Duration::try_from_secs_f64(seconds).ok()?.min(LONGEST_ASKED_PAUSE))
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
        advice.unwrap_or(matches!(self.status, 408 | 409 | 429 | 500..) && !is_out_of_money)
    }
}

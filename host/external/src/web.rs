//! Fetches files from public addresses, within limits.

mod addresses;

use std::io::Read;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use playcrew_project::{Code, Error, Result, shorten};
use ureq::ResponseExt;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::unversioned::transport::DefaultConnector;

use crate::cancel::{Cancelled, POLL_INTERVAL, cancelled};

pub(crate) const MAX_FILE_BYTES: u64 = 300 << 20;
/// The limit on all the files of one call together.
pub(crate) const MAX_TOTAL_BYTES: u64 = 1 << 30;
/// Whatever is not ASCII is encoded too.
const ESCAPED_IN_URLS: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b' ');
const MAX_REDIRECTS: u32 = 5;
const TIMEOUT_VARIABLE: &str = "PLAYCREW_DOWNLOAD_SECONDS";
const DEFAULT_TIMEOUT_SECONDS: u32 = 300;
const READ_TIMEOUT: Duration = Duration::from_secs(30);

/// The HTTP client settings that all our requests share.
pub fn client() -> ConfigBuilder<AgentScope> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but it builds in seconds"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(READ_TIMEOUT))
        .user_agent(concat!("playcrew/", env!("CARGO_PKG_VERSION")))
}

pub struct Fetched {
    pub bytes: Vec<u8>,
    /// The file name in the requested address, and the one in the final address after redirects.
    pub names: [String; 2],
}

enum DownloadEvent {
    Answered(Uri),
    Bytes(Vec<u8>),
    End(Result<(), ureq::Error>),
}

/// The downloads of one call, which share its limits.
pub struct Downloads<'a> {
    agent: ureq::Agent,
    seconds: u32,
    began: Instant,
    bytes_left: u64,
    is_cancelled: Cancelled<'a>,
}

fn address(url: &str) -> Result<Uri> {
    let uri = percent_encoding::utf8_percent_encode(url.trim(), ESCAPED_IN_URLS)
        .to_string()
        .parse::<Uri>()
        .ok();
    let is_plain = |it: &Uri| {
        matches!(it.scheme_str(), Some("http" | "https"))
            && it.authority().is_some_and(|it| !it.as_str().contains('@'))
    };
    uri.filter(is_plain).ok_or_else(|| {
        Code::InvalidArguments
            .error("the address is not a plain http(s) one")
            .hint("begin it with https://, and put no user name or password in it")
    })
}

fn name_in(uri: &Uri) -> String {
    let last = uri.path().rsplit('/').next().unwrap_or_default();
    let name = percent_encoding::percent_decode_str(last).decode_utf8_lossy();
    name.replace(|it: char| it.is_control() || r#"/\:*?"<>|#"#.contains(it), "_")
}

impl<'a> Downloads<'a> {
    pub fn new(is_cancelled: Cancelled<'a>) -> Result<Self> {
        let seconds = std::env::var(TIMEOUT_VARIABLE)
            .map_or(Ok(DEFAULT_TIMEOUT_SECONDS), |it| it.trim().parse());
        let seconds = seconds.map_err(|_| {
            Code::InvalidValue.error(format!("{TIMEOUT_VARIABLE} is not a whole number"))
        })?;
        // No proxy is used, since it would resolve the host itself and bypass our check for private
        // addresses.
        let config =
            client().proxy(None).max_redirects(MAX_REDIRECTS).timeout_per_read(Some(READ_TIMEOUT));
        let agent =
            ureq::Agent::with_parts(config.build(), DefaultConnector::new(), addresses::PublicOnly);
        Ok(Self {
            agent,
            seconds,
            began: Instant::now(),
            bytes_left: MAX_TOTAL_BYTES,
            is_cancelled,
        })
    }

    pub fn fetch(&mut self, url: &str) -> Result<Fetched> {
        let uri = address(url)?;
        let fetched = self.download(&uri).map_err(|error| error.at(shorten(url, 300)))?;
        self.bytes_left -= fetched.bytes.len() as u64;
        Ok(fetched)
    }

    /// Runs the request on its own thread, so that a silent server cannot delay a cancel or the
    /// deadline.
    fn download(&self, uri: &Uri) -> Result<Fetched> {
        let (max_bytes, (sender, events)) =
            (self.bytes_left.min(MAX_FILE_BYTES), mpsc::sync_channel(16));
        let request = self.agent.get(uri);
        std::thread::spawn(move || {
            let outcome =
                request.call().and_then(|response| forward_body(response, max_bytes, &sender));
            _ = sender.send(DownloadEvent::End(outcome));
        });
        let mut fetched = Fetched { bytes: Vec::new(), names: [name_in(uri), String::new()] };
        while self.began.elapsed().as_secs() < self.seconds.into() {
            if (self.is_cancelled)() {
                return Err(cancelled());
            }
            match events.recv_timeout(POLL_INTERVAL) {
                Ok(DownloadEvent::Answered(last)) => fetched.names[1] = name_in(&last),
                Ok(DownloadEvent::Bytes(more)) => fetched.bytes.extend_from_slice(&more),
                Ok(DownloadEvent::End(outcome)) => {
                    return outcome.map(|()| fetched).map_err(describe_failure);
                }
                Err(_) => {}
            }
        }
        Err(Code::Timeout
            .error(format!("the download took over {} s", self.seconds))
            .hint(format!("try again; the human can allow longer with {TIMEOUT_VARIABLE}")))
    }
}

fn forward_body(
    response: ureq::http::Response<ureq::Body>,
    max_bytes: u64,
    to: &mpsc::SyncSender<DownloadEvent>,
) -> Result<(), ureq::Error> {
    if !response.status().is_success() || response.status() == 206 {
        return Err(ureq::Error::StatusCode(response.status().as_u16()));
    } else if response.body().content_length().is_some_and(|it| it > max_bytes) {
        return Err(ureq::Error::BodyExceedsLimit(max_bytes));
    }
    _ = to.send(DownloadEvent::Answered(response.get_uri().clone()));
    let (mut body, mut so_far) = (response.into_body().into_reader(), 0);
    loop {
        let mut chunk = Vec::new();
        so_far += body.by_ref().take(256 << 10).read_to_end(&mut chunk)? as u64;
        if so_far > max_bytes {
            return Err(ureq::Error::BodyExceedsLimit(max_bytes));
        } else if chunk.is_empty() || to.send(DownloadEvent::Bytes(chunk)).is_err() {
            return Ok(());
        }
    }
}

fn describe_failure(cause: ureq::Error) -> Error {
    let failed =
        |why: String| Code::NetworkError.error(why).hint("check the address, and try again");
    match cause {
        ureq::Error::Other(own) => {
            own.downcast().map_or_else(|it| failed(it.to_string()), |refusal| *refusal)
        }
        ureq::Error::BodyExceedsLimit(max_bytes) => Code::TooLarge
            .error(format!("the file is over {} MiB", max_bytes >> 20))
            .hint("find a smaller version"),
        ureq::Error::StatusCode(status) => {
            failed(format!("the server answered with status {status}"))
        }
        ureq::Error::TooManyRedirects => failed(format!("it redirects over {MAX_REDIRECTS} times")),
        ureq::Error::Timeout(_) => {
            failed(format!("the server was silent for {} s", READ_TIMEOUT.as_secs()))
        }
        other => failed(format!("the connection failed: {other}")),
    }
}

//! A Blender that stays open, reached on loopback with a token.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use playcrew_project::{Code, Error, Project, Result};
use serde::Deserialize;
use serde_json::json;

use super::{Blender, Done, Order, USUAL_SECONDS, Work, broke_off, timed_out, with_its_own};
use crate::job::{Job, Launch};
use crate::{Cancelled, POLL, cancelled};

pub const LABEL: &str = "dcc_session";
const ADDRESS_FILE: &str = "bridge.json";
/// Its first line, so that nothing is told to another program that has got the port.
const GREETING: &[u8] = b"playcrew-bridge 1\n";
const MAX_ANSWER_BYTES: u64 = 16 << 20;
/// For a Blender that is free to answer.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Address {
    port: u16,
    token: String,
}

pub struct Session {
    address: Address,
    pub address_file: PathBuf,
    /// `None` for a Blender that the user started.
    pub job: Option<Job>,
}

/// Where the add-on says how to reach the user's own Blender.
pub(super) fn users_address_file() -> Result<PathBuf> {
    let folder =
        dirs::config_dir().ok_or_else(|| Code::NotFound.error("the user has no home folder"))?;
    Ok(folder.join("playcrew").join(ADDRESS_FILE))
}

/// A window needs the graphics card and shared memory.
fn display_devices() -> impl Iterator<Item = PathBuf> {
    let all = std::fs::read_dir("/dev").into_iter().flatten().flatten();
    all.filter(|it| {
        ["dri", "nvidia", "shm"]
            .iter()
            .any(|name| it.file_name().to_string_lossy().starts_with(name))
    })
    .map(|it| it.path())
}

fn line(
    from: &mut BufReader<TcpStream>,
    until: Instant,
    is_cancelled: Cancelled,
) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    while !is_cancelled() && Instant::now() < until {
        match from.take(MAX_ANSWER_BYTES - line.len() as u64).read_until(b'\n', &mut line) {
            Ok(_) if line.ends_with(b"\n") => return Ok(line),
            Ok(_) => return Err(ErrorKind::UnexpectedEof.into()),
            Err(cause) if [ErrorKind::WouldBlock, ErrorKind::TimedOut].contains(&cause.kind()) => {}
            Err(cause) => return Err(cause),
        }
    }
    Err(ErrorKind::TimedOut.into())
}

impl Session {
    fn at(address_file: PathBuf) -> Option<Self> {
        let address = serde_json::from_slice(&std::fs::read(&address_file).ok()?).ok()?;
        Some(Self { address, address_file, job: None })
    }

    fn running(project: &Project) -> Option<Job> {
        Job::all(project)
            .find(|it| it.is_running() && it.record().is_some_and(|it| it.label == LABEL))
    }

    /// The one that was started for the project, else the user's own.
    pub fn find(project: &Project) -> Option<Self> {
        match Self::running(project) {
            Some(job) => {
                Self::at(job.scratch().join(ADDRESS_FILE)).map(|it| Self { job: Some(job), ..it })
            }
            None => Self::at(users_address_file().ok()?).filter(|it| it.connect().is_ok()),
        }
    }

    pub fn start(
        blender: &Blender,
        project: &Project,
        open: Option<&Path>,
        (has_window, mut writable): (bool, Vec<PathBuf>),
        is_cancelled: Cancelled,
    ) -> Result<Self> {
        project.alone(LABEL, || {
            if Self::running(project).is_some() {
                return Err(Code::Conflict
                    .error("a Blender session is open already")
                    .hint("use it, or end it with `dcc_session_stop`"));
            }
            let mut job = Job::prepare(project)?;
            let flags = &["--background", "--factory-startup"][usize::from(has_window)..];
            let launch = blender.launch(&job, LABEL, &Order::Serve { open }, flags)?;
            writable.extend(display_devices().filter(|_| has_window));
            let writable = Some(with_its_own(&job, writable));
            job.start(&Launch { writable, outlives_its_caller: true, ..launch })?;
            let began = Instant::now();
            let failure = loop {
                match Self::at(job.scratch().join(ADDRESS_FILE)) {
                    Some(session) => return Ok(Self { job: Some(job), ..session }),
                    None if !job.is_running() => break broke_off(&job),
                    None if is_cancelled() => break cancelled(),
                    None if began.elapsed().as_secs_f64() > USUAL_SECONDS => {
                        break timed_out(USUAL_SECONDS);
                    }
                    None => std::thread::sleep(POLL),
                }
            };
            job.stop()?;
            job.clear_scratch();
            Err(failure)
        })
    }

    pub fn port(&self) -> u16 {
        self.address.port
    }

    pub fn is_confined(&self) -> bool {
        self.job.as_ref().and_then(Job::record).is_some_and(|it| it.is_confined)
    }

    fn connect(&self) -> io::Result<BufReader<TcpStream>> {
        let stream =
            TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, self.address.port).into(), PATIENCE)?;
        stream.set_read_timeout(Some(POLL))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut stream = BufReader::new(stream);
        let greeting = line(&mut stream, Instant::now() + PATIENCE, &|| false)?;
        if greeting == GREETING {
            Ok(stream)
        } else {
            Err(io::Error::other("another program has its port"))
        }
    }

    /// Hanging up interrupts the work.
    fn ask(
        &self,
        mut request: serde_json::Value,
        wait: Duration,
        is_cancelled: Cancelled,
    ) -> io::Result<Done> {
        let mut stream = self.connect()?;
        request["token"] = self.address.token.as_str().into();
        stream.get_mut().write_all(format!("{request}\n").as_bytes())?;
        Ok(serde_json::from_slice(&line(&mut stream, Instant::now() + wait, is_cancelled)?)?)
    }

    /// `None` while it is busy.
    pub fn scene(&self) -> Option<serde_json::Value> {
        self.ask(json!({"work": Work::default()}), PATIENCE, &|| false).ok().map(|it| it.scene)
    }

    pub fn work(
        &self,
        project: &Project,
        work: &Work,
        seconds: f64,
        is_cancelled: Cancelled,
    ) -> Result<Done> {
        // They share one folder for what they make.
        project.alone(LABEL, || {
            let own = self.job.is_none().then(|| Job::prepare(project)).transpose()?;
            let scratch =
                self.job.iter().chain(&own).next().expect("one of them is there").scratch();
            let answer = self.ask(
                json!({"work": work, "scratch": scratch.to_string_lossy()}),
                Duration::from_secs_f64(seconds),
                is_cancelled,
            );
            let done = answer.map_err(|cause| self.explained(cause, seconds, is_cancelled));
            let done = done
                .and_then(|it| Done { is_confined: self.is_confined(), ..it }.gathered(&scratch));
            own.inspect(Job::clear_scratch);
            done
        })
    }

    fn explained(&self, cause: io::Error, seconds: f64, is_cancelled: Cancelled) -> Error {
        if cause.kind() != ErrorKind::TimedOut {
            return Code::DccFailed
                .error(format!("the Blender session broke off: {cause}"))
                .hint("see `dcc_session_status`");
        }
        let error = if is_cancelled() { cancelled() } else { timed_out(seconds) };
        let then = match (self.scene(), &self.job) {
            (Some(_), _) => "the session goes on",
            (None, Some(_)) => self.stop().map_or(
                "the session is still busy",
                |()| "it would not let go, so the session was ended",
            ),
            (None, None) => "your Blender is still busy",
        };
        Error {
            message: format!("{}; {then}", error.message.replace("Blender", "the work")),
            ..error
        }
    }

    /// The user's own Blender stays open, and only stops listening.
    pub fn stop(&self) -> Result<()> {
        match &self.job {
            Some(job) => job.stop().map(|()| job.clear_scratch()),
            None => self
                .ask(json!({"stop": true}), PATIENCE, &|| false)
                .map(drop)
                .map_err(|cause| Error::io("stop", "the bridge", cause)),
        }
    }
}

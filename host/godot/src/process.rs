//! One Godot process, and the connection to the bridge in it.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use playcrew_external::job::process_tree;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_project::{Code, Error, Result, content_hash, locked};

use crate::program::Program;
use crate::protocol::{PROTOCOL, Reply, Request};

/// Where the bridge is put, in the copy of a game.
pub const BRIDGE_FOLDER: &str = "playcrew_bridge";
const LOG_LINES: usize = 8;
/// The bridge prints this when the game quits.
const QUITTING: &str = "playcrew: quitting";
const MAX_LINE_BYTES: u64 = 300;
const MAX_MESSAGE_BYTES: u32 = 512 << 20;
const POLL: Duration = Duration::from_millis(5);
const TIMEOUT_VARIABLE: &str = "PLAYCREW_GODOT_TIMEOUT";
const DEFAULT_TIMEOUT_SECONDS: u64 = 30;
/// Starting Godot and loading a level may take this many times as long as a tick may.
const LOADING_FACTOR: u32 = 4;

/// How long a game may take to answer before it is taken to hang.
static TIMEOUT: LazyLock<Duration> = LazyLock::new(|| {
    let named = std::env::var(TIMEOUT_VARIABLE).ok().and_then(|it| it.parse::<u16>().ok());
    Duration::from_secs(named.map_or(DEFAULT_TIMEOUT_SECONDS, u64::from).max(1))
});

/// A running Godot. Dropping it ends it.
pub struct Child {
    child: std::process::Child,
    /// Its last lines. The rest are dropped, so a game can print any amount.
    log: Arc<Mutex<VecDeque<String>>>,
    home: tempfile::TempDir,
}

impl Child {
    pub fn start(
        program: &Program,
        game: &Path,
        set_up: impl FnOnce(&mut Command),
    ) -> Result<Self> {
        let start = || {
            let (home, (output, writer)) = (tempfile::tempdir()?, io::pipe()?);
            let mut command = program.command(game, home.path());
            command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
            process_tree::set_new_process_group(&mut command);
            set_up(&mut command);
            let it = Self { child: command.spawn()?, log: Arc::default(), home };
            let log = it.log.clone();
            thread::spawn(move || keep_last_lines(output, &log));
            Ok(it)
        };
        start().map_err(|cause| Error::io("start", "Godot", cause))
    }

    pub fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        let began = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if began.elapsed() < limit => thread::sleep(POLL),
                other => return other.ok().flatten(),
            }
        }
    }

    pub fn failure(&self, what: &str) -> Error {
        let lines = Vec::from_iter(locked(&self.log).iter().cloned()).join(" | ");
        Code::GuestFault.error(format!("{what}. Godot's last lines: {lines}"))
    }
}

fn keep_last_lines(output: impl Read, log: &Mutex<VecDeque<String>>) {
    let (mut output, mut line, mut is_quitting) = (BufReader::new(output), Vec::new(), false);
    while (&mut output).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|it| it > 0) {
        let (text, mut log) = (String::from_utf8_lossy(&line).trim().to_owned(), locked(log));
        is_quitting |= text == QUITTING;
        log.extend(Some(text).filter(|it| !it.is_empty() && !is_quitting));
        if log.len() > LOG_LINES {
            log.pop_front();
        }
        line.clear();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        process_tree::end_group(&mut self.child);
    }
}

pub struct Process {
    stream: BufReader<TcpStream>,
    time_limit: Option<Duration>,
    child: Child,
    pub reports_errors: bool,
}

fn read_length(stream: &mut impl Read, limit: u32) -> io::Result<usize> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = Some(u32::from_le_bytes(length)).filter(|it| *it <= limit);
    Ok(length.ok_or(io::ErrorKind::InvalidData)? as usize)
}

fn read_bytes(stream: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

/// Waits for a connection that knows the token. Any other is dropped.
fn accept(listener: &TcpListener, token: &str, child: &mut Child) -> io::Result<TcpStream> {
    listener.set_nonblocking(true)?;
    let began = Instant::now();
    while began.elapsed() < LOADING_FACTOR * *TIMEOUT && child.wait(POLL).is_none() {
        let Ok((mut stream, _)) = listener.accept() else { continue };
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(Duration::from_secs(2)))?;
        let length = read_length(&mut stream, token.len() as u32);
        if length.and_then(|it| read_bytes(&mut stream, it)).is_ok_and(|it| it == token.as_bytes())
        {
            stream.set_nodelay(true)?;
            return Ok(stream);
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

impl Process {
    pub fn start(program: &Program, game: &Path, has_a_window: bool) -> Result<Self> {
        let listen = || {
            let (listener, mut secret) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, [0; 32]);
            getrandom::fill(&mut secret).map_err(io::Error::other)?;
            Ok((listener.local_addr()?.port(), listener, content_hash(secret)))
        };
        let (port, listener, token) =
            listen().map_err(|cause| Error::io("open", "a port for Godot", cause))?;
        let mut child = Child::start(program, game, |command| {
            if !has_a_window {
                process_tree::set_batch_scheduling(command.arg("--headless"));
            }
            command.args(["--fixed-fps", &TICKS_PER_SECOND.to_string(), "--script"]);
            command.arg(format!("res://{BRIDGE_FOLDER}/bridge.gd"));
            command.env("PLAYCREW_PORT", port.to_string()).env("PLAYCREW_TOKEN", &token);
        })?;
        let stream = accept(&listener, &token, &mut child)
            .map_err(|_| child.failure("the game did not start"))?;
        let mut it =
            Self { stream: BufReader::new(stream), time_limit: None, child, reports_errors: false };
        let hello = it.exchange(None, *TIMEOUT)?;
        if hello.protocol != Some(PROTOCOL) {
            return Err(it.child.failure("the bridge speaks another version of the protocol"));
        }
        it.reports_errors = hello.reports_errors;
        Ok(it)
    }

    /// After an error the process is of no more use.
    pub fn call(&mut self, request: &Request) -> Result<Reply> {
        let limit = match request {
            Request::Step { steps } => {
                *TIMEOUT * (1 + steps.iter().map(|it| it.ticks).sum::<u32>() / 600)
            }
            Request::Reset { .. } => {
                self.forget_saved_games();
                LOADING_FACTOR * *TIMEOUT
            }
            _ => LOADING_FACTOR * *TIMEOUT,
        };
        self.exchange(Some(request), limit)
    }

    /// Deletes the files in `user://`, so that no run goes on from what another has saved.
    fn forget_saved_games(&self) {
        let entries = walkdir::WalkDir::new(self.child.home.path()).into_iter().flatten();
        for entry in entries.filter(|it| it.file_type().is_file()) {
            _ = std::fs::remove_file(entry.path());
        }
    }

    fn exchange(&mut self, request: Option<&Request>, limit: Duration) -> Result<Reply> {
        let mut exchange = || {
            if self.time_limit.replace(limit) != Some(limit) {
                self.stream.get_ref().set_read_timeout(Some(limit))?;
            }
            if let Some(request) = request {
                let text = request.encode()?;
                let length = (text.len() as u32).to_le_bytes();
                self.stream.get_mut().write_all(&[length.as_slice(), &text].concat())?;
            }
            let text = read_length(&mut self.stream, MAX_MESSAGE_BYTES)?;
            let poses = read_length(&mut self.stream, MAX_MESSAGE_BYTES)?;
            let bytes = read_bytes(&mut self.stream, text + poses)?;
            io::Result::Ok(Reply::decode(&bytes[..text], &bytes[text..])?)
        };
        exchange().map_err(|cause| {
            use io::ErrorKind::{InvalidData, TimedOut, WouldBlock};
            let what = match (cause.kind(), self.child.wait(Duration::from_millis(300))) {
                (TimedOut | WouldBlock, _) => {
                    format!("the game hung for {} s (see {TIMEOUT_VARIABLE})", limit.as_secs())
                }
                (InvalidData, _) => format!("the game's state could not be read: {cause}"),
                (_, Some(status)) if !status.success() => format!("the game crashed ({status})"),
                _ => "the game quit".into(),
            };
            self.child.failure(&what)
        })
    }
}

//! Another program, run under a supervisor: a second process of our own, which outlasts a killed
//! caller and ends all that the program started. Any process can watch or stop a job through its
//! folder, so nothing is ever killed by a number that was read from a project.

mod confinement;
mod supervisor;
mod tree;

use std::fs::TryLockError;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, Stdio};
use std::time::{Duration, SystemTime};

use cap_std::fs::Dir;
pub use confinement::Access;
use playcrew_project::{Code, Error, PRIVATE_FOLDER, Project, Result, child};
use serde::{Deserialize, Serialize};
pub use supervisor::supervise;

use crate::{Cancelled, POLL};

/// The hidden command that calls [`supervise`].
pub const COMMAND: &str = "supervise";
const FOLDER: &str = "jobs";
const RECORD: &str = "job.json";
const LOG: &str = "log.txt";
const LOCK: &str = "lock";
const STOP: &str = "stop";
const SCRATCH: &str = "scratch";
const KEPT_JOBS: usize = 20;
const LEAST_AGE_TO_PRUNE: Duration = Duration::from_secs(3600);

#[derive(Default, Serialize, Deserialize)]
pub struct Launch {
    /// The tool that wants it.
    pub label: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, PathBuf)>,
    /// `None` leaves it free.
    pub access: Option<Access>,
    /// On Unix its standard input is then a socket that listens on loopback, as it cannot open one.
    pub listens: bool,
    pub seconds: Option<f64>,
    pub outlives_its_caller: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExitReason {
    /// With no code if a signal ended it.
    Exited(Option<i32>),
    TimedOut,
    Stopped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub label: String,
    pub pid: u32,
    pub is_confined: bool,
    #[serde(default)]
    pub access: Option<Access>,
    began: SystemTime,
    ended: Option<(SystemTime, ExitReason)>,
}

impl Record {
    pub fn seconds(&self) -> f64 {
        let taken = self.ended.map_or_else(SystemTime::now, |it| it.0).duration_since(self.began);
        taken.unwrap_or_default().as_millis() as f64 / 1000.0
    }

    pub fn exit_reason(&self) -> Option<ExitReason> {
        self.ended.map(|it| it.1)
    }
}

pub struct Job {
    number: u32,
    dir: Dir,
    root: PathBuf,
    /// The supervisor stops the program when this closes.
    leash: Option<ChildStdin>,
}

fn failed(cause: std::io::Error) -> Error {
    Error::io("keep a job in", format!("{PRIVATE_FOLDER}/{FOLDER}"), cause)
}

fn numbers(project: &Project) -> Vec<u32> {
    let names = project.list(&format!("{PRIVATE_FOLDER}/{FOLDER}"), "").unwrap_or_default();
    let mut numbers: Vec<u32> =
        names.iter().filter_map(|it| it.strip_prefix("J-")?.parse().ok()).collect();
    numbers.sort_unstable_by(|a, b| b.cmp(a));
    numbers
}

impl Job {
    /// A folder for a job that has not started.
    pub fn prepare(project: &Project) -> Result<Self> {
        let is_old = |job: &Self| {
            let changed = job.dir.dir_metadata().and_then(|it| it.modified());
            changed
                .is_ok_and(|it| it.into_std().elapsed().is_ok_and(|age| age > LEAST_AGE_TO_PRUNE))
        };
        let old = Self::all(project).skip(KEPT_JOBS).filter(|it| is_old(it) && !it.is_running());
        old.for_each(|it| _ = it.dir.remove_open_dir_all());
        project.with_named_lock(FOLDER, || {
            let number = numbers(project).first().map_or(1, |it| it.wrapping_add(1));
            project.private_folder(&format!("{FOLDER}/J-{number}/{SCRATCH}"))?;
            Self::open(project, number)
        })
    }

    fn open(project: &Project, number: u32) -> Result<Self> {
        let dir = project.private_folder(&format!("{FOLDER}/J-{number}"))?;
        Ok(Self { number, dir, root: project.root().canonicalize().map_err(failed)?, leash: None })
    }

    /// The newest first.
    pub fn all(project: &Project) -> impl Iterator<Item = Self> {
        numbers(project).into_iter().filter_map(|it| Self::open(project, it).ok())
    }

    pub fn id(&self) -> String {
        format!("J-{}", self.number)
    }

    /// From the project's folder.
    pub fn log_file(&self) -> String {
        format!("{PRIVATE_FOLDER}/{FOLDER}/{}/{LOG}", self.id())
    }

    /// Where the program's own files go.
    pub fn scratch(&self) -> PathBuf {
        self.root.join(self.scratch_file("")).components().collect()
    }

    /// From the project's folder.
    pub fn scratch_file(&self, name: &str) -> String {
        format!("{PRIVATE_FOLDER}/{FOLDER}/{}/{SCRATCH}/{name}", self.id())
    }

    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = std::path::Path::new(SCRATCH).join(name);
        path.parent().into_iter().try_for_each(|it| self.dir.create_dir_all(it)).map_err(failed)?;
        self.dir.write(path, contents).map_err(failed)
    }

    pub fn clear_scratch(&self) {
        _ = self.dir.remove_dir_all(SCRATCH);
    }

    /// It runs in the project's folder.
    pub fn start(&mut self, launch: &Launch) -> Result<Record> {
        let order = serde_json::to_string(&(self.number, launch)).map_err(|cause| {
            Code::InvalidArguments.error(format!("cannot start a job here: {cause}"))
        })?;
        let mut begin = || {
            let mut command = child::command(std::env::current_exe()?);
            command.arg(COMMAND).current_dir(&self.root).stderr(Stdio::null());
            // Ctrl-C is then the caller's to act on.
            tree::lead(&mut command);
            let mut supervisor = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            let (input, output) =
                supervisor.stdin.take().zip(supervisor.stdout.take()).expect("they are piped");
            std::thread::spawn(move || supervisor.wait());
            writeln!(self.leash.insert(input), "{order}")?;
            let mut answer = String::new();
            BufReader::new(output).read_line(&mut answer)?;
            Ok(serde_json::from_str::<Result<Record>>(&answer)?)
        };
        begin().map_err(|cause| Error::io("start", "a supervisor", cause))?
    }

    /// `None` before it has started.
    pub fn record(&self) -> Option<Record> {
        serde_json::from_slice(&self.read(RECORD)).ok()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        self.dir.is_file(name).then(|| self.dir.read(name).ok()).flatten().unwrap_or_default()
    }

    pub fn is_running(&self) -> bool {
        let lock = self.dir.is_file(LOCK).then(|| self.dir.open(LOCK).ok()).flatten();
        lock.is_some_and(|it| {
            matches!(it.into_std().try_lock_shared(), Err(TryLockError::WouldBlock))
        })
    }

    /// The end of what it printed.
    pub fn log_tail(&self, bytes: usize) -> String {
        let log = self.read(LOG);
        let tail = String::from_utf8_lossy(&log[log.len().saturating_sub(bytes)..]);
        let whole_lines = tail.split_once('\n').filter(|it| log.len() > bytes && !it.1.is_empty());
        whole_lines.map_or(&*tail, |it| it.1).trim().into()
    }

    /// Returns once it has ended.
    pub fn stop(&self) -> Result<()> {
        self.wait(&|| true).map(drop)
    }

    /// A cancel stops it.
    pub fn wait(&self, is_cancelled: Cancelled) -> Result<ExitReason> {
        while self.is_running() {
            is_cancelled().then(|| self.dir.write(STOP, "")).transpose().map_err(failed)?;
            std::thread::sleep(POLL);
        }
        Ok(self.record().and_then(|it| it.exit_reason()).unwrap_or(ExitReason::Exited(None)))
    }
}

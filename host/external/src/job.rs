//! Runs another program under a supervisor. The supervisor is a second process of ours, which
//! survives a killed caller and ends everything that the program started. Any process can watch or
//! stop a job through its folder, so we never kill a process id that was read from a project.

mod confinement;
pub mod process_tree;
mod supervisor;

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

use crate::cancel::{Cancelled, POLL_INTERVAL};

/// The hidden command that calls [`supervise`].
pub const COMMAND: &str = "supervise";
const FOLDER: &str = "jobs";
const RECORD: &str = "job.json";
const LOG: &str = "log.txt";
const LOCK: &str = "lock";
const STOP: &str = "stop";
const SCRATCH: &str = "scratch";
const KEPT_JOBS: usize = 20;
const MIN_AGE_TO_PRUNE: Duration = Duration::from_secs(3600);

#[derive(Default, Serialize, Deserialize)]
pub struct Launch {
    /// The name of the tool that started the job.
    pub label: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, PathBuf)>,
    /// `None` runs the program unconfined.
    pub access: Option<Access>,
    /// On Unix, passes a listening loopback socket as standard input, since a confined program
    /// cannot open one.
    pub listens: bool,
    pub seconds: Option<f64>,
    pub outlives_its_caller: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExitReason {
    /// The exit code, or `None` if a signal ended the program.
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
    caller_pipe: Option<ChildStdin>,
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
    /// Creates the folder of a new job, and removes old ones.
    pub fn prepare(project: &Project) -> Result<Self> {
        let is_old = |job: &Self| {
            let changed = job.dir.dir_metadata().and_then(|it| it.modified());
            changed.is_ok_and(|it| it.into_std().elapsed().is_ok_and(|age| age > MIN_AGE_TO_PRUNE))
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
        Ok(Self {
            number,
            dir,
            root: project.root().canonicalize().map_err(failed)?,
            caller_pipe: None,
        })
    }

    /// Lists the project's jobs, newest first.
    pub fn all(project: &Project) -> impl Iterator<Item = Self> {
        numbers(project).into_iter().filter_map(|it| Self::open(project, it).ok())
    }

    pub fn id(&self) -> String {
        format!("J-{}", self.number)
    }

    /// The path is relative to the project folder.
    pub fn log_file(&self) -> String {
        format!("{PRIVATE_FOLDER}/{FOLDER}/{}/{LOG}", self.id())
    }

    /// Where the program's own files go.
    pub fn scratch(&self) -> PathBuf {
        self.root.join(self.scratch_file("")).components().collect()
    }

    /// The path is relative to the project folder.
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

    /// Starts the program in the project folder.
    pub fn start(&mut self, launch: &Launch) -> Result<Record> {
        let task = serde_json::to_string(&(self.number, launch)).map_err(|cause| {
            Code::InvalidArguments.error(format!("cannot start a job here: {cause}"))
        })?;
        let mut begin = || {
            let mut command = child::command(std::env::current_exe()?);
            command.arg(COMMAND).current_dir(&self.root).stderr(Stdio::null());
            // In its own group the supervisor does not receive Ctrl-C, so the caller decides what
            // happens.
            process_tree::set_new_process_group(&mut command);
            let mut supervisor = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            let (input, output) =
                supervisor.stdin.take().zip(supervisor.stdout.take()).expect("they are piped");
            std::thread::spawn(move || supervisor.wait());
            writeln!(self.caller_pipe.insert(input), "{task}")?;
            let mut answer = String::new();
            BufReader::new(output).read_line(&mut answer)?;
            Ok(serde_json::from_str::<Result<Record>>(&answer)?)
        };
        begin().map_err(|cause| Error::io("start", "a supervisor", cause))?
    }

    /// Returns `None` if the job has not started.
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

    /// Stops the job and waits until it has ended.
    pub fn stop(&self) -> Result<()> {
        self.wait(&|| true).map(drop)
    }

    /// Waits for the job to end, and stops it if the call is cancelled.
    pub fn wait(&self, is_cancelled: Cancelled) -> Result<ExitReason> {
        while self.is_running() {
            if is_cancelled() {
                self.dir.write(STOP, "").map_err(failed)?;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(self.record().and_then(|it| it.exit_reason()).unwrap_or(ExitReason::Exited(None)))
    }
}

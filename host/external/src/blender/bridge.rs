//! A Blender that stays open, reached on loopback with a token.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use playcrew_project::{Code, Error, Project, ProjectPath, Result};
use serde::Deserialize;
use serde_json::json;

use super::{
    Blender, BlenderReply, BlenderRequest, DEFAULT_TIMEOUT_SECONDS, LOG_BYTES, Task,
    ended_without_reply, timed_out,
};
use crate::cancel::{Cancelled, POLL_INTERVAL, cancelled};
use crate::job::{Access, Job, Launch};

pub const LABEL: &str = "dcc_session";
const ADDRESS_FILE: &str = "bridge.json";
/// In the scratch folder of a session that we started: its scene, as last saved.
const SAVED: &str = "session.blend";
const SAVE: &str = "from playcrew_bridge import files; files.save_copy(args['path'])";
/// Extensions of the files that a model may refer to.
const REFERENCED_EXTENSIONS: [&str; 5] = ["bin", "mtl", "png", "jpg", "jpeg"];
/// The bridge sends this first, so that we never send the token to another program that has taken
/// the port.
const GREETING: &[u8] = b"playcrew-bridge 1\n";
const MAX_ANSWER_BYTES: u64 = 16 << 20;
/// How long a Blender that is not busy may take to reply.
const IDLE_REPLY_TIMEOUT: Duration = Duration::from_secs(5);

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

fn read_line(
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

    /// Finds the session that was started for this project, or else the user's own Blender.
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
        mut access: Access,
        is_cancelled: Cancelled,
    ) -> Result<Self> {
        project.with_named_lock(LABEL, || {
            if Self::running(project).is_some() {
                return Err(Code::Conflict
                    .error("a Blender session is open already")
                    .hint("use it, or end it with `dcc_session_stop`"));
            }
            let mut job = Job::prepare(project)?;
            let flags = &["--background", "--factory-startup"][usize::from(access.has_window)..];
            let launch = blender.launch(&job, LABEL, &Task::Serve { open }, flags)?;
            if access.has_window {
                access.writable.extend(display_devices());
                let usual = dirs::home_dir().map(|it| it.join(".Xauthority"));
                access.readable.extend(std::env::var_os("XAUTHORITY").map(PathBuf::from).or(usual));
            }
            let access = Some(blender.add_required_access(&job, open, access));
            job.start(&Launch { access, listens: true, outlives_its_caller: true, ..launch })?;
            let began = Instant::now();
            let failure = loop {
                match Self::at(job.scratch().join(ADDRESS_FILE)) {
                    Some(session) => return Ok(Self { job: Some(job), ..session }),
                    None if !job.is_running() => break ended_without_reply(&job),
                    None if is_cancelled() => break cancelled(),
                    None if began.elapsed().as_secs_f64() > DEFAULT_TIMEOUT_SECONDS => {
                        break timed_out(DEFAULT_TIMEOUT_SECONDS);
                    }
                    None => std::thread::sleep(POLL_INTERVAL),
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
        let stream = TcpStream::connect_timeout(
            &(Ipv4Addr::LOCALHOST, self.address.port).into(),
            IDLE_REPLY_TIMEOUT,
        )?;
        stream.set_read_timeout(Some(POLL_INTERVAL))?;
        stream.set_write_timeout(Some(IDLE_REPLY_TIMEOUT))?;
        let mut stream = BufReader::new(stream);
        let greeting = read_line(&mut stream, Instant::now() + IDLE_REPLY_TIMEOUT, &|| false)?;
        if greeting == GREETING {
            Ok(stream)
        } else {
            Err(io::Error::other("another program has its port"))
        }
    }

    /// Sends a request and waits for the reply. Closing the connection interrupts the work.
    fn send(
        &self,
        mut request: serde_json::Value,
        wait: Duration,
        is_cancelled: Cancelled,
    ) -> io::Result<BlenderReply> {
        let mut stream = self.connect()?;
        request["token"] = self.address.token.as_str().into();
        stream.get_mut().write_all(format!("{request}\n").as_bytes())?;
        Ok(serde_json::from_slice(&read_line(&mut stream, Instant::now() + wait, is_cancelled)?)?)
    }

    /// Describes the open scene. Returns `None` while Blender is busy.
    pub fn scene(&self) -> Option<serde_json::Value> {
        self.send(json!({"work": BlenderRequest::default()}), IDLE_REPLY_TIMEOUT, &|| false)
            .ok()
            .map(|it| it.scene)
    }

    pub fn work(
        &self,
        project: &Project,
        mut work: BlenderRequest,
        seconds: f64,
        is_cancelled: Cancelled,
    ) -> Result<BlenderReply> {
        // Requests share one output folder, so only one runs at a time.
        project.with_named_lock(LABEL, || {
            let own = self.job.is_none().then(|| Job::prepare(project)).transpose()?;
            let scratch =
                self.job.iter().chain(&own).next().expect("one of them is there").scratch();
            work.add = work.add.take().map(|model| self.readable_copy(model)).transpose()?;
            // Save first, since a script may hang or crash Blender.
            if work.script.is_some() {
                self.save(is_cancelled)?;
            }
            let answer = self.send(
                json!({"work": work, "scratch": scratch.to_string_lossy()}),
                Duration::from_secs_f64(seconds),
                is_cancelled,
            );
            let done = answer
                .map_err(|cause| self.describe_failure(project, cause, seconds, is_cancelled));
            let done = done.and_then(|it| {
                BlenderReply { is_confined: self.is_confined(), ..it }.with_output_files(&scratch)
            });
            if let Some(job) = own {
                job.clear_scratch();
            }
            done
        })
    }

    /// Returns a path of the model that the session can read. A confined session cannot read
    /// top-level entries that were added after it started, so those are copied.
    fn readable_copy(&self, model: PathBuf) -> Result<PathBuf> {
        let access = self.job.as_ref().and_then(|job| Some((job, job.record()?.access?)));
        let is_unreadable =
            |it: &Access| !it.readable.iter().chain(&it.writable).any(|it| model.starts_with(it));
        let Some((job, _)) = access.filter(|it| is_unreadable(&it.1)) else { return Ok(model) };
        let beside =
            model.parent().and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten();
        let is_companion = |it: &Path| {
            it.extension().is_some_and(|own| {
                REFERENCED_EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it))
            })
        };
        let name =
            |it: &Path| format!("sent/{}", it.file_name().unwrap_or_default().to_string_lossy());
        for path in
            beside.filter(|it| it.file_type().is_ok_and(|it| it.is_file())).map(|it| it.path())
        {
            if path == model || is_companion(&path) {
                let bytes =
                    std::fs::read(&path).map_err(|it| Error::io("read", path.display(), it))?;
                job.put(&name(&path), bytes)?;
            }
        }
        Ok(job.scratch().join(name(&model)))
    }

    /// Saves the scene of a session that we started. Does nothing in the user's own Blender.
    fn save(&self, is_cancelled: Cancelled) -> Result<()> {
        let Some(job) = &self.job else { return Ok(()) };
        let args = json!({"path": job.scratch().join(SAVED).to_string_lossy()});
        let work = BlenderRequest { script: Some(SAVE.into()), args, ..BlenderRequest::default() };
        let done = self.send(
            json!({"work": work}),
            Duration::from_secs_f64(DEFAULT_TIMEOUT_SECONDS),
            is_cancelled,
        );
        done.map_or_else(|cause| Some(cause.to_string()), |it| it.error).map_or(Ok(()), |why| {
            Err(Code::DccFailed
                .error(format!("the session's scene could not be saved: {why}"))
                .hint(format!(
                    "try again, or end it unsaved with `dcc_cancel` and the job {}",
                    job.id()
                )))
        })
    }

    /// Ends a session that we started, and returns where its scene is kept, as it was last saved.
    pub fn end(job: &Job, project: &Project) -> Result<Option<ProjectPath>> {
        job.stop()?;
        let saved = job.scratch_file(SAVED);
        let kept = project.exists(&saved).then(|| project.keep(&saved, &ProjectPath::new(SAVED)?));
        kept.transpose().inspect(|_| job.clear_scratch())
    }

    fn describe_failure(
        &self,
        project: &Project,
        cause: io::Error,
        seconds: f64,
        is_cancelled: Cancelled,
    ) -> Error {
        let end = |job| match Self::end(job, project) {
            Ok(Some(kept)) => format!("the session was ended, and its last saved scene is {kept}"),
            Ok(None) => "the session was ended".into(),
            Err(error) => error.message,
        };
        if cause.kind() != ErrorKind::TimedOut {
            let message = format!("the Blender session broke off: {cause}");
            return match self.job.as_ref().filter(|_| self.scene().is_none()) {
                Some(job) => Code::DccFailed
                    .error(format!("{message}. It printed:\n{}", job.log_tail(LOG_BYTES)))
                    .hint(end(job)),
                None => Code::DccFailed.error(message).hint("see `dcc_session_status`"),
            };
        }
        let error = if is_cancelled() { cancelled() } else { timed_out(seconds) };
        let then = match (self.scene(), &self.job) {
            (Some(_), _) => "the session goes on".into(),
            (None, Some(job)) => format!("it would not let go, so {}", end(job)),
            (None, None) => "your Blender is still busy".into(),
        };
        Error {
            message: format!("{}; {then}", error.message.replace("Blender", "the work")),
            ..error
        }
    }

    /// Returns where its scene is saved. The user's own Blender stays open, and only stops listening.
    pub fn stop(&self, project: &Project, is_cancelled: Cancelled) -> Result<Option<ProjectPath>> {
        match &self.job {
            Some(job) => self.save(is_cancelled).and_then(|()| Self::end(job, project)),
            None => self
                .send(json!({"stop": true}), IDLE_REPLY_TIMEOUT, &|| false)
                .map(|_| None)
                .map_err(|cause| Error::io("stop", "the bridge", cause)),
        }
    }
}

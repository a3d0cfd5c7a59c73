//! The supervisor process, which starts a job's program, logs its output and ends it.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Read, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use playcrew_project::{Error, Project, Result, child};

use super::{
    ExitReason, Job, LOCK, LOG, Launch, RECORD, Record, STOP, confinement, failed, process_tree,
};
use crate::cancel::POLL_INTERVAL;

/// Only the end is kept, so a program that prints for ever fills no disk.
const MAX_LOG_BYTES: usize = 1 << 20;
const LOG_PERIOD: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Log {
    bytes: VecDeque<u8>,
    is_unsaved: bool,
}

/// Reads the launch settings from standard input, and replies on standard output once the program
/// has started.
pub fn supervise() -> Result<()> {
    let mut task = String::new();
    io::stdin().read_line(&mut task).map_err(failed)?;
    let (number, launch): (u32, Launch) =
        serde_json::from_str(&task).map_err(|it| failed(it.into()))?;
    let job = Job::open(&Project::open(Path::new("."))?, number)?;
    let lock = job.dir.create(LOCK).map_err(failed)?.into_std();
    lock.lock().map_err(failed)?;
    let started = start(&job, &launch);
    // Ignore a failed write. If the caller has gone, `watch` notices the closed standard input.
    _ = writeln!(io::stdout(), "{}", serde_json::json!(started.as_ref().map(|it| &it.2)));
    let (mut child, output, record) = started?;

    let log = Arc::new(Mutex::new(Log::default()));
    let reader = std::thread::spawn({
        let log = log.clone();
        move || collect_output(output, &log)
    });
    let ending = watch(&job, &launch, &mut child, &log);
    process_tree::end(&mut child);
    // Off Linux, a process that has left the group may still hold the pipe.
    (0..50)
        .take_while(|_| !reader.is_finished())
        .for_each(|_| std::thread::sleep(POLL_INTERVAL / 10));
    save_log(&job, &log);
    save_record(&job, &Record { ended: Some((SystemTime::now(), ending)), ..record })
}

fn start(job: &Job, launch: &Launch) -> Result<(Child, PipeReader, Record)> {
    let spawn = || {
        let (output, input) = io::pipe()?;
        let mut command = child::command(&launch.program);
        command.args(&launch.arguments).envs(launch.environment.iter().cloned());
        command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input);
        #[cfg(unix)]
        if launch.listens {
            let listener = std::net::TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0))?;
            command.stdin(std::os::fd::OwnedFd::from(listener));
        }
        process_tree::set_new_process_group(&mut command);
        process_tree::adopt_orphans()?;
        confinement::spawn(command, launch.access.as_ref()).map(|it| (it, output))
    };
    let ((mut child, is_confined), output) =
        spawn().map_err(|cause| Error::io("start", launch.program.display(), cause))?;
    let record = Record {
        label: launch.label.clone(),
        pid: child.id(),
        is_confined,
        access: launch.access.clone(),
        began: SystemTime::now(),
        ended: None,
    };
    save_record(job, &record).inspect_err(|_| process_tree::end(&mut child))?;
    Ok((child, output, record))
}

fn watch(job: &Job, launch: &Launch, child: &mut Child, log: &Mutex<Log>) -> ExitReason {
    let caller_pipe = std::thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    let (began, mut saved) = (Instant::now(), Instant::now());
    loop {
        if let Ok(Some(status)) = child.try_wait() {
            return ExitReason::Exited(status.code());
        } else if launch.seconds.is_some_and(|it| began.elapsed().as_secs_f64() > it) {
            return ExitReason::TimedOut;
        }
        // If the job's folder is deleted, nobody could stop the job later.
        let is_abandoned =
            !job.dir.exists(LOCK) || caller_pipe.is_finished() && !launch.outlives_its_caller;
        if is_abandoned || job.dir.exists(STOP) {
            return ExitReason::Stopped;
        } else if saved.elapsed() > LOG_PERIOD {
            save_log(job, log);
            saved = Instant::now();
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn collect_output(mut output: PipeReader, log: &Mutex<Log>) {
    let mut buffer = [0; 8192];
    while let Ok(count @ 1..) = output.read(&mut buffer) {
        let mut log = log.lock().unwrap_or_else(PoisonError::into_inner);
        log.bytes.extend(&buffer[..count]);
        let excess = log.bytes.len().saturating_sub(MAX_LOG_BYTES);
        log.bytes.drain(..excess);
        log.is_unsaved = true;
    }
}

fn save(job: &Job, name: &str, bytes: &[u8]) -> Result<()> {
    job.dir
        .write("next", bytes)
        .and_then(|()| job.dir.rename("next", &job.dir, name))
        .map_err(failed)
}

fn save_record(job: &Job, record: &Record) -> Result<()> {
    save(job, RECORD, serde_json::json!(record).to_string().as_bytes())
}

/// Write errors are ignored, so that a full disk does not end the supervision.
fn save_log(job: &Job, log: &Mutex<Log>) {
    let mut log = log.lock().unwrap_or_else(PoisonError::into_inner);
    if std::mem::take(&mut log.is_unsaved) {
        _ = save(job, LOG, log.bytes.make_contiguous());
    }
}

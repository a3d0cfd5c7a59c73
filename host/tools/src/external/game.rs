//! `game_build` and `game_run`.

use std::path::{Path, PathBuf};

use playcrew_external::job::{ExitReason, Job, Launch};
use playcrew_project::{Code, Error, ProjectPath, Result, json};
use playcrew_studio::rights::{Reach::OpenWorld, ToolCategory::Files};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::package::{BuildOptions, DATA, Manifest, STARTED, real_path};
use crate::call::Call;
use crate::{Reply, Tool};

const LABEL: &str = "game_run";
const LOG_BYTES: usize = 4000;
const CAPTURE: &str = "capture.png";
/// The game ends itself in time, unless it has hung.
const GRACE_SECONDS: f64 = 120.0;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "game_build",
            Files,
            OpenWorld,
            build,
            "Makes a folder that plays anywhere: one executable, the game's files with scripts precompiled, and credits.",
        ),
        Tool::new(
            LABEL,
            Files,
            OpenWorld,
            run,
            "Starts the game in a window of its own, says how it is doing, or stops it.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]

struct Build {
    /// A new or empty folder, or an earlier build. Needed unless `dry_run`. A member keeps it inside the project.
    out: Option<String>,
    #[serde(flatten)]
    order: BuildOptions,
    /// Has no effect: there is one kind of build.
    release: Option<bool>,
    /// Has no effect: nothing is signed.
    sign: Option<bool>,
    /// Has no effect: installed behaviors are shipped as they are.
    build_native: Option<bool>,
}

impl Call<'_> {
    /// Only the human reaches a folder outside the project.
    fn build_folder(&self, name: &str) -> Result<PathBuf> {
        let root = self
            .project
            .root()
            .canonicalize()
            .map_err(|cause| Error::io("open", "the project", cause))?;
        let real = real_path(&root.join(name));
        match real.strip_prefix(&root) {
            Ok(inside) => ProjectPath::for_writing(&inside.to_string_lossy(), "")
                .map(|it| root.join(it.as_str())),
            Err(_)
                if self.member.is_none()
                    && !real.components().any(|it| it == std::path::Component::ParentDir) =>
            {
                Ok(real)
            }
            Err(_) => Err(Code::PermissionDenied
                .error(format!("`{name}` is outside the project"))
                .hint("use a folder in it, such as `build`")),
        }
    }
}

fn build(call: &Call, Build { out, order, release, sign, build_native }: Build) -> Result<Reply> {
    let out = out.map(|it| call.build_folder(&it)).transpose()?;
    let ignored = [("release", release), ("sign", sign), ("build_native", build_native)];
    let reply = call.bench.build(out.as_deref(), None, &order)?;
    Ok(reply.with_ignored(&ignored.map(|(name, value)| (name, value.is_some()))))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[default]
    Start,
    Stop,
    Status,
}

#[derive(Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Quality {
    Low,
    Medium,
    High,
    Ultra,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Run {
    /// Default `start`.
    action: Action,
    scene: Option<String>,
    /// A build's folder, whose files are played in place of the project's.
    app: Option<String>,
    /// A PNG to write. The game ends after `frames` frames, and the last is attached.
    capture: Option<String>,
    /// Default 90.
    frames: Option<u32>,
    quality: Option<Quality>,
    /// For `stop` and `status`. Default: the latest.
    pid: Option<u32>,
    width: Option<u32>,
    height: Option<u32>,
    /// Ends it after this long.
    seconds: Option<f64>,
    fullscreen: bool,
    /// Returns only when it has ended.
    wait: bool,
}

fn run(call: &Call, it: Run) -> Result<Reply> {
    if let Action::Start = it.action {
        return start(call, it);
    }
    let is_meant = |job: &Job| {
        job.record()
            .is_some_and(|own| own.label == LABEL && it.pid.is_none_or(|pid| pid == own.pid))
    };
    let job = Job::all(call.project).find(is_meant).ok_or_else(|| {
        Code::NotFound.error("no such game has been started").hint("start one, or leave out `pid`")
    })?;
    match it.action {
        Action::Stop => job.stop()?,
        _ if it.wait => _ = job.wait(&|| call.client.is_cancelled())?,
        _ => {}
    }
    Ok(status(&job))
}

impl Run {
    /// A build may have come with a stranger's project, so our own program plays its files.
    fn arguments(&self, call: &Call, capture: Option<&Path>) -> Result<Vec<String>> {
        let app = self.app.as_ref().map(|it| call.build_folder(it)).transpose()?;
        if let Some(folder) = app.as_ref().filter(|it| Manifest::of(it).is_none()) {
            return Err(Code::NotFound
                .error(format!("{} is not a build", folder.display()))
                .hint("make one with `game_build`"));
        }
        let own_scene = || app.is_none().then(|| call.bench.scene_path()).transpose();
        let scene =
            self.scene.as_ref().map_or_else(own_scene, |it| ProjectPath::new(it).map(Some))?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let flags = [
            ("project", app.map(|it| text(&it.join(DATA)))),
            ("scene", scene.map(|it| it.to_string())),
            ("capture", capture.map(text)),
            ("frames", self.frames.map(|it| it.to_string())),
            ("quality", json::to_value(&self.quality).as_str().map(String::from)),
            ("width", self.width.map(|it| it.to_string())),
            ("height", self.height.map(|it| it.to_string())),
            ("seconds", self.seconds.map(|it| it.to_string())),
        ];
        let given =
            flags.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)));
        Ok(["play".into()]
            .into_iter()
            .chain(given)
            .chain(self.fullscreen.then(|| "--fullscreen".into()))
            .collect())
    }
}

fn start(call: &Call, it: Run) -> Result<Reply> {
    let capture =
        it.capture.as_deref().map(|it| ProjectPath::for_writing(it, ".png")).transpose()?;
    let (mut job, waits) = (Job::prepare(call.project)?, it.wait || capture.is_some());
    let taken = job.scratch().join(CAPTURE);
    job.start(&Launch {
        label: LABEL.into(),
        program: std::env::current_exe()
            .map_err(|cause| Error::io("find", "this program", cause))?,
        arguments: it.arguments(call, capture.as_ref().map(|_| &*taken))?,
        seconds: it.seconds.map(|it| it.max(0.0) + GRACE_SECONDS),
        outlives_its_caller: !waits,
        ..Launch::default()
    })?;
    // Wait until the game has its window, so that a game that cannot start is reported as an error.
    while job.is_running() && (waits || !job.log_tail(usize::MAX).contains(STARTED)) {
        if call.client.is_cancelled() {
            return job.stop().and(Err(Code::Cancelled.error("the call was cancelled")));
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let reply = status(&job);
    let has_failed = job
        .record()
        .and_then(|it| it.exit_reason())
        .is_some_and(|it| ![ExitReason::Exited(Some(0)), ExitReason::Stopped].contains(&it));
    let Some((path, png)) = capture.zip(std::fs::read(taken).ok()) else {
        return Ok(reply.failing_if(has_failed));
    };
    job.clear_scratch();
    call.change_game(|writes| {
        writes.put(path, png.as_slice());
        Ok(())
    })?;
    Ok(reply.with_illustration(Some(png)))
}

fn status(job: &Job) -> Reply {
    let (is_running, record, log) = (job.is_running(), job.record(), job.log_tail(LOG_BYTES));
    let ending = record.as_ref().and_then(|it| it.exit_reason());
    let mut data = json!({"pid": record.as_ref().map(|it| it.pid), "running": is_running, "seconds": record.map(|it| it.seconds()), "log_file": job.log_file(), "log_tail": log});
    let summary = match ending {
        _ if is_running => "The game is running.".into(),
        Some(ExitReason::Exited(Some(code))) => {
            data["exit_code"] = code.into();
            if code == 0 {
                "The game has ended.".into()
            } else {
                format!(
                    "The game failed: {}",
                    log.lines().rfind(|it| it.starts_with("error")).unwrap_or("see its log")
                )
            }
        }
        Some(ExitReason::Stopped | ExitReason::TimedOut) => "The game was stopped.".into(),
        _ => String::from("The game was killed."),
    };
    Reply::new(summary, data)
}

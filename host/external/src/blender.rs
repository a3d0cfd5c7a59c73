//! Finds Blender, and gives it work.

pub mod bridge;
pub mod files;
mod installation;

use std::path::{Path, PathBuf};

use playcrew_project::{Code, Error, Project, ProjectPath, Result, shorten};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::cancel::{Cancelled, cancelled};
use crate::job::{Access, ExitReason, Job, Launch};

const BLENDER_VARIABLE: &str = "PLAYCREW_BLENDER";
/// The file extensions that Blender can open, and those that it can write.
pub const READS: [&str; 7] = ["blend", "glb", "gltf", "fbx", "obj", "stl", "ply"];
pub const WRITES: [&str; 5] = ["glb", "gltf", "blend", "fbx", "obj"];
pub const DEFAULT_TIMEOUT_SECONDS: f64 = 120.0;
pub const UNCONFINED: &str =
    "the operating system did not confine Blender to the project, and off the network";
const BACKGROUND: [&str; 2] = ["--background", "--factory-startup"];
const LOG_BYTES: usize = 4000;
/// The subfolder of a job's scratch folder into which Blender saves.
const OUTPUT_FOLDER: &str = "made";

/// One Python package, which is also the add-on.
const PACKAGE: [(&str, &str); 10] = [
    ("__init__.py", include_str!("../playcrew_bridge/__init__.py")),
    ("bridge.py", include_str!("../playcrew_bridge/bridge.py")),
    ("edits.py", include_str!("../playcrew_bridge/edits.py")),
    ("files.py", include_str!("../playcrew_bridge/files.py")),
    ("findings.py", include_str!("../playcrew_bridge/findings.py")),
    ("findings_panel.py", include_str!("../playcrew_bridge/findings_panel.py")),
    ("job.py", include_str!("../playcrew_bridge/job.py")),
    ("level.py", include_str!("../playcrew_bridge/level.py")),
    ("panel.py", include_str!("../playcrew_bridge/panel.py")),
    ("work.py", include_str!("../playcrew_bridge/work.py")),
];
const ENTRY: &str = "import sys; sys.path.insert(0, sys.argv[-1]); from playcrew_bridge import job; job.main(sys.argv[-1])";

pub struct Blender {
    pub program: PathBuf,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Centre,
    Bottom,
}

/// What Blender is to do. The steps that are set run in the order of these fields.
#[derive(Default, Serialize)]
pub struct BlenderRequest {
    /// A file to open instead of the current scene.
    pub open: Option<PathBuf>,
    /// A file to import into the scene.
    pub add: Option<PathBuf>,
    pub decimate: Option<f64>,
    pub scale: Option<f64>,
    pub origin: Option<Origin>,
    pub script: Option<String>,
    /// The script's `args`.
    pub args: Json,
    /// The objects to save. If none of `objects`, `collection` and `selection` is set, everything
    /// is saved.
    pub objects: Vec<String>,
    pub collection: Option<String>,
    pub selection: bool,
    /// A file's name, with no folder.
    pub save: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct BlenderReply {
    /// What the script left in `result`.
    pub result: Json,
    /// The version, and what is in the scene.
    pub scene: Json,
    pub output: String,
    error: Option<String>,
    is_denied: bool,
    #[serde(skip)]
    pub is_confined: bool,
    /// The files that `save` produced, by name.
    #[serde(skip)]
    pub files: Vec<(ProjectPath, Vec<u8>)>,
}

impl BlenderReply {
    fn with_output_files(self, scratch: &Path) -> Result<Self> {
        if let Some(error) = &self.error {
            let printed = Some(&self.output)
                .filter(|it| !it.is_empty())
                .map(|it| format!("\nIt printed:\n{it}"));
            let error = Code::DccFailed.error(format!(
                "{}{}",
                shorten(error, LOG_BYTES),
                printed.unwrap_or_default()
            ));
            let hint = "Blender has no network, and reads and writes only the game's own folders; name a new top folder or file in `outputs`, and save a .blend in a folder";
            return Err(if self.is_denied { error.hint(hint) } else { error });
        }
        let Ok(made) = Project::open(&scratch.join(OUTPUT_FOLDER)) else { return Ok(self) };
        let read = |name| {
            ProjectPath::new(name)
                .and_then(|it| Ok((it.clone(), made.read(&it)?.unwrap_or_default())))
        };
        let files = made.search("").into_iter().map(read).collect::<Result<_>>();
        _ = std::fs::remove_dir_all(made.root());
        Ok(Self { files: files?, ..self })
    }
}

/// What the package's `job.main` is to do.
#[derive(Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Task<'a> {
    Work { work: &'a BlenderRequest },
    Edit { open: &'a Path, edits: &'a Json, axes: &'a Json },
    Serve { open: Option<&'a Path> },
    Install { address_file: &'a Path },
}

impl Blender {
    /// Finds Blender. Its path comes from the user's environment and never from a project.
    pub fn find() -> Result<Self> {
        let named =
            std::env::var_os(BLENDER_VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
        let name =
            named.clone().unwrap_or(format!("blender{}", std::env::consts::EXE_SUFFIX).into());
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let on_the_path =
            std::env::split_paths(&folders).filter(|it| it.is_absolute()).map(|it| it.join(&name));
        let usual = installation::usual_places().into_iter().filter(|_| named.is_none());
        let as_named = named
            .iter()
            .filter(|it| it.components().count() > 1)
            .filter_map(|it| std::path::absolute(it).ok());
        let found = as_named.chain(on_the_path).chain(usual).find(|it| it.is_file());
        found.map(|program| Self { program }).ok_or_else(|| {
            let why = named.map_or("Blender is not on the path, or in its usual folder".into(), |it| format!("{BLENDER_VARIABLE} names {}, which is no program", it.display()));
            Code::NotFound.error(why).hint(format!(
                "get it from blender.org{}; put it on the path, or set {BLENDER_VARIABLE} to the program",
                if cfg!(target_os = "linux") { ", or with `sudo apt install blender python3-numpy`" } else { "" }
            ))
        })
    }

    fn launch(&self, job: &Job, label: &str, task: &Task, flags: &[&str]) -> Result<Launch> {
        PACKAGE
            .iter()
            .try_for_each(|(name, text)| job.put(&format!("playcrew_bridge/{name}"), text))?;
        let task = serde_json::to_vec(task)
            .map_err(|cause| Code::InvalidArguments.error(cause.to_string()))?;
        job.put("order.json", task)?;
        let scratch = job.scratch();
        let fixed = [
            "--disable-autoexec",
            "-noaudio",
            "--python-exit-code",
            "1",
            "--python-expr",
            ENTRY,
            "--",
            &scratch.to_string_lossy(),
        ];
        Ok(Launch {
            label: label.into(),
            program: self.program.clone(),
            arguments: flags.iter().chain(&fixed).map(|it| it.to_string()).collect(),
            environment: ["TMPDIR", "TMP", "TEMP", "XDG_CACHE_HOME"]
                .map(|it| (it.into(), scratch.clone()))
                .into_iter()
                .chain(installation::python_environment(&self.program))
                .collect(),
            ..Launch::default()
        })
    }

    /// Runs one request in a new Blender. Besides `access`, it can read the file that it opens and
    /// write a scratch folder.
    pub fn work(
        &self,
        project: &Project,
        label: &str,
        work: &BlenderRequest,
        (access, seconds): (Access, f64),
        is_cancelled: Cancelled,
    ) -> Result<BlenderReply> {
        let mut job = Job::prepare(project)?;
        let launch = self.launch(&job, label, &Task::Work { work }, &BACKGROUND)?;
        let access = Some(self.add_required_access(&job, work.open.as_deref(), access));
        finish(&mut job, &Launch { access, seconds: Some(seconds), ..launch }, is_cancelled)
    }

    /// Makes `edits`, which are as a review's remedies have them, in a copy of a .blend file. The
    /// reply's one file is that copy, and its `result` says why each edit was refused, if it was.
    pub fn edit_copy(
        &self,
        project: &Project,
        open: &Path,
        (edits, axes): (&Json, &Json),
        (access, seconds): (Access, f64),
        is_cancelled: Cancelled,
    ) -> Result<BlenderReply> {
        let (mut job, task) = (Job::prepare(project)?, Task::Edit { open, edits, axes });
        let launch = self.launch(&job, "level_fix", &task, &BACKGROUND)?;
        let access = Some(self.add_required_access(&job, Some(open), access));
        finish(&mut job, &Launch { access, seconds: Some(seconds), ..launch }, is_cancelled)
    }

    /// Installs the add-on. This runs unconfined, since it writes to the user's Blender folder and
    /// preferences.
    pub fn install_addon(
        &self,
        project: &Project,
        is_cancelled: Cancelled,
    ) -> Result<BlenderReply> {
        let mut job = Job::prepare(project)?;
        let task = Task::Install { address_file: &bridge::users_address_file()? };
        let launch = self.launch(&job, "dcc_install_addon", &task, &["--background"])?;
        finish(&mut job, &Launch { seconds: Some(DEFAULT_TIMEOUT_SECONDS), ..launch }, is_cancelled)
    }

    fn add_required_access(&self, job: &Job, open: Option<&Path>, mut access: Access) -> Access {
        access.writable.extend([job.scratch(), "/dev/null".into()]);
        access
            .readable
            .extend(open.map(PathBuf::from).into_iter().chain(installation::files(&self.program)));
        access.readable.extend(playcrew_project::allowed_mounts());
        access
    }
}

fn timed_out(seconds: f64) -> Error {
    Code::Timeout
        .error(format!("Blender was stopped after {seconds} s"))
        .hint("look for an endless loop, or raise `timeout`")
}

/// The error for a Blender that exited without replying.
fn ended_without_reply(job: &Job) -> Error {
    Code::DccFailed
        .error(format!("Blender ended without an answer. It printed:\n{}", job.log_tail(LOG_BYTES)))
}

fn finish(job: &mut Job, launch: &Launch, is_cancelled: Cancelled) -> Result<BlenderReply> {
    let outcome = job.start(launch).and_then(|record| match job.wait(is_cancelled)? {
        ExitReason::TimedOut => Err(timed_out(launch.seconds.unwrap_or_default())),
        ExitReason::Stopped => Err(cancelled()),
        ExitReason::Exited(_) => {
            let answer =
                Project::open(&job.scratch())?.read_text(&ProjectPath::new("answer.json")?)?;
            let done = answer.ok_or_else(|| ended_without_reply(job))?.parse()?;
            BlenderReply { is_confined: record.is_confined, ..done }
                .with_output_files(&job.scratch())
        }
    });
    job.clear_scratch();
    outcome
}

/// The fields of a tool's reply that say whether Blender was confined.
pub fn confinement(is_confined: bool) -> Json {
    json!({"confined": is_confined, "warnings": (!is_confined).then_some([UNCONFINED])})
}

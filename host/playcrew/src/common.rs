//! What every command shares: the common flags, output, and exit codes.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use playcrew_project::{Error, ProjectPath, Result};
use playcrew_tools::Workbench;

#[derive(Args, Clone)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The project's folder
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    pub project: PathBuf,
    /// The scene to work on [default: the project's start scene]
    #[arg(long, global = true, value_name = "FILE")]
    pub scene: Option<PathBuf>,
    /// Print one JSON value and nothing else
    #[arg(long, global = true)]
    pub json: bool,
}

/// How a command ended. It decides the exit code.
pub enum Exit {
    Done,
    Failed,
    /// The command could not tell whether its checks hold.
    Inconclusive,
    /// The arguments parse, but make no sense together.
    UsageError(Error),
}

impl Exit {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Done }
    }
}

/// Parses a numeric flag. Infinity and NaN are refused, since JSON would silently turn them into
/// null.
pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it: &f64| it.is_finite()).ok_or("give a number")
}

/// Parses a flag that is a length of time.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|it| *it > 0.0).ok_or("give a number of seconds above 0")
}

pub fn is_a_project(folder: &Path) -> bool {
    folder.join("game.json").is_file() || folder.join("scenes").is_dir()
}

impl Common {
    /// Runs a command, prints its error if it has one, and gives the exit code.
    pub fn run_command(&self, command: impl FnOnce(&Self) -> Result<Exit>) -> ExitCode {
        let (code, error) = match command(self) {
            Ok(Exit::Done) => (0, None),
            Ok(Exit::Failed) => (1, None),
            Ok(Exit::Inconclusive) => (3, None),
            Ok(Exit::UsageError(error)) => (2, Some(error)),
            Err(error) => (1, Some(error)),
        };
        match error {
            Some(error) if self.json => self.show(error, String::new),
            Some(error) => print_err!("{error}"),
            None => {}
        }
        ExitCode::from(code)
    }

    pub fn open(&self) -> Result<Workbench> {
        Workbench::open(
            &self.project,
            self.scene.as_ref().map(|scene| self.to_project_path(scene)).transpose()?,
        )
    }

    /// Opens the project that a scene file belongs to, with that scene as the open one.
    pub fn open_scene(&self, file: Option<PathBuf>) -> Result<Workbench> {
        let project = file.as_ref().map_or(self.project.clone(), |file| self.project_of(file));
        Self { project, scene: file.or(self.scene.clone()), json: self.json }.open()
    }

    /// The project that `path` belongs to. In order of preference: the one given with `--project`,
    /// the nearest folder above `path` that looks like a project, the current folder if it holds
    /// `path`, and the folder of `path` itself.
    pub fn project_of(&self, path: &Path) -> PathBuf {
        let (Ok(full), true) = (path.canonicalize(), self.project == Path::new(".")) else {
            return self.project.clone();
        };
        let folders = || full.ancestors().filter(|it| it.is_dir());
        let marked = folders().find(|it| is_a_project(it));
        let here =
            || folders().find(|it| self.project.canonicalize().is_ok_and(|here| here == *it));
        marked
            .or_else(here)
            .or_else(|| folders().next())
            .map_or(self.project.clone(), Path::to_path_buf)
    }

    /// Takes a path relative to the project or to the current folder, since a shell completes the
    /// latter.
    fn to_project_path(&self, path: &Path) -> Result<ProjectPath> {
        let from_here = path.canonicalize().ok().zip(self.project.canonicalize().ok());
        let relative = from_here.as_ref().and_then(|(file, root)| file.strip_prefix(root).ok());
        ProjectPath::new(relative.unwrap_or(path).to_string_lossy())
    }

    /// Prints a command's result: the value with `--json`, else the text.
    pub fn show(&self, value: impl serde::Serialize, text: impl FnOnce() -> String) {
        if self.json {
            crate::terminal::write_stdout(&playcrew_project::json::tidy(value));
        } else {
            print_out!("{}", text().trim_end());
        }
    }
}

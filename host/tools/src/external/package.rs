//! Builds a game: a copy of this program, which plays the `data` folder beside it.

mod contents;

use std::fs;
use std::path::{Path, PathBuf};

use playcrew_project::{
    BUILD_MANIFEST, Code, Error, Project, ProjectPath, Result, is_reserved_name, json,
};
use playcrew_sim::Level;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::credits;
use crate::{Reply, Workbench};
use contents::Contents;

pub const DATA: &str = "data";
/// The folder of compiled scripts and behaviors, inside the data folder.
pub const COMPILED: &str = "compiled";

/// A game prints this once its window is open.
pub const STARTED: &str = "F10 quits";

const NOTICES_FILE: &str = "NOTICES.txt";
/// The licences of the executable, which must go wherever it goes.
const NOTICES: &str = concat!(
    "This game's executable is Playcrew. These notices cover it, and not the game's own files.\n\n",
    "You may use Playcrew under either the MIT licence or the Apache License 2.0. Both follow.\n\n",
    include_str!("../../../../LICENSE-MIT"),
    "\n",
    include_str!("../../../../LICENSE-APACHE"),
    "\n",
    include_str!("../../notices/third-party.txt"),
);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BuildOptions {
    /// Default: the game's title.
    pub name: Option<String>,
    /// A PNG or JPEG in the project, for the window.
    pub icon: Option<String>,
    /// Default: `game.json`'s, else 1.0.0.
    pub version: Option<String>,
    pub bundle_id: Option<String>,
    /// Default: the start scene.
    pub scene: Option<String>,
    /// Also ships the assets that nothing names.
    pub all_assets: bool,
    /// Lists the files, and writes nothing.
    pub dry_run: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub executable: String,
    /// Every file of the build, relative to its folder.
    files: Vec<String>,
}

impl Manifest {
    /// Reads the manifest of the build in `folder`, if there is one.
    pub fn of(folder: &Path) -> Option<Self> {
        let text = Project::open(&folder.join(DATA))
            .ok()?
            .read_text(&ProjectPath::new(BUILD_MANIFEST).ok()?);
        text.ok()??.parse().ok()
    }
}

/// Makes a path absolute, and resolves the links and `..` in the part of it that exists.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let full = std::path::absolute(path).unwrap_or(path.into());
    let resolved =
        |part: &Path| Some(part.canonicalize().ok()?.join(full.strip_prefix(part).ok()?));
    full.ancestors().find_map(resolved).map_or(full.clone(), |it| it.components().collect())
}

fn executable_name(game: &str) -> String {
    let words = game.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    let name = playcrew_project::shorten(&Vec::from_iter(words).join("-"), 60).to_lowercase();
    if name.is_empty() || name == DATA || is_reserved_name(&name) { "game".into() } else { name }
}

/// A file browser leaves these in any folder that it shows.
const FILE_BROWSER_FILES: [&str; 4] = [".DS_Store", ".directory", "Thumbs.db", "desktop.ini"];

/// Refuses a folder that holds anything but an earlier build, since building replaces its files.
fn check_replaceable(out: &Path) -> Result<()> {
    let known = Manifest::of(out).map(|it| it.files).unwrap_or_default();
    let entries =
        walkdir::WalkDir::new(out).into_iter().flatten().filter(|it| !it.file_type().is_dir());
    let entries =
        entries.filter(|it| !FILE_BROWSER_FILES.iter().any(|name| it.file_name() == *name));
    for path in entries.map(walkdir::DirEntry::into_path) {
        if !known.iter().any(|it| out.join(it) == path) {
            return Err(Code::Conflict
                .error(format!("{} is there, and is not part of an earlier build", path.display()))
                .hint("choose a new or empty folder"));
        }
    }
    Ok(())
}

fn write_file(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))
        .and_then(|()| fs::write(&path, bytes))
        .map_err(|cause| Error::io("write", name, cause))
}

/// Writes a whole build into an empty folder.
fn assemble(
    folder: &Path,
    contents: &Contents,
    player: &Path,
    mut manifest: Manifest,
) -> Result<()> {
    let mut add = |name: &str, bytes: &[u8]| {
        manifest.files.push(name.into());
        write_file(folder, name, bytes)
    };
    for (path, bytes) in &contents.files {
        add(&format!("{DATA}/{path}"), bytes)?;
    }
    add(credits::FILE, contents.credits.as_bytes())?;
    add(NOTICES_FILE, NOTICES.as_bytes())?;
    // Loading the level from the build also proves that it needs no other file of the project.
    let level = Level::load(&Project::open(&folder.join(DATA))?, None)?;
    for (name, code) in level.machine_code() {
        add(&format!("{DATA}/{COMPILED}/{name}"), &code)?;
    }
    fs::copy(player, folder.join(&manifest.executable))
        .map_err(|cause| Error::io("copy", player.display(), cause))?;
    let manifest_path = format!("{DATA}/{BUILD_MANIFEST}");
    manifest.files.extend([manifest.executable.clone(), manifest_path.clone()]);
    write_file(folder, &manifest_path, json::pretty(&manifest).as_bytes())
}

/// Fills a staging folder and then moves its files into `out`, so that a failure leaves the last
/// build as it was.
fn replace_folder(out: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let failed = |cause| Error::io("write", out.display(), cause);
    let parent = out.parent().unwrap_or(out);
    fs::create_dir_all(parent).map_err(failed)?;
    let staging = tempfile::Builder::new().prefix(".build").tempdir_in(parent).map_err(failed)?;
    let [new, old] = ["new", "old"].map(|it| staging.path().join(it));
    fill(&new)?;
    check_replaceable(out)?;
    // The folder itself stays, since it may be a shell's current directory.
    move_all(out, &old)
        .and_then(|()| move_all(&new, out))
        .inspect_err(|_| _ = move_all(&old, out))
        .map_err(failed)
}

fn move_all(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    fs::read_dir(from)
        .into_iter()
        .flatten()
        .try_for_each(|it| it.and_then(|it| fs::rename(it.path(), to.join(it.file_name()))))
}

/// The program may be for another system, so it is searched for a known string instead of run.
fn check_player(path: PathBuf) -> Result<PathBuf> {
    let bytes = fs::read(&path).map_err(|cause| Error::io("read", path.display(), cause))?;
    if !String::from_utf8_lossy(&bytes).contains(BUILD_MANIFEST) {
        return Err(Code::InvalidFile.error(format!(
            "{} is not a `playcrew` program that can play a build",
            path.display()
        )));
    }
    Ok(path)
}

impl Workbench {
    /// Builds the game in `out`. That may lie outside the project, so the caller must check who
    /// named it. `player` is a Playcrew program to ship in place of this one.
    pub fn build(
        &self,
        out: Option<&Path>,
        player: Option<PathBuf>,
        options: &BuildOptions,
    ) -> Result<Reply> {
        if out.is_none() && !options.dry_run {
            return Err(Code::InvalidArguments.error("give the folder to build in, as `out`"));
        }
        let out = out.map(real_path);
        if let Some(out) = &out {
            check_replaceable(out)?;
        }
        let player = match player {
            Some(path) => check_player(path)?,
            None => {
                std::env::current_exe().map_err(|cause| Error::io("find", "this program", cause))?
            }
        };
        let scene = options.scene.as_ref().map_or_else(|| self.scene_path(), ProjectPath::new)?;
        let contents = self.project.view(|| Contents::gather(&self.project, &scene, options))?;
        let suffix = if player.extension().is_some_and(|it| it == "exe") { ".exe" } else { "" };
        let (name, version) = (contents.name.clone(), contents.version.clone());
        let executable = executable_name(&name) + suffix;
        let data = serde_json::json!({
            "name": name, "version": version, "scene": scene, "dry_run": options.dry_run,
            "app": out.as_ref().map(|it| it.to_string_lossy()),
            "executable": out.as_ref().map(|it| it.join(&executable).to_string_lossy().into_owned()),
            "files": Vec::from_iter(contents.files.keys()),
            "bytes": contents.files.values().map(|it| it.len()).sum::<usize>(),
            "warnings": contents.warnings,
        });
        let Some(out) = out.filter(|_| !options.dry_run) else {
            return Ok(Reply::new(
                format!("{name} {version} would ship with these files: {}.", contents.files.len()),
                data,
            ));
        };
        let summary =
            format!("Built {name} {version}. Start it with {}", out.join(&executable).display());
        let manifest = Manifest { name, version, executable, files: Vec::new() };
        replace_folder(&out, |folder| assemble(folder, &contents, &player, manifest))?;
        Ok(Reply::new(summary, data))
    }
}

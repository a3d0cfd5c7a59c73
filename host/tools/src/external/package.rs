//! A game as it is shipped: a copy of this program, which plays the `data` folder beside it.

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
/// In the data folder.
pub const COMPILED: &str = "compiled";

/// A game says this once it has its window.
pub const STARTED: &str = "F10 quits";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Order {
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
    /// All of the build's, from its folder.
    files: Vec<String>,
}

impl Manifest {
    /// `None` for a folder that is no build.
    pub fn of(folder: &Path) -> Option<Self> {
        let text = Project::open(&folder.join(DATA))
            .ok()?
            .read_text(&ProjectPath::new(BUILD_MANIFEST).ok()?);
        text.ok()??.parse().ok()
    }
}

/// With the links and `..` of the part that exists followed.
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

/// Only what an earlier build wrote is ever replaced.
fn check_is_free(out: &Path) -> Result<()> {
    let known = Manifest::of(out).map(|it| it.files).unwrap_or_default();
    let entries =
        walkdir::WalkDir::new(out).into_iter().flatten().filter(|it| !it.file_type().is_dir());
    let mut strangers = entries
        .map(walkdir::DirEntry::into_path)
        .filter(|path| !known.iter().any(|it| out.join(it) == *path));
    strangers.next().map_or(Ok(()), |path| {
        Err(Code::Conflict
            .error(format!("{} is there, and is not part of an earlier build", path.display()))
            .hint("choose a new or empty folder"))
    })
}

fn put(folder: &Path, name: &str, bytes: &[u8], written: &mut Vec<String>) -> Result<()> {
    let path = folder.join(name);
    written.push(name.into());
    path.parent()
        .into_iter()
        .try_for_each(fs::create_dir_all)
        .and_then(|()| fs::write(&path, bytes))
        .map_err(|cause| Error::io("write", name, cause))
}

/// Fills an empty folder.
fn assemble(
    folder: &Path,
    contents: &Contents,
    player: &Path,
    mut manifest: Manifest,
) -> Result<()> {
    let files = &mut manifest.files;
    for (path, bytes) in &contents.files {
        put(folder, &format!("{DATA}/{path}"), bytes, files)?;
    }
    put(folder, credits::FILE, contents.credits.as_bytes(), files)?;
    // Loading it from there also proves that it needs nothing of the project.
    let level = Level::load(&Project::open(&folder.join(DATA))?, None)?;
    for (name, code) in level.machine_code() {
        put(folder, &format!("{DATA}/{COMPILED}/{name}"), &code, files)?;
    }
    fs::copy(player, folder.join(&manifest.executable))
        .map_err(|cause| Error::io("copy", player.display(), cause))?;
    files.extend([manifest.executable.clone(), format!("{DATA}/{BUILD_MANIFEST}")]);
    put(
        folder,
        &format!("{DATA}/{BUILD_MANIFEST}"),
        json::pretty(&manifest).as_bytes(),
        &mut Vec::new(),
    )
}

/// It is made beside its place and then moved in, so that a failure leaves the last build as it was.
fn write(out: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let failed = |cause| Error::io("write", out.display(), cause);
    let parent = out.parent().unwrap_or(out);
    fs::create_dir_all(parent).map_err(failed)?;
    let staging = tempfile::Builder::new().prefix(".build").tempdir_in(parent).map_err(failed)?;
    let [new, old] = ["new", "old"].map(|it| staging.path().join(it));
    fill(&new)?;
    check_is_free(out)?;
    // The folder itself stays, since a shell may be standing in it.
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

/// It may be for another system, so it cannot be run to find out.
fn check_player(path: PathBuf) -> Result<PathBuf> {
    let bytes = fs::read(&path).map_err(|cause| Error::io("read", path.display(), cause))?;
    match String::from_utf8_lossy(&bytes).contains(BUILD_MANIFEST) {
        true => Ok(path),
        false => Err(Code::InvalidFile.error(format!(
            "{} is not a `playcrew` program that can play a build",
            path.display()
        ))),
    }
}

impl Workbench {
    /// `out` may be anywhere, so whoever passes it on decides who may name it. `player` is a
    /// Playcrew program to ship in place of this one.
    pub fn build(
        &self,
        out: Option<&Path>,
        player: Option<PathBuf>,
        order: &Order,
    ) -> Result<Reply> {
        if out.is_none() && !order.dry_run {
            return Err(Code::InvalidArguments.error("give the folder to build in, as `out`"));
        }
        let out = out.map(real_path);
        out.as_deref().map(check_is_free).transpose()?;
        let player = player
            .map(check_player)
            .transpose()?
            .map_or_else(std::env::current_exe, Ok)
            .map_err(|cause| Error::io("find", "this program", cause))?;
        let scene = order.scene.as_ref().map_or_else(|| self.scene_path(), ProjectPath::new)?;
        let contents = self.project.view(|| Contents::gather(&self.project, &scene, order))?;
        let suffix = if player.extension().is_some_and(|it| it == "exe") { ".exe" } else { "" };
        let (name, version) = (contents.name.clone(), contents.version.clone());
        let executable = executable_name(&name) + suffix;
        let data = serde_json::json!({
            "name": name, "version": version, "scene": scene, "dry_run": order.dry_run,
            "app": out.as_ref().map(|it| it.to_string_lossy()),
            "executable": out.as_ref().map(|it| it.join(&executable).to_string_lossy().into_owned()),
            "files": Vec::from_iter(contents.files.keys()),
            "bytes": contents.files.values().map(|it| it.len()).sum::<usize>(),
            "warnings": contents.warnings,
        });
        let Some(out) = out.filter(|_| !order.dry_run) else {
            return Ok(Reply::new(
                format!("{name} {version} would ship with these files: {}.", contents.files.len()),
                data,
            ));
        };
        let summary =
            format!("Built {name} {version}. Start it with {}", out.join(&executable).display());
        let manifest = Manifest { name, version, executable, files: Vec::new() };
        write(&out, |folder| assemble(folder, &contents, &player, manifest))?;
        Ok(Reply::new(summary, data))
    }
}

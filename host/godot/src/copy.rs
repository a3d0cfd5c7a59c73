//! Imported copies of a game, one for each version. Godot writes into a folder that it opens, so it
//! never gets the user's own.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use include_dir::{Dir, include_dir};
use playcrew_project::{Code, Error, Result, content_hash, decode_text};
use walkdir::WalkDir;

use crate::process::{BRIDGE_FOLDER, Child};
use crate::program::Program;

static BRIDGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/bridge");
/// Older versions are deleted, and their playtests can then not be played again.
const MAX_COPIES: usize = 12;
const MAX_IMPORT_TIME: Duration = Duration::from_secs(1800);
/// The first four make runs repeat. The rest keep a game's log and warnings from getting in the way.
const OVERRIDES: &str = "
[navigation]
world/map_use_async_iterations=false
world/region_use_async_iterations=false
[physics]
3d/run_on_separate_thread=false
common/physics_jitter_fix=0.0
[debug]
file_logging/enable_file_logging=false
file_logging/enable_file_logging.pc=false
gdscript/warnings/enable=false
";

/// Each core has a process, and handing a tick's physics between threads costs more than it saves.
const ONE_WORKER: &str = "[threading]\nworker_pool/max_threads=1\n";

pub struct Copies {
    game: PathBuf,
    folder: PathBuf,
}

fn refuse_unsuitable(game: &Path, files: &[PathBuf], program: &Program) -> Result<()> {
    let path = game.join("project.godot");
    let bytes = fs::read(&path).map_err(|cause| Error::io("read", path.display(), cause))?;
    let text = decode_text(&bytes).0;
    let version = text.lines().find_map(|it| it.trim().strip_prefix("config_version="));
    if version.is_some_and(|it| it.parse::<u32>().is_ok_and(|it| it < 5)) {
        let error = Code::InvalidFile.error(format!("{} is a Godot 3 project", game.display()));
        return Err(error.hint("convert a copy of it in Godot 4's project manager"));
    }
    if has_c_sharp(files) && !program.runs_c_sharp() {
        let error = Code::InvalidState.error(format!(
            "the game has C# scripts, and Godot {} cannot run them",
            program.version
        ));
        return Err(error.hint("name Godot's .NET build in PLAYCREW_GODOT"));
    }
    Ok(())
}

fn has_c_sharp(files: &[PathBuf]) -> bool {
    files.iter().any(|it| it.extension().is_some_and(|it| it == "csproj"))
}

/// A game that gives Godot's worker threads tasks of its own may need more than one of them.
fn may_use_workers(game: &Path, files: &[PathBuf]) -> bool {
    files.iter().any(|file| match file.extension().and_then(|it| it.to_str()) {
        Some("gd") => fs::read_to_string(game.join(file)).is_ok_and(|it| it.contains("Thread")),
        other => matches!(other, Some("cs" | "gdextension")),
    })
}

/// The files under `root`, from it, apart from those in hidden folders and in `skipped`.
fn files_of(root: &Path, skipped: &Path) -> io::Result<Vec<PathBuf>> {
    let is_wanted = |it: &walkdir::DirEntry| {
        let is_hidden = it.file_name().as_encoded_bytes().starts_with(b".");
        it.depth() == 0 || !(it.file_type().is_dir() && (is_hidden || it.path() == skipped))
    };
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    // A link that leads nowhere is no file of the game's.
    let entries = walk.filter_entry(is_wanted).filter(|it| {
        it.as_ref()
            .err()
            .and_then(|it| it.io_error())
            .is_none_or(|it| it.kind() != io::ErrorKind::NotFound)
    });
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry?;
        if let (true, Ok(path)) = (entry.file_type().is_file(), entry.path().strip_prefix(root)) {
            files.push(path.to_owned());
        }
    }
    Ok(files)
}

fn copy_files(from: &Path, files: &[PathBuf], to: &Path) -> io::Result<()> {
    for file in files {
        let target = to.join(file);
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        // A copy would keep a read-only file so, and Godot could not import it.
        io::copy(&mut fs::File::open(from.join(file))?, &mut fs::File::create(target)?)?;
    }
    Ok(())
}

/// Brings the bridge up to date, which another release of Playcrew may have written.
fn put_bridge(copy: &Path) -> io::Result<()> {
    let folder = copy.join(BRIDGE_FOLDER);
    fs::create_dir_all(&folder)?;
    for file in BRIDGE.files() {
        let path = folder.join(file.path());
        if fs::read(&path).ok().as_deref() != Some(file.contents()) {
            let staged = tempfile::NamedTempFile::new_in(&folder)?;
            fs::write(&staged, file.contents())?;
            staged.persist(path)?;
        }
    }
    Ok(())
}

impl Copies {
    pub fn of(game: &Path) -> Result<Self> {
        let named = std::env::var_os("PLAYCREW_CACHE").map(PathBuf::from);
        let cache = named.or_else(|| Some(dirs::cache_dir()?.join("playcrew")));
        let cache = cache.ok_or_else(|| Code::NotFound.error("the user has no cache folder"))?;
        // It is beside the cache of machine code, whose cleaner deletes what it does not know.
        let cache = std::path::absolute(&cache).unwrap_or(cache).with_added_extension("godot");
        let name = content_hash(game.as_os_str().as_encoded_bytes());
        Ok(Self { game: game.into(), folder: cache.join(&name[..16]) })
    }

    /// Copies and imports the game as it is now, unless that has been done, and returns the hash of
    /// this version. `project` is left out, in case it lies in the game's folder.
    pub fn update(&self, program: &Program, project: &Path) -> Result<String> {
        let failed = |cause| Error::io("copy", self.game.display(), cause);
        let project = project.canonicalize().map_err(failed)?;
        if project == self.game {
            let error = Code::Conflict.error("the project is in the game's own folder");
            return Err(error.hint("give it a folder of its own, such as `qa`"));
        }
        let files = files_of(&self.game, &project).map_err(failed)?;
        refuse_unsuitable(&self.game, &files, program)?;
        let mut listing = program.version.clone();
        for file in &files {
            let hash = content_hash(fs::read(self.game.join(file)).map_err(failed)?);
            listing += &format!("\n{hash} {}", file.display());
        }
        let version = content_hash(listing)[..24].to_owned();
        if !self.folder.join(&version).is_dir() {
            let staged = self.stage(&files).map_err(failed)?;
            import(program, staged.path(), has_c_sharp(&files))?;
            // Another process may have made the same copy meanwhile.
            _ = fs::rename(staged.path(), self.folder.join(&version));
            for old in self.by_age().iter().skip(MAX_COPIES) {
                _ = fs::remove_dir_all(old);
            }
        }
        Ok(version)
    }

    fn stage(&self, files: &[PathBuf]) -> io::Result<tempfile::TempDir> {
        fs::create_dir_all(&self.folder)?;
        let staged = tempfile::tempdir_in(&self.folder)?;
        copy_files(&self.game, files, staged.path())?;
        // With the last version's imports, Godot redoes only what has changed.
        if let Some(last) = self.by_age().first().map(|it| it.join(".godot/imported")) {
            let imported = files_of(&last, Path::new("")).unwrap_or_default();
            copy_files(&last, &imported, &staged.path().join(".godot/imported"))?;
        }
        let settings = staged.path().join("override.cfg");
        let own = fs::read(&settings).unwrap_or_default();
        let workers = if may_use_workers(&self.game, files) { "" } else { ONE_WORKER };
        fs::write(settings, [&own, OVERRIDES.as_bytes(), workers.as_bytes()].concat())?;
        Ok(staged)
    }

    /// The most recently used comes first.
    fn by_age(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let finished = entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
        let mut all = Vec::from_iter(finished.map(|it| it.path()));
        let used =
            |it: &PathBuf| it.join("override.cfg").metadata().and_then(|it| it.modified()).ok();
        all.sort_by_key(|it| std::cmp::Reverse(used(it)));
        all
    }

    pub fn open(&self, version: &str) -> Result<PathBuf> {
        let copy = self.folder.join(version);
        if version.is_empty() || !version.bytes().all(|it| it.is_ascii_hexdigit()) || !copy.is_dir()
        {
            return Err(Code::NotFound.error("this machine no longer has that version of the game"));
        }
        let prepare = || {
            let marker = fs::File::options().append(true).open(copy.join("override.cfg"))?;
            marker.set_modified(SystemTime::now())?;
            put_bridge(&copy)
        };
        prepare().map_err(|cause| Error::io("write", copy.display(), cause))?;
        Ok(copy)
    }
}

fn import(program: &Program, copy: &Path, builds: bool) -> Result<()> {
    let mut arguments = vec!["--headless", "--import"];
    arguments.extend(builds.then_some("--build-solutions"));
    let mut child = Child::start(program, copy, |it| _ = it.args(arguments))?;
    match child.wait(MAX_IMPORT_TIME) {
        // Godot often fails as it exits from an import that has worked.
        Some(_) if copy.join(".godot").is_dir() => Ok(()),
        _ => Err(child.failure("Godot could not import the game")),
    }
}

//! Where in a project a Blender script may read and write, and what it changed.
//!
//! The operating system can only allow a folder together with everything in it. The project's top
//! folder holds `agents/` and `.git/`, so its other entries are allowed one by one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use playcrew_project::{Error, Project, ProjectPath, Result, content_hash};
use walkdir::WalkDir;

use crate::job::Access;

/// A script can always write to this folder.
const DEFAULT_OUTPUT_FOLDER: &str = "models";

type Stamp = (u64, Option<SystemTime>);

/// The game's files at one moment.
pub struct FileSnapshot {
    root: PathBuf,
    /// Each file's size and modification time, or `None` for a folder. Protected folders are not
    /// scanned.
    entries: BTreeMap<PathBuf, Option<Stamp>>,
    /// Files and folders that were created for the script. They are removed if it leaves them
    /// empty.
    created: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Changes {
    pub written: Vec<String>,
    pub deleted: Vec<String>,
    /// Where files now are that the script wrote under names that tools may not write.
    pub refused: Vec<String>,
}

fn name(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

fn is_game_file(path: &Path) -> bool {
    ProjectPath::new(path.to_string_lossy()).is_ok_and(|it| it.check_is_game_file().is_ok())
}

fn scan(root: &Path) -> BTreeMap<PathBuf, Option<Stamp>> {
    let (mut entries, mut walk) = (BTreeMap::new(), WalkDir::new(root).min_depth(1).into_iter());
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let path = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_path_buf();
        let about = entry.metadata().ok().filter(|it| !it.is_dir());
        if entry.file_type().is_dir() && !is_game_file(&path) {
            walk.skip_current_dir();
        }
        if !entry.path_is_symlink() {
            entries.insert(path, about.map(|it| (it.len(), it.modified().ok())));
        }
    }
    entries
}

impl FileSnapshot {
    pub fn take(project: &Project) -> Result<Self> {
        let root = project
            .root()
            .canonicalize()
            .map_err(|cause| Error::io("open", project.root().display(), cause))?;
        Ok(Self { entries: scan(&root), root, created: Vec::new() })
    }

    /// Makes the top folders and files of `outputs`, which the script could not make itself.
    pub fn with_outputs(project: &Project, outputs: &[String]) -> Result<Self> {
        let paths = outputs
            .iter()
            .map(|it| ProjectPath::for_writing(it, ""))
            .collect::<Result<Vec<_>>>()?;
        let mut created = Vec::new();
        for path in paths.iter().map(ProjectPath::as_str).chain([DEFAULT_OUTPUT_FOLDER]) {
            let top = project.root().join(path.split('/').next().unwrap_or(path));
            let made = match path.contains('.') && !path.contains('/') {
                true => std::fs::File::create_new(&top).map(drop),
                false => std::fs::create_dir(&top),
            };
            created.extend(made.ok().map(|()| top));
        }
        Ok(Self { created, ..Self::take(project)? })
    }

    pub fn read_access(&self) -> Access {
        Access { readable: self.allowed_paths(), ..Access::default() }
    }

    pub fn write_access(&self) -> Access {
        Access { writable: self.allowed_paths(), ..Access::default() }
    }

    /// The paths to allow. A folder that contains a protected one, such as a nested `.git`, is
    /// allowed entry by entry.
    fn allowed_paths(&self) -> Vec<PathBuf> {
        let is_protected = |(path, stamp): &(&PathBuf, &Option<Stamp>)| {
            !is_game_file(path) && (stamp.is_none() || path.ends_with(".git"))
        };
        let guarded = self.entries.iter().filter(is_protected);
        let split: std::collections::BTreeSet<&Path> =
            guarded.flat_map(|it| it.0.ancestors()).chain([Path::new("")]).collect();
        let is_whole = |path: &&PathBuf| {
            is_game_file(path)
                && !split.contains(path.as_path())
                && path.parent().is_some_and(|it| split.contains(it))
        };
        self.entries.keys().filter(is_whole).map(|it| self.root.join(it)).collect()
    }

    /// Moves a forbidden file to the kept versions. It is never deleted, since another program may
    /// have written it.
    fn set_aside(project: &Project, path: &Path) -> Option<String> {
        let own = ProjectPath::new(name(path)).ok()?;
        let moment = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_nanos().to_string();
        let place = Project::place_to_keep(&own, &content_hash(moment)).ok()?;
        project.rename(own.as_str(), &place).ok().map(|()| place.to_string())
    }

    /// What has changed since the snapshot was taken.
    pub fn changes(self, project: &Project) -> Changes {
        let was_moved = |path: &Path, stamp: &Option<Stamp>| {
            stamp.is_some()
                && self
                    .entries
                    .iter()
                    .any(|it| it.1 == stamp && it.0.file_name() == path.file_name())
        };
        let (mut changes, now) = (Changes::default(), scan(&self.root));
        for (path, stamp) in
            now.iter().filter(|(path, stamp)| self.entries.get(*path) != Some(stamp))
        {
            if is_game_file(path) {
                changes.written.extend(stamp.map(|_| name(path)));
            } else if path.components().count() > 1
                && !self.entries.contains_key(path)
                && !was_moved(path, stamp)
            {
                changes.refused.push(Self::set_aside(project, path).unwrap_or_else(|| name(path)));
            }
        }
        let gone =
            self.entries.iter().filter(|(path, stamp)| stamp.is_some() && !now.contains_key(*path));
        changes.deleted = gone.map(|it| name(it.0)).collect();
        for path in &self.created {
            let is_empty_file = path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
            _ = if is_empty_file { std::fs::remove_file(path) } else { std::fs::remove_dir(path) };
        }
        changes
    }
}

//! Changes that land whole or not at all, one process at a time.
//!
//! New contents are staged and synced, and then a journal that lists them is renamed into
//! place. That rename is the commit: whoever next takes the lock finishes what a journal lists.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::time::Duration;

use cap_std::fs::OpenOptions;
use serde::{Deserialize, Serialize};

use crate::folder::Contents;
use crate::{Code, Error, PRIVATE_FOLDER, Project, ProjectPath, Result, json};

const LOCK: &str = ".playcrew/lock";
const IGNORE: &str = ".playcrew/.gitignore";
const STAGING: &str = ".playcrew/staging";
const JOURNAL: &str = ".playcrew/staging/journal.json";

/// The files that a change writes or removes.
#[derive(Default)]
pub struct Writes {
    files: Contents,
    premises: Vec<(ProjectPath, Vec<u8>)>,
}

impl Writes {
    pub fn put(&mut self, path: ProjectPath, contents: impl Into<Vec<u8>>) {
        self.files.insert(path, Some(contents.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn remove(&mut self, path: ProjectPath) {
        self.files.insert(path, None);
    }

    /// Fails the change with [`Code::Conflict`] if the file no longer holds these bytes. A text
    /// editor takes no lock, and may save while a change is being worked out.
    pub fn require(&mut self, path: ProjectPath, contents: impl Into<Vec<u8>>) {
        self.premises.push((path, contents.into()));
    }
}

#[derive(Serialize, Deserialize)]
struct Step {
    path: ProjectPath,
    remove: bool,
}

impl Project {
    /// Reads while no change is under way. Creates nothing. Neither this nor
    /// [`change`](Self::change) may be called from inside the other.
    pub fn view<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let lock = self.dir.open(LOCK).ok().map(cap_std::fs::File::into_std);
        if let Some(lock) = &lock {
            lock.lock_shared().map_err(|cause| Error::io("lock", LOCK, cause))?;
        }
        if self.exists(JOURNAL) {
            drop(lock);
            return self.change(|_| read());
        }
        read()
    }

    /// Runs `edit` under the project's lock and commits what it wrote, unless it fails.
    pub fn change<T>(&self, edit: impl FnOnce(&mut Writes) -> Result<T>) -> Result<T> {
        let _lock = self.lock(LOCK).map_err(|cause| Error::io("lock", LOCK, cause))?;
        self.finish_journal()?;
        let mut writes = Writes::default();
        let outcome = edit(&mut writes)?;
        if !writes.files.is_empty() {
            let staged = self.stage(&writes);
            // Without a journal this only clears away what was staged.
            let finished = self.finish_journal();
            staged.and(finished)?;
            self.held().retain(|path, _| !writes.files.contains_key(path));
        }
        Ok(outcome)
    }

    /// Keeps these in memory. This process reads them in place of the disk's, and no other sees them.
    pub fn hold(&self, writes: Writes) {
        self.held().extend(writes.files);
    }

    /// Goes back to reading this file from the disk.
    pub fn release(&self, path: &ProjectPath) {
        self.held().remove(path);
    }

    /// Runs `work` while no other process runs work of that name. It may make changes.
    pub fn alone<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let path = format!("{LOCK}-{name}");
        let _lock = self.lock(&path).map_err(|cause| Error::io("lock", &path, cause))?;
        work()
    }

    /// Holds the name until the file is dropped or the process ends. `None` if another has it.
    pub fn claim(&self, name: &str) -> Result<Option<File>> {
        let path = format!("{LOCK}-{name}");
        let file = self.open_private(&path).map_err(|cause| Error::io("lock", &path, cause))?;
        // Whoever asks whether it is claimed holds it for an instant.
        for _ in 0..10 {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path, cause)),
                Ok(()) => return Ok(Some(file)),
            }
        }
        Ok(None)
    }

    /// Whether a running process has a [claim](Self::claim) on the name.
    pub fn is_claimed(&self, name: &str) -> bool {
        let file = self.dir.open(format!("{LOCK}-{name}")).map(cap_std::fs::File::into_std);
        file.is_ok_and(|it| matches!(it.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Adds a line to a log in the private folder, outside any change. It is on disk on return.
    pub fn append(&self, path: &ProjectPath, line: &str) -> Result<()> {
        let add = || {
            self.dir.create_dir_all(path.folder())?;
            let mut file = self.open_private(path.as_str())?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(line.as_bytes()).and_then(|()| file.sync_data())
        };
        add().map_err(|cause| Error::io("write", path, cause))
    }

    /// Writes a file of the private folder that only the user can read.
    pub fn confide(&self, path: &ProjectPath, text: &str) -> Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        self.change(|_| {
            // One that is there already may be a link, or open to others.
            _ = self.dir.remove_file(path.as_str());
            let file = self.dir.open_with(path.as_str(), options.create_new(true).write(true));
            file.and_then(|mut it| it.write_all(text.as_bytes()))
                .map_err(|cause| Error::io("write", path, cause))
        })
    }

    /// A folder in the private one, for files that are no part of any change.
    pub fn private_folder(&self, name: &str) -> Result<cap_std::fs::Dir> {
        let path = format!("{PRIVATE_FOLDER}/{name}");
        let made = self.open_private(LOCK).and_then(|_| self.dir.create_dir_all(&path));
        made.and_then(|()| self.dir.open_dir(&path))
            .map_err(|cause| Error::io("create", &path, cause))
    }

    fn lock(&self, path: &str) -> io::Result<File> {
        self.open_private(path).and_then(|lock| lock.lock().map(|()| lock))
    }

    fn open_private(&self, path: &str) -> io::Result<File> {
        if !self.exists(IGNORE) {
            self.dir.create_dir_all(PRIVATE_FOLDER)?;
            self.dir.write(IGNORE, "*\n")?;
        }
        Ok(self.dir.open_with(path, OpenOptions::new().create(true).write(true))?.into_std())
    }

    /// A link must not lead a game's file into a folder that is kept from tools.
    fn check_not_diverted(&self, path: &ProjectPath) -> Result<()> {
        let mut folders = std::path::Path::new(path.folder()).ancestors();
        match folders.find_map(|folder| self.dir.canonicalize(folder).ok()) {
            Some(real) if path.check_is_game_file().is_ok() => {
                ProjectPath::new(real.join("file").to_string_lossy())?.check_is_game_file()
            }
            _ => Ok(()),
        }
    }

    fn stage(&self, writes: &Writes) -> Result<()> {
        self.dir.create_dir_all(STAGING).map_err(|cause| Error::io("create", STAGING, cause))?;
        let mut steps = Vec::new();
        for (index, (path, contents)) in writes.files.iter().enumerate() {
            self.check_not_diverted(path)?;
            if let Some(contents) = contents {
                self.check_writable(path)
                    .and_then(|()| self.write_synced(&format!("{STAGING}/{index}"), contents))
                    .map_err(|cause| Error::io("write", path, cause))?;
            }
            steps.push(Step { path: path.clone(), remove: contents.is_none() });
        }
        let draft = format!("{STAGING}/draft");
        let failed = |cause| Error::io("write", JOURNAL, cause);
        self.write_synced(&draft, json::pretty(steps).as_bytes()).map_err(failed)?;
        for (path, expected) in &writes.premises {
            if self.read(path)?.as_ref() != Some(expected) {
                return Err(Code::Conflict
                    .error(format!("{path} was saved by another program during the change"))
                    .hint("try again"));
            }
        }
        self.dir
            .rename(&draft, &self.dir, JOURNAL)
            .and_then(|()| self.sync_folder(STAGING))
            .map_err(failed)
    }

    /// Finds out before the commit what would stop the rename after it.
    fn check_writable(&self, path: &ProjectPath) -> io::Result<()> {
        self.dir.create_dir_all(path.folder())?;
        if self.dir.is_dir(path.as_str()) {
            return Err(ErrorKind::IsADirectory.into());
        }
        let is_locked =
            |place| self.dir.metadata(place).is_ok_and(|it| it.permissions().readonly());
        if is_locked(path.as_str()) || cfg!(unix) && is_locked(path.folder()) {
            return Err(io::Error::other("it is read-only"));
        }
        Ok(())
    }

    fn finish_journal(&self) -> Result<()> {
        if !self.exists(STAGING) {
            return Ok(());
        }
        if let Some(journal) = self.read_text(&ProjectPath::new(JOURNAL)?)? {
            let steps: Vec<Step> = journal.parse()?;
            for (index, step) in steps.iter().enumerate() {
                // A stranger's journal must not plant, say, a git hook.
                let inside = step.path.as_str().trim_start_matches(".playcrew/");
                if inside.split('/').any(|part| part.starts_with('.')) {
                    let message = format!("{JOURNAL} would write the hidden file {}", step.path);
                    return Err(Code::PermissionDenied
                        .error(message)
                        .hint(format!("delete {STAGING}")));
                }
                self.apply(index, step).map_err(|cause| Error::io("write", &step.path, cause))?;
            }
            let folders: BTreeSet<_> = steps
                .iter()
                .map(|step| step.path.folder())
                .filter(|folder| self.exists(folder))
                .collect();
            folders.into_iter().try_for_each(|folder| {
                self.sync_folder(folder).map_err(|cause| Error::io("write", folder, cause))
            })?;
        }
        self.dir.remove_dir_all(STAGING).map_err(|cause| Error::io("remove", STAGING, cause))
    }

    fn apply(&self, index: usize, step: &Step) -> io::Result<()> {
        let applied = if step.remove {
            self.dir.remove_file(step.path.as_str())
        } else {
            self.dir.create_dir_all(step.path.folder())?;
            self.dir.rename(format!("{STAGING}/{index}"), &self.dir, step.path.as_str())
        };
        match applied {
            // Done before the last process died.
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            applied => applied,
        }
    }

    fn write_synced(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        let mut file = self.dir.create(path)?;
        file.write_all(contents)?;
        file.sync_all()
    }

    /// Windows cannot open a folder as a file, and needs no such step.
    fn sync_folder(&self, folder: &str) -> io::Result<()> {
        if cfg!(unix) { self.dir.open(folder)?.sync_all() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> ProjectPath {
        ProjectPath::new(text).unwrap()
    }

    fn text(project: &Project, name: &str) -> Option<String> {
        project.view(|| project.read_text(&path(name))).unwrap().map(|file| file.text)
    }

    fn two_files() -> Writes {
        let mut writes = Writes::default();
        writes.put(path("a"), "1");
        writes.put(path("deep/b"), "2");
        writes
    }

    #[test]
    fn a_commit_cut_short_is_finished_by_the_next_reader() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::open(folder.path()).unwrap();
        project.stage(&two_files()).unwrap();
        project.apply(0, &Step { path: path("a"), remove: false }).unwrap();
        assert_eq!(text(&project, "deep/b").as_deref(), Some("2"));
        assert_eq!(text(&project, "a").as_deref(), Some("1"));
    }

    #[test]
    fn one_file_that_cannot_be_written_stops_them_all() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("deep/b")).unwrap();
        let project = Project::open(folder.path()).unwrap();
        let outcome = project.change(|writes| Ok(std::mem::replace(writes, two_files())));
        assert!(outcome.is_err());
        assert_eq!(text(&project, "a"), None);
    }

    #[test]
    fn an_outside_save_during_a_change_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::open(folder.path()).unwrap();
        let outcome = project.change(|writes| {
            *writes = two_files();
            writes.require(path("a"), "as it was read");
            std::fs::write(folder.path().join("a"), "saved outside").unwrap();
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().code, Code::Conflict);
        assert_eq!(
            (text(&project, "a").as_deref(), text(&project, "deep/b")),
            (Some("saved outside"), None)
        );
    }

    #[test]
    fn concurrent_changes_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let append = || {
            let project = Project::open(folder.path()).unwrap();
            project.change(|writes| {
                let old = project.read(&path("tally"))?.unwrap_or_default();
                writes.put(path("tally"), [old, b"x".into()].concat());
                Ok(())
            })
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..10).for_each(|_| append().unwrap()));
            }
        });
        assert_eq!(std::fs::read(folder.path().join("tally")).unwrap().len(), 40);
    }

    #[cfg(unix)]
    #[test]
    fn links_do_not_lead_out() {
        let (inside, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::fs::write(outside.path().join("b"), "secret").unwrap();
        std::os::unix::fs::symlink(outside.path(), inside.path().join("deep")).unwrap();
        let project = Project::open(inside.path()).unwrap();
        assert!(project.read(&path("deep/b")).is_err());
        assert!(project.change(|writes| Ok(std::mem::replace(writes, two_files()))).is_err());
        assert_eq!(std::fs::read(outside.path().join("b")).unwrap(), b"secret");
    }
}

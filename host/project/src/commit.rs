//! Changes that land whole or not at all, one process at a time.
//!
//! A text editor takes no lock. So a change remembers what it read, and fails with
//! [`Code::SavedMeanwhile`] if a file that it would write has been saved since.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::thread;
use std::time::Duration;

use crate::folder::{Contents, check_readable};
use crate::journal::{Action, Planned, Step, saved_meanwhile};
use crate::private::LOCK;
use crate::version::{Reads, Version, Versions, has_changed};
use crate::{Code, Error, Project, ProjectPath, Result, content_hash};

/// How many times a change is retried when another program saves one of its files meanwhile.
const MAX_RETRIES: usize = 20;
const EDITOR_SAVE_TIME: Duration = Duration::from_millis(30);
/// Holds a copy of each record file as we last wrote it.
const LAST_WRITTEN_FOLDER: &str = ".playcrew/written";

/// The files that a change writes or removes.
#[derive(Default)]
pub struct Writes {
    files: Contents,
    records: BTreeSet<ProjectPath>,
    emptied: Vec<ProjectPath>,
}

impl Writes {
    pub fn put(&mut self, path: ProjectPath, contents: impl Into<Vec<u8>>) {
        self.files.insert(path, Some(contents.into()));
    }

    /// For a file that has no undo history. If another program saves over it, this version is
    /// [kept](Project::keep).
    pub fn put_record(&mut self, path: ProjectPath, contents: impl Into<Vec<u8>>) {
        self.records.insert(path.clone());
        self.put(path, contents);
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn remove(&mut self, path: ProjectPath) {
        self.files.insert(path, None);
    }

    /// Removes a folder, unless the change leaves files in it.
    pub fn remove_folder(&mut self, path: ProjectPath) {
        self.emptied.push(path);
    }
}

/// Whether `later` has all of `earlier`'s lines, in their order.
fn only_adds_to(earlier: &str, later: &str) -> bool {
    let [mut earlier, mut later] =
        [earlier, later].map(|text| text.lines().map(|it| it.trim().trim_end_matches(',')));
    earlier.all(|line| later.any(|it| it == line))
}

/// Runs a change again while it conflicts with the saves of another program.
pub fn retrying<T>(mut change: impl FnMut() -> Result<T>) -> Result<T> {
    let mut outcomes = (0..MAX_RETRIES).map(|_| change());
    let settled =
        outcomes.find(|it| !it.as_ref().is_err_and(|error| error.code == Code::SavedMeanwhile));
    settled.unwrap_or_else(change)
}

impl Project {
    /// Reads while no change is under way. Creates nothing. Neither this nor
    /// [`change`](Self::change) may be called from inside the other.
    pub fn view<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let lock = self.dir.open(LOCK).ok().map(cap_std::fs::File::into_std);
        if let Some(lock) = &lock {
            lock.lock_shared().map_err(|cause| Error::io("lock", LOCK, cause))?;
        }
        if self.has_journal() {
            drop(lock);
            return self.change(|_| read());
        }
        read()
    }

    /// Runs `edit` under the project's lock and commits what it wrote, unless it fails.
    pub fn change<T>(&self, edit: impl FnOnce(&mut Writes) -> Result<T>) -> Result<T> {
        let _lock = self.lock(LOCK).map_err(|cause| Error::io("lock", LOCK, cause))?;
        self.recover()?;
        *self.reads() = Some(Reads { thread: thread::current().id(), versions: BTreeMap::new() });
        let mut writes = Writes::default();
        let outcome = edit(&mut writes);
        let read = self.reads().take().map(|it| it.versions).unwrap_or_default();
        let outcome = outcome.map_err(|error| self.detect_concurrent_save(error, &read))?;
        if !writes.is_empty() || !writes.emptied.is_empty() {
            self.commit(&self.plan(&writes, &read)?)?;
            self.in_memory().retain(|path, _| !writes.files.contains_key(path));
        }
        Ok(outcome)
    }

    /// A file that does not parse may be one that an editor is in the middle of saving.
    fn detect_concurrent_save(&self, error: Error, read: &Versions) -> Error {
        if ![Code::InvalidFile, Code::InvalidScene].contains(&error.code) {
            return error;
        }
        thread::sleep(EDITOR_SAVE_TIME);
        let mut paths = read.keys();
        let saved = paths.find(|path| {
            self.version(path.as_str()).is_ok_and(|now| has_changed(path, read, &now))
        });
        saved.map_or(error, saved_meanwhile)
    }

    /// Keeps the writes in memory. This process reads them instead of the files on disk, and other
    /// processes do not see them.
    pub fn hold(&self, writes: Writes) {
        self.in_memory().extend(writes.files);
    }

    /// Goes back to reading this file from the disk.
    pub fn release(&self, path: &ProjectPath) {
        self.in_memory().remove(path);
    }

    pub(crate) fn plan<'a>(&self, writes: &'a Writes, read: &Versions) -> Result<Vec<Planned<'a>>> {
        let (mut steps, mut new_folders) = (Vec::new(), BTreeSet::new());
        for (path, contents) in &writes.files {
            let (contents, failed) = (contents.as_deref(), |cause| Error::io("write", path, cause));
            self.check_no_link_to_protected_folder(path)?;
            if contents.is_some() {
                self.check_writable(path).map_err(failed)?;
            }
            if path.is_private() {
                steps.push((Step::overwrite(path.clone(), contents.is_none()), contents));
                continue;
            }
            contents.map_or(Ok(()), |contents| check_readable(path, contents))?;
            let (old, new) =
                (self.version(path.as_str()).map_err(failed)?, contents.map(content_hash));
            if has_changed(path, read, &old) {
                return Err(saved_meanwhile(path));
            } else if old == new {
                continue;
            }
            if writes.records.contains(path) {
                steps.push((Step::overwrite(self.copy_of_record(path, &old)?, false), contents));
            }
            // A symbolic link is replaced rather than followed, so its target is not changed.
            let is_link = self.dir.symlink_metadata(path.as_str()).is_ok_and(|it| it.is_symlink());
            let action = if is_link { Action::Replace } else { Action::Swap { old, new } };
            steps.push((
                Step { action, ..Step::overwrite(path.clone(), contents.is_none()) },
                contents,
            ));
            let above = Path::new(path.folder()).ancestors().filter_map(Path::to_str);
            new_folders.extend(above.take_while(|it| !it.is_empty() && !self.dir.exists(it)));
        }
        let folder = |path, remove| (Step { path, remove, action: Action::Folder }, None);
        for path in new_folders.into_iter().rev() {
            steps.push(folder(ProjectPath::new(path)?, false));
        }
        steps.extend(writes.emptied.iter().map(|path| folder(path.clone(), true)));
        Ok(steps)
    }

    /// Returns the path of the record's last-written copy. If another program has since removed
    /// lines from the record, the old copy is first moved to the kept versions.
    fn copy_of_record(&self, record: &ProjectPath, on_disk: &Version) -> Result<ProjectPath> {
        let copy = ProjectPath::new(format!("{LAST_WRITTEN_FOLDER}/{record}"))?;
        let last = self.version(copy.as_str()).map_err(|cause| Error::io("read", &copy, cause))?;
        let text = |path| self.read_text(path).ok().flatten().map(|it| it.text).unwrap_or_default();
        if last.is_some() && last != *on_disk && !only_adds_to(&text(&copy), &text(record)) {
            self.keep(copy.as_str(), record)?;
        }
        Ok(copy)
    }

    /// Refuses a game file that a symbolic link would redirect into a folder that tools may not
    /// write.
    fn check_no_link_to_protected_folder(&self, path: &ProjectPath) -> Result<()> {
        let mut folders = std::path::Path::new(path.folder()).ancestors();
        match folders.find_map(|folder| self.dir.canonicalize(folder).ok()) {
            Some(real) if path.check_is_game_file().is_ok() => {
                ProjectPath::new(real.join("file").to_string_lossy())?.check_is_game_file()
            }
            _ => Ok(()),
        }
    }

    fn check_writable(&self, path: &ProjectPath) -> io::Result<()> {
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{path, text, two_files};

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
            project.read(&path("a"))?;
            std::fs::write(folder.path().join("a"), "saved outside").unwrap();
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().code, Code::SavedMeanwhile);
        assert_eq!(
            (text(&project, "a").as_deref(), text(&project, "deep/b")),
            (Some("saved outside"), None)
        );
    }

    #[test]
    fn a_change_that_met_half_a_save_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::open(folder.path()).unwrap();
        project.dir.write("a", "[1").unwrap();
        let read = |_: &mut Writes| {
            let file = project.read_text(&path("a"))?.unwrap();
            project.dir.write("a", "[1, 2]").unwrap();
            file.parse::<Vec<u8>>()
        };
        assert_eq!(retrying(|| project.change(read)), Ok(vec![1, 2]));
    }

    #[test]
    fn a_record_is_kept_only_if_a_save_took_something_from_it() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::open(folder.path()).unwrap();
        for (saved, kept) in [("", 0), ("one,\nby hand\ntwo", 0), ("two\none", 1)] {
            project.dir.write("a", saved).unwrap();
            let write = |writes: &mut Writes| {
                writes.put_record(path("a"), "one\ntwo");
                Ok(())
            };
            project.change(write).unwrap();
            assert_eq!(project.kept().len(), kept);
        }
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

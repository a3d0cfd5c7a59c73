//! Swaps two files without ever deleting one, and keeps the versions that would otherwise be lost.

use std::io::{self, ErrorKind};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::version::Version;
use crate::{Error, Project, ProjectPath, Result};

/// Holds `HASH/PATH` for each version that was kept.
pub const KEPT_FOLDER: &str = ".playcrew/replaced";

/// A saved copy of a file that was overwritten.
pub struct Kept {
    pub copy: ProjectPath,
    pub at: SystemTime,
}

/// Where a file waits while it is swapped in three renames.
pub(crate) fn parked_path(slot: &str) -> String {
    format!("{slot}-parked")
}

enum Rename {
    Exchange,
    NoReplace,
}

impl Project {
    pub(crate) fn version(&self, path: &str) -> io::Result<Version> {
        let mut hasher = Sha256::new();
        let read = self.dir.metadata(path).and_then(|about| match about.is_file() {
            true => io::copy(&mut self.dir.open(path)?, &mut hasher),
            // Opening a pipe would wait for ever.
            false => Ok(0),
        });
        match read {
            Ok(_) => Ok(Some(format!("{:x}", hasher.finalize()))),
            Err(it) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&it.kind()) => {
                Ok(None)
            }
            Err(cause) => Err(cause),
        }
    }

    /// Swaps the slot and the target. `exist` says which of the two should exist. Does nothing if
    /// another program has just created or removed one.
    pub(crate) fn swap(
        &self,
        slot: &str,
        target: &ProjectPath,
        exist: [bool; 2],
    ) -> io::Result<()> {
        let swapped = match exist {
            [true, true] => self.exchange(slot, target),
            [true, false] => self.rename_unless_taken(slot, target.as_str()),
            [false, _] => self.dir.rename(target.as_str(), &self.dir, slot),
        };
        match swapped {
            Err(it) if [ErrorKind::NotFound, ErrorKind::AlreadyExists].contains(&it.kind()) => {
                Ok(())
            }
            swapped => swapped,
        }
    }

    fn exchange(&self, slot: &str, target: &ProjectPath) -> io::Result<()> {
        self.rename_with(slot, target.as_str(), Rename::Exchange).unwrap_or_else(|| {
            self.dir.rename(target.as_str(), &self.dir, parked_path(slot))?;
            self.finish_swap(slot, target).map_err(io::Error::other)
        })
    }

    /// Does the last two of the three renames, if the first has been done.
    pub(crate) fn finish_swap(&self, slot: &str, target: &ProjectPath) -> Result<()> {
        let (parked, failed) = (parked_path(slot), |cause| Error::io("write", target, cause));
        if !self.dir.exists(&parked) {
            return Ok(());
        }
        if self.dir.exists(slot) {
            match self.rename_unless_taken(slot, target.as_str()) {
                Err(it) if it.kind() == ErrorKind::AlreadyExists => {
                    return self.keep(&parked, target).map(drop);
                }
                moved => moved.map_err(failed)?,
            }
        }
        self.dir.rename(parked, &self.dir, slot).map_err(failed)
    }

    fn rename_unless_taken(&self, from: &str, to: &str) -> io::Result<()> {
        self.rename_with(from, to, Rename::NoReplace).unwrap_or_else(|| match self.dir.exists(to) {
            true => Err(ErrorKind::AlreadyExists.into()),
            false => self.dir.rename(from, &self.dir, to),
        })
    }

    /// Returns `None` if the file system does not support this kind of rename.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    fn rename_with(&self, from: &str, to: &str, how: Rename) -> Option<io::Result<()>> {
        use rustix::fs::{RenameFlags, renameat_with};
        use rustix::io::Errno;

        let flags = match how {
            Rename::Exchange => RenameFlags::EXCHANGE,
            Rename::NoReplace => RenameFlags::NOREPLACE,
        };
        let rename = || {
            let [from, to] = [from, to].map(|it| it.rsplit_once('/').unwrap_or((".", it)));
            let (source, target) = (self.dir.open_dir(from.0)?, self.dir.open_dir(to.0)?);
            match renameat_with(source, from.1, target, to.1, flags) {
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(None),
                renamed => Ok(Some(renamed?)),
            }
        };
        rename().transpose()
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    fn rename_with(&self, _: &str, _: &str, _: Rename) -> Option<io::Result<()>> {
        None
    }

    /// Where the version of `original` with this hash is kept.
    pub fn place_to_keep(original: &ProjectPath, hash: &str) -> Result<ProjectPath> {
        ProjectPath::new(format!("{KEPT_FOLDER}/{}/{original}", crate::shorten(hash, 12)))
    }

    /// Moves a file that is a version of `original` to where the user can find it.
    pub fn keep(&self, file: &str, original: &ProjectPath) -> Result<ProjectPath> {
        let hash = self.version(file).map_err(|cause| Error::io("read", file, cause))?;
        let place = Self::place_to_keep(original, &hash.unwrap_or_default())?;
        self.rename(file, &place).map(|()| place)
    }

    /// Moves a file at once, without a journal, and overwrites the target.
    pub fn rename(&self, from: &str, to: &ProjectPath) -> Result<()> {
        let folder = self.dir.create_dir_all(to.folder());
        folder
            .and_then(|()| self.dir.rename(from, &self.dir, to.as_str()))
            .map_err(|cause| Error::io("move a file to", to, cause))
    }

    /// Lists the kept versions, oldest first.
    pub fn kept(&self) -> Vec<Kept> {
        let Ok(folder) = Project::open(&self.root().join(KEPT_FOLDER)) else { return Vec::new() };
        let kept = folder.search("").into_iter().filter_map(|name| {
            let own = self.dir.metadata(format!("{KEPT_FOLDER}/{}", name.split('/').next()?));
            let copy = ProjectPath::new(format!("{KEPT_FOLDER}/{name}")).ok()?;
            Some(Kept { copy, at: own.ok()?.modified().ok()?.into_std() })
        });
        let mut kept = Vec::from_iter(kept);
        kept.sort_by_key(|it| it.at);
        kept
    }
}

//! The private folder: locks, logs and secrets.

use std::fs::{File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::time::Duration;

use cap_std::fs::OpenOptions;

use crate::{Error, PRIVATE_FOLDER, Project, ProjectPath, Result};

pub(crate) const LOCK: &str = ".playcrew/lock";
const IGNORE: &str = ".playcrew/.gitignore";

impl Project {
    /// Runs `work` under a cross-process lock of this name. `work` may make changes.
    pub fn with_named_lock<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let path = format!("{LOCK}-{name}");
        let _lock = self.lock(&path).map_err(|cause| Error::io("lock", &path, cause))?;
        work()
    }

    /// Takes a named lock, which lasts until the file is dropped or the process ends. Returns
    /// `None` if another process has it.
    pub fn claim(&self, name: &str) -> Result<Option<File>> {
        let path = format!("{LOCK}-{name}");
        let file = self.open_private(&path).map_err(|cause| Error::io("lock", &path, cause))?;
        // Retry, since `is_claimed` holds the lock for an instant.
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
    pub fn write_secret(&self, path: &ProjectPath, text: &str) -> Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        self.change(|_| {
            // An existing file may be a link or be readable by others, so make a new one.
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

    pub(crate) fn lock(&self, path: &str) -> io::Result<File> {
        self.open_private(path).and_then(|lock| lock.lock().map(|()| lock))
    }

    fn open_private(&self, path: &str) -> io::Result<File> {
        if !self.dir.metadata(IGNORE).is_ok_and(|it| it.len() > 0) {
            self.dir.create_dir_all(PRIVATE_FOLDER)?;
            self.dir.write(IGNORE, "*\n")?;
        }
        Ok(self.dir.open_with(path, OpenOptions::new().create(true).write(true))?.into_std())
    }
}

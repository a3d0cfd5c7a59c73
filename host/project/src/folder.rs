//! Reading a project folder. Nothing outside it can be reached, by `..` or by a link.

use std::collections::{BTreeMap, VecDeque};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use cap_std::fs::Dir;

use crate::version::Reads;
use crate::{Code, Error, ProjectPath, Result, TextFile, content_hash, json};

/// Marks the folder that holds a built game's copies of the project's files.
pub const BUILD_MANIFEST: &str = "playcrew-build.json";

pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// File contents by path. `None` marks a removed file.
pub(crate) type Contents = BTreeMap<ProjectPath, Option<Vec<u8>>>;

/// An open project folder. Clones share their in-memory files and warnings.
#[derive(Clone)]
pub struct Project {
    root: PathBuf,
    pub(crate) dir: Arc<Dir>,
    in_memory: Arc<Mutex<Contents>>,
    reads: Arc<Mutex<Option<Reads>>>,
    warnings: Arc<Mutex<Vec<String>>>,
}

/// Locks a mutex and ignores poisoning, so that a panic in one call does not fail later calls.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Refuses to write what could not be read again.
pub(crate) fn check_readable(path: &ProjectPath, contents: &[u8]) -> Result<()> {
    if contents.len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(Code::TooLarge
            .error(format!("{path} would be over the limit of {limit} MiB, and not open again"))
            .hint("nothing was changed; split the work"));
    }
    let is_json = ["json", "jsonl", "meta"].contains(&path.extension().as_str());
    if is_json { json::check_depth(path, contents) } else { Ok(()) }
}

impl Project {
    pub fn open(root: &Path) -> Result<Self> {
        let dir = Dir::open_ambient_dir(root, cap_std::ambient_authority()).map_err(|cause| {
            Code::NotFound
                .error(format!("cannot open the project folder {}: {cause}", root.display()))
                .hint("name an existing folder with --project, or make one with `playcrew init`")
        })?;
        let (in_memory, reads, warnings) = Default::default();
        Ok(Self { root: root.into(), dir: dir.into(), in_memory, reads, warnings })
    }

    /// The folder as it was named, for messages.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn name(&self) -> String {
        let full = self.root.canonicalize().unwrap_or_else(|_| self.root.clone());
        full.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub(crate) fn in_memory(&self) -> MutexGuard<'_, Contents> {
        locked(&self.in_memory)
    }

    pub(crate) fn reads(&self) -> MutexGuard<'_, Option<Reads>> {
        locked(&self.reads)
    }

    /// Prints to standard error directly, since any command can run into a save conflict.
    pub(crate) fn warn(&self, text: String) {
        let text = text.replace(char::is_control, " ");
        _ = writeln!(std::io::stderr(), "warning: {text}");
        locked(&self.warnings).push(text);
    }

    /// The warnings since the last call, for a user who does not see standard error.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.warnings))
    }

    pub fn exists(&self, path: &str) -> bool {
        let exists = self.dir.exists(path);
        if let (false, Ok(path)) = (exists, ProjectPath::new(path)) {
            self.note_read(&path, None);
        }
        exists
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.dir.is_dir(path)
    }

    /// Returns `None` if there is no such file.
    pub fn read(&self, path: &ProjectPath) -> Result<Option<Vec<u8>>> {
        if let Some(in_memory) = self.in_memory().get(path) {
            return Ok(in_memory.clone());
        }
        self.read_from_disk(path).inspect(|contents| self.note_read(path, contents.as_deref()))
    }

    fn read_from_disk(&self, path: &ProjectPath) -> Result<Option<Vec<u8>>> {
        let failed = |cause| Error::io("read", path, cause);
        let about = match self.dir.metadata(path.as_str()) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            about => about.map_err(failed)?,
        };
        // Opening a pipe would wait for ever.
        if !about.is_file() {
            return Err(Code::InvalidFile.error(format!("{path} is not a plain file")));
        }
        if about.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Code::TooLarge.error(format!("{path} is over the limit of {limit} MiB")));
        }
        self.dir.read(path.as_str()).map(Some).map_err(failed)
    }

    pub fn read_text(&self, path: &ProjectPath) -> Result<Option<TextFile>> {
        self.read(path)?.map(|bytes| TextFile::decode(path, &bytes)).transpose()
    }

    /// The sorted paths of the files that end in `suffix`. Hidden folders, builds and links are left out,
    /// and so is whatever lies past the first 100,000 names.
    pub fn search(&self, suffix: &str) -> Vec<String> {
        let (mut found, mut folders, mut remaining) =
            (Vec::new(), VecDeque::from([String::new()]), 100_000usize);
        while let Some(folder) = folders.pop_front().filter(|_| remaining > 0) {
            let entries = self.dir.read_dir(format!("./{folder}")).into_iter().flatten().flatten();
            let mut entries: Vec<_> = entries
                .filter_map(|it| Some((it.file_name().into_string().ok()?, it.file_type().ok()?)))
                .collect();
            if !folder.is_empty() && entries.iter().any(|it| it.0 == BUILD_MANIFEST) {
                continue;
            }
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            remaining = remaining.saturating_sub(entries.len());
            for (name, kind) in entries.into_iter().filter(|(name, _)| !name.starts_with('.')) {
                if kind.is_dir() {
                    folders.push_back(format!("{folder}{name}/"));
                } else if kind.is_file() && name.ends_with(suffix) {
                    found.push(format!("{folder}{name}"));
                }
            }
        }
        found.sort();
        found
    }

    /// The sorted names in a folder that end in `suffix`, without it. Hidden ones are left out.
    pub fn list(&self, folder: &str, suffix: &str) -> Result<Vec<String>> {
        let failed = |cause| Error::io("list", folder, cause);
        let entries = match self.dir.read_dir(folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(failed)?,
        };
        let mut names = Vec::new();
        for entry in entries {
            let name = entry.map_err(failed)?.file_name().to_string_lossy().into_owned();
            names.extend(
                name.strip_suffix(suffix).filter(|_| !name.starts_with('.')).map(String::from),
            );
        }
        names.sort();
        Ok(names)
    }

    /// Remembers the version that the running change saw, so that its commit can detect a later save.
    fn note_read(&self, path: &ProjectPath, contents: Option<&[u8]>) {
        let mut reads = self.reads();
        if let Some(reads) = reads.as_mut().filter(|it| it.thread == thread::current().id())
            && !path.is_private()
        {
            reads.versions.entry(path.clone()).or_default().insert(contents.map(content_hash));
        }
    }
}

/// The folders outside a project that the user lets it read.
pub fn allowed_mounts() -> Vec<PathBuf> {
    let listed = std::env::var_os("PLAYCREW_MOUNTS").unwrap_or_default();
    std::env::split_paths(&listed).filter_map(|it| it.canonicalize().ok()).collect()
}

//! Identifies a file's contents by their hash, so that a change can tell if another program saved it.

use std::collections::{BTreeMap, BTreeSet};
use std::thread::ThreadId;

use crate::ProjectPath;

/// A file's hash, or `None` if there is no such file.
pub(crate) type Version = Option<String>;

/// The files that the running change has read.
pub(crate) struct Reads {
    pub thread: ThreadId,
    pub versions: Versions,
}

/// For each file, every version that was read.
pub(crate) type Versions = BTreeMap<ProjectPath, BTreeSet<Version>>;

pub(crate) fn has_changed(path: &ProjectPath, read: &Versions, now: &Version) -> bool {
    read.get(path).is_some_and(|seen| seen.iter().any(|it| it != now))
}

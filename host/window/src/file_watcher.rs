//! Notices when one of the files that a game was made from is saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const PERIOD: Duration = Duration::from_millis(250);

type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().and_then(|it| Some((it.len(), it.modified().ok()?)))
}

pub struct FileWatcher {
    stamps: BTreeMap<PathBuf, Stamp>,
    last_check: Instant,
}

impl FileWatcher {
    pub fn new() -> Self {
        Self { stamps: BTreeMap::new(), last_check: Instant::now() }
    }

    pub fn watch(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.stamps.entry(path).or_insert_with_key(|it| stamp(it));
        }
    }

    /// Whether a file has changed since this last returned true.
    pub fn has_changed(&mut self) -> bool {
        if self.last_check.elapsed() < PERIOD {
            return false;
        }
        self.last_check = Instant::now();
        let mut has_changed = false;
        for (path, old) in &mut self.stamps {
            let new = stamp(path);
            has_changed |= std::mem::replace(old, new) != new;
        }
        has_changed
    }
}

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
    looked: Instant,
}

impl FileWatcher {
    pub fn new() -> Self {
        Self { stamps: BTreeMap::new(), looked: Instant::now() }
    }

    pub fn watch(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        paths
            .into_iter()
            .for_each(|path| _ = self.stamps.entry(path).or_insert_with_key(|it| stamp(it)));
    }

    /// Since it last said so.
    pub fn has_changed(&mut self) -> bool {
        if self.looked.elapsed() < PERIOD {
            return false;
        }
        self.looked = Instant::now();
        let changed = self.stamps.iter_mut().filter_map(|(path, old)| {
            let new = stamp(path);
            (std::mem::replace(old, new) != new).then_some(())
        });
        changed.count() > 0
    }
}

//! Undo and redo for the game's files. It is on disk, so every process shares one stack.
//!
//! Each text file has a copy as the history last left it. When the two differ, another program has
//! saved the file, and the difference becomes an entry like any other.

mod change;

use std::collections::BTreeMap;

pub use change::Excerpt;
use change::{Change, Kind};
use playcrew_project::{
    Code, Error, Project, ProjectPath, Result, TextFile, Writes, content_hash, json,
};
use serde::{Deserialize, Serialize};

use crate::EntityId;

pub const FOLDER: &str = ".playcrew/history";
/// The actor of a change that another program made.
pub const OUTSIDE: &str = "outside";
const MAX_ENTRIES: usize = 200;
/// The most bytes that are kept of replaced binary files.
const MAX_BINARY_BYTES: u64 = 2 << 30;
const LISTED_ENTITIES: usize = 50;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    pub serial: u64,
    pub actor: String,
    /// `None` for the human.
    pub member: Option<String>,
    pub label: String,
    #[serde(default)]
    pub at: String,
    pub entities: Vec<EntityId>,
    /// The names of the first few of `entities`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    pub environment: bool,
    pub undone: bool,
    pub files: Vec<ProjectPath>,
    /// The size of the binary files that it replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

/// What an edit puts in a file.
pub enum Contents {
    Text(String),
    Binary(Vec<u8>),
    /// A file that an undo does not remove, unless earlier entries have edited it.
    Attached(Vec<u8>),
}

impl From<Contents> for Vec<u8> {
    fn from(contents: Contents) -> Self {
        match contents {
            Contents::Text(text) => text.into(),
            Contents::Binary(bytes) | Contents::Attached(bytes) => bytes,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Index {
    last_serial: u64,
    /// Oldest first. The undone ones are at the end.
    entries: Vec<Entry>,
    /// The hash of each text file as we last left it.
    left_as: BTreeMap<ProjectPath, Option<String>>,
}

/// By path; `None` is a file that does not exist.
type Files = BTreeMap<ProjectPath, Option<Vec<u8>>>;

/// The undo stack. Changes stay in memory until [`save`](Self::save).
pub struct History<'a> {
    project: &'a Project,
    index: Index,
    /// Pending writes to game files and history files. Reads see these before the disk.
    unsaved: Files,
}

fn path_of(name: impl std::fmt::Display) -> Result<ProjectPath> {
    ProjectPath::new(format!("{FOLDER}/{name}.json"))
}

fn copy_of(path: &ProjectPath) -> Result<ProjectPath> {
    ProjectPath::new(format!("{FOLDER}/{}.copy", content_hash(path.as_str())))
}

fn other_version(serial: u64, place: usize) -> Result<ProjectPath> {
    ProjectPath::new(format!("{FOLDER}/{serial}-{place}.bin"))
}

fn damaged() -> Error {
    Code::InvalidFile.error("the undo history is damaged").hint(format!("delete {FOLDER}"))
}

impl<'a> History<'a> {
    /// Opens the history, and adds an entry dated `now` if other programs have changed its files.
    pub fn open(project: &'a Project, now: &str) -> Result<Self> {
        let stored = project.read_text(&path_of("index")?)?.map(|file| file.parse()).transpose();
        let index = stored
            .map_err(|error| error.hint(format!("delete {FOLDER} to start a new history")))?
            .unwrap_or_default();
        let mut history = Self { project, index, unsaved: Files::new() };
        history.record_outside_changes(now).map(|()| history)
    }

    /// Oldest first. The undone ones are at the end.
    pub fn entries(&self) -> &[Entry] {
        &self.index.entries
    }

    /// The entry that the next undo (if `backward`) or redo would apply.
    pub fn next(&self, backward: bool) -> Option<&Entry> {
        let done = self.entries().partition_point(|it| !it.undone);
        self.entries().get(done.checked_sub(backward.into())?)
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    pub fn save(self, writes: &mut Writes) -> Result<()> {
        if !self.is_saved() {
            writes.put(path_of("index")?, json::to_value(&self.index).to_string());
        }
        for (path, contents) in self.unsaved {
            match contents {
                Some(contents) => writes.put(path, contents),
                None => writes.remove(path),
            }
        }
        Ok(())
    }

    fn read(&self, path: &ProjectPath) -> Result<Option<Vec<u8>>> {
        self.unsaved.get(path).cloned().map_or_else(|| self.project.read(path), Ok)
    }

    fn text(&self, path: &ProjectPath) -> Result<Option<String>> {
        self.read(path)?.map(|bytes| TextFile::decode(path, &bytes).map(|it| it.text)).transpose()
    }

    fn set_text(&mut self, path: &ProjectPath, text: Option<String>) -> Result<()> {
        self.unsaved.insert(path.clone(), text.clone().map(Into::into));
        self.note_text(path, text)
    }

    fn note_text(&mut self, path: &ProjectPath, text: Option<String>) -> Result<()> {
        self.index.left_as.insert(path.clone(), text.as_ref().map(content_hash));
        self.unsaved.insert(copy_of(path)?, text.map(Into::into));
        Ok(())
    }

    fn record_outside_changes(&mut self, now: &str) -> Result<()> {
        let (mut changed, mut before) = (Vec::new(), Files::new());
        for (path, hash) in self.index.left_as.clone() {
            // Skip a file that is not valid text. It is checked again on the next call.
            let Ok(text) = self.text(&path) else { continue };
            let copy = copy_of(&path)?;
            if text.as_ref().map(content_hash) != hash {
                let old = self.text(&copy)?;
                let change = if old.as_ref().map(content_hash) == hash {
                    before.insert(path.clone(), old.clone().map(Into::into));
                    Change::between(old.as_deref(), text.as_deref())
                } else {
                    Change::of(Kind::Unknown)
                };
                changed.push((path, change, text));
            } else if text.is_some() && !self.project.exists(copy.as_str()) {
                // Histories from release 0.1.0 have no copies.
                self.note_text(&path, text)?;
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        if before.len() == changed.len() {
            // The undone entries apply to the files as they were before the outside change.
            self.unsaved.extend(before.clone());
            self.preserve_undone_entries(now)?;
            self.unsaved.retain(|path, _| !before.contains_key(path));
        }
        let mut changes = Vec::new();
        for (path, change, text) in changed {
            self.note_text(&path, text)?;
            changes.push((path, change));
        }
        let entry = Entry { actor: OUTSIDE.into(), at: now.into(), ..Entry::default() };
        self.push(Entry { label: "changed outside".into(), ..entry }, changes)
    }

    /// A new entry would drop the undone ones. To keep them, this redoes them and records their
    /// undoing as a new entry.
    fn preserve_undone_entries(&mut self, now: &str) -> Result<()> {
        let mut redone = Self { index: self.index.clone(), unsaved: self.unsaved.clone(), ..*self };
        let mut files = BTreeMap::new();
        for entry in redone.undo_or_redo(false, MAX_ENTRIES + 1, None)? {
            for (path, change) in entry.files.iter().zip(self.changes(&entry)?) {
                files.insert(path.clone(), (change.kind, self.read(path)?));
            }
        }
        let paths = Vec::from_iter(files.keys().cloned());
        // The entry belongs to no member, since undoing it would redo the edits of others.
        let entry = Entry { actor: "user".into(), at: now.into(), ..Entry::default() };
        redone.apply(Entry { label: "undo".into(), ..entry }, files)?;
        // The game's files end as they began, so they need no writing.
        redone.unsaved.retain(|path, _| !paths.contains(path) || self.unsaved.contains_key(path));
        *self = redone;
        Ok(())
    }

    /// Writes the files that differ, as one step that can be undone.
    pub fn record(
        project: &Project,
        entry: Entry,
        files: impl IntoIterator<Item = (ProjectPath, Contents)>,
        writes: &mut Writes,
    ) -> Result<()> {
        let mut history = History::open(project, &entry.at)?;
        // An undone outside edit may exist nowhere else, so it must not be dropped.
        if history.entries().iter().any(|it| it.undone && it.actor == OUTSIDE) {
            history.preserve_undone_entries(&entry.at)?;
        }
        let mut recorded = BTreeMap::new();
        for (path, contents) in files {
            let kind = match contents {
                Contents::Binary(_) => Kind::Binary,
                Contents::Attached(_) if !history.has(&path) => {
                    writes.put(path, contents);
                    continue;
                }
                _ => Kind::Text,
            };
            recorded.insert(path, (kind, Some(contents.into())));
        }
        history.apply(entry, recorded)?;
        history.save(writes)
    }

    /// Whether an entry has edited this text file.
    pub fn has(&self, path: &ProjectPath) -> bool {
        self.index.left_as.contains_key(path)
    }

    /// Moves a text file's history to a new path, which must have none.
    pub fn rename(&mut self, from: &ProjectPath, to: &ProjectPath) -> Result<()> {
        if self.index.left_as.remove(from).is_some() {
            let paths = self.index.entries.iter_mut().flat_map(|it| &mut it.files);
            paths.filter(|it| *it == from).for_each(|it| *it = to.clone());
            self.unsaved.insert(copy_of(from)?, None);
            self.note_text(to, self.text(from)?)?;
        }
        Ok(())
    }

    fn apply(
        &mut self,
        mut entry: Entry,
        files: BTreeMap<ProjectPath, (Kind, Option<Vec<u8>>)>,
    ) -> Result<()> {
        let mut changes = Vec::new();
        for (path, (kind, new)) in files {
            if kind == Kind::Text {
                let new =
                    new.map(|it| TextFile::decode(&path, &it).map(|it| it.text)).transpose()?;
                let old = self.text(&path)?;
                if old != new {
                    changes.push((path.clone(), Change::between(old.as_deref(), new.as_deref())));
                    self.set_text(&path, new)?;
                }
            } else if let Some(old) = Some(self.read(&path)?).filter(|old| *old != new) {
                *entry.bytes.get_or_insert(0) += old.as_ref().map_or(0, Vec::len) as u64;
                self.unsaved.insert(other_version(self.next_serial(), changes.len())?, old);
                self.unsaved.insert(path.clone(), new);
                changes.push((path, Change::of(Kind::Binary)));
            }
        }
        if changes.is_empty() { Ok(()) } else { self.push(entry, changes) }
    }

    fn next_serial(&self) -> u64 {
        self.index.last_serial.saturating_add(1)
    }

    fn push(&mut self, mut entry: Entry, changes: Vec<(ProjectPath, Change)>) -> Result<()> {
        let (serial, (files, changes)): (_, (_, Vec<_>)) =
            (self.next_serial(), changes.into_iter().unzip());
        entry.entities.truncate(LISTED_ENTITIES);
        self.unsaved.insert(path_of(serial)?, Some(json::to_value(changes).to_string().into()));
        let Index { last_serial, entries, left_as } = &mut self.index;
        *last_serial = serial;
        entries.push(Entry { serial, files, ..entry });

        let mut bytes = 0u64;
        let done = entries.iter().rev().filter(|it| !it.undone).take(MAX_ENTRIES);
        let fitting = done.take_while(|it| {
            bytes = bytes.saturating_add(it.bytes.unwrap_or(0));
            bytes <= MAX_BINARY_BYTES
        });
        let oldest = fitting.last().map_or(serial, |it| it.serial);
        for gone in entries.extract_if(.., |it| it.undone || it.serial < oldest) {
            self.unsaved.insert(path_of(gone.serial)?, None);
            for place in (0..gone.files.len()).filter(|_| gone.bytes.is_some()) {
                self.unsaved.insert(other_version(gone.serial, place)?, None);
            }
        }
        let is_unused = |path: &ProjectPath| entries.iter().all(|it| !it.files.contains(path));
        for (path, _) in left_as.extract_if(.., |path, _| is_unused(path)) {
            self.unsaved.insert(copy_of(&path)?, None);
        }
        Ok(())
    }

    fn changes(&self, entry: &Entry) -> Result<Vec<Change>> {
        let path = path_of(entry.serial)?;
        TextFile::decode(&path, &self.read(&path)?.ok_or_else(damaged)?)?.parse()
    }

    /// Undoes or redoes up to `steps` edits, and returns them. A `member` may touch only its own.
    pub fn undo_or_redo(
        &mut self,
        backward: bool,
        steps: usize,
        member: Option<&str>,
    ) -> Result<Vec<Entry>> {
        let mut moved = Vec::new();
        while let Some(entry) = self.next(backward).filter(|_| moved.len() < steps).cloned() {
            if let Some(member) = member.filter(|member| entry.member.as_deref() != Some(member)) {
                let Entry { label, actor, .. } = &entry;
                return Err(Code::PermissionDenied
                    .error(format!("`{label}` is an edit by {actor}, not by {member}"))
                    .hint("a member undoes only its own edits; make a new edit instead"));
            }
            for (place, (path, change)) in entry.files.iter().zip(self.changes(&entry)?).enumerate()
            {
                path.check_is_game_file()?;
                match change.kind {
                    Kind::Text => {
                        let text = change.apply(self.text(path)?, backward).ok_or_else(damaged)?;
                        self.set_text(path, text)?;
                    }
                    Kind::Binary => {
                        let other = other_version(entry.serial, place)?;
                        let swapped =
                            [(path.clone(), self.read(&other)?), (other, self.read(path)?)];
                        self.unsaved.extend(swapped);
                    }
                    Kind::Unknown => {
                        return Err(Code::InvalidState
                            .error(format!("{path} was changed outside before a copy was kept"))
                            .hint("that change and the edits before it cannot be undone"));
                    }
                }
            }
            let own = self.index.entries.iter_mut().filter(|it| it.serial == entry.serial);
            own.for_each(|it| it.undone = backward);
            moved.push(entry);
        }
        Ok(moved)
    }
}

impl Entry {
    /// Returns an excerpt for each of the entry's files.
    pub fn excerpts(&self, project: &Project) -> Result<Vec<Excerpt>> {
        #[derive(Deserialize)]
        struct Shown {
            #[serde(default)]
            excerpt: Excerpt,
        }
        let file = project.read_text(&path_of(self.serial)?)?;
        let all: Option<Vec<Shown>> = file.map(|it| it.parse()).transpose()?;
        Ok(all.into_iter().flatten().map(|it| it.excerpt).collect())
    }
}

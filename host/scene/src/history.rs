//! Undo and redo for the game's text files. It is on disk, so every process shares one stack.

use std::collections::BTreeMap;

use playcrew_project::{Code, Project, ProjectPath, Result, Writes, content_hash, json, shorten};
use serde::{Deserialize, Serialize};

use crate::EntityId;

pub const FOLDER: &str = ".playcrew/history";
const KEPT: usize = 200;
const LISTED_ENTITIES: usize = 50;
const EXCERPT_BYTES: usize = 600;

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
    /// Of the first few of those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    pub environment: bool,
    pub undone: bool,
    pub files: Vec<ProjectPath>,
}

/// The one stretch of a file that an edit replaced. A side is `None` if the file did not exist.
#[derive(Serialize, Deserialize)]
struct Splice {
    at: usize,
    old: Option<String>,
    new: Option<String>,
    #[serde(default)]
    excerpt: Excerpt,
}

/// The first of the lines that an edit replaced, and of those that it put there.
#[derive(Default, Serialize, Deserialize)]
pub struct Excerpt {
    pub old: String,
    pub new: String,
}

impl Splice {
    fn between(old: Option<&str>, new: &str) -> Self {
        let (existed, old) = (old.is_some(), old.unwrap_or_default());
        let same = |(a, b): (char, char)| (a == b).then_some(a.len_utf8());
        let at = old.chars().zip(new.chars()).map_while(same).sum();
        let tail: usize =
            old[at..].chars().rev().zip(new[at..].chars().rev()).map_while(same).sum();
        let lines = |text: &str| {
            let (start, end) = (text[..at].rfind('\n').map_or(0, |it| it + 1), text.len() - tail);
            let end = text[end..].find('\n').map_or(text.len(), |it| end + it);
            shorten(&text[start..end], EXCERPT_BYTES).to_owned()
        };
        let excerpt = Excerpt { old: lines(old), new: lines(new) };
        let [old, new] = [old, new].map(|text| Some(text[at..text.len() - tail].into()));
        Self { at, old: old.filter(|_| existed), new, excerpt }
    }

    /// `None` if it does not fit the text.
    fn apply(self, text: Option<String>, backward: bool) -> Option<Option<String>> {
        let (from, to) = if backward { (self.new, self.old) } else { (self.old, self.new) };
        let (text, from) = (text.unwrap_or_default(), from.unwrap_or_default());
        let (head, tail) = text.split_at_checked(self.at)?;
        let tail = tail.strip_prefix(&from)?;
        Some(to.map(|to| [head, &to, tail].concat()))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    last_serial: u64,
    /// Oldest first. The undone ones are at the end.
    pub entries: Vec<Entry>,
    /// The hash of each file as we last left it.
    left_as: BTreeMap<ProjectPath, Option<String>>,
}

fn path_of(name: impl std::fmt::Display) -> Result<ProjectPath> {
    ProjectPath::new(format!("{FOLDER}/{name}.json"))
}

fn text(project: &Project, path: &ProjectPath) -> Result<Option<String>> {
    Ok(project.read_text(path)?.map(|file| file.text))
}

impl Entry {
    /// One for each of its files.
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

impl History {
    pub fn load(project: &Project) -> Result<Self> {
        let stored = project.read_text(&path_of("index")?)?.map(|file| file.parse()).transpose();
        Ok(stored
            .map_err(|error| error.hint(format!("delete {FOLDER} to start a new history")))?
            .unwrap_or_default())
    }

    /// Forgets every edit if one of their files has been changed by something else, and names it.
    pub fn drop_if_stale(
        &mut self,
        project: &Project,
        writes: &mut Writes,
    ) -> Result<Option<ProjectPath>> {
        let is_stale = |(path, hash): &(&ProjectPath, &Option<String>)| {
            text(project, path).ok().flatten().map(content_hash) != **hash
        };
        let stale = self.left_as.iter().find(is_stale).map(|(path, _)| path.clone());
        if stale.is_some() {
            self.clear(writes)?;
        }
        Ok(stale)
    }

    /// The edit that an undo, or else a redo, would take first.
    pub fn next(&self, backward: bool) -> Option<&Entry> {
        let done = self.entries.partition_point(|it| !it.undone);
        self.entries.get(done.checked_sub(backward.into())?)
    }

    pub fn clear(&mut self, writes: &mut Writes) -> Result<()> {
        self.keep(|_| false, writes)
    }

    fn keep(&mut self, is_kept: impl Fn(&Entry) -> bool, writes: &mut Writes) -> Result<()> {
        for gone in self.entries.extract_if(.., |entry| !is_kept(entry)) {
            writes.remove(path_of(gone.serial)?);
        }
        self.left_as.retain(|path, _| self.entries.iter().any(|entry| entry.files.contains(path)));
        writes.put(path_of("index")?, json::to_value(&self).to_string());
        Ok(())
    }

    /// Writes the files that differ, as one step that can be undone.
    pub fn record(
        project: &Project,
        mut entry: Entry,
        files: BTreeMap<ProjectPath, String>,
        writes: &mut Writes,
    ) -> Result<()> {
        let (mut history, mut splices) = (Self::load(project)?, Vec::new());
        history.drop_if_stale(project, writes)?;
        for (path, new) in files {
            let old = text(project, &path)?;
            if old.as_ref() != Some(&new) {
                splices.push(Splice::between(old.as_deref(), &new));
                history.left_as.insert(path.clone(), Some(content_hash(&new)));
                entry.files.push(path.clone());
                writes.put(path, new);
            }
        }
        if splices.is_empty() {
            return Ok(());
        }
        history.last_serial = history.last_serial.saturating_add(1);
        entry.entities.truncate(LISTED_ENTITIES);
        writes.put(path_of(history.last_serial)?, json::to_value(splices).to_string());
        history.entries.push(Entry { serial: history.last_serial, ..entry });
        let oldest =
            history.entries.iter().filter(|it| !it.undone).nth_back(KEPT).map_or(0, |it| it.serial);
        history.keep(|it| !it.undone && it.serial > oldest, writes)
    }

    /// Undoes or redoes up to `steps` edits, and returns them. A `member` may touch only its own.
    pub fn travel(
        &mut self,
        project: &Project,
        backward: bool,
        steps: usize,
        member: Option<&str>,
        writes: &mut Writes,
    ) -> Result<Vec<Entry>> {
        let (mut texts, mut moved) = (BTreeMap::new(), Vec::new());
        for _ in 0..steps {
            let next = self.next(backward).map(|it| it.serial);
            let next = self.entries.iter_mut().find(|it| Some(it.serial) == next);
            let Some(entry) = next else { break };
            if let Some(member) = member.filter(|member| entry.member.as_deref() != Some(member)) {
                let error = Code::PermissionDenied.error(format!(
                    "`{}` is an edit by {}, not by {member}",
                    entry.label, entry.actor
                ));
                return Err(
                    error.hint("a member undoes only its own edits; make a new edit instead")
                );
            }
            let damaged = || {
                Code::InvalidFile
                    .error("the undo history is damaged")
                    .hint(format!("delete {FOLDER}"))
            };
            let splices: Vec<Splice> =
                project.read_text(&path_of(entry.serial)?)?.ok_or_else(damaged)?.parse()?;
            for (path, splice) in entry.files.iter().zip(splices) {
                path.check_is_game_file()?;
                let current = texts.remove(path).map_or_else(|| text(project, path), Ok)?;
                texts.insert(path.clone(), splice.apply(current, backward).ok_or_else(damaged)?);
            }
            entry.undone = backward;
            moved.push(entry.clone());
        }
        for (path, text) in texts {
            self.left_as.insert(path.clone(), text.as_ref().map(content_hash));
            match text {
                Some(text) => writes.put(path, text),
                None => writes.remove(path),
            }
        }
        self.keep(|_| true, writes).map(|()| moved)
    }
}

#[cfg(test)]
mod tests {
    use super::Splice;

    #[test]
    fn a_splice_goes_both_ways() {
        for (old, new) in [("aéa", "aèa"), ("aa", "aaa"), ("abab", "ab"), ("", "x")] {
            let splice = || Splice::between(Some(old), new);
            assert_eq!(splice().apply(Some(old.into()), false), Some(Some(new.into())));
            assert_eq!(splice().apply(Some(new.into()), true), Some(Some(old.into())));
        }
    }
}

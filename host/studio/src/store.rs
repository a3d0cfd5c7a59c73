//! Loads the studio's files, and saves the ones that a change altered.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use jiff::Timestamp;
use playcrew_project::{Code, Project, ProjectPath, Result, TextFile, Writes, json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::board::Board;
use crate::decisions::Decision;
use crate::feedback::Feedback;
use crate::loops::Loop;
use crate::roster::{self, Profile, Roster};
use crate::usage::Ledger;
use crate::{Actor, Note, Object};

pub(crate) struct Format {
    pub name: &'static str,
    pub version: u32,
}

const BOARD: (&str, Format) = ("studio/board.json", Format { name: "skywalker.board", version: 1 });
const FEEDBACK: (&str, Format) =
    ("studio/feedback.json", Format { name: "skywalker.feedback", version: 1 });
const DECISIONS: (&str, Format) =
    ("studio/decisions.json", Format { name: "skywalker.decisions", version: 1 });
const USAGE: (&str, Format) = ("studio/usage.json", Format { name: "skywalker.usage", version: 1 });

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Heading {
    format: Option<String>,
    version: Option<u32>,
}

impl Format {
    pub fn read<T: DeserializeOwned>(
        &self,
        project: &Project,
        path: &ProjectPath,
    ) -> Result<Option<T>> {
        let Some(file) = project.read_text(path)? else { return Ok(None) };
        let Heading { format, version } = file.parse()?;
        if let Some(other) = format.filter(|name| name != self.name) {
            return Err(Code::InvalidFile
                .error(format!("this is a `{other}` file, not a `{}`", self.name))
                .at(file.place(&["format"])));
        }
        if let Some(newer) = version.filter(|version| *version > self.version) {
            let error = Code::InvalidFile.error(format!(
                "this is version {newer} of the format, and we read up to {}",
                self.version
            ));
            return Err(error.at(file.place(&["version"])).hint("use a newer playcrew"));
        }
        file.parse().map(Some)
    }

    /// The heading is written anew, so it is not kept among a file's unknown keys.
    pub fn strip(unknown: &mut Object) {
        unknown.retain(|key, _| key != "format" && key != "version");
    }

    pub fn document<'a, T: Serialize>(&self, body: &'a T) -> Document<'a, T> {
        Document { format: self.name, version: self.version, body }
    }
}

#[derive(Serialize)]
pub(crate) struct Document<'a, T> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    body: &'a T,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Items<T> {
    #[serde(default = "Vec::new")]
    pub items: Vec<T>,
    #[serde(flatten)]
    unknown: Object,
}

impl<T> Default for Items<T> {
    fn default() -> Self {
        Self { items: Vec::new(), unknown: Object::new() }
    }
}

/// Everything but messages and playtests, which are read when they are wanted.
#[derive(Clone)]
pub struct Records {
    pub roster: Roster,
    pub board: Board,
    pub feedback: Items<Feedback>,
    pub decisions: Items<Decision>,
    pub loops: BTreeMap<String, Loop>,
    pub ledger: Ledger,
}

fn read_or_empty<T: DeserializeOwned + Default>(
    project: &Project,
    (path, format): (&str, Format),
    unknown: fn(&mut T) -> &mut Object,
) -> Result<T> {
    let mut contents = format.read(project, &ProjectPath::new(path)?)?.unwrap_or_default();
    Format::strip(unknown(&mut contents));
    Ok(contents)
}

/// Fails if the record would not read again as a `Read`.
fn write<Read: DeserializeOwned>(
    writes: &mut Writes,
    path: ProjectPath,
    record: impl Serialize,
) -> Result<()> {
    let file = TextFile { name: path.to_string(), text: json::pretty(record) };
    json::check_depth(&path, file.text.as_bytes())?;
    file.parse::<Read>().map_err(|it| it.at("nothing was changed, since this would not open"))?;
    writes.put_record(path, file.text);
    Ok(())
}

fn write_if_changed<T: Serialize + DeserializeOwned + PartialEq>(
    writes: &mut Writes,
    (path, format): (&str, Format),
    old: &T,
    new: &T,
) -> Result<()> {
    if old != new {
        write::<T>(writes, ProjectPath::new(path)?, format.document(new))?;
    }
    Ok(())
}

pub(crate) fn check_unique<I: Copy + Eq + Hash + Display>(
    path: &str,
    mut ids: impl Iterator<Item = I>,
) -> Result<()> {
    let mut seen = HashSet::new();
    ids.find(|id| !seen.insert(*id)).map_or(Ok(()), |id| {
        Err(Code::Conflict
            .error(format!("{path}: two records have the id {id}, as a git merge can leave them"))
            .hint("run `playcrew studio repair`"))
    })
}

impl Ledger {
    pub(crate) fn load(project: &Project) -> Result<Self> {
        read_or_empty(project, USAGE, |it: &mut Self| &mut it.unknown)
    }

    pub(crate) fn save(&self, old: &Self, writes: &mut Writes) -> Result<()> {
        write_if_changed(writes, USAGE, old, self)
    }
}

impl Records {
    /// For a reader who should not hold the project's lock while it works.
    pub fn read(project: &Project) -> Result<Self> {
        project.view(|| Self::load(project))
    }

    fn load(project: &Project) -> Result<Self> {
        let records = Self {
            roster: Roster::load(project)?,
            board: read_or_empty(project, BOARD, |it: &mut Board| &mut it.unknown)?,
            feedback: read_or_empty(project, FEEDBACK, |it: &mut Items<_>| &mut it.unknown)?,
            decisions: read_or_empty(project, DECISIONS, |it: &mut Items<_>| &mut it.unknown)?,
            loops: Loop::load_all(project)?,
            ledger: Ledger::load(project)?,
        };
        check_unique(BOARD.0, records.board.tasks.iter().map(|it| it.id))?;
        check_unique(FEEDBACK.0, records.feedback.items.iter().map(|it| it.id))?;
        check_unique(DECISIONS.0, records.decisions.items.iter().map(|it| it.id))?;
        Ok(records)
    }

    fn save(&self, old: &Self, project: &Project, writes: &mut Writes) -> Result<()> {
        let is_unwritten = !project.exists(roster::FOLDER);
        for agent in self
            .roster
            .members()
            .iter()
            .filter(|it| is_unwritten || !old.roster.members().contains(it))
        {
            write::<Profile>(writes, agent.path()?, roster::FORMAT.document(agent))?;
        }
        for gone in old
            .roster
            .members()
            .iter()
            .filter(|it| self.roster.members().iter().all(|kept| kept.id != it.id))
        {
            writes.remove(gone.path()?);
        }
        for (name, changed) in
            self.loops.iter().filter(|(name, it)| old.loops.get(*name) != Some(it))
        {
            writes.put_record(Loop::path(name)?, json::pretty(changed.document()));
        }
        for gone in old.loops.keys().filter(|name| !self.loops.contains_key(*name)) {
            writes.remove(Loop::path(gone)?);
        }
        write_if_changed(writes, BOARD, &old.board, &self.board)?;
        write_if_changed(writes, FEEDBACK, &old.feedback, &self.feedback)?;
        write_if_changed(writes, DECISIONS, &old.decisions, &self.decisions)?;
        self.ledger.save(&old.ledger, writes)
    }
}

/// The studio as one actor sees it at one moment.
pub struct Studio<'a> {
    pub project: &'a Project,
    pub actor: Actor,
    pub(crate) time: Timestamp,
    /// Files other than the records'.
    pub(crate) writes: Writes,
    records: Records,
}

impl<'a> Studio<'a> {
    fn load(project: &'a Project, actor: &Actor) -> Result<Self> {
        Ok(Self {
            project,
            actor: actor.clone(),
            time: Timestamp::now(),
            writes: Writes::default(),
            records: Records::load(project)?,
        })
    }

    pub fn view<T>(
        project: &'a Project,
        actor: &Actor,
        read: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        project.view(|| read(&Self::load(project, actor)?))
    }

    /// Saves all that `edit` did or, if it fails, nothing.
    pub fn change<T>(
        project: &'a Project,
        actor: &Actor,
        edit: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        project.change(|writes| {
            let mut studio = Self::load(project, actor)?;
            let old = studio.records.clone();
            let outcome = edit(&mut studio)?;
            *writes = studio.writes;
            studio.records.save(&old, project, writes)?;
            Ok(outcome)
        })
    }

    /// Has a file that is none of the studio's saved with this change.
    pub fn also_write(&mut self, path: ProjectPath, contents: String) {
        self.writes.put(path, contents);
    }

    pub(crate) fn now(&self) -> String {
        stamp(self.time)
    }

    pub(crate) fn note(&self, text: impl Into<String>) -> Note {
        Note {
            by: self.actor.name().into(),
            at: self.now(),
            text: text.into(),
            unknown: Object::new(),
        }
    }

    /// Credits part of a change to something else, such as a bot or a loop.
    pub(crate) fn on_behalf_of<T>(
        &mut self,
        origin: String,
        edit: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let caller = std::mem::replace(&mut self.actor, Actor::human(origin));
        let outcome = edit(self);
        self.actor = caller;
        outcome
    }
}

/// The time, as records state it.
pub fn now() -> String {
    stamp(Timestamp::now())
}

pub(crate) fn stamp(time: Timestamp) -> String {
    format!("{time:.0}")
}

impl Deref for Studio<'_> {
    type Target = Records;

    fn deref(&self) -> &Records {
        &self.records
    }
}

impl DerefMut for Studio<'_> {
    fn deref_mut(&mut self) -> &mut Records {
        &mut self.records
    }
}

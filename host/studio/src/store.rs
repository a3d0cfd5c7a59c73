//! Loads the studio's files, and saves the ones that a change altered.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use jiff::Timestamp;
use playcrew_project::{Code, Project, ProjectPath, Result, Writes, json};
use serde::{Deserialize, Serialize};

use crate::agent::{self, Profile};
use crate::board::Board;
use crate::decisions::Decision;
use crate::feedback::Feedback;
use crate::format::{Format, read_or_empty, write, write_if_changed};
use crate::loops::Loop;
use crate::record::stamp;
use crate::roster::Roster;
use crate::usage::Ledger;
use crate::{Actor, Note, Object};

const BOARD: (&str, Format) = ("studio/board.json", Format { name: "skywalker.board", version: 1 });
const FEEDBACK: (&str, Format) =
    ("studio/feedback.json", Format { name: "skywalker.feedback", version: 1 });
const DECISIONS: (&str, Format) =
    ("studio/decisions.json", Format { name: "skywalker.decisions", version: 1 });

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

impl Records {
    /// Reads a copy, so that the caller does not hold the project's lock while it works.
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
        let has_no_roster_files = !project.exists(agent::FOLDER);
        for agent in self
            .roster
            .members()
            .iter()
            .filter(|it| has_no_roster_files || !old.roster.members().contains(it))
        {
            write::<Profile>(writes, agent.path()?, agent::FORMAT.document(agent))?;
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
    /// Writes to files other than those of the records.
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
            studio.log_changes_since(&old)?;
            *writes = studio.writes;
            studio.records.save(&old, project, writes)?;
            Ok(outcome)
        })
    }

    /// Saves another file, which is not one of the studio's, as part of this change.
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

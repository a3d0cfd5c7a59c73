//! A log of the changes to tasks and members, which their own records do not keep. Like the undo
//! history, it stays on this machine.

use std::collections::HashMap;

use playcrew_project::{Project, ProjectPath, Result, json, shorten};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{Note, Records, Studio, TaskId};

const FILE: &str = ".playcrew/activity.jsonl";
const MAX_CHANGES: usize = 1000;
const MAX_VALUE_BYTES: usize = 40;
/// A task's comments tell of these.
const UNLOGGED_KEYS: [&str; 4] = ["status", "comments", "links", "updated_at"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Task(TaskId),
    Member(String),
}

#[derive(Serialize, Deserialize)]
pub struct Change {
    pub subject: Subject,
    pub note: Note,
}

/// Oldest first.
pub fn load(project: &Project) -> Result<Vec<Change>> {
    let bytes = project.read(&ProjectPath::new(FILE)?)?.unwrap_or_default();
    let lines = bytes.split(|it| *it == b'\n');
    Ok(lines.filter_map(|it| serde_json::from_slice(it).ok()).collect())
}

/// Such as "Changed priority to high, description."
fn describe(old: impl Serialize, new: impl Serialize) -> Option<String> {
    let (old, new) = (json::to_value(old), json::to_value(new));
    let changed = new.as_object()?.iter();
    let changed =
        changed.filter(|(key, it)| old[key] != **it && !UNLOGGED_KEYS.contains(&key.as_str()));
    let words = |(key, value): (&String, &Json)| {
        let key = key.replace('_', " ");
        match value {
            Json::String(it) if it.is_empty() => format!("{key} to none"),
            Json::String(it) if shorten(it, MAX_VALUE_BYTES) == it => format!("{key} to {it}"),
            Json::Number(it) => format!("{key} to {it}"),
            _ => key,
        }
    };
    let all = Vec::from_iter(changed.map(words));
    (!all.is_empty()).then(|| format!("Changed {}.", all.join(", ")))
}

fn differences(old: &Records, new: &Records) -> Vec<(Subject, String)> {
    let tasks = HashMap::<_, _>::from_iter(old.board.tasks.iter().map(|it| (it.id, it)));
    let of_tasks = new.board.tasks.iter().filter_map(|task| {
        let was = tasks.get(&task.id).filter(|it| **it != task)?;
        Some((Subject::Task(task.id), describe(was, task)?))
    });
    let of_members = new.roster.members().iter().filter_map(|member| {
        let text = match old.roster.members().iter().find(|it| it.id == member.id) {
            Some(was) if was == member => return None,
            Some(was) => describe(was, member)?,
            None => "Added to the team.".into(),
        };
        Some((Subject::Member(member.id.clone()), text))
    });
    let has_left = |id: &&String| new.roster.members().iter().all(|it| it.id != **id);
    let left = old.roster.members().iter().map(|it| &it.id).filter(has_left);
    let left = left.map(|id| (Subject::Member(id.clone()), "Removed from the team.".into()));
    of_tasks.chain(of_members).chain(left).collect()
}

impl Studio<'_> {
    pub(crate) fn log_changes_since(&mut self, old: &Records) -> Result<()> {
        let new = differences(old, self);
        if new.is_empty() {
            return Ok(());
        }
        let mut all = load(self.project)?;
        all.extend(
            new.into_iter().map(|(subject, text)| Change { subject, note: self.note(text) }),
        );
        let kept = &all[all.len().saturating_sub(MAX_CHANGES)..];
        let lines = kept.iter().map(|it| format!("{}\n", json::to_value(it)));
        self.writes.put(ProjectPath::new(FILE)?, String::from_iter(lines));
        Ok(())
    }
}

//! Tells apart records with one id, when a merge was settled by keeping both sides.
//!
//! Such a merge leaves our records first and theirs after, so a list's other side begins where
//! an id first repeats. In a list where none does, a record's side is judged by what cites it
//! back, and else by the time.

use std::collections::{BTreeSet, HashMap, HashSet};

use playcrew_project::{Project, ProjectPath, Result};
use serde_json::Value as Json;

use super::renumbering::{Id, format_id, id_of, ids_in, rewrite, take_next};
use super::{Contents, LISTS, Repairs, Side};

/// The files that hold records, as they are on disk.
pub(super) fn load(project: &Project) -> Result<Side> {
    let mut side = Side::default();
    for (file, _) in LISTS {
        let path = ProjectPath::new(file)?;
        let contents =
            project.read(&path)?.map(|bytes| Contents::read(&path, bytes)).transpose()?;
        side.0.extend(contents.map(|contents| (path, contents)));
    }
    Ok(side)
}

pub(super) fn has_duplicates(side: &Side) -> bool {
    let mut seen = HashSet::new();
    !LISTS.iter().flat_map(|list| side.list(*list)).filter_map(id_of).all(|id| seen.insert(id))
}

struct Record<'a> {
    json: &'a Json,
    old: Id,
    new: Id,
    /// 0 is ours. `None` when its place in the list does not tell.
    side: Option<usize>,
}

impl Record<'_> {
    fn time(&self) -> &str {
        self.json["created_at"].as_str().or(self.json["at"].as_str()).unwrap_or_default()
    }

    fn cites(&self, id: Id) -> bool {
        ids_in(&self.json.to_string()).any(|cited| cited == id)
    }
}

fn records_of(list: &[Json]) -> Vec<Record<'_>> {
    let mut records: Vec<_> = list
        .iter()
        .filter_map(|json| id_of(json).map(|old| Record { json, old, new: old, side: None }))
        .collect();
    let (mut taken, mut copies) =
        (records.iter().map(|it| it.old).collect::<BTreeSet<_>>(), HashMap::new());
    let mut side = 0;
    for record in &mut records {
        let earlier = *copies.entry(record.old).and_modify(|count| *count += 1).or_insert(0);
        side = side.max(earlier);
        record.side = Some(side);
        if earlier > 0 {
            record.new = take_next(&mut taken, record.old.0);
        }
    }
    let shared = records.iter().position(|it| copies[&it.old] > 0).unwrap_or(records.len());
    records[..shared].iter_mut().for_each(|it| it.side = None);
    records
}

/// Picks which of the records that shared an id `from` refers to, and says whether that is certain.
fn resolve_citation<'a>(from: &Record, candidates: &[&'a Record<'a>]) -> (&'a Record<'a>, bool) {
    let citing_back: Vec<_> = candidates.iter().copied().filter(|it| it.cites(from.old)).collect();
    let same_side = candidates.iter().copied().find(|it| it.side == from.side);
    let latest_before = || {
        candidates
            .iter()
            .rev()
            .copied()
            .filter(|it| it.time() <= from.time())
            .max_by_key(|it| it.time())
    };
    match (citing_back.as_slice(), same_side) {
        ([only], _) if from.side.is_none() => (only, true),
        (_, Some(same_side)) => (same_side, true),
        _ => (latest_before().unwrap_or(candidates[0]), false),
    }
}

pub(super) fn separate(
    mut files: Side,
    repairs: &mut Repairs,
) -> Vec<(ProjectPath, Option<Contents>)> {
    let original = files.clone();
    let lists = LISTS.map(|list| records_of(original.list(list)));
    let mut by_id = HashMap::<_, Vec<_>>::new();
    for record in lists.iter().flatten() {
        by_id.entry(record.old).or_default().push(record);
    }
    by_id.retain(|_, same| same.len() > 1);

    for ((file, pointer), records) in LISTS.iter().zip(&lists) {
        let Some((_, Contents::Json(document))) =
            files.0.iter_mut().find(|(path, _)| path.as_str() == *file)
        else {
            continue;
        };
        let stored = document
            .pointer_mut(pointer)
            .and_then(Json::as_array_mut)
            .into_iter()
            .flatten()
            .filter(|it| id_of(it).is_some());
        for (json, record) in stored.zip(records) {
            let mut mentions = HashMap::new();
            rewrite(json, &mut |id| {
                let (target, is_sure) = if id == record.old {
                    (record, true)
                } else {
                    resolve_citation(record, by_id.get(&id)?)
                };
                mentions.insert(id, (target.new, is_sure));
                Some(target.new)
            });
            // An older record may have been linked to both, as a feedback item's `tasks` can be.
            if let Some(tasks) = json
                .get_mut("tasks")
                .and_then(Json::as_array_mut)
                .filter(|_| record.side.is_none() && record.old.0 == 'F')
            {
                let linked = mentions
                    .keys()
                    .filter(|id| id.0 == 'T')
                    .flat_map(|id| &by_id[id])
                    .filter(|task| task.cites(record.old));
                let all: BTreeSet<_> = tasks
                    .iter()
                    .filter_map(Json::as_str)
                    .flat_map(ids_in)
                    .chain(linked.map(|task| task.new))
                    .collect();
                *tasks = all.into_iter().map(|id| format_id(id).into()).collect();
            }
            let guesses: BTreeSet<_> = mentions
                .into_iter()
                .filter(|(_, (_, is_sure))| !is_sure)
                .map(|(old, (new, _))| (old, new))
                .collect();
            let guess = |(old, new)| {
                format!(
                    "{} cites {}, which is taken to mean {}",
                    format_id(record.new),
                    format_id(old),
                    format_id(new)
                )
            };
            repairs.warnings.extend(guesses.into_iter().map(guess));
            if record.new != record.old {
                repairs.renumbered.push([format_id(record.old), format_id(record.new)]);
            }
        }
    }
    files.0.into_iter().map(|(path, contents)| (path, Some(contents))).collect()
}

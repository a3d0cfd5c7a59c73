//! Gives one side's records new ids, wherever that side cites them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use playcrew_project::{ProjectPath, Result};
use regex::{Captures, Regex};
use serde_json::Value as Json;

use super::{Contents, LISTS, Repairs, Side};

/// A letter and a number.
pub type Id = (char, u32);

static ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b([TFDMP])-([0-9]{1,9})\b").expect("the pattern is valid"));

fn parsed(found: &Captures) -> Id {
    (found[1].chars().next().unwrap_or_default(), found[2].parse().unwrap_or_default())
}

pub fn ids_in(text: &str) -> impl Iterator<Item = Id> {
    ID.captures_iter(text).map(|found| parsed(&found))
}

pub fn id_of(record: &Json) -> Option<Id> {
    ids_in(record["id"].as_str()?).next()
}

pub fn format_id((letter, number): Id) -> String {
    format!("{letter}-{number}")
}

/// The id after the highest of its letter, which is then taken too.
pub fn take_next(taken: &mut BTreeSet<Id>, letter: char) -> Id {
    let next = (
        letter,
        taken
            .range((letter, 0)..=(letter, u32::MAX))
            .next_back()
            .map_or(1, |(_, highest)| highest + 1),
    );
    taken.insert(next);
    next
}

fn rewritten(text: &str, new: &mut impl FnMut(Id) -> Option<Id>) -> String {
    ID.replace_all(text, |found: &Captures| new(parsed(found)).map_or(found[0].into(), format_id))
        .into_owned()
}

/// Rewrites the ids in every string, since comments and paths cite ids too.
pub fn rewrite(value: &mut Json, new: &mut impl FnMut(Id) -> Option<Id>) {
    match value {
        Json::String(text) => *text = rewritten(text, new),
        Json::Array(items) => items.iter_mut().for_each(|item| rewrite(item, new)),
        Json::Object(fields) => fields.values_mut().for_each(|field| rewrite(field, new)),
        _ => {}
    }
}

impl Side {
    /// Each record by its id. A playtest's is its report.
    fn records(&self) -> BTreeMap<Id, &Json> {
        let reports = self.0.iter().filter(|(path, _)| path.as_str().ends_with("/report.json"));
        let reports = reports.filter_map(|(path, contents)| match contents {
            Contents::Json(report) => Some((ids_in(path.folder()).next()?, report)),
            Contents::Other(_) => None,
        });
        LISTS
            .iter()
            .flat_map(|list| self.list(*list))
            .filter_map(|record| Some((id_of(record)?, record)))
            .chain(reports)
            .collect()
    }
}

/// Returns their side, renumbered so that none of its new ids is also new on ours.
pub(super) fn renumber_theirs(
    base: &Side,
    ours: &Side,
    theirs: Side,
    repairs: &mut Repairs,
) -> Result<Side> {
    let (old, own, incoming) = (base.records(), ours.records(), theirs.records());
    let mut taken: BTreeSet<_> = own.keys().chain(old.keys()).copied().collect();
    let added: Vec<_> = incoming
        .iter()
        .filter(|(id, record)| !old.contains_key(id) && own.get(id) != Some(record))
        .map(|(id, _)| *id)
        .collect();
    // If one new id of a kind collides, all new ids of that kind are renumbered, so that they keep
    // their order.
    let colliding: BTreeSet<_> =
        added.iter().filter(|id| own.contains_key(id)).map(|(letter, _)| *letter).collect();
    let new: BTreeMap<_, _> = added
        .into_iter()
        .filter(|id| colliding.contains(&id.0))
        .map(|id| (id, take_next(&mut taken, id.0)))
        .collect();
    repairs.renumbered.extend(new.iter().map(|(old, new)| [format_id(*old), format_id(*new)]));

    // Their new messages now come after ours, which their readers have not seen, so those readers'
    // cursors go back.
    let last_shared = old.keys().rfind(|id| id.0 == 'M').map(|id| format_id(*id));
    let rewind = |ledger: &mut Json| {
        if let Some(cursors) = ledger.get_mut("read_cursors").and_then(Json::as_object_mut) {
            let is_moved = |cursor: &Json| {
                cursor.as_str().into_iter().flat_map(ids_in).any(|id| new.contains_key(&id))
            };
            cursors.retain(|_, cursor| {
                !is_moved(cursor)
                    || last_shared.as_ref().map(|id| *cursor = id.as_str().into()).is_some()
            });
        }
    };
    let renumber = |(path, mut contents): (ProjectPath, Contents)| {
        let new = &mut |id| new.get(&id).copied();
        if let (Contents::Json(value), true) =
            (&mut contents.clone(), base.0.get(&path) != Some(&contents))
        {
            rewind(value);
            rewrite(value, new);
            contents = Contents::Json(value.take());
        }
        Ok((ProjectPath::new(rewritten(path.as_str(), new))?, contents))
    };
    theirs.0.into_iter().map(renumber).collect::<Result<_>>().map(Side)
}

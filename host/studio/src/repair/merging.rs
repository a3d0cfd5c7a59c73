//! A three-way merge of the studio's files, record by record and key by key.

use std::collections::HashMap;

use indexmap::IndexSet;
use playcrew_project::{ProjectPath, json};
use serde_json::Value as Json;

use super::renumbering::ids_in;
use super::{Contents, Side};

/// Numbers that each side adds to.
const COUNTS: [&str; 9] = [
    "occurrences",
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "requests",
    "tool_calls",
    "tool_errors",
    "cost_usd",
];
const TIMES: [&str; 2] = ["updated_at", "last_active"];
/// Values that are taken whole from one side, and never merged key by key.
const ATOMIC_KEYS: [&str; 6] =
    ["state", "stages", "evidence", "effect", "latest_metrics", "latest_playtest"];

/// `None` is a file to remove.
pub(super) fn merge(
    base: &Side,
    ours: &Side,
    theirs: &Side,
    warnings: &mut Vec<String>,
) -> Vec<(ProjectPath, Option<Contents>)> {
    let paths: IndexSet<_> =
        [ours, theirs, base].into_iter().flat_map(|side| side.0.keys()).collect();
    let file = |path: &ProjectPath| {
        let [base, ours, theirs] = [base, ours, theirs].map(|side| side.0.get(path));
        let merged = match (one_sided(base, ours, theirs), ours, theirs) {
            (Some(settled), ..) => settled.cloned(),
            (None, Some(Contents::Json(ours)), Some(Contents::Json(theirs))) => {
                let base = if let Some(Contents::Json(base)) = base { Some(base) } else { None };
                both_changed(base, ours, theirs, &format!("{path}:"), warnings).map(Contents::Json)
            }
            (None, ..) => {
                warnings.push(format!("{path}: both sides changed it, and one is kept"));
                ours.or(theirs).cloned()
            }
        };
        (path.clone(), merged)
    };
    paths.into_iter().map(file).collect()
}

/// The outcome, unless the two sides changed it in different ways.
fn one_sided<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn value(
    base: Option<&Json>,
    ours: Option<&Json>,
    theirs: Option<&Json>,
    place: &str,
    warnings: &mut Vec<String>,
) -> Option<Json> {
    // Two sides that add the same amount to a count have both added it.
    let is_counted = place.starts_with("studio/usage.json: agents")
        || COUNTS.iter().any(|key| place.ends_with(&format!(" {key}")));
    match (one_sided(base, ours, theirs), ours.zip(theirs)) {
        (Some(settled), _) if !is_counted || ours != theirs => settled.cloned(),
        (_, Some((ours, theirs))) => both_changed(base, ours, theirs, place, warnings),
        (_, None) => ours.or(theirs).cloned(),
    }
}

fn both_changed(
    base: Option<&Json>,
    ours: &Json,
    theirs: &Json,
    place: &str,
    warnings: &mut Vec<String>,
) -> Option<Json> {
    let key = place.rsplit(' ').next().unwrap_or_default();
    Some(match (ours, theirs) {
        (Json::Object(own), Json::Object(incoming)) if !ATOMIC_KEYS.contains(&key) => {
            let keys: IndexSet<_> = own.keys().chain(incoming.keys()).collect();
            let field = |key: &String| {
                Some((
                    key.clone(),
                    value(
                        base.and_then(|it| it.get(key)),
                        own.get(key),
                        incoming.get(key),
                        &format!("{place} {key}"),
                        warnings,
                    )?,
                ))
            };
            keys.into_iter().filter_map(field).collect()
        }
        (Json::Array(own), Json::Array(incoming)) if !ATOMIC_KEYS.contains(&key) => {
            let name =
                |item: &Json| item["id"].as_str().map_or_else(|| item.to_string(), String::from);
            let old = base.and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
            let names: IndexSet<_> = own.iter().chain(incoming).map(name).collect();
            let [old, own, incoming] = [old, own, incoming].map(|items| {
                items.iter().map(|item| (name(item), item)).collect::<HashMap<_, _>>()
            });
            let item = |name: String| {
                value(
                    old.get(&name).copied(),
                    own.get(&name).copied(),
                    incoming.get(&name).copied(),
                    &format!("{place} {name}"),
                    warnings,
                )
            };
            names.into_iter().filter_map(item).collect()
        }
        (Json::Number(own), Json::Number(incoming)) if COUNTS.contains(&key) => {
            let sum =
                own.as_f64()? + incoming.as_f64()? - base.and_then(Json::as_f64).unwrap_or(0.0);
            json::to_value(playcrew_results::Number(json::round(sum.max(0.0), 4)))
        }
        (Json::String(own), Json::String(incoming)) if TIMES.contains(&key) => {
            own.max(incoming).as_str().into()
        }
        // Keep the earlier cursor, since a message read twice does less harm than one never read.
        (Json::String(own), Json::String(incoming)) if place.contains(" read_cursors ") => {
            if ids_in(own).next() < ids_in(incoming).next() { ours } else { theirs }.clone()
        }
        _ => {
            if ours != theirs && !key.starts_with("latest_") {
                warnings.push(format!("{place} was changed on both sides, and ours is kept"));
            }
            ours.clone()
        }
    })
}

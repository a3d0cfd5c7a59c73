//! Literals, indexing and iteration, the methods that strings, lists and maps share, and those of
//! maps.

use std::ops::Range;

use super::Argument;
use crate::heap::{List, Map, Text};
use crate::meter::{Halted, Outcome};
use crate::value::{Value, View};

/// Converts an index to a position below `allowed`. Negative indices count back from `length`.
#[inline]
pub(super) fn position(index: Value, length: usize, allowed: usize) -> Outcome<usize> {
    let place =
        index.strict_number().map(|given| if given < 0.0 { given + length as f64 } else { given });
    match place {
        Some(place) if place >= 0.0 && place < allowed as f64 && place.trunc() == place => {
            Ok(place as usize)
        }
        _ => Err(no_position(index, length)),
    }
}

#[cold]
fn no_position(index: Value, length: usize) -> Halted {
    match index.strict_number() {
        Some(given) if given.fract() == 0.0 => {
            format!("index {given} is out of range: the length is {length}")
        }
        Some(given) => format!("an index is a whole number, not {given}"),
        None => format!("an index is a whole number, not {}", index.type_name()),
    }
    .into()
}

#[inline(always)]
fn key(index: Value) -> Outcome<&'static Text> {
    index
        .object()
        .ok_or_else(|| format!("a map's key is a string, not {}", index.type_name()).into())
}

#[inline]
fn item(container: Value, index: Value) -> Outcome {
    Ok(match container.view() {
        View::Map(map) => map.get(key(index)?).into(),
        View::List(list) => {
            list.items()[position(index, list.items().len(), list.items().len())?].get()
        }
        View::Text(text) => {
            let length = text.characters();
            position(index, length, length).and_then(|at| text.slice(at..at + 1))?.into()
        }
        _ => return Err(format!("{} cannot be indexed", container.type_name()).into()),
    })
}

fn bounds(from: f64, to: Option<f64>, length: usize) -> Range<usize> {
    let end = length as f64;
    let place =
        |bound: f64| (bound.floor() + if bound < 0.0 { end } else { 0.0 }).clamp(0.0, end) as usize;
    place(from)..place(to.unwrap_or(end)).max(place(from))
}

#[cold]
pub(super) fn no_method(receiver: Value, name: &str) -> Halted {
    format!("{} has no method `{name}`", receiver.type_name()).into()
}

fn keys(map: &Map) -> Outcome<&'static List> {
    List::of(map.pairs().map(|(key, _)| key.into()))
}

fn values(map: &Map) -> Outcome<&'static List> {
    List::of(map.pairs().map(|(_, value)| value))
}

fn items(container: Value) -> Outcome<&'static List> {
    match container.view() {
        View::List(list) => Ok(list),
        View::Map(map) => values(map),
        View::Text(text) => super::strings::texts(text.split_inclusive(|_| true)),
        _ => Err(super::wrong_argument("for", "a list, a map, a string or a range", container)),
    }
}

builtins! {
    fn do_new_list(room: f64) -> &'static List { List::with_capacity(room as usize)? }
    /// A literal starts as a copy of a constant that has its keys.
    fn do_new_map(keys: &Map) -> &'static Map { keys.copy_of_keys()? }
    fn do_with_item(list: &List, item: Value) -> &'static List { list.push(item).map(|()| list)? }
    fn do_with_entry(map: &Map, key: &Text, value: Value) -> &'static Map { map.insert(key, value).map(|()| map)? }

    fn do_index(container: Value, index: Value) -> Value { item(container, index)? }
    fn do_index_to_change(container: Value, index: Value) -> Value { item(container, index)?.inherit_sharing(container) }

    /// Returns the changed container.
    fn do_set_index(container: Value, index: Value, to: Value) -> Value {
        match container.view() {
            View::Map(map) => map.set(key(index)?, to)?.into(),
            View::List(list) => list.set(position(index, list.items().len(), list.items().len())?, to)?.into(),
            View::Text(_) => return Err("a string cannot be changed; build a new one".into()),
            _ => return Err(format!("{} cannot be indexed", container.type_name()).into()),
        }
    }

    /// Returns a value that can be changed in place, which is a copy if it was shared.
    fn do_own(it: Value) -> Value {
        match it.view() {
            View::List(list) => list.owned()?.into(),
            View::Map(map) => map.owned()?.into(),
            _ => it,
        }
    }

    /// What a `for` with one name walks.
    fn do_for_elements(container: Value) -> &'static List { container.object().map_or_else(|| items(container), keys)? }
    /// What the second name of a `for` walks.
    fn do_for_items(container: Value) -> &'static List { items(container)? }
    /// What the first name walks, or none if that is the index.
    fn do_for_keys(container: Value) -> Option<&'static List> { container.object().map(keys).transpose()? }

    fn method_is_empty(it: Value) -> bool {
        match it.view() {
            View::Text(_) | View::List(_) | View::Map(_) => !it.is_true(),
            _ => return Err(no_method(it, "is_empty")),
        }
    }

    fn method_contains(container: Value, sought: Value) -> bool {
        match (container.view(), sought.object::<Text>()) {
            (View::List(list), _) => list.position(sought)?.is_some(),
            (View::Map(map), Some(key)) => map.get(key).is_some(),
            (View::Text(text), Some(part)) => text.scanned()?.contains(part.scanned()?),
            (View::Map(_) | View::Text(_), None) => false,
            _ => return Err(no_method(container, "contains")),
        }
    }

    fn method_index_of(container: Value, sought: Value) -> f64 {
        let found = match (container.view(), sought.object::<Text>()) {
            (View::List(list), _) => list.position(sought)?,
            (View::Text(text), Some(part)) => text.scanned()?.find(part.scanned()?).map(|at| text[..at].chars().count()),
            (View::Text(_), None) => None,
            _ => return Err(no_method(container, "index_of")),
        };
        found.map_or(-1.0, |index| index as f64)
    }

    fn method_slice(container: Value, from: f64, to: Option<f64>) -> Value {
        match container.view() {
            View::Text(text) => text.slice(bounds(from, to, text.characters()))?.into(),
            View::List(list) => List::of(list.items()[bounds(from, to, list.items().len())].iter().map(|it| it.get()))?.into(),
            _ => return Err(no_method(container, "slice")),
        }
    }

    fn method_remove(container: Value, sought: Value) -> bool {
        match container.view() {
            View::List(list) => list.position(sought)?.map(|index| list.remove(index)).transpose()?.is_some(),
            View::Map(map) => sought.object().map_or(Ok(false), |key| map.remove(key))?,
            _ => return Err(no_method(container, "remove")),
        }
    }

    fn method_clear(container: Value) {
        match container.view() {
            View::List(list) => list.clear(),
            _ => <&Map>::read(container, "clear").map_err(|_| no_method(container, "clear"))?.clear(),
        }
    }

    fn method_keys(map: &Map) -> &'static List { keys(map)? }
    fn method_values(map: &Map) -> &'static List { values(map)? }
    fn method_has(map: &Map, key: &Text) -> bool { map.get(key).is_some() }
    fn method_get(map: &Map, key: &Text, default: Option<Value>) -> Value { Value::from(map.get(key).or(default)).shared() }
    fn method_set(map: &Map, key: &Text, value: Value) { map.insert(key, value)? }
}

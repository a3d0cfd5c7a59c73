//! Strings, lists and maps: literals, indexing, iteration and methods.

use std::ops::Range;

use wander_abi::Builtin::*;

use super::Call;
use super::operators::position;
use crate::heap::{Body, ENTRY_BYTES, Heap, ITEM_BYTES, charge, charge_bytes};
use crate::machine::{Halt, Outcome};
use crate::value::{Value, View};

impl Call<'_> {
    /// Argument 1 as a place among `length` items. Negatives count from the end.
    fn index(&self, heap: &Heap, length: usize, may_be_end: bool) -> Outcome<usize> {
        let View::Number(given) = heap.view(self.values[1]) else {
            return Err(self.wrong(heap, 1, "a whole number"));
        };
        let index = if given < 0.0 { given + length as f64 } else { given };
        if given.fract() != 0.0 || index < 0.0 || index >= (length + usize::from(may_be_end)) as f64
        {
            return Err(format!("there is no index {given} among {length} items").into());
        }
        Ok(index as usize)
    }

    fn slice(&self, heap: &Heap, length: usize) -> Outcome<Range<usize>> {
        let place = |bound: f64| {
            (bound.floor() + if bound < 0.0 { length as f64 } else { 0.0 })
                .clamp(0.0, length as f64) as usize
        };
        let (from, to) =
            (place(self.number(heap, 1)?), place(self.number_or(heap, 2, length as f64)?));
        Ok(from..to.max(from))
    }

    fn no_method(&self, receiver: View) -> Halt {
        format!("{} has no method `{}`", receiver.type_name(), self.builtin.name()).into()
    }
}

pub(super) fn syntax(heap: &mut Heap, call: Call) -> Outcome {
    match call.builtin {
        MakeList => return heap.add(Body::List(call.values.into())),
        MakeText => return Ok(heap.text(heap.join(call.values, "")?)),
        MakeMap => {
            let pairs = (0..call.values.len())
                .step_by(2)
                .map(|key| Ok((call.text(heap, key)?.into(), call.values[key + 1])));
            return heap.add(Body::Map(Box::new(pairs.collect::<Outcome<_>>()?)));
        }
        _ => {}
    }
    let holder = call.values[0];
    let item = match (call.builtin, heap.view(holder)) {
        (Size, View::List(items)) => items.len().into(),
        (Size, View::Map(map)) => map.len().into(),
        (Size, View::Text(_)) => call.text(heap, 0)?.chars().count().into(),
        (Size, _) => return Err(call.wrong(heap, 0, "a list, a map, a string or a range")),
        (KeyAt | ElementAt, View::Map(map)) => {
            let key =
                map.get_index(call.index(heap, map.len(), false)?).map(|(key, _)| key.clone());
            heap.add(Body::Text(key.unwrap_or_default()))?
        }
        (KeyAt, _) => call.values[1],
        (ItemAt, View::Map(map)) => map[call.index(heap, map.len(), false)?],
        (Index, View::Map(map)) => map.get(call.text(heap, 1)?).copied().unwrap_or(Value::NONE),
        (SetIndex, View::Map(_)) => return set_key(heap, call),
        (SetIndex, View::List(items)) => {
            let index = call.index(heap, items.len(), false)?;
            return edit_list(heap, holder, |items| items[index] = call.values[2])
                .map(|(list, ())| list);
        }
        (SetIndex, View::Text(_)) => {
            return Err("a string cannot be changed; build a new one".into());
        }
        (_, View::List(items)) => items[call.index(heap, items.len(), false)?],
        (_, View::Text(_)) => {
            let text = call.text(heap, 0)?;
            let index = call.index(heap, text.chars().count(), false)?;
            heap.text(text.chars().skip(index).take(1).collect::<String>())
        }
        (_, other) => return Err(format!("{} cannot be indexed", other.type_name()).into()),
    };
    Ok(heap.item_of(holder, item))
}

/// The arguments are a map, a key and a value. Returns the changed map.
pub(super) fn set_key(heap: &mut Heap, call: Call) -> Outcome {
    let key: Box<str> = call.text(heap, 1)?.into();
    let added = key.len() + ENTRY_BYTES;
    if let View::Map(map) = heap.view(call.values[0])
        && !map.contains_key(&key)
    {
        heap.grow(map.len() * ENTRY_BYTES + added, added)?;
    }
    let (changed, Body::Map(map)) = heap.edit(call.values[0])? else {
        unreachable!("the caller saw a map")
    };
    map.insert(key, call.values[2]);
    Ok(changed)
}

fn edit_list<T>(
    heap: &mut Heap,
    list: Value,
    change: impl FnOnce(&mut Vec<Value>) -> T,
) -> Outcome<(Value, T)> {
    let (changed, Body::List(items)) = heap.edit(list)? else {
        unreachable!("the caller saw a list")
    };
    Ok((changed, change(items)))
}

fn sorted(heap: &Heap, items: &[Value]) -> Outcome<Vec<Value>> {
    charge(items.len() * 4)?;
    let mut items = items.to_vec();
    let number =
        |item: &Value| if let View::Number(it) = heap.view(*item) { Some(it + 0.0) } else { None };
    let text = |item: &Value| if let View::Text(it) = heap.view(*item) { Some(it) } else { None };
    if items.iter().all(|item| number(item).is_some()) {
        items.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
    } else if items.iter().all(|item| text(item).is_some()) {
        items.iter().filter_map(text).try_for_each(|it| charge_bytes(it.len()))?;
        items.sort_by_key(text);
    } else {
        return Err("only a list of numbers or a list of strings can be sorted".into());
    }
    Ok(items)
}

pub(super) fn method(heap: &mut Heap, call: Call) -> Outcome {
    let index_or_minus_one = |index: Option<usize>| index.map_or((-1.0f64).into(), Value::from);
    let found = match (call.builtin, heap.view(call.values[0])) {
        (IsEmpty, View::Text(_) | View::List(_) | View::Map(_)) => {
            (!heap.is_true(call.values[0])).into()
        }
        (Contains, View::Text(_) | View::Map(_))
            if !matches!(heap.view(call.values[1]), View::Text(_)) =>
        {
            false.into()
        }
        (IndexOf, View::Text(_)) => {
            let text = call.text(heap, 0)?;
            index_or_minus_one(text.find(call.text(heap, 1)?).map(|at| text[..at].chars().count()))
        }
        (_, View::Text(_)) => return text_method(heap, call),
        (Contains, View::List(items)) => position(heap, items, call.values[1])?.is_some().into(),
        (IndexOf, View::List(items)) => index_or_minus_one(position(heap, items, call.values[1])?),
        (Slice, View::List(items)) => {
            return heap.list_of_shared(items[call.slice(heap, items.len())?].into());
        }
        (Sorted, View::List(items)) => return heap.list_of_shared(sorted(heap, items)?),
        (First, View::List(items)) => items.first().copied().unwrap_or(Value::NONE),
        (Last, View::List(items)) => items.last().copied().unwrap_or(Value::NONE),
        (Sum, View::List(values)) => {
            charge(values.len())?;
            (0..values.len())
                .map(|index| Call { values, ..call }.number(heap, index))
                .sum::<Outcome<f64>>()?
                .into()
        }
        (Join, View::List(items)) => {
            heap.text(heap.join(items, if call.has(1) { call.text(heap, 1)? } else { "" })?)
        }
        (Keys, View::Map(map)) => return texts(heap, map.keys().cloned().collect()),
        (Values, View::Map(map)) => return heap.list_of_shared(map.values().copied().collect()),
        (HasKey | Contains, View::Map(map)) => map.contains_key(call.text(heap, 1)?).into(),
        (Get, View::Map(map)) => {
            map.get(call.text(heap, 1)?).or(call.values.get(2)).copied().unwrap_or(Value::NONE)
        }
        (_, other) => return Err(call.no_method(other)),
    };
    Ok(heap.share(found))
}

fn texts(heap: &mut Heap, texts: Vec<Box<str>>) -> Outcome {
    let items = texts.into_iter().map(|text| heap.add(Body::Text(text))).collect::<Outcome<_>>()?;
    heap.add(Body::List(items))
}

fn text_method(heap: &mut Heap, call: Call) -> Outcome {
    let text = call.text(heap, 0)?;
    let made: String = match call.builtin {
        Contains => return Ok(text.contains(call.text(heap, 1)?).into()),
        StartsWith => return Ok(text.starts_with(call.text(heap, 1)?).into()),
        EndsWith => return Ok(text.ends_with(call.text(heap, 1)?).into()),
        Upper => text.to_ascii_uppercase(),
        Lower => text.to_ascii_lowercase(),
        Trim => text.trim_ascii().into(),
        Slice => {
            let range = call.slice(heap, text.chars().count())?;
            text.chars().skip(range.start).take(range.len()).collect()
        }
        Replace => match (call.text(heap, 1)?, call.text(heap, 2)?) {
            ("", _) => text.into(),
            (old, new) => {
                let count = text.matches(old).count();
                heap.admit(count.saturating_mul(new.len()), count)?;
                text.replace(old, new)
            }
        },
        Split => {
            let copy = |part: &str| charge(1).map(|()| part.into());
            let parts: Outcome<_> = match if call.has(1) { call.text(heap, 1)? } else { "" } {
                "" => text.split_ascii_whitespace().map(copy).collect(),
                separator => text.split(separator).map(copy).collect(),
            };
            return texts(heap, parts?);
        }
        _ => return Err(call.no_method(View::Text(text))),
    };
    heap.add(Body::Text(made.into()))
}

/// Returns the changed receiver, and the method's result.
pub(super) fn mutate(heap: &mut Heap, call: Call) -> Outcome<(Value, Value)> {
    let (receiver, last) = (call.values[0], call.values[call.values.len() - 1]);
    let gives_none = |(changed, ()): (Value, ())| (changed, Value::NONE);
    match (call.builtin, heap.view(receiver)) {
        (Push | Insert, View::List(items)) => {
            let length = items.len();
            let index = if call.builtin == Push { length } else { call.index(heap, length, true)? };
            charge_bytes(length - index)?;
            heap.grow((length + 1) * ITEM_BYTES, ITEM_BYTES)?;
            edit_list(heap, receiver, |items| items.insert(index, last)).map(gives_none)
        }
        (Pop | RemoveAt, View::List(items)) => {
            let at_end =
                || items.len().checked_sub(1).ok_or("`pop` needs a list that is not empty");
            let index =
                if call.builtin == Pop { at_end()? } else { call.index(heap, items.len(), false)? };
            charge_bytes(items.len() - index)?;
            edit_list(heap, receiver, |items| items.remove(index))
        }
        (Remove, View::List(items)) => {
            let found = position(heap, items, last)?;
            edit_list(heap, receiver, |items| {
                found.map(|index| items.remove(index)).is_some().into()
            })
        }
        (Reverse, View::List(items)) => {
            charge_bytes(items.len() * ITEM_BYTES)?;
            edit_list(heap, receiver, |items| items.reverse()).map(gives_none)
        }
        (Sort, View::List(items)) => Ok((heap.list_of_shared(sorted(heap, items)?)?, Value::NONE)),
        (Clear, View::List(_)) => Ok((heap.add(Body::List(Vec::new()))?, Value::NONE)),
        (Clear, View::Map(_)) => Ok((heap.add(Body::Map(Box::default()))?, Value::NONE)),
        (Set, View::Map(_)) => Ok((set_key(heap, call)?, Value::NONE)),
        (Remove, View::Map(map)) => {
            charge_bytes(map.len() * ITEM_BYTES)?;
            let found = call.text(heap, 1).ok().and_then(|key| map.get_index_of(key));
            let (changed, Body::Map(map)) = heap.edit(receiver)? else {
                unreachable!("matched as a map")
            };
            Ok((changed, found.map(|index| map.shift_remove_index(index)).is_some().into()))
        }
        (_, other) => Err(call.no_method(other)),
    }
}

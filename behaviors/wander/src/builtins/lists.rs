//! The methods that only lists have. Those that change one are given a list that is not shared.

use super::collections::position;
use crate::format;
use crate::heap::{List, Text};
use crate::meter::{Outcome, charge};
use crate::value::Value;

const SORT_STEPS_PER_ITEM: usize = 4;

/// Equal numbers or strings cannot be told apart, so the order is as good as a stable one.
fn sort(list: &List) -> Outcome<()> {
    charge(list.items().len() * SORT_STEPS_PER_ITEM)?;
    let text = |item: &Value| item.object::<Text>().map(|it| &**it);
    if list.values().all(|item| item.strict_number().is_some()) {
        let number = |item: &Value| item.strict_number().unwrap_or_default();
        list.reorder(|items| items.sort_unstable_by(|a, b| number(a).total_cmp(&number(b))));
    } else if list.values().all(|item| text(&item).is_some()) {
        list.values().filter_map(Value::object::<Text>).try_for_each(|it| charge(it.len()))?;
        list.reorder(|items| items.sort_unstable_by_key(text));
    } else {
        return Err("only a list of numbers or a list of strings can be sorted".into());
    }
    Ok(())
}

pub(super) fn fold_numbers(
    name: &str,
    list: &List,
    join: impl Fn(f64, f64) -> f64,
) -> Outcome<Option<f64>> {
    charge(list.items().len() / 4)?;
    list.values().try_fold(None, |so_far: Option<f64>, item| {
        let number = item
            .strict_number()
            .ok_or_else(|| super::wrong_argument(name, "only numbers", item))?;
        Ok(Some(so_far.map_or(number, |it| join(it, number))))
    })
}

builtins! {
    fn method_push(list: &List, item: Value) { list.push(item)? }

    fn method_insert(list: &List, index: Value, item: Value) {
        list.insert(position(index, list.items().len(), list.items().len() + 1)?, item)?
    }

    fn method_pop(list: &List) -> Value {
        list.remove(list.items().len().checked_sub(1).ok_or("`pop` needs a list that is not empty")?)?
    }

    fn method_remove_at(list: &List, index: Value) -> Value {
        list.remove(position(index, list.items().len(), list.items().len())?)?
    }

    fn method_reverse(list: &List) { charge(list.items().len() / 8).map(|()| list.reorder(<[_]>::reverse))? }
    fn method_sort(list: &List) { sort(list)? }
    fn method_sorted(list: &List) -> &'static List { List::of(list.values()).and_then(|copy| sort(copy).map(|()| copy))? }
    fn method_first(list: &List) -> Option<Value> { list.values().next().map(Value::shared) }
    fn method_last(list: &List) -> Option<Value> { list.values().next_back().map(Value::shared) }
    fn method_sum(list: &List) -> f64 { fold_numbers("sum", list, |a, b| a + b)?.unwrap_or(0.0) }

    fn method_join(list: &List, separator: Option<&Text>) -> &'static Text {
        Text::new(&format::join(list.values(), separator.map_or("", |it| it))?)?
    }
}

//! Operators, where compiled code could not apply them to two plain numbers.

use std::cmp::Ordering;

use crate::heap::{List, Text};
use crate::meter::{Halted, Outcome, charge};
use crate::value::{Value, View};

#[cold]
fn type_error(operator: &str, a: Value, b: Value) -> Halted {
    format!("`{operator}` does not work on {} and {}", a.type_name(), b.type_name()).into()
}

#[inline(always)]
fn numbers(operator: &str, a: Value, b: Value) -> Outcome<(f64, f64)> {
    a.number().zip(b.number()).ok_or_else(|| type_error(operator, a, b))
}

fn divisor(value: Value) -> Outcome<()> {
    if value.number() == Some(0.0) { Err("division by zero".into()) } else { Ok(()) }
}

fn order(operator: &str, a: Value, b: Value) -> Outcome<Option<Ordering>> {
    match (a.object::<Text>(), b.object::<Text>()) {
        (Some(a), Some(b)) => Ok(Some(a.scanned()?.cmp(b))),
        _ => numbers(operator, a, b).map(|(a, b)| a.partial_cmp(&b)),
    }
}

#[inline(never)]
pub(super) fn add(a: Value, b: Value) -> Outcome {
    Ok(match (a.view(), b.view()) {
        (View::Text(a), View::Text(_)) if a.is_empty() => b,
        (View::Text(a), _) => b.with_text(|b| a.plus(b))?.into(),
        (_, View::Text(b)) => a.to_text()?.plus(b)?.into(),
        (View::Color(a), View::Color(b)) => (a + b).with_w(a.w.max(b.w)).into(),
        (View::List(a), View::List(b)) => List::of(a.values().chain(b.values()))?.into(),
        _ => numbers("+", a, b).map(|(a, b)| a + b)?.into(),
    })
}

builtins! {
    fn do_add(a: Value, b: Value) -> Value {
        match a.vector().zip(b.vector()) {
            Some((a, b)) => (a + b).into(),
            None => add(a, b)?,
        }
    }

    /// As `+`, where the sum replaces the left side, so that a list can grow in place.
    fn do_extend(a: Value, more: &List) -> Value {
        let Some(list) = a.object().map(List::owned).transpose()? else { return add(a, more.into()) };
        charge(more.items().len())?;
        more.values().try_for_each(|item| list.push(item.shared())).map(|()| list)?.into()
    }

    fn do_subtract(a: Value, b: Value) -> Value {
        match (a.view(), b.view()) {
            (View::Vector(a), View::Vector(b)) => (a - b).into(),
            _ => numbers("-", a, b).map(|(a, b)| a - b)?.into(),
        }
    }

    fn do_multiply(a: Value, b: Value) -> Value {
        match (a.view(), b.view(), a.number().or(b.number())) {
            (View::Vector(a), View::Vector(b), _) => (a * b).into(),
            (View::Vector(it), _, Some(by)) | (_, View::Vector(it), Some(by)) => (it * by as f32).into(),
            (View::Color(it), _, Some(by)) | (_, View::Color(it), Some(by)) => (it * by as f32).with_w(it.w).into(),
            _ => numbers("*", a, b).map(|(a, b)| a * b)?.into(),
        }
    }

    fn do_divide(a: Value, b: Value) -> Value {
        divisor(b)?;
        match (a.view(), b.number()) {
            (View::Vector(it), Some(by)) => (it / by as f32).into(),
            _ => numbers("/", a, b).map(|(a, b)| a / b)?.into(),
        }
    }

    fn do_remainder(a: Value, b: Value) -> f64 {
        divisor(b)?;
        let (a, b) = numbers("%", a, b)?;
        // `%` takes time in proportion to the difference of the exponents.
        let exponent = |it: f64| it.abs().to_bits() >> (f64::MANTISSA_DIGITS - 1);
        charge(exponent(a).saturating_sub(exponent(b)) as usize / 8)?;
        a % b
    }

    fn do_negate(it: Value) -> Value {
        match (it.view(), it.number()) {
            (View::Vector(vector), _) => (-vector).into(),
            (_, Some(number)) => (-number).into(),
            _ => return Err(format!("`-` does not work on {}", it.type_name()).into()),
        }
    }

    fn do_less(a: Value, b: Value) -> bool { order("<", a, b)?.is_some_and(Ordering::is_lt) }
    fn do_at_most(a: Value, b: Value) -> bool { order("<=", a, b)?.is_some_and(Ordering::is_le) }
    fn do_greater(a: Value, b: Value) -> bool { order(">", a, b)?.is_some_and(Ordering::is_gt) }
    fn do_at_least(a: Value, b: Value) -> bool { order(">=", a, b)?.is_some_and(Ordering::is_ge) }
    fn do_equal(a: Value, b: Value) -> bool { a.equals(b)? }

    fn do_in(item: Value, container: Value) -> bool {
        match (item.object::<Text>(), container.view()) {
            (_, View::List(list)) => list.position(item)?.is_some(),
            (key, View::Map(map)) => key.is_some_and(|key| map.get(key).is_some()),
            (Some(part), View::Text(text)) => text.scanned()?.contains(part.scanned()?),
            _ => return Err(type_error("in", item, container)),
        }
    }
}

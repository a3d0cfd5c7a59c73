//! Operators, where compiled code could not apply them to two plain numbers.

use wander_abi::Builtin::{self, *};

use super::Call;
use crate::heap::{Heap, charge_bytes};
use crate::machine::Outcome;
use crate::value::{Value, View};

pub(super) fn apply(heap: &mut Heap, call: Call) -> Outcome {
    let (operator, a, b) = (call.builtin, call.values[0], call.values[call.values.len() - 1]);
    let (left, right) = (heap.view(a), heap.view(b));
    if matches!(operator, Divide | Remainder) && right.number() == Some(0.0) {
        return Err("division by zero".into());
    }
    let factor = left.number().or(right.number()).map(|it| it as f32);
    Ok(match (operator, left, right) {
        (Equal, ..) => heap.equal(a, b, 0)?.into(),
        (In, _, View::List(items)) => position(heap, items, a)?.is_some().into(),
        (In, View::Text(_), View::Map(map)) => map.contains_key(call.text(heap, 0)?).into(),
        (In, _, View::Map(_)) => false.into(),
        (In, View::Text(part), View::Text(_)) => call.text(heap, 1)?.contains(part).into(),
        (Add, View::Text(_), _) | (Add, _, View::Text(_)) => heap.text(heap.join(&[a, b], "")?),
        (Add, View::List(a), View::List(b)) => heap.list_of_shared([a, b].concat())?,
        (Add, View::Color(a), View::Color(b)) => heap.color((a + b).with_w(a.w.max(b.w))),
        (Add, View::Vector(a), View::Vector(b)) => heap.vector(a + b),
        (Subtract, View::Vector(a), View::Vector(b)) => heap.vector(a - b),
        (Multiply, View::Vector(a), View::Vector(b)) => heap.vector(a * b),
        (Negate, View::Vector(a), _) => heap.vector(-a),
        (Multiply, View::Vector(it), _) | (Multiply, _, View::Vector(it))
            if let Some(by) = factor =>
        {
            heap.vector(it * by)
        }
        (Multiply, View::Color(it), _) | (Multiply, _, View::Color(it))
            if let Some(by) = factor =>
        {
            heap.color((it * by).with_w(it.w))
        }
        (Divide, View::Vector(it), _) if let Some(by) = factor => heap.vector(it / by),
        (Less | AtMost | Greater | AtLeast, View::Text(a), View::Text(b)) => {
            charge_bytes(a.len().min(b.len()))?;
            compare(operator, a, b)
        }
        _ => match (operator, left.number().zip(right.number())) {
            (Add, Some((a, b))) => (a + b).into(),
            (Subtract, Some((a, b))) => (a - b).into(),
            (Multiply, Some((a, b))) => (a * b).into(),
            (Divide, Some((a, b))) => (a / b).into(),
            (Remainder, Some((a, b))) => (a % b).into(),
            (Negate, Some((a, _))) => (-a).into(),
            (Less | AtMost | Greater | AtLeast, Some((a, b))) => compare(operator, a, b),
            (Negate, None) => return Err(call.wrong(heap, 0, "a number or a vector")),
            _ => {
                return Err(format!(
                    "`{}` does not work on {} and {}",
                    operator.name(),
                    left.type_name(),
                    right.type_name()
                )
                .into());
            }
        },
    })
}

fn compare<T: PartialOrd>(operator: Builtin, a: T, b: T) -> Value {
    Value::from(match operator {
        Less => a < b,
        AtMost => a <= b,
        Greater => a > b,
        _ => a >= b,
    })
}

pub(super) fn position(heap: &Heap, items: &[Value], sought: Value) -> Outcome<Option<usize>> {
    for (index, item) in items.iter().enumerate() {
        if heap.equal(*item, sought, 0)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

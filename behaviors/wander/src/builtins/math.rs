//! Numbers, vectors, colors and randomness.

use playcrew_guest::glam::Vec4;
use playcrew_guest::{Vec3, random};
use wander_abi::Builtin::*;

use super::Call;
use crate::heap::{Heap, charge};
use crate::machine::{Machine, Outcome};
use crate::value::{Value, View};

pub(super) fn apply(machine: &mut Machine, call: Call) -> Outcome {
    let heap = &mut machine.heap;
    if let Some(number) = scalar(heap, call)? {
        return Ok(number.into());
    }
    let single = |index| call.number_or(heap, index, 1.0).map(|number| number as f32);
    Ok(match call.builtin {
        Vector => heap.vector(Vec3::new(single(0)?, single(1)?, single(2)?)),
        Color => heap.color(Vec4::new(single(0)?, single(1)?, single(2)?, single(3)?)),
        Hsv => heap.color(hsv(single(0)?, single(1)?.clamp(0.0, 1.0), single(2)?.clamp(0.0, 1.0))),
        Cross => heap.vector(call.vector(heap, 0)?.cross(call.vector(heap, 1)?)),
        Normalize => heap.vector(normalize(call.vector(heap, 0)?)),
        Direction => heap.vector(normalize(call.point(heap, 1)? - call.point(heap, 0)?)),
        Length => call.vector(heap, 0)?.length().into(),
        Dot => call.vector(heap, 0)?.dot(call.vector(heap, 1)?).into(),
        Distance => call.point(heap, 0)?.distance(call.point(heap, 1)?).into(),
        Lerp => match (heap.view(call.values[0]), heap.view(call.values[1]), single(2)?) {
            (View::Color(a), View::Color(b), t) => heap.color(a + (b - a) * t),
            (.., t) => {
                let (a, b) = (call.point(heap, 0)?, call.point(heap, 1)?);
                heap.vector(a + (b - a) * t)
            }
        },
        Chance => (call.number(heap, 0)? > draw()).into(),
        Pick => match call.list(heap, 0)? {
            [] => Value::NONE,
            items => heap.share(items[draw_below(items.len())]),
        },
        Shuffle => {
            let mut items = call.list(heap, 0)?.to_vec();
            charge(items.len())?;
            (2..=items.len()).rev().for_each(|count| items.swap(count - 1, draw_below(count)));
            heap.list_of_shared(items)?
        }
        _ => return machine.control(call),
    })
}

/// `None` when the builtin does not take numbers to a number.
fn scalar(heap: &Heap, call: Call) -> Outcome<Option<f64>> {
    let x = |index| call.number(heap, index);
    Ok(Some(match call.builtin {
        Sin => x(0)?.sin(),
        Cos => x(0)?.cos(),
        Tan => x(0)?.tan(),
        Asin => x(0)?.clamp(-1.0, 1.0).asin(),
        Acos => x(0)?.clamp(-1.0, 1.0).acos(),
        Atan => x(0)?.atan(),
        Atan2 => x(0)?.atan2(x(1)?),
        Abs => x(0)?.abs(),
        Floor => x(0)?.floor(),
        Ceil => x(0)?.ceil(),
        Exp => x(0)?.exp(),
        Ln if x(0)? <= 0.0 => return Err("`ln` needs a number above 0".into()),
        Ln => x(0)?.ln(),
        Sqrt => x(0)?.max(0.0).sqrt(),
        Pow => x(0)?.powf(x(1)?),
        Sign => f64::from(x(0)? > 0.0) - f64::from(x(0)? < 0.0),
        Deg => x(0)?.to_degrees(),
        Rad => x(0)?.to_radians(),
        Round => {
            let scale = 10f64.powi(call.number_or(heap, 1, 0.0)?.round().clamp(0.0, 12.0) as i32);
            (x(0)? * scale).round() / scale
        }
        Min | Max => {
            let all = Call {
                values: if call.has(1) { call.values } else { call.list(heap, 0)? },
                ..call
            };
            charge(all.values.len())?;
            let pick = if call.builtin == Min { f64::min } else { f64::max };
            let numbers = (0..all.values.len()).map(|index| all.number(heap, index));
            numbers
                .reduce(|a, b| Ok(pick(a?, b?)))
                .ok_or("an empty list has no smallest or largest item")??
        }
        Clamp => x(0)?.max(x(1)?.min(x(2)?)).min(x(1)?.max(x(2)?)),
        Lerp if heap.view(call.values[0]).number().is_some() => x(0)? + (x(1)? - x(0)?) * x(2)?,
        InverseLerp if x(0)? == x(1)? => 0.0,
        InverseLerp => (x(2)? - x(0)?) / (x(1)? - x(0)?),
        Smoothstep if x(0)? == x(1)? => (x(2)? >= x(1)?).into(),
        Smoothstep => ease(((x(2)? - x(0)?) / (x(1)? - x(0)?)).clamp(0.0, 1.0)),
        Approach if x(0)? < x(1)? => (x(0)? + x(2)?.abs()).min(x(1)?),
        Approach => (x(0)? - x(2)?.abs()).max(x(1)?),
        Noise => noise(x(0)?, call.number_or(heap, 1, 0.0)?),
        Random => {
            let (low, high) =
                if call.has(1) { (x(0)?, x(1)?) } else { (0.0, call.number_or(heap, 0, 1.0)?) };
            low + (high - low) * draw()
        }
        RandomInt => {
            let (low, high) = (x(0)?.min(x(1)?).ceil(), x(0)?.max(x(1)?).floor());
            if high < low { low } else { low + (draw() * (high - low + 1.0)).floor() }
        }
        _ => return Ok(None),
    }))
}

fn draw() -> f64 {
    random::unit().into()
}

fn draw_below(count: usize) -> usize {
    ((random::unit() * count as f32) as usize).min(count - 1)
}

fn ease(t: f64) -> f64 {
    t * t * (3.0 - 2.0 * t)
}

fn normalize(vector: Vec3) -> Vec3 {
    if vector.length() <= 1e-8 { Vec3::ZERO } else { vector / vector.length() }
}

fn noise(x: f64, y: f64) -> f64 {
    let (i, j) = (x.floor(), y.floor());
    let lattice = |i: f64, j: f64| {
        (((57.0 * i + 131.0 * j) * 127.1 + 311.7).sin() * 43758.5453123).rem_euclid(1.0)
    };
    let row = |j| lattice(i, j) + (lattice(i + 1.0, j) - lattice(i, j)) * ease(x - i);
    (row(j) + (row(j + 1.0) - row(j)) * ease(y - j)) * 2.0 - 1.0
}

fn hsv(hue: f32, saturation: f32, value: f32) -> Vec4 {
    let channel = |offset: f32| {
        let sector = (offset + hue.rem_euclid(1.0) * 6.0) % 6.0;
        value - value * saturation * sector.min(4.0 - sector).clamp(0.0, 1.0)
    };
    Vec4::new(channel(5.0), channel(3.0), channel(1.0), 1.0)
}

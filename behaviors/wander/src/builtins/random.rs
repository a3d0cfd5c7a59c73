//! Draws from the game's random stream.

use crate::heap::List;
use crate::meter::{Outcome, charge};
use crate::value::Value;

fn draw() -> Outcome<f64> {
    charge(1).map(|()| playcrew_guest::random::unit().into())
}

fn draw_below(count: usize) -> Outcome<usize> {
    draw().map(|unit| ((unit as f32 * count as f32) as usize).min(count - 1))
}

builtins! {
    fn random(first: Option<f64>, second: Option<f64>) -> f64 {
        let (low, high) = first.zip(second).unwrap_or((0.0, first.unwrap_or(1.0)));
        low + (high - low) * draw()?
    }

    fn random_int(a: f64, b: f64) -> f64 {
        let (low, high) = (a.min(b).ceil(), a.max(b).floor());
        if high < low { low } else { low + (draw()? * (high - low + 1.0)).floor() }
    }

    fn chance(odds: f64) -> bool { draw()? < odds }

    fn pick(list: &List) -> Value {
        match list.items() {
            [] => Value::NONE,
            items => items[draw_below(items.len())?].get().shared(),
        }
    }

    fn shuffle(list: &List) -> &'static List {
        let copy = List::of(list.values())?;
        for count in (2..=copy.items().len()).rev() {
            copy.items()[count - 1].swap(&copy.items()[draw_below(count)?]);
        }
        copy
    }
}

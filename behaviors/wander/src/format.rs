//! Values as text.

use playcrew_guest::behavior::scene;

use crate::heap::Text;
use crate::host;
use crate::meter::{Outcome, charge, charge_bytes};
use crate::value::{Value, View};

/// From here on `%g` uses an exponent.
const FIRST_LONG_NUMBER: f64 = 1e6;
const FRACTION_STEPS: usize = 24;

/// Calls `read` with a number's text, formatted like C's `%g`: six significant digits.
#[inline]
fn with_number<R>(number: f64, read: impl FnOnce(&str) -> Outcome<R>) -> Outcome<R> {
    if number.abs() < FIRST_LONG_NUMBER && number.trunc() == number {
        return read(itoa::Buffer::new().format(number as i32));
    }
    charge(FRACTION_STEPS)?;
    read(&general(number))
}

fn general(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_ascii_lowercase();
    }
    let trim = |digits: &str| {
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.')
        } else {
            digits
        }
        .to_owned()
    };
    let scientific = format!("{number:.5e}");
    let (digits, exponent) = scientific.split_once('e').expect("it was formatted with an exponent");
    match exponent.parse::<i32>().expect("an exponent is whole") {
        exponent @ -4..6 => trim(&format!("{number:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trim(digits)),
    }
}

impl Value {
    /// Calls `read` with the value's text.
    #[inline]
    pub fn with_text<R>(self, read: impl FnOnce(&str) -> Outcome<R>) -> Outcome<R> {
        match self.view() {
            View::Text(text) => read(text),
            View::Number(number) => with_number(number, read),
            _ => read(&join([self], "")?),
        }
    }

    pub fn to_text(self) -> Outcome<&'static Text> {
        self.object().map_or_else(|| self.with_text(Text::new), Ok)
    }
}

pub fn join(values: impl IntoIterator<Item = Value>, separator: &str) -> Outcome<String> {
    let mut text = String::new();
    for (index, value) in values.into_iter().enumerate() {
        append(&mut text, if index == 0 { "" } else { separator })?;
        match value.view() {
            View::Text(piece) => append(&mut text, piece)?,
            _ => write(&mut text, value)?,
        }
    }
    Ok(text)
}

fn append(text: &mut String, piece: &str) -> Outcome<()> {
    // The string doubles as it grows, and is then copied to the heap.
    charge_bytes(piece.len() * 2).and_then(|()| charge(1)).map(|()| text.push_str(piece))
}

fn write(text: &mut String, value: Value) -> Outcome<()> {
    match value.view() {
        View::None => append(text, "none"),
        View::Bool(flag) => append(text, if flag { "true" } else { "false" }),
        View::Number(number) => with_number(number, |digits| append(text, digits)),
        View::Entity(id) => {
            append(text, host::call(|| scene::name(id))?.as_deref().unwrap_or("<destroyed entity>"))
        }
        View::Vector(it) => {
            write_all(text, ["(", ")"], it.to_array().into_iter().map(|part| (None, part.into())))
        }
        View::Color(it) => {
            charge(FRACTION_STEPS)?;
            let [r, g, b, a] =
                it.to_array().map(|channel| (channel.clamp(0.0, 1.0) * 255.0 + 0.5) as u8);
            let alpha = if a == 255 { String::new() } else { format!("{a:02x}") };
            append(text, &format!("#{r:02x}{g:02x}{b:02x}{alpha}"))
        }
        View::Text(it) => ["\"", it, "\""].iter().try_for_each(|piece| append(text, piece)),
        View::List(list) => write_all(text, ["[", "]"], list.values().map(|it| (None, it))),
        View::Map(map) => {
            write_all(text, ["{", "}"], map.pairs().map(|(key, it)| (Some(&**key), it)))
        }
    }
}

fn write_all<'a>(
    text: &mut String,
    [opening, closing]: [&str; 2],
    members: impl Iterator<Item = (Option<&'a str>, Value)>,
) -> Outcome<()> {
    append(text, opening)?;
    for (index, (key, value)) in members.enumerate() {
        append(text, if index == 0 { "" } else { ", " })?;
        key.into_iter().flat_map(|key| [key, ": "]).try_for_each(|piece| append(text, piece))?;
        write(text, value)?;
    }
    append(text, closing)
}

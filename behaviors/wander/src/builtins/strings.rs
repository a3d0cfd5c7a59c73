//! The methods that only strings have, and conversions to and from them.

use crate::heap::{List, Text};
use crate::meter::{Outcome, charge};
use crate::value::{Value, View};

pub(super) fn texts<'a>(parts: impl Iterator<Item = &'a str>) -> Outcome<&'static List> {
    let list = List::with_capacity(0)?;
    for part in parts {
        charge(1)?;
        list.push(Text::new(part)?.into())?;
    }
    Ok(list)
}

/// As C's `isspace`.
fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

/// The whole text, as C's `strtod` reads it.
fn parse(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let Some(hex) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) else {
        return text.parse().ok();
    };
    let (digits, exponent) = hex.split_once(['p', 'P']).unwrap_or((hex, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut all = whole.chars().chain(fraction.chars()).peekable();
    all.peek()?;
    let mantissa =
        all.try_fold(0.0, |so_far, digit| Some(so_far * 16.0 + f64::from(digit.to_digit(16)?)))?;
    let size =
        mantissa * (f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64).exp2();
    Some(if text.starts_with('-') { -size } else { size })
}

builtins! {
    fn str(it: Value) -> &'static Text { it.to_text()? }
    fn type_of(it: Value) -> &'static Text { Text::new(it.type_name())? }

    fn num(it: Value) -> Option<f64> {
        match it.view() {
            View::Text(text) => charge(text.len()).map(|()| parse(text.trim_matches(is_space)))?,
            _ => it.number(),
        }
    }

    fn method_upper(text: &str) -> &'static Text { Text::new(&text.to_ascii_uppercase())? }
    fn method_lower(text: &str) -> &'static Text { Text::new(&text.to_ascii_lowercase())? }
    fn method_trim(text: &str) -> &'static Text { Text::new(text.trim_matches(is_space))? }
    fn method_starts_with(text: &Text, start: &str) -> bool { text.starts_with(start) }
    fn method_ends_with(text: &Text, end: &str) -> bool { text.ends_with(end) }

    fn method_replace(text: &str, old: &str, new: &Text) -> &'static Text {
        if old.is_empty() {
            return Text::new(text);
        }
        let mut parts = text.split(old);
        let first = Text::new(parts.next().unwrap_or_default())?;
        parts.try_fold(first, |so_far, part| charge(2).and_then(|()| so_far.plus(new)?.plus(part)))?
    }

    fn method_split(text: &str, separator: Option<&str>) -> &'static List {
        match separator.unwrap_or_default() {
            "" => texts(text.split(is_space).filter(|part| !part.is_empty()))?,
            one if let &[byte] = one.as_bytes() => texts(text.split(|c| c == char::from(byte)))?,
            separator => texts(text.split(separator))?,
        }
    }
}

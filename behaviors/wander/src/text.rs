//! Values as text.

use playcrew_guest::behavior::scene;

use crate::heap::{Heap, deeper};
use crate::machine::Outcome;
use crate::value::{Value, View};

/// As C's `%g`: six significant digits.
fn number(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    let trim = |digits: &str| {
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.')
        } else {
            digits
        }
        .to_owned()
    };
    let number = number + 0.0;
    let scientific = format!("{number:.5e}");
    let (digits, exponent) = scientific.split_once('e').expect("it was formatted with an exponent");
    match exponent.parse::<i32>().expect("an exponent is whole") {
        exponent @ -4..6 => trim(&format!("{number:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trim(digits)),
    }
}

impl Heap {
    pub fn show(&self, value: Value) -> Outcome<String> {
        self.join(&[value], "")
    }

    pub fn join(&self, values: &[Value], separator: &str) -> Outcome<String> {
        let mut text = String::new();
        for (index, value) in values.iter().enumerate() {
            self.append(&mut text, if index == 0 { "" } else { separator })?;
            self.write(&mut text, *value, 0)?;
        }
        Ok(text)
    }

    fn append(&self, text: &mut String, piece: &str) -> Outcome<()> {
        self.admit(text.len() + piece.len(), piece.len()).map(|()| text.push_str(piece))
    }

    fn write(&self, text: &mut String, value: Value, depth: usize) -> Outcome<()> {
        let piece = match self.view(value) {
            View::None => "none".into(),
            View::Bool(flag) => flag.to_string(),
            View::Number(it) => crate::heap::charge(8).map(|()| number(it))?,
            View::Entity(id) => scene::name(id).unwrap_or_else(|_| "<destroyed entity>".into()),
            View::Vector(it) => crate::heap::charge(24).map(|()| {
                format!("({})", it.to_array().map(|part| number(part.into())).join(", "))
            })?,
            View::Color(it) => {
                let [r, g, b, a] =
                    it.to_array().map(|channel| (channel.clamp(0.0, 1.0) * 255.0 + 0.5) as u8);
                format!(
                    "#{r:02x}{g:02x}{b:02x}{}",
                    if a == 255 { String::new() } else { format!("{a:02x}") }
                )
            }
            View::Text(it) if depth == 0 => return self.append(text, it),
            View::Text(it) => format!("\"{it}\""),
            View::List(items) => {
                return self.write_all(text, ["[", "]"], items.iter().map(|it| (None, *it)), depth);
            }
            View::Map(map) => {
                return self.write_all(
                    text,
                    ["{", "}"],
                    map.iter().map(|(key, it)| (Some(&**key), *it)),
                    depth,
                );
            }
        };
        self.append(text, &piece)
    }

    fn write_all<'a>(
        &self,
        text: &mut String,
        brackets: [&str; 2],
        members: impl Iterator<Item = (Option<&'a str>, Value)>,
        depth: usize,
    ) -> Outcome<()> {
        self.append(text, brackets[0])?;
        for (index, (key, value)) in members.enumerate() {
            self.append(text, if index == 0 { "" } else { ", " })?;
            key.into_iter()
                .flat_map(|key| [key, ": "])
                .try_for_each(|piece| self.append(text, piece))?;
            self.write(text, value, deeper(depth)?)?;
        }
        self.append(text, brackets[1])
    }
}

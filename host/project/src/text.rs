//! Text files, read the same however an editor saved them.

use sha2::{Digest, Sha256};

use crate::{Code, Result};

/// A file's text, with LF endings and no byte-order mark, and the name that errors call it.
#[derive(Clone, Debug)]
pub struct TextFile {
    pub name: String,
    pub text: String,
}

impl TextFile {
    pub fn decode(name: impl ToString, bytes: &[u8]) -> Result<Self> {
        let name = name.to_string();
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            let (line, column) = line_and_column(&text, text.find('\u{fffd}').unwrap_or(0));
            let error = Code::InvalidFile.error("the text is not UTF-8");
            return Err(error.at(format!("{name}:{line}:{column}")).hint("save the file as UTF-8"));
        }
        Ok(Self { name, text: text.replace("\r\n", "\n") })
    }
}

/// Both from 1; the column counts bytes.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let mut lines = before.split(|byte| *byte == b'\n');
    (lines.clone().count(), lines.next_back().map_or(0, <[u8]>::len) + 1)
}

/// At most `bytes` of the text, cut between characters.
pub fn shorten(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// SHA-256, in hex.
pub fn content_hash(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A name split at punctuation and where the case changes, in lower case.
pub fn words_of(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let words = letters.chunk_by(|a, b| {
        a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    });
    words
        .filter(|word| word[0].is_alphabetic())
        .map(|word| String::from_iter(word).to_lowercase())
        .collect()
}

/// As text on one line of Markdown, in a table or out of one.
pub fn markdown_text(text: &str) -> String {
    let letters = Vec::from_iter(text.chars().map(|it| {
        if it.is_control() || ['\u{2028}', '\u{2029}'].contains(&it) { ' ' } else { it }
    }));
    let is_in_a_word = |place: usize| letters.get(place).is_some_and(|it| it.is_alphanumeric());
    let escaped = letters.iter().enumerate().map(|(place, letter)| {
        let is_markup = match letter {
            '_' => !(is_in_a_word(place.wrapping_sub(1)) && is_in_a_word(place + 1)),
            '<' => letters.get(place + 1) != Some(&'='),
            '#' | '>' | '-' | '+' => place == 0,
            other => "\\`*[]|&~$".contains(*other),
        };
        if is_markup { format!("\\{letter}") } else { letter.to_string() }
    });
    escaped.collect()
}

//! Small helpers for text: positions, hashes, words and Markdown.

use sha2::{Digest, Sha256};

/// Both numbers start at 1, and the column counts bytes.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let mut lines = before.split(|byte| *byte == b'\n');
    (lines.clone().count(), lines.next_back().map_or(0, <[u8]>::len) + 1)
}

/// At most `bytes` of the text, cut between characters.
pub fn shorten(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// A line such as `Moved: Wall, Goal`, with the first few distinct names and a count of the rest.
/// It is `None` if there are no names.
pub fn list_names(label: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    const SHOWN: usize = 8;
    let mut seen = std::collections::HashSet::new();
    let names = names.into_iter().map(|it| shorten(it.as_ref(), 120).to_owned());
    let names = Vec::from_iter(names.filter(|it| seen.insert(it.clone())));
    let (shown, rest) = names.split_at(names.len().min(SHOWN));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!shown.is_empty()).then(|| format!("{label}: {}{more}", shown.join(", ")))
}

/// `1 death`, or `2.5 deaths`.
pub fn counted(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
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

/// The runs of digits in a name, so that `Wall 9` can sort before `Wall 10`.
pub fn numbers_in(name: &str) -> Vec<u64> {
    name.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
}

/// Escapes text so that it shows as it is on one line of Markdown, also inside a table.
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

//! What one entry did to one file, in a form that can be applied both ways.

use playcrew_project::shorten;
use serde::{Deserialize, Serialize};

const EXCERPT_BYTES: usize = 600;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    #[default]
    Text,
    /// The file's other version is stored whole, and an undo or a redo swaps the two.
    Binary,
    /// What was there before is not known.
    Unknown,
}

/// For text, the single range that was replaced. `old` or `new` is `None` if the file did not
/// exist.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Change {
    #[serde(default)]
    pub kind: Kind,
    at: usize,
    old: Option<String>,
    new: Option<String>,
    #[serde(default)]
    excerpt: Excerpt,
}

/// The first of the lines that an edit replaced, and of those that it put there.
#[derive(Default, Serialize, Deserialize)]
pub struct Excerpt {
    pub old: String,
    pub new: String,
}

impl Change {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn between(before: Option<&str>, after: Option<&str>) -> Self {
        let [old, new] = [before, after].map(Option::unwrap_or_default);
        let same = |(a, b): (char, char)| (a == b).then_some(a.len_utf8());
        let at = old.chars().zip(new.chars()).map_while(same).sum();
        let tail: usize =
            old[at..].chars().rev().zip(new[at..].chars().rev()).map_while(same).sum();
        let lines = |text: &str| {
            let (start, end) = (text[..at].rfind('\n').map_or(0, |it| it + 1), text.len() - tail);
            let end = text[end..].find('\n').map_or(text.len(), |it| end + it);
            shorten(&text[start..end], EXCERPT_BYTES).to_owned()
        };
        let excerpt = Excerpt { old: lines(old), new: lines(new) };
        let [old, new] =
            [before, after].map(|side| side.map(|text| text[at..text.len() - tail].into()));
        Self { kind: Kind::Text, at, old, new, excerpt }
    }

    /// Returns `None` if the text is not the one that the change was made from.
    pub fn apply(self, text: Option<String>, backward: bool) -> Option<Option<String>> {
        let (from, to) = if backward { (self.new, self.old) } else { (self.old, self.new) };
        let (text, from) = (text.unwrap_or_default(), from.unwrap_or_default());
        let (head, tail) = text.split_at_checked(self.at)?;
        let tail = tail.strip_prefix(&from)?;
        Some(to.map(|to| [head, &to, tail].concat()))
    }
}

#[cfg(test)]
mod tests {
    use super::Change;

    #[test]
    fn a_change_goes_both_ways() {
        let texts =
            [Some("aéa"), Some("aèa"), Some("aa"), Some("aaa"), Some("abab"), Some(""), None];
        for (old, new) in texts.iter().flat_map(|old| texts.map(|new| (*old, new))) {
            let [before, after] = [old, new].map(|it| it.map(String::from));
            assert_eq!(Change::between(old, new).apply(before.clone(), false), Some(after.clone()));
            assert_eq!(Change::between(old, new).apply(after, true), Some(before));
        }
    }
}

//! Which licences allow an asset to be used in a game.

use playcrew_project::{Code, Result, shorten};

/// The user's own list of further terms, with `;` between them.
const ACCEPTED_VARIABLE: &str = "PLAYCREW_ACCEPTED_LICENSES";

/// Words that do not help to tell licences apart.
const FILLER: &str = "the a license licence licenses version v international universal unported generic \
    deed en legalcode dedication mark clause https http www org";

const SYNONYMS: [(&str, &str); 13] = [
    ("creative commons", "cc"),
    ("creativecommons", "cc"),
    ("attribution", "by"),
    ("non commercial", "nc"),
    ("noncommercial", "nc"),
    ("share alike", "sa"),
    ("sharealike", "sa"),
    ("no derivatives", "nd"),
    ("noderivatives", "nd"),
    ("noderivs", "nd"),
    ("public domain", "pd"),
    ("publicdomain", "pd"),
    ("cc 0", "cc zero"),
];

#[derive(Debug, Default, PartialEq)]
pub struct Terms {
    pub needs_credit: bool,
    pub warnings: Vec<&'static str>,
}

/// Normalises a licence name: lower case, no versions or filler words, and one spelling of each
/// term.
fn words_of(name: &str) -> String {
    let name = name.to_lowercase().replace("cc0", "cc zero");
    let words = name.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    let spaced = format!(" {} ", Vec::from_iter(words).join(" "));
    let spelled = SYNONYMS.iter().fold(spaced, |text, (long, short)| {
        text.replace(&format!(" {long} "), &format!(" {short} "))
    });
    let is_significant = |word: &&str| {
        !FILLER.split_whitespace().any(|it| it == *word)
            && !word.trim_start_matches('v').chars().all(|it| it.is_ascii_digit())
    };
    let mut words: Vec<&str> = Vec::new();
    // A name is often given twice, as in "Creative Commons Zero (CC0)".
    for word in spelled.split_whitespace().filter(is_significant) {
        if !words.contains(&word) {
            words.push(word);
        }
    }
    words.join(" ")
}

/// The whole name must be known, so that "not CC0" and "MIT, for personal use" are not.
fn known(name: &str) -> Option<Terms> {
    let words = words_of(name);
    let words = Vec::from_iter(words.split(' '));
    let restriction = |word: &&str| match *word {
        "nc" => Some("the licence is non-commercial: a game that uses this may not be sold"),
        "sa" => Some("the licence is share-alike: changed versions must have the same licence"),
        "nd" => Some("the licence allows no derivatives: this may not be shared once changed"),
        _ => None,
    };
    match words.as_slice() {
        ["pd" | "unlicense"] => Some(Terms::default()),
        all if all.len() > 1 && all.iter().all(|it| ["cc", "zero", "pd"].contains(it)) => {
            Some(Terms::default())
        }
        ["mit" | "apache" | "bsd" | "zlib"] => {
            Some(Terms { needs_credit: true, ..Terms::default() })
        }
        ["cc", "by", rest @ ..] => Some(Terms {
            needs_credit: true,
            warnings: rest.iter().map(restriction).collect::<Option<_>>()?,
        }),
        _ => None,
    }
}

pub fn terms(name: &str) -> Result<Terms> {
    let (name, accepted) = (name.trim(), std::env::var(ACCEPTED_VARIABLE).unwrap_or_default());
    let is_accepted =
        !name.is_empty() && accepted.split(';').any(|it| it.trim().eq_ignore_ascii_case(name));
    known(name).or(is_accepted.then(Terms::default)).ok_or_else(|| {
        let why = match name {
            "" => "no licence is given".into(),
            _ => format!("`{}` is not a licence that is known to allow this", shorten(name, 200)),
        };
        Code::LicenseRequired.error(why).hint(format!(
            "give the licence that the source states: CC0, public domain, CC-BY, MIT, Apache, BSD or Zlib. \
             The human can accept other terms by naming them in {ACCEPTED_VARIABLE}"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_sites_write_them() {
        let free = [
            "CC0",
            "cc0-1.0",
            "CC 0",
            "Creative Commons Zero v1.0 Universal (CC0)",
            "Public Domain",
            "CC0 (public domain)",
            "https://creativecommons.org/publicdomain/zero/1.0/",
            "The Unlicense",
        ];
        free.iter().for_each(|name| assert_eq!(known(name), Some(Terms::default()), "{name}"));
        let credited = [
            ("MIT License", 0),
            ("CC-BY 4.0", 0),
            ("cc_by", 0),
            ("BSD-3-Clause", 0),
            ("Apache License, Version 2.0", 0),
            ("Creative Commons Attribution 4.0 International (CC BY 4.0)", 0),
            ("CC-BY-SA-3.0", 1),
            ("CC BY-NC", 1),
            ("https://creativecommons.org/licenses/by-nc-nd/4.0/", 2),
            ("Creative Commons Attribution-NonCommercial-ShareAlike", 2),
        ];
        for (name, warnings) in credited {
            assert_eq!(
                known(name).map(|it| (it.needs_credit, it.warnings.len())),
                Some((true, warnings)),
                "{name}"
            );
        }
        let refused = [
            "",
            " ",
            "4.0",
            "unknown",
            "proprietary",
            "All rights reserved",
            "not CC0",
            "MIT, for personal use",
            "CC",
            "zero",
            "Creative Commons",
            "CC-BY or ask",
            "submit",
            "royalty free",
            "GPL-3.0",
            "license",
        ];
        refused.iter().for_each(|name| assert_eq!(known(name), None, "{name}"));
    }
}

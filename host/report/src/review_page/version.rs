//! A reviewed version of a level, and the numbers that its findings go by on the page.

use playcrew_game::LevelRules;
use playcrew_results::review::Review;
use playcrew_results::{Finding, Fingerprint, Mend, Report};
use playcrew_scene::EntityId;

pub struct Version<'a> {
    pub rules: &'a LevelRules,
    pub pickups: Vec<EntityId>,
    pub report: &'a Report,
    pub review: &'a Review,
    /// The findings that were taken as mended while the personas played.
    pub as_if_mended: &'a [Fingerprint],
}

impl Version<'_> {
    pub(super) fn finding(&self, fingerprint: &Fingerprint) -> Option<&Finding> {
        self.report.findings.iter().find(|it| it.kind.fingerprint() == *fingerprint)
    }
}

/// A finding keeps its number from before a fix to after it.
pub struct Numbers(Vec<Fingerprint>);

impl Numbers {
    pub fn new(now: &Version, fix: Option<(&Version, &[Mend])>) -> Self {
        let (earlier, mends) = fix.map_or((&[][..], &[][..]), |it| (&it.0.report.findings, it.1));
        let of = |it: &Finding| it.kind.fingerprint();
        let mends = mends.iter().map(|it| it.fingerprint.clone());
        let mut all = Vec::new();
        for it in earlier.iter().map(of).chain(mends).chain(now.report.findings.iter().map(of)) {
            if !all.contains(&it) {
                all.push(it);
            }
        }
        Self(all)
    }

    pub fn all(&self) -> impl Iterator<Item = (usize, &Fingerprint)> {
        (1..).zip(&self.0)
    }

    pub fn of(&self, fingerprint: &Fingerprint) -> Option<usize> {
        self.all().find(|it| it.1 == fingerprint).map(|it| it.0)
    }

    /// Such as "as if finding 1 and finding 3 were mended". `None` if there are no findings.
    pub fn as_if(&self, findings: &[Fingerprint]) -> Option<String> {
        let mut names = Vec::new();
        for it in findings {
            let name = self.of(it).map_or(it.to_string(), |number| format!("finding {number}"));
            if !names.contains(&name) {
                names.push(name);
            }
        }
        (!names.is_empty()).then(|| format!("as if {} were mended", names.join(" and ")))
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

//! A review's `report.html`: its findings beside the level in 3D, and its figures along the route.

mod curve;
mod findings;
mod ghosts;
mod level;
mod shape;
mod tables;
mod version;
mod view;

use maud::{Markup, PreEscaped, html};
use playcrew_project::counted;
use playcrew_results::Mend;
use playcrew_results::Report;

use crate::page::{self, Pictures};
pub use version::Version;
use version::{Numbers, capitalised};

const SCRIPT: &str = concat!(
    include_str!("review_page/camera.js"),
    include_str!("review_page/painter.js"),
    include_str!("review_page/overlay.js"),
    include_str!("review_page/viewer.js"),
);

/// The parts of the page that need the level, which is gone by the time that the report is stored.
pub struct ReviewPage {
    /// What a fix did, if the review is of its result.
    outcome_of_fix: Option<String>,
    findings: Markup,
    views: Markup,
    figures: Markup,
}

impl ReviewPage {
    /// `fix` is the level before a fix, and what was done to it.
    pub fn new(now: &Version, fix: Option<(&Version, &[Mend])>) -> Self {
        let numbers = Numbers::new(now, fix);
        let versions = match fix {
            Some((earlier, _)) => vec![(Some("Before"), earlier), (Some("After"), now)],
            None => vec![(None, now)],
        };
        let outcome = |(_, mends): (_, &[Mend])| {
            let mended = mends.iter().filter(|it| it.mended).count();
            format!("Mended {mended} of {}", counted(mends.len(), "finding"))
        };
        Self {
            outcome_of_fix: fix.map(outcome),
            findings: html! {
                @if let Some((earlier, mends)) = fix { (findings::mends(earlier, mends, &numbers)) }
                (findings::section(now, fix.is_some(), &numbers))
            },
            views: view::section(now, fix, &numbers),
            figures: html! {
                (curve::section(&versions, &numbers))
                (tables::all(&versions, &numbers))
            },
        }
    }

    pub fn page(&self, report: &Report, id: &str, pictures: &Pictures) -> String {
        let body = html! {
            @if self.outcome_of_fix.is_some() { p.lede { "The level was then reviewed again. " (capitalised(&report.summary)) "." } }
            div.desk.is-a-fix[self.outcome_of_fix.is_some()] {
                div { (self.findings) }
                (self.views)
            }
            (self.figures)
            (pictures.maps(report))
            script type="module" { (PreEscaped(SCRIPT)) }
        };
        let headline = self.outcome_of_fix.clone().unwrap_or(capitalised(&report.summary));
        page::document(report, (id, &headline), include_str!("review_page/style.css"), body)
    }
}

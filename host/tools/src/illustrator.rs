//! Gives a report its pictures and its page, so that it can be stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_playtest::TestLevel;
use playcrew_project::{Project, ProjectPath, Result};
use playcrew_render::RenderAssets;
use playcrew_report::{Heatmap, Pictures, ReviewPage, ScreenshotOptions, Version, add_screenshots};
use playcrew_results::{Mend, Report, Run};
use playcrew_review::Reviewed;
use playcrew_scene::Inputs;
use playcrew_studio::playtests::Played;

pub(crate) struct Illustrator<'a> {
    level: &'a TestLevel,
    /// Runs are added as they end, since a report keeps the trajectories of only a few.
    pub heatmap: Heatmap<'a>,
}

impl<'a> Illustrator<'a> {
    pub fn new(level: &'a TestLevel) -> Self {
        Self { level, heatmap: Heatmap::new(&level.rules, level.floors()) }
    }

    /// For runs that all still have their trajectories.
    pub fn of_runs(level: &'a TestLevel, runs: &[Run]) -> Self {
        let illustrator = Self::new(level);
        runs.iter().for_each(|run| illustrator.heatmap.add(run));
        illustrator
    }

    /// `inputs` are the files that the level was made from. Textures are read from `project`.
    pub fn finish(
        &self,
        mut report: Report,
        inputs: BTreeMap<ProjectPath, Arc<[u8]>>,
        project: &Project,
        screenshots: Option<ScreenshotOptions>,
    ) -> Result<Played> {
        if let Some(options) = screenshots {
            let mut assets = RenderAssets::new(Inputs::new(project));
            add_screenshots(
                &mut report,
                (&*self.level.game, &self.level.rules),
                options,
                &mut assets,
            )?;
        }
        let pictures = Pictures::new(&self.heatmap, &report.runs, &report);
        let heatmap = pictures.heatmap.clone();
        let page =
            Box::new(move |report: &Report, id: &str, others| pictures.page(report, id, others));
        Ok(Played { report, inputs, heatmap, page })
    }
}

/// `None` if the report is not a review's.
fn version<'a>(reviewed: &'a Reviewed, report: &'a Report) -> Option<Version<'a>> {
    let level = &reviewed.stages.first()?.playtest;
    Some(Version {
        rules: &level.rules,
        pickups: level.pickups(),
        report,
        review: report.review.as_ref()?,
        as_if_mended: &reviewed.stages.last()?.beyond,
    })
}

/// As [`Illustrator::finish`], for a review. `fix` is the review before a fix, with its report, and
/// what the fix did.
pub(crate) fn illustrate_review(
    (reviewed, report): (&Reviewed, Report),
    inputs: BTreeMap<ProjectPath, Arc<[u8]>>,
    fix: Option<(&Reviewed, &Report, &[Mend])>,
) -> Played {
    // The heatmap is of the personas' runs. The report's own only show its findings.
    let runs = Vec::from_iter(reviewed.runs().cloned());
    let illustrator = Illustrator::of_runs(&reviewed.stages[0].playtest, &runs);
    let earlier =
        fix.and_then(|(reviewed, report, mends)| Some((version(reviewed, report)?, mends)));
    let page_of = |now| ReviewPage::new(&now, earlier.as_ref().map(|it| (&it.0, it.1)));
    let (pictures, own) = rayon::join(
        || Pictures::new(&illustrator.heatmap, &runs, &report),
        || version(reviewed, &report).map(page_of),
    );
    let heatmap = pictures.heatmap.clone();
    let page = Box::new(move |report: &Report, id: &str, others| match &own {
        Some(page) => page.page(report, id, &pictures),
        None => pictures.page(report, id, others),
    });
    Played { report, inputs, heatmap, page }
}

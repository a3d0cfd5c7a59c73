//! Gives a report its pictures and its page, so that it can be stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_playtest::TestLevel;
use playcrew_project::{Project, ProjectPath, Result};
use playcrew_render::RenderAssets;
use playcrew_report::{Heatmap, Pictures, ScreenshotOptions, add_screenshots};
use playcrew_results::{Report, Run};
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
        let pictures = Pictures::new(&self.heatmap, &report.runs);
        let heatmap = pictures.heatmap.clone();
        let page =
            Box::new(move |report: &Report, id: &str, others| pictures.page(report, id, others));
        Ok(Played { report, inputs, heatmap, page })
    }
}

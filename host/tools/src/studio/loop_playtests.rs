//! Plays the playtests that a loop asks for, outside the project's lock.

use playcrew_project::{Code, Result};
use playcrew_results::Config;
use playcrew_studio::loop_machine::{PlaytestOrder, Purpose};
use playcrew_studio::playtests::Played;
use playcrew_studio::{Case, Measurement};

use crate::call::Call;
use crate::comparing::{ComparisonJob, Side};
use crate::playable::Playable;
use crate::playtests::Request;
use crate::{arguments, playtests};

impl Call<'_> {
    /// Moves the loop on until it waits for people, or ends.
    pub fn drive(&self, name: &str) -> Result<()> {
        while let Some(order) = self.change(|studio| studio.drive_loop(name))? {
            match self.play_requested(&order) {
                // The stage stays due, and the next advance plays it.
                Err(error) if error.code == Code::Cancelled => return Err(error),
                Err(error) => self.change(|studio| studio.fail_playtest(&order.token, &error))?,
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn play_requested(&self, order: &PlaytestOrder) -> Result<()> {
        let request: Request =
            arguments::typed(playtests::check_arguments(order.arguments.clone())?.into())?;
        let pictures = request.images.screenshot_options();
        let (own, warnings) = self.resolve_config(request, None)?;
        let level = self.bench.playable()?;
        let play = |config: Config, warnings| {
            self.client.begin(&order.title);
            self.run_playtest(level.clone(), config, warnings, pictures)
        };
        let fixes = match &order.purpose {
            Purpose::Stage(fixes) => fixes,
            Purpose::Confirmation { runs, seed_offset } => {
                let mut played = play(
                    Config { runs: *runs, seed: own.seed.wrapping_add(*seed_offset), ..own },
                    warnings,
                )?;
                return self.change(|studio| studio.confirm_targets(&order.token, &mut played));
            }
        };
        // A fix is measured with the settings of the playtest that it is compared with.
        let mut groups: Vec<(Config, Vec<&Case>)> = vec![(own.clone(), Vec::new())];
        for (case, baseline) in fixes {
            let config = baseline
                .as_ref()
                .map(|it| it.config.clone().into_config(&mut Vec::new()))
                .transpose()?;
            let config =
                config.filter(|it| it.policy != Config::HUMAN).unwrap_or_else(|| own.clone());
            match groups.iter_mut().find(|(known, _)| known.plays_like(&config)) {
                Some((_, cases)) => cases.push(case),
                None => groups.push((config, vec![case])),
            }
        }
        for (config, cases) in groups.drain(1..) {
            let mut played = play(config, Vec::new())?;
            let measured = self.measure_cases(cases, &level, &played)?;
            self.change(|studio| studio.measure_fixes(&order.token, &mut played, measured))?;
        }
        let mut played = play(own, warnings)?;
        let measured = self.measure_cases(groups.remove(0).1, &level, &played)?;
        self.change(|studio| studio.finish_playtest(&order.token, &mut played, measured))
    }

    fn measure_cases(
        &self,
        mut cases: Vec<&Case>,
        level: &Playable,
        played: &Played,
    ) -> Result<Vec<Measurement>> {
        // Figures from the few runs that a faulty bot finished prove nothing.
        cases.retain(|_| played.report.bot_faults == 0);
        cases.sort_by_key(|it| it.baseline);
        let mut measured = Vec::new();
        for same_baseline in
            cases.chunk_by(|a, b| (a.baseline, &a.figures) == (b.baseline, &b.figures))
        {
            let baseline = same_baseline[0]
                .baseline
                .ok_or_else(|| Code::NotFound.error("it has no playtest to compare with"));
            let sides =
                [baseline.and_then(|id| Side::stored(self.project, id)), Side::of(level, played)];
            let figures = [same_baseline[0].figures.clone(), played.report.metrics.clone()];
            let mut job = ComparisonJob::new(self.project, self.client, sides, figures);
            for case in same_baseline {
                measured.push(job.measure(case)?);
            }
        }
        Ok(measured)
    }
}

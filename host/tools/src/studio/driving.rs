//! Plays the playtests that a loop asks for, outside the project's lock.

use playcrew_playtest::Config;
use playcrew_project::{Code, Result};
use playcrew_studio::FeedbackId;
use playcrew_studio::loops::{Order, Want};

use crate::bench::Call;
use crate::playtests::Request;
use crate::{arguments, playtests};

impl Call<'_> {
    /// Moves the loop on until it waits for people, or ends.
    pub fn drive(&self, name: &str) -> Result<()> {
        while let Some(order) = self.change(|studio| studio.drive_loop(name))? {
            match self.fulfil(&order) {
                // The stage stays due, and the next advance plays it.
                Err(error) if error.code == Code::Cancelled => return Err(error),
                Err(error) => self.change(|studio| studio.fail_playtest(&order.ticket, &error))?,
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn fulfil(&self, order: &Order) -> Result<()> {
        let request: Request =
            arguments::typed(playtests::check_arguments(order.arguments.clone())?.into())?;
        let pictures = request.pictures();
        let (own, warnings) = self.settle(request, None)?;
        let level = self.bench.level()?;
        let play = |config: Config, warnings| {
            self.client.begin(&order.title);
            self.play_out(level.clone(), config, warnings, pictures)
        };
        let fixes = match &order.want {
            Want::Stage(fixes) => fixes,
            Want::Confirmation { runs, seed_offset } => {
                let mut played = play(
                    Config { runs: *runs, seed: own.seed.wrapping_add(*seed_offset), ..own },
                    warnings,
                )?;
                return self.change(|studio| studio.confirm_targets(&order.ticket, &mut played));
            }
        };
        // A fix is measured with the settings of the playtest that it is compared with.
        let mut groups: Vec<(Config, Vec<FeedbackId>)> = vec![(own.clone(), Vec::new())];
        for (item, baseline) in fixes {
            let config = baseline
                .as_ref()
                .map_or(Ok(own.clone()), |it| it.config.clone().settle(&mut Vec::new()))?;
            match groups.iter_mut().find(|(known, _)| known.plays_like(&config)) {
                Some((_, items)) => items.push(*item),
                None => groups.push((config, vec![*item])),
            }
        }
        for (config, items) in groups.drain(1..) {
            let mut played = play(config, Vec::new())?;
            self.change(|studio| studio.measure_fixes(&order.ticket, &mut played, &items))?;
        }
        let mut played = play(own, warnings)?;
        self.change(|studio| studio.finish_playtest(&order.ticket, &mut played, &groups[0].1))
    }
}

//! Searches params for the smallest change that meets a set of targets. It edits nothing.
//!
//! A change's size is its share of the param's range. Each param, and each set of params with
//! one name, is tried both ways in growing steps. If none is enough alone, the most helpful is
//! kept and the search goes on from there.

use indexmap::IndexMap;
use playcrew_project::json::round;
use playcrew_project::{Error, Result};
use playcrew_scene::{EntityId, Value};

use crate::{Metrics, Playtest, Targets, Watch};

const STEPS: u32 = 8;
const REFINEMENTS: u32 = 2;
const MOST_CHANGES: usize = 3;
const LEAST_SEARCH_RUNS: u32 = 12;
pub const FRESH_RUNS: u32 = 32;
/// A setting must also hold on these seeds, which are far from the playtest's own.
const CHECKING_SEEDS: u64 = 1_000_000;
/// The figures that are reported come from seeds that had no say in the choice.
const FRESH_SEEDS: u64 = 1_500_000;
/// A change that is not enough is built on only if it leaves at most this much of the shortfall.
const WORTH_KEEPING: f64 = 0.75;

#[derive(Clone, Debug)]
pub struct Knob {
    pub entity: EntityId,
    pub var: String,
    pub value: f64,
    pub min: f64,
    pub max: f64,
}

impl Knob {
    /// Moved by a share of its range, to a number that a person would write.
    fn turned(&self, share: f64) -> f64 {
        let span = self.max - self.min;
        let decimals = (0..12).find(|decimals| span * 10f64.powi(*decimals) >= 32.0).unwrap_or(0);
        round(self.value + share * span, decimals).clamp(self.min, self.max)
    }
}

pub struct Outcome {
    pub met: bool,
    /// A value for each knob: the ones that meet the targets, else the best that were found.
    pub values: Vec<f64>,
    /// On seeds that the search did not use.
    pub before: Metrics,
    pub after: Metrics,
    pub trials: usize,
}

struct Search<'a> {
    playtest: &'a Playtest,
    knobs: &'a [Knob],
    targets: &'a Targets,
    watch: &'a dyn Watch,
    /// The figures to beat, on the search's seeds.
    baseline: Metrics,
    /// Each setting tried, and how far short it fell.
    tried: Vec<(Vec<f64>, f64)>,
}

pub fn search(
    playtest: &Playtest,
    knobs: &[Knob],
    targets: &Targets,
    watch: &dyn Watch,
) -> Result<Outcome> {
    let original: Vec<_> = knobs.iter().map(|knob| knob.value).collect();
    let mut search =
        Search { playtest, knobs, targets, watch, baseline: Metrics::default(), tried: Vec::new() };
    search.baseline = search.measure(playtest, playtest.config.seed, search.search_runs())?.0;
    let (mut values, mut shortfall) = (original.clone(), search.try_values(&original)?);
    for _ in 0..MOST_CHANGES {
        if shortfall == 0.0 {
            break;
        }
        let (better, less) = search.best_change(&values)?;
        if less > shortfall * WORTH_KEEPING || less.is_infinite() {
            break;
        }
        (values, shortfall) = (better, less);
    }
    let (before, after) = (
        search.apart(&search.variant(&original)?, FRESH_SEEDS)?,
        search.apart(&search.variant(&values)?, FRESH_SEEDS)?,
    );
    Ok(Outcome { met: shortfall == 0.0, values, before, after, trials: search.tried.len() })
}

impl Search<'_> {
    fn search_runs(&self) -> u32 {
        self.playtest.config.runs.max(LEAST_SEARCH_RUNS)
    }

    fn variant(&self, values: &[f64]) -> Result<Playtest> {
        let mut level = self.playtest.level.clone();
        for (knob, value) in self.knobs.iter().zip(values) {
            level
                .stage
                .scene
                .get_mut(knob.entity)
                .map(|entity| entity.vars.insert(knob.var.clone(), Value::Number(*value)));
        }
        self.playtest.of(level)
    }

    /// The metrics of all the runs, and of as many as the playtest itself has.
    fn measure(&self, playtest: &Playtest, seed: u64, runs: u32) -> Result<(Metrics, Metrics)> {
        let outcomes = playtest.play_seeds(seed, runs, self.watch, |_| {})?;
        if let Some((_, fault)) = outcomes.faults.into_iter().next() {
            return Err(
                Error::from(fault).hint("a faulty policy cannot measure a level; mend it first")
            );
        }
        let own = &outcomes.played[..playtest.config.runs.min(runs) as usize];
        Ok((playtest.metrics(&outcomes.played), playtest.metrics(own)))
    }

    fn apart(&self, playtest: &Playtest, offset: u64) -> Result<Metrics> {
        Ok(self.measure(playtest, playtest.config.seed.wrapping_add(offset), FRESH_RUNS)?.0)
    }

    fn shortfall(&self, metrics: &Metrics) -> f64 {
        let relative = |(name, target): (&String, &crate::Target)| {
            target.shortfall(name, metrics.get(name))
                / self.baseline.get(name).unwrap_or(1.0).abs().max(1.0)
        };
        self.targets.0.iter().map(relative).sum()
    }

    /// Zero only if the targets are met on the playtest's own seeds, on more, and on distant ones.
    fn try_values(&mut self, values: &[f64]) -> Result<f64> {
        if let Some((_, known)) = self.tried.iter().find(|(tried, _)| tried == values) {
            return Ok(*known);
        }
        let variant = self.variant(values)?;
        let (all, own) = self.measure(&variant, variant.config.seed, self.search_runs())?;
        // A player who cannot move never dies, and nor does one whose hazard has crashed.
        let is_harmful = all.get("completion_rate") < self.baseline.get("completion_rate")
            || all.get("script_errors") > self.baseline.get("script_errors");
        let mut shortfall = if is_harmful { f64::INFINITY } else { self.shortfall(&all) };
        if shortfall == 0.0 {
            shortfall = self.shortfall(&own);
        }
        if shortfall == 0.0 {
            shortfall = self.shortfall(&self.apart(&variant, CHECKING_SEEDS)?);
        }
        self.tried.push((values.into(), shortfall));
        Ok(shortfall)
    }

    /// The knobs that are still as they were: each alone, and then together by name.
    fn moves(&self, from: &[f64]) -> Vec<Vec<usize>> {
        let free = (0..self.knobs.len()).filter(|index| from[*index] == self.knobs[*index].value);
        let mut by_name = IndexMap::<_, Vec<_>>::new();
        free.clone()
            .for_each(|index| by_name.entry(&self.knobs[index].var).or_default().push(index));
        free.map(|index| vec![index])
            .chain(by_name.into_values().filter(|group| group.len() > 1))
            .collect()
    }

    fn turned(&self, from: &[f64], group: &[usize], share: f64) -> Vec<f64> {
        let value = |index| {
            if group.contains(&index) { self.knobs[index].turned(share) } else { from[index] }
        };
        (0..from.len()).map(value).collect()
    }

    fn best_change(&mut self, from: &[f64]) -> Result<(Vec<f64>, f64)> {
        let (moves, stride) = (self.moves(from), 1.0 / f64::from(STEPS));
        let mut best = (from.to_vec(), f64::INFINITY);
        for step in 1..=STEPS {
            for (group, sign) in moves.iter().flat_map(|group| [(group, -1.0), (group, 1.0)]) {
                let share = sign * stride * f64::from(step);
                let values = self.turned(from, group, share);
                match self.try_values(&values)? {
                    0.0 => {
                        return Ok((self.refine(from, group, share - sign * stride, share)?, 0.0));
                    }
                    shortfall if shortfall < best.1 => best = (values, shortfall),
                    _ => {}
                }
            }
        }
        Ok(best)
    }

    fn refine(
        &mut self,
        from: &[f64],
        group: &[usize],
        mut too_little: f64,
        mut enough: f64,
    ) -> Result<Vec<f64>> {
        for _ in 0..REFINEMENTS {
            let between = (too_little + enough) / 2.0;
            let is_enough = self.try_values(&self.turned(from, group, between))? == 0.0;
            *if is_enough { &mut enough } else { &mut too_little } = between;
        }
        Ok(self.turned(from, group, enough))
    }
}

//! Searches params for the smallest change that meets a set of targets. It edits nothing.
//!
//! A change's size is its share of the param's range. Each param, and each set of params with
//! one name, is tried both ways in growing steps. If none is enough alone, the most helpful is
//! kept and the search goes on from there.

use indexmap::IndexMap;
use playcrew_project::json::round;
use playcrew_project::{Error, Result};
use playcrew_scene::{EntityId, Value};

use crate::run::Played;
use crate::{Metrics, Playtest, Targets, Watch};

const STEPS: u32 = 8;
const REFINEMENTS: u32 = 2;
const MOST_CHANGES: usize = 3;
/// Means of figures that are never negative, so that some runs can prove the mean of all too high.
const ADDING_UP: [&str; 4] = ["deaths", "fails", "stuck_seconds", "quit_rate"];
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
    /// Each setting that has only the first half of its runs so far.
    begun: Vec<(Vec<f64>, Vec<Played>)>,
}

pub fn search(
    playtest: &Playtest,
    knobs: &[Knob],
    targets: &Targets,
    watch: &dyn Watch,
) -> Result<Outcome> {
    let original: Vec<_> = knobs.iter().map(|knob| knob.value).collect();
    let mut search = Search {
        playtest,
        knobs,
        targets,
        watch,
        baseline: Metrics::default(),
        tried: Vec::new(),
        begun: Vec::new(),
    };
    let (all, own) = search.measure(playtest, Vec::new())?;
    search.baseline = all.clone();
    let (mut values, mut shortfall) =
        (original.clone(), search.judge(&original, playtest, (all, own))?);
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
    let before = search.apart(playtest, FRESH_SEEDS)?;
    let after = if values == original {
        before.clone()
    } else {
        search.apart(&search.variant(&values)?, FRESH_SEEDS)?
    };
    Ok(Outcome {
        met: shortfall == 0.0,
        values,
        before,
        after,
        trials: search.tried.len() + search.begun.len(),
    })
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

    fn play(&self, playtest: &Playtest, offset: u64, runs: u32) -> Result<Vec<Played>> {
        let outcomes = playtest.play_seeds(
            playtest.config.seed.wrapping_add(offset),
            runs,
            self.watch,
            |_| {},
        )?;
        match outcomes.faults.into_iter().next() {
            Some((_, fault)) => {
                Err(Error::from(fault)
                    .hint("a faulty policy cannot measure a level; mend it first"))
            }
            None => Ok(outcomes.played),
        }
    }

    /// Plays the rest of the search's runs. Gives the metrics of all, and of as many as the
    /// playtest itself has.
    fn measure(&self, playtest: &Playtest, mut played: Vec<Played>) -> Result<(Metrics, Metrics)> {
        played.extend(self.play(
            playtest,
            played.len() as u64,
            self.search_runs() - played.len() as u32,
        )?);
        Ok((playtest.metrics(&played), playtest.metrics(&played[..playtest.config.runs as usize])))
    }

    fn apart(&self, playtest: &Playtest, offset: u64) -> Result<Metrics> {
        Ok(playtest.metrics(&self.play(playtest, offset, FRESH_RUNS)?))
    }

    /// Stops after half the runs if no outcome of the others could meet the targets.
    fn meets_targets(&mut self, values: &[f64]) -> Result<bool> {
        let is_known = self
            .tried
            .iter()
            .map(|it| &it.0)
            .chain(self.begun.iter().map(|it| &it.0))
            .any(|it| it == values);
        if !is_known {
            let variant = self.variant(values)?;
            let played = self.play(&variant, 0, self.search_runs() / 2)?;
            let (so_far, share) =
                (variant.metrics(&played), played.len() as f64 / f64::from(self.search_runs()));
            self.begun.push((values.into(), played));
            let is_missed = |name: &&str| {
                let most = self.targets.0.get(*name).and_then(|it| it.limits(name).1);
                so_far.get(name).zip(most).is_some_and(|(mean, most)| mean * share > most + 1e-3)
            };
            if ADDING_UP.iter().any(is_missed) {
                return Ok(false);
            }
        }
        Ok(self.try_values(values)? == 0.0)
    }

    fn shortfall(&self, metrics: &Metrics) -> f64 {
        let relative = |(name, target): (&String, &crate::Target)| {
            target.shortfall(name, metrics.get(name))
                / self.baseline.get(name).unwrap_or(1.0).abs().max(1.0)
        };
        self.targets.0.iter().map(relative).sum()
    }

    fn try_values(&mut self, values: &[f64]) -> Result<f64> {
        if let Some((_, known)) = self.tried.iter().find(|(tried, _)| tried == values) {
            return Ok(*known);
        }
        let begun = self
            .begun
            .extract_if(.., |(it, _)| it == values)
            .flat_map(|(_, played)| played)
            .collect();
        let variant = self.variant(values)?;
        let measured = self.measure(&variant, begun)?;
        self.judge(values, &variant, measured)
    }

    /// Zero only if the targets are met on the playtest's own seeds, on more, and on distant ones.
    fn judge(
        &mut self,
        values: &[f64],
        variant: &Playtest,
        (all, own): (Metrics, Metrics),
    ) -> Result<f64> {
        // A player who cannot move never dies, and nor does one whose hazard has crashed.
        let is_harmful = all.get("completion_rate") < self.baseline.get("completion_rate")
            || all.get("script_errors") > self.baseline.get("script_errors");
        let mut shortfall = if is_harmful { f64::INFINITY } else { self.shortfall(&all) };
        if shortfall == 0.0 {
            shortfall = self.shortfall(&own);
        }
        if shortfall == 0.0 {
            shortfall = self.shortfall(&self.apart(variant, CHECKING_SEEDS)?);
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
        let turns = (1..=STEPS).flat_map(|step| {
            moves.iter().flat_map(move |group| {
                [-stride, stride].map(|stride| (group, stride, stride * f64::from(step)))
            })
        });
        for (group, stride, share) in turns.clone() {
            if self.meets_targets(&self.turned(from, group, share))? {
                return Ok((self.refine(from, group, share - stride, share)?, 0.0));
            }
        }
        let mut best = (from.to_vec(), f64::INFINITY);
        for (group, _, share) in turns {
            let values = self.turned(from, group, share);
            let shortfall = self.try_values(&values)?;
            if shortfall < best.1 {
                best = (values, shortfall);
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
            let is_enough = self.meets_targets(&self.turned(from, group, between))?;
            *if is_enough { &mut enough } else { &mut too_little } = between;
        }
        Ok(self.turned(from, group, enough))
    }
}

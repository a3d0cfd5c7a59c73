//! Searches params for the smallest change that meets a set of targets. It edits nothing.
//!
//! A change's size is its share of the param's range. Each param, and each set of params with
//! one name, is tried both ways in growing steps. If none is enough alone, the most helpful is
//! kept and the search goes on from there.

mod curve;
mod knob;

use indexmap::IndexMap;
use playcrew_project::{Error, Result};
use playcrew_sim::Level;
use serde_json::Value as Json;

use crate::run::Played;
use crate::{Metrics, Number, Playtest, Targets, Watch};
pub use curve::Point;
pub use knob::Knob;

const STEPS: u32 = 8;
const REFINEMENTS: u32 = 2;
const MOST_CHANGES: usize = 3;
/// Means of figures that are never negative, so that some runs can prove the mean of all too high.
const ADDING_UP: [&str; 4] = ["deaths", "fails", "stuck_seconds", "quit_rate"];
const LEAST_SEARCH_RUNS: u32 = 12;
const CHECKING_RUNS: u32 = 32;
pub const FRESH_RUNS: u32 = 128;
/// How many settings are put to fresh seeds before the search gives up.
const MOST_CONFIRMATIONS: u64 = 5;
/// A setting must also hold on these seeds, which are far from the playtest's own.
const CHECKING_SEEDS: u64 = 1_000_000;
/// The figures that are reported come from seeds that had no say in the choice.
const FRESH_SEEDS: u64 = 1_500_000;
/// A change that is not enough is built on only if it leaves at most this much of the shortfall.
const WORTH_KEEPING: f64 = 0.75;

pub struct Outcome {
    /// On fresh seeds too.
    pub met: bool,
    /// A value for each knob: the ones that meet the targets, else the best that were found.
    pub values: Vec<f64>,
    /// On seeds that the search did not use.
    pub after: Metrics,
    /// Where those seeds begin, counted from the playtest's own.
    fresh_seeds: u64,
    pub trials: usize,
    /// The steps of a `batch` that make the change, if it meets the targets.
    pub operations: Vec<Json>,
}

impl Outcome {
    /// The first knob that was turned, else the first of all.
    pub fn main_knob(&self, knobs: &[Knob]) -> usize {
        knobs.iter().zip(&self.values).position(|(knob, value)| knob.value != *value).unwrap_or(0)
    }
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
    let mut search = Search::new(playtest, knobs, targets, watch);
    let (all, own) = search.measure(playtest, Vec::new())?;
    let is_unknown = |name: &&String| !all.0.contains_key(*name);
    if let Some(name) = targets.0.keys().find(is_unknown) {
        return Err(Error::unknown("metric", name, all.0.keys()));
    }
    search.baseline = all.clone();
    search.judge(&original, playtest, (all, own))?;

    let mut seeds = FRESH_SEEDS;
    let (values, after, met) = loop {
        let (values, shortfall) = search.descend(&original)?;
        let fresh = search.apart(&search.variant(&values)?, seeds, FRESH_RUNS)?;
        let missed = search.shortfall(&fresh);
        let was_the_last = seeds == FRESH_SEEDS + (MOST_CONFIRMATIONS - 1) * u64::from(FRESH_RUNS);
        if shortfall > 0.0 || missed == 0.0 || was_the_last {
            break (values, fresh, shortfall == 0.0 && missed == 0.0);
        }
        // It passed by luck, so the search goes on beyond it. These seeds have now had a say.
        search.tried.iter_mut().filter(|it| it.0 == values).for_each(|it| it.1 = missed);
        seeds += u64::from(FRESH_RUNS);
    };
    let tuned = search.level(&values)?.stage.scene;
    let turned = knobs.iter().zip(&values).filter(|(knob, value)| met && knob.value != **value);
    let operations =
        turned.filter_map(|(knob, _)| Some(knob.operation(tuned.get(knob.entity)?))).collect();
    let trials = search.tried.len() + search.begun.len();
    Ok(Outcome { met, values, after, fresh_seeds: seeds, trials, operations })
}

/// The level as it was, on the seeds of the outcome's `after`.
pub fn before(
    playtest: &Playtest,
    knobs: &[Knob],
    (targets, outcome): (&Targets, &Outcome),
    watch: &dyn Watch,
) -> Result<Metrics> {
    if knobs.iter().map(|knob| &knob.value).eq(&outcome.values) {
        return Ok(outcome.after.clone());
    }
    Search::new(playtest, knobs, targets, watch).apart(playtest, outcome.fresh_seeds, FRESH_RUNS)
}

/// The targets' metrics over the range of the outcome's main knob, with the others as they were found.
pub fn curve(
    playtest: &Playtest,
    knobs: &[Knob],
    (targets, outcome): (&Targets, &Outcome),
    watch: &dyn Watch,
) -> Result<Vec<Point>> {
    let (search, index) = (Search::new(playtest, knobs, targets, watch), outcome.main_knob(knobs));
    let Knob { min, max, .. } = knobs[index];
    let steps = (0..=STEPS)
        .map(|step| Number::of(min + (max - min) * f64::from(step) / f64::from(STEPS)).0);
    let mut stops = Vec::from_iter(steps.chain([outcome.values[index]]));
    stops.sort_by(f64::total_cmp);
    stops.dedup();
    let point = |value| {
        let mut values = outcome.values.clone();
        values[index] = value;
        let mut metrics = search.apart(&search.variant(&values)?, CHECKING_SEEDS, CHECKING_RUNS)?;
        metrics.0.retain(|name, _| targets.0.contains_key(name));
        Ok(Point { value: Number(value), metrics })
    };
    stops.into_iter().map(point).collect()
}

impl<'a> Search<'a> {
    fn new(
        playtest: &'a Playtest,
        knobs: &'a [Knob],
        targets: &'a Targets,
        watch: &'a dyn Watch,
    ) -> Self {
        let (baseline, tried, begun) = Default::default();
        Self { playtest, knobs, targets, watch, baseline, tried, begun }
    }

    /// The best setting that a few changes reach, and how far short it falls.
    fn descend(&mut self, original: &[f64]) -> Result<(Vec<f64>, f64)> {
        let (mut values, mut shortfall) = (original.to_vec(), self.try_values(original)?);
        for _ in 0..MOST_CHANGES {
            if shortfall == 0.0 {
                break;
            }
            let (better, less) = self.best_change(&values)?;
            if less > shortfall * WORTH_KEEPING || less.is_infinite() {
                break;
            }
            (values, shortfall) = (better, less);
        }
        Ok((values, shortfall))
    }

    fn search_runs(&self) -> u32 {
        self.playtest.config.runs.max(LEAST_SEARCH_RUNS)
    }

    fn level(&self, values: &[f64]) -> Result<Level> {
        let mut scene = self.playtest.level.stage.scene.clone();
        for (knob, value) in
            self.knobs.iter().zip(values).filter(|(knob, value)| knob.value != **value)
        {
            scene.get_mut(knob.entity).map(|entity| knob.set(entity, *value)).transpose()?;
        }
        Ok(self.playtest.level.with_scene(scene))
    }

    fn variant(&self, values: &[f64]) -> Result<Playtest> {
        self.playtest.of(self.level(values)?)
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

    fn apart(&self, playtest: &Playtest, offset: u64, runs: u32) -> Result<Metrics> {
        Ok(playtest.metrics(&self.play(playtest, offset, runs)?))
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
        let is_asked_for = self.targets.0.contains_key("completion_rate");
        let is_harmful = !is_asked_for
            && all.get("completion_rate") < self.baseline.get("completion_rate")
            || all.get("script_errors") > self.baseline.get("script_errors");
        let mut shortfall = if is_harmful { f64::INFINITY } else { self.shortfall(&all) };
        if shortfall == 0.0 {
            shortfall = self.shortfall(&own);
        }
        if shortfall == 0.0 {
            shortfall = self.shortfall(&self.apart(variant, CHECKING_SEEDS, CHECKING_RUNS)?);
        }
        self.tried.push((values.into(), shortfall));
        Ok(shortfall)
    }

    /// The knobs that are still as they were: each alone, and then together by name.
    fn moves(&self, from: &[f64]) -> Vec<Vec<usize>> {
        let free = (0..self.knobs.len()).filter(|index| from[*index] == self.knobs[*index].value);
        let mut by_name = IndexMap::<_, Vec<_>>::new();
        free.clone()
            .for_each(|index| by_name.entry(&self.knobs[index].name).or_default().push(index));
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

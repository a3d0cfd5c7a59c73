//! Searches params for the smallest change that meets a set of targets. It edits nothing.
//!
//! A change's size is its share of the param's range. Each param, and each set of params with
//! one name, is tried both ways in growing steps. If none is enough alone, the most helpful is
//! kept and the search goes on from there.

mod parameter;

use indexmap::IndexMap;
use playcrew_playtest::{PlayedRun, Playtest};
use playcrew_project::{Error, Progress, Result};
use playcrew_results::{
    Curve, CurvePoint, FindingMetric, Metrics, Number, Target, Targets, statistics,
};
use playcrew_scene::Scene;
use playcrew_search::{Query, find_links};
use serde_json::Value as Json;

use crate::integrity;
pub use parameter::Parameter;

/// Many settings are tried, so each gets only a short search for moves.
const MAX_SEARCH_TICKS: u64 = 150_000;
const STEPS: u32 = 8;
const REFINEMENTS: u32 = 2;
const MAX_CHANGES: usize = 3;
/// These metrics are means of values that are never negative, so a part of the runs can prove that
/// the mean of all is too high.
const CUMULATIVE_METRICS: [&str; 4] = ["deaths", "fails", "stuck_seconds", "quit_rate"];
const MIN_SEARCH_RUNS: u32 = 12;
const VALIDATION_RUNS: u32 = 32;
pub const FRESH_RUNS: u32 = 128;
/// How many settings are tested on fresh seeds before the search gives up.
const MAX_CONFIRMATIONS: u64 = 5;
/// A setting must also hold on these seeds, which are far from the playtest's own.
const VALIDATION_SEEDS: u64 = 1_000_000;
/// The reported metrics come from these seeds, which did not influence the choice.
const FRESH_SEEDS: u64 = 1_500_000;
/// A change that is not enough is built on only if it leaves at most this much of the shortfall.
const MAX_REMAINING_SHORTFALL: f64 = 0.75;

pub struct Tuning {
    /// Whether the targets are met, on fresh seeds too.
    pub met: bool,
    /// A value for each parameter: the ones that meet the targets, else the best that were found.
    pub values: Vec<f64>,
    /// The metrics with those values, on seeds that the search did not use.
    pub after: Metrics,
    /// Where those seeds begin, counted from the playtest's own.
    fresh_seeds: u64,
    pub trials: usize,
    /// The steps of a `batch` that make the change, if it meets the targets.
    pub operations: Vec<Json>,
    /// If the targets are not met: why the first setting that reached their figures was refused.
    pub integrity: Vec<String>,
    /// The level with these values.
    pub scene: Scene,
}

impl Tuning {
    /// The index of the first parameter that was changed, or 0 if none was.
    pub fn main_parameter(&self, parameters: &[Parameter]) -> usize {
        parameters
            .iter()
            .zip(&self.values)
            .position(|(parameter, value)| parameter.value != *value)
            .unwrap_or(0)
    }
}

struct Search<'a> {
    playtest: &'a Playtest,
    parameters: &'a [Parameter],
    targets: &'a Targets,
    progress: &'a dyn Progress,
    /// The figures to beat, on the search's seeds.
    baseline: Metrics,
    baseline_runs: Vec<PlayedRun>,
    /// Why the first setting that met the targets did not count.
    rejection_reasons: Vec<String>,
    /// Each setting tried, and how far short it fell.
    tried: Vec<(Vec<f64>, f64)>,
    /// Each setting that has only the first half of its runs so far.
    half_played: Vec<(Vec<f64>, Vec<PlayedRun>)>,
}

pub fn search(
    playtest: &Playtest,
    parameters: &[Parameter],
    targets: &Targets,
    progress: &dyn Progress,
) -> Result<Tuning> {
    let original: Vec<_> = parameters.iter().map(|parameter| parameter.value).collect();
    let mut search = Search::new(playtest, parameters, targets, progress);
    search.baseline_runs = search.play(playtest, 0, search.search_runs())?;
    search.baseline = search.metrics(playtest, &search.baseline_runs);
    targets.check(|name| search.baseline.0.contains_key(name))?;
    if let Some(name) = targets.0.keys().find(|it| !search.baseline.0.contains_key(*it)) {
        return Err(Error::unknown("metric", name, search.baseline.0.keys()));
    }
    let shortfall = search.confirmed_shortfall(playtest, &search.baseline_runs)?;
    search.tried.push((original.clone(), shortfall));

    let mut seeds = FRESH_SEEDS;
    let (values, after, met) = loop {
        let (values, shortfall) = search.descend(&original)?;
        let fresh = search.measure(&search.variant(&values)?, seeds, FRESH_RUNS)?;
        let missed = search.shortfall(&fresh);
        let was_the_last = seeds == FRESH_SEEDS + (MAX_CONFIRMATIONS - 1) * u64::from(FRESH_RUNS);
        if shortfall > 0.0 || missed == 0.0 || was_the_last {
            break (values, fresh, shortfall == 0.0 && missed == 0.0);
        }
        // The setting passed by luck, so the search goes on. These seeds have now influenced it, so
        // the next test uses new ones.
        search.tried.iter_mut().filter(|it| it.0 == values).for_each(|it| it.1 = missed);
        seeds += u64::from(FRESH_RUNS);
    };
    let tuned = search.scene(&values)?;
    let adjusted = parameters
        .iter()
        .zip(&values)
        .filter(|(parameter, value)| met && parameter.value != **value);
    let operations = adjusted
        .filter_map(|(parameter, _)| Some(parameter.operation(tuned.get(parameter.entity)?)))
        .collect();
    let trials = search.tried.len() + search.half_played.len();
    let integrity = if met { Vec::new() } else { search.rejection_reasons };
    Ok(Tuning {
        met,
        values,
        after,
        fresh_seeds: seeds,
        trials,
        operations,
        integrity,
        scene: tuned,
    })
}

/// The metrics of the unchanged level, on the same seeds as the tuning's `after`.
pub fn before(
    playtest: &Playtest,
    parameters: &[Parameter],
    (targets, tuning): (&Targets, &Tuning),
    progress: &dyn Progress,
) -> Result<Metrics> {
    if parameters.iter().map(|parameter| &parameter.value).eq(&tuning.values) {
        return Ok(tuning.after.clone());
    }
    Search::new(playtest, parameters, targets, progress).measure(
        playtest,
        tuning.fresh_seeds,
        FRESH_RUNS,
    )
}

/// The targets' metrics over the range of the tuning's main parameter, with the others as they were found.
pub fn curve(
    playtest: &Playtest,
    parameters: &[Parameter],
    (targets, tuning): (&Targets, &Tuning),
    progress: &dyn Progress,
) -> Result<Curve> {
    let (search, index) =
        (Search::new(playtest, parameters, targets, progress), tuning.main_parameter(parameters));
    let Parameter { min, max, value: current, .. } = parameters[index];
    let steps = (0..=STEPS)
        .map(|step| Number::of(min + (max - min) * f64::from(step) / f64::from(STEPS)).0);
    let mut sample_values = Vec::from_iter(steps.chain([tuning.values[index]]));
    sample_values.sort_by(f64::total_cmp);
    sample_values.dedup();
    let point = |value| {
        let mut values = tuning.values.clone();
        values[index] = value;
        let mut metrics =
            search.measure(&search.variant(&values)?, VALIDATION_SEEDS, VALIDATION_RUNS)?;
        metrics.0.retain(|name, _| targets.0.contains_key(name));
        Ok(CurvePoint { value: Number(value), metrics })
    };
    Ok(Curve {
        label: format!("{}.{}", parameters[index].entity_name, parameters[index].name),
        current,
        tuned: tuning.met.then_some(tuning.values[index]),
        range: [min, max],
        points: sample_values.into_iter().map(point).collect::<Result<_>>()?,
    })
}

impl<'a> Search<'a> {
    fn new(
        playtest: &'a Playtest,
        parameters: &'a [Parameter],
        targets: &'a Targets,
        progress: &'a dyn Progress,
    ) -> Self {
        let (baseline, baseline_runs, rejection_reasons, tried, half_played) = Default::default();
        Self {
            playtest,
            parameters,
            targets,
            progress,
            baseline,
            baseline_runs,
            rejection_reasons,
            tried,
            half_played,
        }
    }

    /// The best setting that a few changes reach, and how far short it falls.
    fn descend(&mut self, original: &[f64]) -> Result<(Vec<f64>, f64)> {
        let (mut values, mut shortfall) = (original.to_vec(), self.try_values(original)?);
        for _ in 0..MAX_CHANGES {
            if shortfall == 0.0 {
                break;
            }
            let (better, new_shortfall) = self.best_change(&values)?;
            if new_shortfall > shortfall * MAX_REMAINING_SHORTFALL || new_shortfall.is_infinite() {
                break;
            }
            (values, shortfall) = (better, new_shortfall);
        }
        Ok((values, shortfall))
    }

    fn search_runs(&self) -> u32 {
        self.playtest.config.runs.max(MIN_SEARCH_RUNS)
    }

    fn scene(&self, values: &[f64]) -> Result<Scene> {
        let mut scene = self.playtest.game.loaded().scene().clone();
        for (parameter, value) in self
            .parameters
            .iter()
            .zip(values)
            .filter(|(parameter, value)| parameter.value != **value)
        {
            if let Some(entity) = scene.get_mut(parameter.entity) {
                parameter.set(entity, *value)?;
            }
        }
        Ok(scene)
    }

    fn variant(&self, values: &[f64]) -> Result<Playtest> {
        self.playtest.of(self.playtest.game.with_scene(self.scene(values)?))
    }

    fn play(&self, playtest: &Playtest, offset: u64, runs: u32) -> Result<Vec<PlayedRun>> {
        let query = Query { max_ticks: Some(MAX_SEARCH_TICKS), ..Query::like(self.playtest) };
        find_links(playtest, query, self.progress)?;
        let outcomes = playtest.play_seeds(
            playtest.config.seed.wrapping_add(offset),
            runs,
            self.progress,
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

    /// The runs' metrics, including those for a single cause or place that the targets name.
    fn metrics(&self, playtest: &Playtest, played: &[PlayedRun]) -> Metrics {
        let mut metrics = playtest.metrics(played);
        for own in self.targets.0.keys().filter_map(|it| FindingMetric::of_metric(it)) {
            let amounts = Vec::from_iter(played.iter().map(|it| own.amount_in(&it.run)));
            metrics.0.insert(own.metric, statistics::mean(&amounts).map(Number::of));
        }
        metrics
    }

    fn measure(&self, playtest: &Playtest, offset: u64, runs: u32) -> Result<Metrics> {
        Ok(self.metrics(playtest, &self.play(playtest, offset, runs)?))
    }

    /// Stops after half the runs if no outcome of the others could meet the targets.
    fn meets_targets(&mut self, values: &[f64]) -> Result<bool> {
        let is_known = self
            .tried
            .iter()
            .map(|it| &it.0)
            .chain(self.half_played.iter().map(|it| &it.0))
            .any(|it| it == values);
        if !is_known {
            let variant = self.variant(values)?;
            let played = self.play(&variant, 0, self.search_runs() / 2)?;
            let (so_far, share) = (
                self.metrics(&variant, &played),
                played.len() as f64 / f64::from(self.search_runs()),
            );
            self.half_played.push((values.into(), played));
            let is_missed = |(name, target): (&String, &Target)| {
                let is_cumulative = CUMULATIVE_METRICS.contains(&&**name)
                    || FindingMetric::of_metric(name).is_some();
                let both = so_far.get(name).zip(target.limits(name).1);
                is_cumulative && both.is_some_and(|(mean, most)| mean * share > most + 1e-3)
            };
            if self.targets.0.iter().any(is_missed) {
                return Ok(false);
            }
        }
        Ok(self.try_values(values)? == 0.0)
    }

    fn shortfall(&self, metrics: &Metrics) -> f64 {
        let relative = |(name, target): (&String, &Target)| {
            target.shortfall(name, metrics.get(name))
                / self.baseline.get(name).unwrap_or(1.0).abs().max(1.0)
        };
        self.targets.0.iter().map(relative).sum()
    }

    fn try_values(&mut self, values: &[f64]) -> Result<f64> {
        if let Some((_, known)) = self.tried.iter().find(|(tried, _)| tried == values) {
            return Ok(*known);
        }
        let mut played: Vec<_> = self
            .half_played
            .extract_if(.., |(it, _)| it == values)
            .flat_map(|(_, played)| played)
            .collect();
        let variant = self.variant(values)?;
        let half_played = played.len() as u32;
        played.extend(self.play(&variant, half_played.into(), self.search_runs() - half_played)?);
        let mut shortfall = self.confirmed_shortfall(&variant, &played)?;
        if shortfall == 0.0 {
            let integrity_problems = self.integrity_problems(&variant, &played)?;
            if !integrity_problems.is_empty() {
                shortfall = f64::INFINITY;
            }
            if self.rejection_reasons.is_empty() {
                self.rejection_reasons = integrity_problems;
            }
        }
        self.tried.push((values.into(), shortfall));
        Ok(shortfall)
    }

    /// What would keep a verdict on this setting from `improved`.
    fn integrity_problems(&self, variant: &Playtest, played: &[PlayedRun]) -> Result<Vec<String>> {
        let (levels, runs) =
            ([&self.playtest.level, &variant.level], [&self.baseline_runs[..], played]);
        let mut all = integrity::check(levels, runs);
        all.extend(integrity::unplayable_reason(levels, runs, Some(self.progress))?);
        Ok(all)
    }

    /// Zero only if the targets are met on the playtest's own seeds, on more, and on distant ones.
    fn confirmed_shortfall(&self, variant: &Playtest, played: &[PlayedRun]) -> Result<f64> {
        let [all, own] =
            [played, &played[..variant.config.runs as usize]].map(|it| self.metrics(variant, it));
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
            shortfall =
                self.shortfall(&self.measure(variant, VALIDATION_SEEDS, VALIDATION_RUNS)?);
        }
        Ok(shortfall)
    }

    /// The groups of unchanged parameters to try: each alone, and then all that share a name.
    fn parameter_groups(&self, from: &[f64]) -> Vec<Vec<usize>> {
        let free = (0..self.parameters.len())
            .filter(|index| from[*index] == self.parameters[*index].value);
        let mut by_name = IndexMap::<_, Vec<_>>::new();
        for index in free.clone() {
            by_name.entry(&self.parameters[index].name).or_default().push(index);
        }
        free.map(|index| vec![index])
            .chain(by_name.into_values().filter(|group| group.len() > 1))
            .collect()
    }

    fn adjusted(&self, from: &[f64], group: &[usize], share: f64) -> Vec<f64> {
        let value = |index| {
            if group.contains(&index) {
                self.parameters[index].adjusted(share)
            } else {
                from[index]
            }
        };
        (0..from.len()).map(value).collect()
    }

    fn best_change(&mut self, from: &[f64]) -> Result<(Vec<f64>, f64)> {
        let (parameter_groups, stride) = (self.parameter_groups(from), 1.0 / f64::from(STEPS));
        let candidates = (1..=STEPS).flat_map(|step| {
            parameter_groups.iter().flat_map(move |group| {
                [-stride, stride].map(|stride| (group, stride, stride * f64::from(step)))
            })
        });
        for (group, stride, share) in candidates.clone() {
            if self.meets_targets(&self.adjusted(from, group, share))? {
                return Ok((self.refine(from, group, share - stride, share)?, 0.0));
            }
        }
        let mut best = (from.to_vec(), f64::INFINITY);
        for (group, _, share) in candidates {
            let values = self.adjusted(from, group, share);
            let shortfall = self.try_values(&values)?;
            if shortfall < best.1 {
                best = (values, shortfall);
            }
        }
        Ok(best)
    }

    /// Bisects between a change that is too small and one that is enough.
    fn refine(
        &mut self,
        from: &[f64],
        group: &[usize],
        mut too_little: f64,
        mut enough: f64,
    ) -> Result<Vec<f64>> {
        for _ in 0..REFINEMENTS {
            let between = (too_little + enough) / 2.0;
            let is_enough = self.meets_targets(&self.adjusted(from, group, between))?;
            if is_enough {
                enough = between;
            } else {
                too_little = between;
            }
        }
        Ok(self.adjusted(from, group, enough))
    }
}

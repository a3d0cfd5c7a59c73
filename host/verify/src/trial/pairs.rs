//! Plays two playtests on the same seeds, and turns the paired runs into rows of a comparison.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use indexmap::{IndexMap, IndexSet};
use playcrew_playtest::{PlayedRun, Playtest, TestLevel};
use playcrew_project::{Code, Progress, Result};
use playcrew_results::statistics::{half_width, mean};
use playcrew_results::{COMPLETION, FindingMetric, Metrics, Number, Perf, Question, Row, Trend};
use playcrew_search::{Query, find_links};
use rayon::prelude::*;

use super::FrameCost;
use super::incidents::IncidentCounter;

/// One seed's value of a metric, before and after.
type Pair = [Option<f64>; 2];

pub struct Pairs {
    sides: [Playtest; 2],
    played: [Vec<PlayedRun>; 2],
    /// What a frame costs in each of the first runs, in milliseconds.
    frames: [Vec<f64>; 2],
}

/// Each side goes first every other time, so that a machine that speeds up favours neither.
fn in_alternation<T>(index: usize, mut each: impl FnMut(usize) -> T) -> [T; 2] {
    let mut both = [index % 2, 1 - index % 2].map(&mut each);
    both.swap(0, index % 2);
    both
}

/// Only a run with a death needs its trajectory, to tell which places it passed again.
fn trimmed(mut played: PlayedRun) -> PlayedRun {
    if played.run.deaths.is_empty() {
        return played.without_details();
    }
    played.run.events = Vec::new();
    played
}

fn check_cancelled(progress: &dyn Progress) -> Result<()> {
    match progress.is_cancelled() {
        true => Err(Code::Cancelled.error("the comparison was cancelled, and nothing was saved")),
        false => Ok(()),
    }
}

impl Pairs {
    pub fn new(sides: [Playtest; 2]) -> Self {
        Self { sides, played: Default::default(), frames: Default::default() }
    }

    pub fn levels(&self) -> [&TestLevel; 2] {
        self.sides.each_ref().map(|it| &it.level)
    }

    pub fn first(&self, count: usize) -> [&[PlayedRun]; 2] {
        self.played.each_ref().map(|side| &side[..count.min(side.len())])
    }

    pub fn play_to(&mut self, count: usize, progress: &dyn Progress) -> Result<()> {
        for side in &self.sides {
            side.prepare();
            find_links(side, Query::like(&self.sides[0]), progress)?;
        }
        let (first_seed, already_played) =
            (self.sides[0].config.fresh_seed(), self.played[0].len());
        let done = AtomicU32::new(already_played as u32);
        let play = |index: usize| {
            let pair = in_alternation(index, |side| {
                self.sides[side].run(first_seed + index as u64, progress).map(trimmed)
            });
            progress.progress(done.fetch_add(1, Relaxed) + 1, count as u32);
            pair
        };
        let pairs: Vec<_> =
            (already_played..count).into_par_iter().with_max_len(1).map(play).collect();
        check_cancelled(progress)?;
        for [before, after] in pairs {
            let pair = [before?, after?];
            self.played.iter_mut().zip(pair).for_each(|(side, played)| side.push(played));
        }
        Ok(())
    }

    pub fn draw_frames(&mut self, frame_cost: FrameCost, progress: &dyn Progress) -> Result<()> {
        for index in self.frames[0].len()..super::SAMPLE_SIZES[0] {
            check_cancelled(progress)?;
            let costs = in_alternation(index, |side| {
                frame_cost(&self.sides[side], &self.played[side][index].replay)
            });
            for (side, cost) in self.frames.iter_mut().zip(costs) {
                side.push(cost?);
            }
        }
        Ok(())
    }

    /// The paired values of a metric. `finding` is the finding that the question is about.
    fn figures(&self, metric: &str, finding: Option<&FindingMetric>, count: usize) -> Vec<Pair> {
        let finding = finding.filter(|it| it.metric == metric && it.fingerprint.counts_incidents());
        match finding.cloned().or_else(|| FindingMetric::of_metric(metric)) {
            Some(measure) => {
                let counter = IncidentCounter::new(&measure, &self.played[0][..count]);
                paired(count, |side, index| Some(counter.total(&self.played[side][index].run)))
            }
            None => paired(count, |side, index| self.figure(metric, side, index)),
        }
    }

    fn figure(&self, metric: &str, side: usize, index: usize) -> Option<f64> {
        let run = &self.played[side][index].run;
        let perf = || Perf::new([&self.played[side][index].tick_times].into_iter(), 0);
        match metric {
            // A report gives their total, so they are scaled to as many runs as the baseline had.
            "script_errors" => {
                Some(f64::from(run.script_errors) * f64::from(self.sides[0].config.runs))
            }
            "goals_total" => Some(self.sides[side].rules.goals.len() as f64),
            "avg_tick_ms" => Some(perf().avg_tick_ms.0),
            "p95_tick_ms" => Some(perf().p95_tick_ms.0),
            "est_fps" => {
                let frames = &self.frames[side];
                let frame = if frames.is_empty() { 0.0 } else { *frames.get(index)? };
                Some(Metrics::frame_rate(perf().avg_tick_ms.0 + frame))
            }
            _ => run.figure(metric),
        }
    }

    /// A row for every metric of the runs, and for those that only the question names.
    pub fn rows(&self, question: &Question, count: usize) -> IndexMap<String, Row> {
        let all = [0, 1].map(|side| self.sides[side].metrics(&self.played[side][..count]).0);
        let finding = question.finding.as_ref();
        let names = all.iter().flat_map(IndexMap::keys).chain(question.targets.0.keys());
        let names: IndexSet<_> = names.chain(finding.map(|it| &it.metric)).collect();
        let row = |name: &String| Some((name.clone(), self.row(name, finding, count)?));
        names.into_iter().filter_map(row).collect()
    }

    pub fn row(&self, metric: &str, finding: Option<&FindingMetric>, count: usize) -> Option<Row> {
        let row = row_of(metric, &self.figures(metric, finding, count))?;
        if metric != "time_to_goal" || row.interval.is_some() {
            return Some(row);
        }
        // With no seed that both finish, only finishing at all can tell two times apart.
        Some(Row { verdict: self.row(COMPLETION, None, count)?.verdict, ..row })
    }

    /// Whether the measure is better in total, and no better for a player who first meets it.
    pub fn has_only_fewer_passes(&self, finding: &FindingMetric, count: usize) -> bool {
        let counter = IncidentCounter::new(finding, &self.played[0][..count]);
        let [is_less, is_less_on_first_pass] =
            [IncidentCounter::total, IncidentCounter::on_first_pass].map(|amount| {
                let pairs = paired(count, |side, index| {
                    Some(amount(&counter, &self.played[side][index].run))
                });
                row_of(&finding.metric, &pairs).is_some_and(|row| row.verdict == Trend::Better)
            });
        is_less && !is_less_on_first_pass
    }

    /// Whether more runs might put the later side on the other side of a target's limit.
    pub fn is_near_a_limit(&self, question: &Question, count: usize) -> bool {
        question.targets.0.iter().any(|(name, target)| {
            let pairs = self.figures(name, question.finding.as_ref(), count);
            let later = Vec::from_iter(pairs.into_iter().filter_map(|it| it[1]));
            let Some((mean, margin)) = mean(&later).zip(half_width(&later)) else { return false };
            let (min, max) = target.limits(name);
            min.into_iter().chain(max).any(|limit| (mean - limit).abs() < margin)
        })
    }
}

/// Collects `figure(side, run)` for both sides of the first `count` runs.
fn paired(count: usize, figure: impl Fn(usize, usize) -> Option<f64>) -> Vec<Pair> {
    (0..count).map(|index| [0, 1].map(|side| figure(side, index))).collect()
}

/// `None` if no run has the figure.
pub fn row_of(metric: &str, all: &[Pair]) -> Option<Row> {
    let both = Vec::from_iter(all.iter().copied().filter(|it| it.iter().all(Option::is_some)));
    let means = |pairs: &[Pair]| {
        [0, 1].map(|side| mean(&Vec::from_iter(pairs.iter().filter_map(|it| it[side]))))
    };
    let deltas = Vec::from_iter(both.iter().filter_map(|[from, to]| Some((*to)? - (*from)?)));
    let Some((delta, margin)) = mean(&deltas).zip(half_width(&deltas)) else {
        let [before, after] = means(all);
        return before
            .or(after)
            .map(|_| Row { verdict: Trend::Same, ..Row::new(metric, before, after) });
    };
    let [before, after] = means(&both);
    let row = Row::new(metric, before, after);
    Some(Row {
        interval: Some([delta - margin, delta + margin].map(Number::of)),
        verdict: if delta.abs() > margin { row.verdict } else { Trend::Same },
        ..row
    })
}

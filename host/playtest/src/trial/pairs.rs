//! Runs of two playtests, seed for seed, and the rows that they come to.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{Vec3, Vec3Swizzles};
use indexmap::{IndexMap, IndexSet};
use playcrew_project::{Code, Result};
use playcrew_render::Wardrobe;
use rayon::prelude::*;

use crate::findings::stuck_cell;
use crate::interval::{half_width, mean};
use crate::report::{Death, Perf, position};
use crate::run::Played;
use crate::verdict::COMPLETION;
use crate::{Course, Number, Playtest, Question, Row, Trend, Watch};

/// A death under a new name is the old one if it is this near.
const SAME_PLACE: f32 = 3.0;

pub struct Pairs {
    sides: [Playtest; 2],
    played: [Vec<Played>; 2],
    /// What a frame costs in each of the first runs, in milliseconds.
    frames: [Vec<f64>; 2],
}

/// Each side goes first every other time, so that a machine that speeds up favours neither.
fn in_alternation<T>(index: usize, mut each: impl FnMut(usize) -> T) -> [T; 2] {
    let mut both = [index % 2, 1 - index % 2].map(&mut each);
    both.swap(0, index % 2);
    both
}

fn go_on(watch: &dyn Watch) -> Result<()> {
    match watch.is_cancelled() {
        true => Err(Code::Cancelled.error("the comparison was cancelled, and nothing was saved")),
        false => Ok(()),
    }
}

impl Pairs {
    pub fn new(sides: [Playtest; 2]) -> Self {
        Self { sides, played: Default::default(), frames: Default::default() }
    }

    pub fn courses(&self) -> [&Course; 2] {
        self.sides.each_ref().map(|it| &it.course)
    }

    pub fn first(&self, count: usize) -> [&[Played]; 2] {
        self.played.each_ref().map(|side| &side[..count.min(side.len())])
    }

    pub fn play_to(&mut self, count: usize, watch: &dyn Watch) -> Result<()> {
        self.sides.iter().for_each(|it| _ = it.prepare());
        let (first_seed, have) = (self.sides[0].config.fresh_seed(), self.played[0].len());
        let done = AtomicU32::new(have as u32);
        let play = |index: usize| {
            let pair = in_alternation(index, |side| {
                self.sides[side].run(first_seed + index as u64, watch).map(Played::without_details)
            });
            watch.progress(done.fetch_add(1, Relaxed) + 1, count as u32);
            pair
        };
        let pairs: Vec<_> = (have..count).into_par_iter().with_max_len(1).map(play).collect();
        go_on(watch)?;
        for [before, after] in pairs {
            let pair = [before?, after?];
            self.played.iter_mut().zip(pair).for_each(|(side, played)| side.push(played));
        }
        Ok(())
    }

    pub fn draw_frames(&mut self, wardrobe: &mut Wardrobe, watch: &dyn Watch) -> Result<()> {
        for index in self.frames[0].len()..super::LOOKS[0] {
            go_on(watch)?;
            let costs = in_alternation(index, |side| {
                self.sides[side].frame_cost(&self.played[side][index].tape, wardrobe)
            });
            for (side, cost) in self.frames.iter_mut().zip(costs) {
                side.push(cost?);
            }
        }
        Ok(())
    }

    /// Each pair's part in a metric, before and after.
    pub fn figures<'a>(
        &'a self,
        metric: &'a str,
        count: usize,
    ) -> impl Iterator<Item = [Option<f64>; 2]> {
        let figure = self.reader(metric, count);
        (0..count).map(move |index| [0, 1].map(|side| figure(side, index)))
    }

    /// Takes a side and a run.
    fn reader<'a>(
        &'a self,
        metric: &'a str,
        count: usize,
    ) -> Box<dyn Fn(usize, usize) -> Option<f64> + 'a> {
        let run = |side: usize, index: usize| &self.played[side][index].run;
        let perf =
            |side: usize, index: usize| Perf::new(&self.played[side][index..=index], 0, None);
        match metric.split_once(':').unwrap_or((metric, "")) {
            ("deaths", cause) if !cause.is_empty() => {
                let is_its = self.blamer(cause, count);
                Box::new(move |side, index| {
                    Some(run(side, index).deaths.iter().filter(|it| is_its(it)).count() as f64)
                })
            }
            ("stuck", cell) => Box::new(move |side, index| {
                let (x, z) = cell.split_once(',')?;
                let (x, z): (i32, i32) = (x.parse().ok()?, z.parse().ok()?);
                // With the cells round it, since a snag that is only moved is not mended.
                let here = run(side, index).stuck.iter().filter(|it| {
                    let own = stuck_cell(&it.position);
                    own.0.abs_diff(x) <= 1 && own.1.abs_diff(z) <= 1
                });
                Some(here.map(|it| it.end.0 - it.start.0).sum())
            }),
            // A report gives their total, so they are scaled to as many runs as the baseline had.
            ("script_errors", "") => Box::new(move |side, index| {
                Some(
                    f64::from(run(side, index).script_errors)
                        * f64::from(self.sides[0].config.runs),
                )
            }),
            ("goals_total", "") => {
                Box::new(|side, _| Some(self.sides[side].yardstick.goals.len() as f64))
            }
            ("avg_tick_ms", "") => {
                Box::new(move |side, index| Some(perf(side, index).avg_tick_ms.0))
            }
            ("p95_tick_ms", "") => {
                Box::new(move |side, index| Some(perf(side, index).p95_tick_ms.0))
            }
            ("est_fps", "") => Box::new(move |side, index| {
                let frames = &self.frames[side];
                let frame = if frames.is_empty() { 0.0 } else { *frames.get(index)? };
                Some(Perf::frame_rate(perf(side, index).avg_tick_ms.0 + frame))
            }),
            _ => Box::new(move |side, index| run(side, index).figure(metric)),
        }
    }

    /// Tells the deaths of one cause, also when the cause has been given another name.
    fn blamer<'a>(&'a self, cause: &'a str, count: usize) -> impl Fn(&Death) -> bool + 'a {
        let old = self.played[0][..count].iter().flat_map(|it| &it.run.deaths);
        let names: IndexSet<_> = old.clone().map(|it| &it.cause).collect();
        let places: Vec<Vec3> = old
            .filter(|it| it.cause == cause)
            .take(1000)
            .map(|it| position(&it.position))
            .collect();
        move |death| {
            let is_near = |it: &Vec3| it.xz().distance(position(&death.position).xz()) < SAME_PLACE;
            death.cause == cause || !names.contains(&death.cause) && places.iter().any(is_near)
        }
    }

    pub fn rows(&self, question: &Question, count: usize) -> IndexMap<String, Row> {
        let all = [0, 1].map(|side| self.sides[side].metrics(&self.played[side][..count]).0);
        let mut names: IndexSet<_> =
            all.iter().flat_map(IndexMap::keys).map(String::as_str).collect();
        names.extend(question.targets.0.keys().map(String::as_str));
        names.retain(|name| *name != "runs" && question.shows(name));
        names.extend([question.lead(), COMPLETION]);
        let row = |name: &str| Some((name.into(), self.row(question, name, count)?));
        names.into_iter().filter_map(row).collect()
    }

    fn row(&self, question: &Question, metric: &str, count: usize) -> Option<Row> {
        let all = Vec::from_iter(self.figures(metric, count));
        let both = Vec::from_iter(all.iter().filter(|it| it.iter().all(Option::is_some)));
        let means = |pairs: &[&[Option<f64>; 2]]| {
            [0, 1].map(|side| mean(&Vec::from_iter(pairs.iter().filter_map(|it| it[side]))))
        };
        let deltas = Vec::from_iter(both.iter().filter_map(|[from, to]| Some((*to)? - (*from)?)));
        let Some((delta, margin)) = mean(&deltas).zip(half_width(&deltas)) else {
            let [before, after] = means(&Vec::from_iter(&all));
            let row = before.or(after).map(|_| question.row(metric, before, after))?;
            // With no seed that both finish, only finishing at all can tell two times apart.
            let completion =
                (metric == "time_to_goal").then(|| self.row(question, COMPLETION, count));
            return Some(Row {
                verdict: completion.flatten().map_or(Trend::Same, |it| it.verdict),
                ..row
            });
        };
        let [before, after] = means(&both);
        let row = question.row(metric, before, after);
        Some(Row {
            interval: Some([delta - margin, delta + margin].map(Number::of)),
            verdict: if delta.abs() > margin { row.verdict } else { Trend::Same },
            ..row
        })
    }
}

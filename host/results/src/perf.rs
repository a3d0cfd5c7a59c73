//! How long ticks and frames took.

use std::collections::BTreeMap;
use std::time::Instant;

use playcrew_project::json::round;
use serde::{Deserialize, Serialize};

use crate::metrics::{Metrics, Number};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TickTimes {
    /// How many ticks took each number of microseconds, rounded to three figures.
    counts: BTreeMap<u32, u64>,
    total_ms: f64,
}

impl TickTimes {
    pub fn measure(&mut self, tick: impl FnOnce()) {
        let since = Instant::now();
        tick();
        let nanoseconds = since.elapsed().as_nanos() as u64;
        let microseconds = ((nanoseconds + 500) / 1000) as u32;
        let bucket_size =
            if microseconds < 1000 { 1 } else { 10u32.pow(microseconds.ilog10() - 2) };
        *self.counts.entry(microseconds / bucket_size * bucket_size).or_default() += 1;
        self.total_ms += nanoseconds as f64 * 1e-6;
    }
}

#[derive(Debug, Serialize)]
pub struct Perf {
    pub avg_tick_ms: Number,
    pub p95_tick_ms: Number,
    pub max_tick_ms: Number,
    /// Zero while `renderer` is `none`.
    pub render_ms: Number,
    pub est_fps: Number,
    pub renderer: &'static str,
    /// The frames were drawn by the CPU, so `est_fps` is far below what a graphics card gives.
    pub software_renderer: bool,
    pub entities: usize,
}

impl Perf {
    /// Summarises the tick times. The cost of drawing is not included.
    pub fn new<'a>(runs: impl Iterator<Item = &'a TickTimes>, entities: usize) -> Self {
        let (mut counts, mut total_ms) = (BTreeMap::<u32, u64>::new(), 0.0);
        for run in runs {
            total_ms += run.total_ms;
            for (microseconds, count) in &run.counts {
                *counts.entry(*microseconds).or_default() += count;
            }
        }
        let ticks = counts.values().sum::<u64>().max(1);
        let quantile = |share: f64| {
            let (index, mut seen) = ((share * (ticks - 1) as f64) as u64, 0);
            let reaches = |(_, count): &(&u32, &u64)| {
                seen += **count;
                seen > index
            };
            Number::of(counts.iter().find(reaches).map_or(0.0, |it| f64::from(*it.0) / 1e3))
        };
        let average = total_ms / ticks as f64;
        Self {
            avg_tick_ms: Number::of(average),
            p95_tick_ms: quantile(0.95),
            max_tick_ms: quantile(1.0),
            render_ms: Number(0.0),
            est_fps: Number(round(Metrics::frame_rate(average), 1)),
            renderer: "none",
            software_renderer: false,
            entities,
        }
    }
}

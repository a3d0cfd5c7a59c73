//! The way that a perfect player takes, which figures are laid out along.

use glam::Vec3;
use playcrew_playtest::{MAX_STEP_DISTANCE, TestLevel};
use playcrew_project::Result;
use playcrew_results::Replay;

use crate::trace::{Flight, Sample, Trace};

/// Where the route passes a place twice, a metre along it counts as this many metres beside it.
const PROGRESS_WEIGHT: f32 = 0.02;

pub struct Route {
    pub replay: Replay,
    pub samples: Vec<Sample>,
    /// How far along each sample is.
    pub metres: Vec<f32>,
    pub flights: Vec<Flight>,
}

impl Route {
    pub fn of(level: &TestLevel, replay: Replay) -> Result<Self> {
        let Trace { samples: all, mut flights, deaths, .. } = Trace::of(level, &replay)?;
        // What a death undid is no part of the way.
        let (mut samples, mut deaths) =
            (Vec::<Sample>::new(), deaths.iter().map(|it| it.tick).peekable());
        for sample in all {
            if deaths.peek().is_some_and(|it| sample.tick > *it) {
                if !sample.is_grounded {
                    continue;
                }
                deaths.next();
                let distance = |at: &usize| samples[*at].feet.distance(sample.feet);
                samples.truncate(
                    (0..samples.len())
                        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                        .unwrap_or(0),
                );
            }
            samples.push(sample);
        }
        flights.retain(|it| {
            it.death.is_none() && samples.binary_search_by_key(&it.to.tick, |it| it.tick).is_ok()
        });
        let lengths =
            samples.windows(2).map(|it| it[0].feet.distance(it[1].feet).min(MAX_STEP_DISTANCE));
        let sums = lengths.scan(0.0, |sum, it| {
            *sum += it;
            Some(*sum)
        });
        Ok(Self { metres: [0.0].into_iter().chain(sums).collect(), replay, samples, flights })
    }

    pub fn length(&self) -> f32 {
        self.metres.last().copied().unwrap_or(0.0)
    }

    pub fn metres_at(&self, tick: u32) -> f32 {
        self.metres[self.samples.partition_point(|it| it.tick < tick).min(self.metres.len() - 1)]
    }

    pub fn sample_at(&self, metres: f32) -> Option<&Sample> {
        self.samples.get(self.metres.partition_point(|it| *it < metres)).or(self.samples.last())
    }

    /// How far along the route a point is, for a player that was last about `hint` metres along.
    pub fn locate(&self, feet: Vec3, hint: Option<f32>) -> f32 {
        let cost = |(sample, metres): &(&Sample, &f32)| {
            let offset = (sample.feet - feet) * Vec3::new(1.0, 2.0, 1.0);
            offset.length()
                + hint.map_or(0.0, |it| (PROGRESS_WEIGHT * (**metres - it).abs()).min(3.0))
        };
        let costs = self.samples.iter().zip(&self.metres).step_by(2).map(|it| (cost(&it), *it.1));
        costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |it| it.1)
    }

    pub fn points(&self) -> impl Iterator<Item = Vec3> {
        self.samples.iter().map(|it| it.feet)
    }
}

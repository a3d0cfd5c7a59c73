//! How far a mean over runs can be trusted.

use crate::{Report, Target, Targets};

/// Student's t for a two-sided 99.5% interval of about 128 runs.
const T: f64 = 2.857;

fn half_width(figures: &[f64]) -> f64 {
    let count = figures.len() as f64;
    let mean = figures.iter().sum::<f64>() / count;
    let variance = figures.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0);
    if figures.len() < 2 { 0.0 } else { T * (variance / count).sqrt() }
}

impl Report {
    /// The first metric that misses its target by its whole interval.
    pub fn sure_miss<'a>(&self, targets: &'a Targets) -> Option<&'a str> {
        let misses = |(name, target): &(&String, &Target)| {
            let figures: Vec<_> = self.runs.iter().filter_map(|run| run.figure(name)).collect();
            target.shortfall(name, self.metrics.get(name)) > half_width(&figures)
        };
        targets.0.iter().find(misses).map(|(name, _)| name.as_str())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn eight_failures_in_128_are_more_than_luck_and_seven_are_not() {
        let is_sure = |failures: usize| {
            let figures: Vec<_> = (0..128).map(|run| f64::from(run >= failures)).collect();
            failures as f64 / 128.0 > super::half_width(&figures)
        };
        assert!(is_sure(8) && !is_sure(7));
    }
}

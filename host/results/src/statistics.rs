//! How far a mean over runs can be trusted.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// High, because a comparison looks at its runs four times and at several metrics.
const CONFIDENCE: f64 = 0.995;

pub fn mean(figures: &[f64]) -> Option<f64> {
    (!figures.is_empty()).then(|| figures.iter().sum::<f64>() / figures.len() as f64)
}

/// Of the mean's t interval. Fewer than two figures have none.
pub fn half_width(figures: &[f64]) -> Option<f64> {
    let (count, mean) = (figures.len() as f64, mean(figures)?);
    let t = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(CONFIDENCE.midpoint(1.0));
    let variance = figures.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0);
    Some(t * (variance / count).sqrt())
}

#[cfg(test)]
mod tests {
    #[test]
    fn eight_failures_in_128_are_more_than_luck_and_seven_are_not() {
        let is_sure = |failures: usize| {
            let figures: Vec<_> = (0..128).map(|run| f64::from(run >= failures)).collect();
            failures as f64 / 128.0 > super::half_width(&figures).unwrap()
        };
        assert!(is_sure(8) && !is_sure(7));
    }
}

//! How far a mean over runs can be trusted.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// It is high because a comparison tests up to four sample sizes and several metrics.
const CONFIDENCE: f64 = 0.995;

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The half-width of the mean's confidence interval, by Student's t. `None` for fewer than two
/// values.
pub fn half_width(values: &[f64]) -> Option<f64> {
    let (count, mean) = (values.len() as f64, mean(values)?);
    let t = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(CONFIDENCE.midpoint(1.0));
    let variance = values.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0);
    Some(t * (variance / count).sqrt())
}

#[cfg(test)]
mod tests {
    #[test]
    fn eight_failures_in_128_are_more_than_luck_and_seven_are_not() {
        let is_sure = |failures: usize| {
            let values: Vec<_> = (0..128).map(|run| f64::from(run >= failures)).collect();
            failures as f64 / 128.0 > super::half_width(&values).unwrap()
        };
        assert!(is_sure(8) && !is_sure(7));
    }
}

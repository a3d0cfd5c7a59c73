//! How metrics follow one parameter over its range.

use serde::{Deserialize, Serialize};

use crate::metrics::{Metrics, Number};

#[derive(Debug, Serialize, Deserialize)]
pub struct CurvePoint {
    pub value: Number,
    pub metrics: Metrics,
}

pub struct Curve {
    /// The entity's name and the parameter's.
    pub label: String,
    /// The value that the level has, and the one that meets the targets.
    pub current: f64,
    pub tuned: Option<f64>,
    pub range: [f64; 2],
    pub points: Vec<CurvePoint>,
}

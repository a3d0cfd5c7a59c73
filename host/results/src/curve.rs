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
    /// The parameter's value in the level as it is.
    pub current: f64,
    /// The value that meets the targets, if one was found.
    pub tuned: Option<f64>,
    pub range: [f64; 2],
    pub points: Vec<CurvePoint>,
}

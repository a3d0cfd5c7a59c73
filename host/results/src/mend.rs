//! What a fix did about one finding.

use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::remedy::Remedy;
use crate::verdict::Comparison;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mend {
    pub fingerprint: Fingerprint,
    pub summary: String,
    pub mended: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// The paired verdict on the finding's own measure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Comparison>,
    /// Why it is not mended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

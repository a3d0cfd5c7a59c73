//! The plain data of playtests: settings, runs, metrics, findings, replays and verdicts.
//! Plays nothing, and knows no engine.

mod cohort;
mod config;
mod curve;
mod finding;
mod finding_metric;
mod fingerprint;
mod mend;
mod metrics;
mod perf;
mod remedy;
mod replay;
mod report;
pub mod review;
mod run;
mod shard;
pub mod statistics;
mod target;
mod verdict;

pub use cohort::{Cohort, RunSummary};
pub use config::{Arguments, Config, MAX_SECONDS, Persona, PersonaArguments};
pub use curve::{Curve, CurvePoint};
pub use finding::{
    Category, Evidence, FAIR_COMPLETION, FAIR_DEATHS, Finding, FindingKind, FindingRecord, Measure,
    SearchEffort, Severity, StateChange, Trap,
};
pub use finding_metric::{FindingMetric, Incident, SAME_OBSTACLE};
pub use fingerprint::{Fingerprint, Place};
pub use mend::Mend;
pub use metrics::{COMPLETION, Metrics, Number};
pub use perf::{Perf, TickTimes};
pub use remedy::{Edit, Remedy};
pub use replay::{InputQueue, Replay};
pub use report::{AuditOutcome, Conclusion, Extent, Floors, Report, Screenshot, ScreenshotReason};
pub use run::{
    Death, Entry, Objective, Point, Run, Stuck, Teleport, TeleportClass, TeleportReason, point,
    position,
};
pub use shard::{Shard, Visits};
pub use target::{Target, Targets};
pub use verdict::{Comparison, Figures, Question, Rationale, Row, Trend, Verdict};

playcrew_project::display_by_name!(
    AuditOutcome,
    Category,
    ScreenshotReason,
    Severity,
    Trend,
    Verdict
);

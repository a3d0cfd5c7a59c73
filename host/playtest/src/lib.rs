//! Bots play a level; their runs become a report, findings and a heatmap. Also judges one
//! playtest against another, and searches params. Knows nothing of the studio, and writes no files.

mod ability;
mod atlas;
mod attempt;
pub mod audit;
mod bot;
mod chart;
mod classes;
mod config;
mod findings;
mod floors;
mod heatmap;
mod integrity;
mod interval;
mod metrics;
mod own_measure;
mod page;
mod places;
mod referee;
mod report;
mod run;
pub mod screenshots;
mod session;
mod shard;
mod tape;
mod target;
mod time_limit;
mod trial;
pub mod tune;
mod verdict;
mod yardstick;

pub use attempt::{Attempt, Course};
pub use config::{Arguments, Config, PersonaArguments};
pub use findings::{Category, Evidence, Finding, Measure, Severity};
pub use metrics::{Metrics, Number};
pub use own_measure::OwnMeasure;
pub use page::Cohort;
pub use report::{Entry, Report, Run};
pub use session::{Playtest, Watch};
pub use shard::Shard;
pub use tape::Tape;
pub use target::{Target, Targets};
pub use trial::{Audited, Likeness, Trial};
pub use verdict::{Comparison, Figures, Grounds, Question, Row, Trend, Verdict};

playcrew_project::display_by_name!(audit::Outcome, Category, Severity, Trend, Verdict);

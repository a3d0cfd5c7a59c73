//! The figure that shows whether one finding, and no other, is mended.

use glam::{IVec2, Vec3};

use crate::report::{Point, position};
use crate::verdict::COMPLETION;
use crate::{Number, Run, places};

const SAME_FLOOR: f32 = 2.0;
/// Stuck players this near each other are at one obstacle.
pub(crate) const SAME_OBSTACLE: f32 = 1.0;
pub(crate) const SCRIPT_ERRORS: &str = "script_errors";

#[derive(Clone, Debug)]
pub struct OwnMeasure {
    /// The name of its row in a comparison.
    pub(crate) metric: String,
    pub(crate) subject: Subject,
    /// Where the finding was seen.
    pub(crate) places: Vec<Vec3>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    Deaths {
        cause: String,
    },
    Stuck {
        cell: IVec2,
    },
    /// A softlock or a leak that an audit found.
    FaultAtPlace,
    /// A goal that an audit could not reach, or a checkpoint that it could skip.
    FaultOfEntity,
    WholeLevel,
}

/// A death, or a period of being stuck.
pub(crate) struct Incident<'a> {
    pub time: f64,
    pub place: Vec3,
    /// Only a death has one.
    pub cause: Option<&'a str>,
    /// One death, or the seconds stuck.
    pub amount: f64,
}

impl OwnMeasure {
    /// `None` for a fingerprint that no playtest or audit gives.
    pub fn of(fingerprint: &str, positions: &[Point]) -> Option<Self> {
        let (metric, subject) = match fingerprint.split_once(':').unwrap_or((fingerprint, "")) {
            ("completion", "") => (COMPLETION, Subject::WholeLevel),
            ("quit", "") => ("quit_rate", Subject::WholeLevel),
            (SCRIPT_ERRORS, "") => (SCRIPT_ERRORS, Subject::WholeLevel),
            ("perf", "tick") => ("p95_tick_ms", Subject::WholeLevel),
            (_, "") => return None,
            ("deaths", cause) => (fingerprint, Subject::Deaths { cause: cause.into() }),
            ("stuck", cell) => {
                let mut numbers = cell.split(',').map(|it| it.parse().ok());
                (
                    fingerprint,
                    Subject::Stuck { cell: IVec2::new(numbers.next()??, numbers.next()??) },
                )
            }
            ("softlock" | "leak", _) => (fingerprint, Subject::FaultAtPlace),
            ("unreachable" | "skip", _) => (fingerprint, Subject::FaultOfEntity),
            _ => return None,
        };
        let places = positions.iter().map(position).collect();
        Some(Self { metric: metric.into(), subject, places })
    }

    /// For a metric such as `deaths:Lava` or `stuck:2,-1`, which any run can be asked for.
    pub fn of_metric(metric: &str) -> Option<Self> {
        Self::of(metric, &[]).filter(Self::counts_incidents)
    }

    pub(crate) fn counts_incidents(&self) -> bool {
        matches!(self.subject, Subject::Deaths { .. } | Subject::Stuck { .. })
    }

    /// All of the run's that are of this measure's kind, wherever they happened.
    pub(crate) fn incidents<'a>(&self, run: &'a Run) -> Vec<Incident<'a>> {
        let incident = |Number(time), place, cause, amount| Incident {
            time,
            place: position(place),
            cause,
            amount,
        };
        match self.subject {
            Subject::Deaths { .. } => Vec::from_iter(
                run.deaths.iter().map(|it| incident(it.t, &it.position, Some(&*it.cause), 1.0)),
            ),
            Subject::Stuck { .. } => Vec::from_iter(
                (run.stuck.iter())
                    .map(|it| incident(it.start, &it.position, None, it.end.0 - it.start.0)),
            ),
            _ => Vec::new(),
        }
    }

    pub(crate) fn covers(&self, incident: &Incident) -> bool {
        let (place, mut seen) = (incident.place, self.places.iter());
        match &self.subject {
            Subject::Deaths { cause } => incident.cause == Some(cause),
            Subject::Stuck { cell } if IVec2::from(places::cell(place)) == *cell => {
                self.places.is_empty() || seen.any(|it| (it.y - place.y).abs() < SAME_FLOOR)
            }
            Subject::Stuck { .. } => seen.any(|it| it.distance(place) < SAME_OBSTACLE),
            _ => false,
        }
    }

    /// The run's deaths to this cause, or its seconds stuck at this place.
    pub(crate) fn amount_in(&self, run: &Run) -> f64 {
        let own = self.incidents(run).into_iter().filter(|it| self.covers(it));
        own.fold(0.0, |sum, it| sum + it.amount)
    }
}

//! The metric that shows whether one particular finding is fixed.

use glam::Vec3;

use crate::fingerprint::{Fingerprint, Place};
use crate::metrics::{COMPLETION, Number};
use crate::run::{Point, Run, position};

/// Places that differ in height by less than this many metres are on the same floor.
const SAME_FLOOR: f32 = 2.0;
/// Stuck players this near each other are at one obstacle.
pub const SAME_OBSTACLE: f32 = 1.0;

#[derive(Clone, Debug)]
pub struct FindingMetric {
    /// The name of its row in a comparison.
    pub metric: String,
    pub fingerprint: Fingerprint,
    /// Where the finding was seen.
    pub places: Vec<Vec3>,
}

/// A death, or a period of being stuck.
pub struct Incident<'a> {
    pub time: f64,
    pub place: Vec3,
    /// Only a death has one.
    pub cause: Option<&'a str>,
    /// One death, or the seconds stuck.
    pub amount: f64,
}

impl FindingMetric {
    /// `None` for a fingerprint that no playtest or audit gives.
    pub fn of(fingerprint: &Fingerprint, positions: &[Point]) -> Option<Self> {
        let metric = match fingerprint {
            Fingerprint::Other(_) => return None,
            Fingerprint::Completion => COMPLETION.into(),
            Fingerprint::Quit => "quit_rate".into(),
            Fingerprint::SlowTicks => "p95_tick_ms".into(),
            _ => fingerprint.to_string(),
        };
        let places = positions.iter().map(position).collect();
        Some(Self { metric, fingerprint: fingerprint.clone(), places })
    }

    /// Parses a metric that can be counted in any run, such as `deaths:Lava` or `stuck:2,-1`.
    pub fn of_metric(metric: &str) -> Option<Self> {
        Self::of(&metric.to_owned().into(), &[]).filter(|it| it.fingerprint.counts_incidents())
    }

    /// All of the run's deaths, or all of its stuck periods, whichever this metric counts.
    /// [`Self::covers`] picks those of the finding.
    pub fn incidents<'a>(&self, run: &'a Run) -> Vec<Incident<'a>> {
        let incident = |Number(time), place, cause, amount| Incident {
            time,
            place: position(place),
            cause,
            amount,
        };
        match self.fingerprint {
            Fingerprint::Deaths(_) => Vec::from_iter(
                run.deaths.iter().map(|it| incident(it.t, &it.position, Some(&*it.cause), 1.0)),
            ),
            Fingerprint::Stuck(_) => Vec::from_iter(
                (run.stuck.iter())
                    .map(|it| incident(it.start, &it.position, None, it.end.0 - it.start.0)),
            ),
            _ => Vec::new(),
        }
    }

    pub fn covers(&self, incident: &Incident) -> bool {
        let (place, mut known_places) = (incident.place, self.places.iter());
        match &self.fingerprint {
            Fingerprint::Deaths(cause) => incident.cause == Some(cause),
            Fingerprint::Stuck(expected) if Place::of(place).cell == expected.cell => {
                self.places.is_empty() || known_places.any(|it| (it.y - place.y).abs() < SAME_FLOOR)
            }
            Fingerprint::Stuck(_) => known_places.any(|it| it.distance(place) < SAME_OBSTACLE),
            _ => false,
        }
    }

    /// The run's deaths to this cause, or its seconds stuck at this place.
    pub fn amount_in(&self, run: &Run) -> f64 {
        let covered = self.incidents(run).into_iter().filter(|it| self.covers(it));
        covered.fold(0.0, |sum, it| sum + it.amount)
    }
}

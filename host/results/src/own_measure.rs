//! The figure that shows whether one finding, and no other, is mended.

use glam::Vec3;

use crate::fingerprint::{Fingerprint, Place};
use crate::metrics::{COMPLETION, Number};
use crate::run::{Point, Run, position};

const SAME_FLOOR: f32 = 2.0;
/// Stuck players this near each other are at one obstacle.
pub const SAME_OBSTACLE: f32 = 1.0;

#[derive(Clone, Debug)]
pub struct OwnMeasure {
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

impl OwnMeasure {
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

    /// For a metric such as `deaths:Lava` or `stuck:2,-1`, which any run can be asked for.
    pub fn of_metric(metric: &str) -> Option<Self> {
        Self::of(&metric.to_owned().into(), &[]).filter(|it| it.fingerprint.counts_incidents())
    }

    /// All of the run's that are of this measure's kind, wherever they happened.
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
        let (place, mut seen) = (incident.place, self.places.iter());
        match &self.fingerprint {
            Fingerprint::Deaths(cause) => incident.cause == Some(cause),
            Fingerprint::Stuck(own) if Place::of(place).cell == own.cell => {
                self.places.is_empty() || seen.any(|it| (it.y - place.y).abs() < SAME_FLOOR)
            }
            Fingerprint::Stuck(_) => seen.any(|it| it.distance(place) < SAME_OBSTACLE),
            _ => false,
        }
    }

    /// The run's deaths to this cause, or its seconds stuck at this place.
    pub fn amount_in(&self, run: &Run) -> f64 {
        let own = self.incidents(run).into_iter().filter(|it| self.covers(it));
        own.fold(0.0, |sum, it| sum + it.amount)
    }
}

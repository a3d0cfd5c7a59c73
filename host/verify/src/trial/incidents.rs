//! Counts one finding's deaths or stuck time, in a level that may have changed round it.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_playtest::PlayedRun;
use playcrew_results::{FindingMetric, Incident, Run, SAME_OBSTACLE, position};

/// A death under a new name, or a new place to be stuck, is the old one if it is this near.
const SAME_PLACE: f32 = 4.0;
/// A player who comes this near a place has met what is there.
const ENCOUNTER_RADIUS: f32 = 2.0;
const MAX_PLACES: usize = 1000;

pub struct IncidentCounter<'a> {
    measure: &'a FindingMetric,
    own_places: Vec<Vec3>,
    other_places: Vec<Vec3>,
    causes: BTreeSet<&'a str>,
}

impl<'a> IncidentCounter<'a> {
    pub fn new(measure: &'a FindingMetric, before: &'a [PlayedRun]) -> Self {
        let all = Vec::from_iter(before.iter().flat_map(|it| measure.incidents(&it.run)));
        let [own_places, other_places] = [true, false].map(|is_own| {
            let alike = all.iter().filter(|it| measure.covers(it) == is_own);
            alike.take(MAX_PLACES).map(|it| it.place).collect()
        });
        let causes = all.iter().filter_map(|it| it.cause).collect();
        Self { measure, own_places, other_places, causes }
    }

    /// Whether the incident belongs to the finding. Renaming a hazard or moving an obstacle a
    /// little does not fix it.
    fn counts(&self, incident: &Incident) -> bool {
        let is_near =
            |places: &[Vec3], within| places.iter().any(|it| it.distance(incident.place) < within);
        let is_new = || match incident.cause {
            Some(cause) => !self.causes.contains(cause),
            None => !is_near(&self.other_places, SAME_OBSTACLE),
        };
        self.measure.covers(incident) || is_new() && is_near(&self.own_places, SAME_PLACE)
    }

    fn sum(&self, run: &Run, wanted: impl Fn(&Incident) -> bool) -> f64 {
        let all = self.measure.incidents(run);
        all.iter().filter(|it| self.counts(it) && wanted(it)).fold(0.0, |sum, it| sum + it.amount)
    }

    pub fn total(&self, run: &Run) -> f64 {
        self.sum(run, |_| true)
    }

    /// Like `total`, but leaves out incidents on a repeat pass, after a death further on sent the
    /// player back. Making that other hazard easier lowers the total, but not this.
    pub fn on_first_pass(&self, run: &Run) -> f64 {
        self.sum(run, |incident| !was_passed_before(run, incident))
    }
}

/// Whether an earlier life got past the incident's place, and ended by another cause.
fn was_passed_before(run: &Run, incident: &Incident) -> bool {
    let spawn_times = [0.0].into_iter().chain(run.deaths.iter().map(|it| it.t.0));
    let lives = spawn_times.zip(&run.deaths).take_while(|(_, death)| death.t.0 < incident.time);
    lives.filter(|(_, death)| incident.cause != Some(&death.cause)).any(|(spawn_time, death)| {
        let [from, to] =
            [spawn_time, death.t.0].map(|time| run.trajectory.partition_point(|it| it[0].0 < time));
        let within = ENCOUNTER_RADIUS.min(position(&death.position).distance(incident.place));
        let mut path = run.trajectory[from..to].iter().map(|&[_, x, y, z]| position(&[x, y, z]));
        path.any(|it| it.distance(incident.place) < within)
    })
}

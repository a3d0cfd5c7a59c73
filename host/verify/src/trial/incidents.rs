//! Counts one finding's deaths or stuck time, in a level that may have changed round it.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_playtest::PlayedRun;
use playcrew_results::{Incident, OwnMeasure, Run, SAME_OBSTACLE, position};

/// A death under a new name, or a new place to be stuck, is the old one if it is this near.
const SAME_PLACE: f32 = 4.0;
/// A player who comes this near a place has met what is there.
const MET_WITHIN: f32 = 2.0;
const MOST_PLACES: usize = 1000;

pub struct Counter<'a> {
    measure: &'a OwnMeasure,
    own_places: Vec<Vec3>,
    other_places: Vec<Vec3>,
    causes: BTreeSet<&'a str>,
}

impl<'a> Counter<'a> {
    pub fn new(measure: &'a OwnMeasure, before: &'a [PlayedRun]) -> Self {
        let all = Vec::from_iter(before.iter().flat_map(|it| measure.incidents(&it.run)));
        let [own_places, other_places] = [true, false].map(|is_own| {
            let alike = all.iter().filter(|it| measure.covers(it) == is_own);
            alike.take(MOST_PLACES).map(|it| it.place).collect()
        });
        let causes = all.iter().filter_map(|it| it.cause).collect();
        Self { measure, own_places, other_places, causes }
    }

    /// A hazard that is only renamed is not mended, and nor is an obstacle that is only moved.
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

    /// Without what happened after a death further on had sent the player past the place again.
    /// Easing that other hazard lowers the total, and leaves this as it was.
    pub fn on_first_pass(&self, run: &Run) -> f64 {
        self.sum(run, |incident| !was_passed_before(run, incident))
    }
}

/// Whether an earlier life got past the incident's place, and ended by another cause.
fn was_passed_before(run: &Run, incident: &Incident) -> bool {
    let births = [0.0].into_iter().chain(run.deaths.iter().map(|it| it.t.0));
    let lives = births.zip(&run.deaths).take_while(|(_, death)| death.t.0 < incident.time);
    lives.filter(|(_, death)| incident.cause != Some(&death.cause)).any(|(birth, death)| {
        let [from, to] =
            [birth, death.t.0].map(|time| run.trajectory.partition_point(|it| it[0].0 < time));
        let within = MET_WITHIN.min(position(&death.position).distance(incident.place));
        let mut path = run.trajectory[from..to].iter().map(|&[_, x, y, z]| position(&[x, y, z]));
        path.any(|it| it.distance(incident.place) < within)
    })
}

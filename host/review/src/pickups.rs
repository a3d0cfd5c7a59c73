//! Which pickups can be got, how often players take them, and why the others cannot.

use playcrew_results::review::Pickup;
use playcrew_results::{Number, point};
use playcrew_search::Audited;

use crate::fault::{Cause, Fault};
use crate::obstacle::Obstacle;
use crate::players::Cohort;
use crate::site::Site;

/// Each pickup that cannot be got costs a search, so only this many are explained.
const MAX_EXPLAINED: usize = 40;

impl Site<'_> {
    /// `reached` is the ground that players got to. If `is_certain` is false, bots may have missed a way.
    pub fn pickups(
        &self,
        (audited, reached): (&Audited, &[bool]),
        cohorts: &[Cohort],
        is_certain: bool,
    ) -> (Vec<Pickup>, Vec<Fault>) {
        let traces = Vec::from_iter(cohorts.iter().flat_map(|it| &it.runs).map(|it| &it.trace));
        let (mut table, mut faults) = (Vec::new(), Vec::new());
        for id in self.level.pickups() {
            let (pickup, at) = (self.object(id), self.state.bounds(id).centre());
            let takers = traces.iter().filter(|it| it.taken.contains(&id)).count();
            let is_taken = takers > 0 || audited.taken.contains(&id);
            let obstacle = (!is_taken && is_certain && faults.len() < MAX_EXPLAINED).then(|| {
                self.too_high(reached, id).or_else(|| self.obstacle_before(reached, &[id]))
            });
            let obstacle = obstacle.flatten().filter(Obstacle::is_beyond_doubt);
            table.push(Pickup {
                name: pickup.name.clone(),
                position: point(at),
                reachable: if is_taken { Some(true) } else { obstacle.as_ref().map(|_| false) },
                taken_rate: Number::of(takers as f64 / traces.len().max(1) as f64),
            });
            faults.extend(obstacle.map(|obstacle| {
                let mut candidates = self.ways_past(&obstacle, reached);
                // A long stair to one coin is more of a change than moving the coin.
                candidates.retain(|it| it.len() <= 2);
                candidates.extend(self.brought_near(&pickup, reached, at));
                Fault::new(
                    Cause::Pickup { pickup, obstacle },
                    (at, self.level.place_of(at)),
                    candidates,
                )
            }));
        }
        (table, faults)
    }
}

//! The jumps on the route, and how often players fail each.

use glam::Vec3;
use playcrew_playtest::Attempt;
use playcrew_project::Result;
use playcrew_results::review::Jump;
use playcrew_results::{Edit, Number, point, position};

use crate::fault::Fault;
use crate::gap::{Gap, Rim};
use crate::players::{Cohort, DEFAULT};
use crate::route::Route;
use crate::site::{Site, flat, flat_distance};
use crate::tally::Tally;
use crate::trace::{Flight, Trace};

/// A narrower gap that is level is walked over, and a lower drop is no move of its own.
const MIN_WIDTH: f32 = 0.3;
const MIN_DROP: f32 = 1.0;
/// A take-off within this many metres of the perfect player's is a try at the same jump.
const TAKE_OFF_RADIUS: f32 = 3.5;

pub struct RouteJump {
    pub gap: Gap,
    /// The perfect player's.
    pub flight: Flight,
    pub metres: f32,
}

/// Plays the route again, since a platform may be somewhere else at each jump.
pub fn jumps_on(site: &Site, route: &Route) -> Result<Vec<RouteJump>> {
    let (mut attempt, mut all) =
        (Attempt::replaying(site.level, &route.replay)?, Vec::<RouteJump>::new());
    for flight in &route.flights {
        let ends = [flight.from.feet, flight.to.feet];
        let [near, far] = [(flight.from, ends[1]), (flight.to, ends[0])].map(|(at, toward)| {
            attempt.step_to(at.tick);
            Rim::find(attempt.state(), site.abilities.player, at.feet, toward)
        });
        let Some(rims) = near.zip(far) else { continue };
        let gap = Gap::between(site, rims.into(), ends[1] - ends[0]).with_hazard(site, ends);
        let is_a_move = gap.width >= MIN_WIDTH
            || gap.rise > site.abilities.body.step_height
            || gap.rise < -MIN_DROP;
        // A hop on one small thing, such as a bench, leads nowhere.
        let is_in_place = gap.sides[0] == gap.sides[1]
            && gap.width < MIN_WIDTH
            && site.own_box(gap.sides[0].id).is_convex;
        let is_listed = |it: &RouteJump| {
            it.gap.sides == gap.sides && it.gap.middle().distance(gap.middle()) < 1.5
        };
        if is_a_move && !is_in_place && !all.iter().any(is_listed) {
            all.push(RouteJump { gap, flight: *flight, metres: route.metres_at(flight.from.tick) });
        }
    }
    Ok(all)
}

impl RouteJump {
    /// How far a flight's take-off is from this jump's, if it is a try at this jump.
    fn offset_of(&self, flight: &Flight) -> Option<f32> {
        let (own, offset) = (&self.flight, flight.from.feet - self.flight.from.feet);
        let heading = |it: &Flight| flat(it.to.feet - it.from.feet).normalize_or_zero();
        let is_on_this_side = (flight.from.feet - self.gap.ends[1]).dot(self.gap.direction) < 0.3;
        let is_a_try = offset.y.abs() < 0.6
            && flat(offset).length() < TAKE_OFF_RADIUS
            && is_on_this_side
            && heading(flight).dot(heading(own)) > 0.3;
        is_a_try.then(|| offset.length())
    }

    /// Whether a try worked. `None` for a hop that stayed on the near side.
    fn is_made_by(&self, flight: &Flight) -> Option<bool> {
        let (landing, own) = (flight.to.feet, self.flight.to.feet);
        let is_across =
            (landing - self.gap.middle()).dot(self.gap.direction) > -0.3 * self.gap.width.min(1.0);
        let is_there = is_across && landing.y > own.y - 0.6
            || flat_distance(landing, own) < 1.0 && (landing.y - own.y).abs() < 0.6;
        // Only at the foot of a ledge does a miss leave the player as high as it was.
        let is_a_ledge = self.gap.rise >= 0.3 && self.gap.width < 2.0 * MIN_WIDTH;
        let has_stayed = landing.y > flight.from.feet.y - MIN_DROP && !is_a_ledge;
        match flight.death {
            Some(_) => Some(false),
            None if is_there => Some(true),
            None => (!has_stayed).then_some(false),
        }
    }

    /// A point well onto each side, which a small edit leaves on it.
    pub fn ends(&self) -> [Vec3; 2] {
        [
            self.flight.from.feet - self.gap.direction * 0.5,
            self.flight.to.feet + self.gap.direction * 0.5,
        ]
    }

    pub fn position(&self) -> Vec3 {
        self.gap.middle()
    }
}

/// Each try of a run at one of the jumps: the jump's index, the flight, and whether it was made.
pub fn tries_in<'a>(
    jumps: &'a [RouteJump],
    trace: &'a Trace,
) -> impl Iterator<Item = (usize, &'a Flight, bool)> {
    trace.flights.iter().filter_map(|flight| {
        let offsets =
            jumps.iter().enumerate().filter_map(|(at, it)| Some((at, it.offset_of(flight)?)));
        let (at, _) = offsets.min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((at, flight, jumps[at].is_made_by(flight)?))
    })
}

/// A player that has made a jump has practised it, so only the tries up to that are counted.
pub fn tally<'a>(jumps: &[RouteJump], traces: impl Iterator<Item = &'a Trace>) -> Vec<Tally> {
    let mut all = vec![Tally::default(); jumps.len()];
    for trace in traces {
        let mut is_made = vec![false; jumps.len()];
        for (at, _, has_worked) in tries_in(jumps, trace) {
            if !is_made[at] {
                is_made[at] = has_worked;
                all[at].tries += 1;
                all[at].failures += u32::from(!has_worked);
            }
        }
    }
    all
}

impl Cohort {
    pub fn tally(&self, jumps: &[RouteJump]) -> Vec<Tally> {
        tally(jumps, self.runs.iter().map(|it| &it.trace))
    }
}

/// A row of the jump table, with no tries in it yet.
pub fn row(gap: &Gap, metres: f32) -> Jump {
    let [from, to] = gap.sides.each_ref().map(|it| it.name.clone());
    let centimetres = |it: f32| Number(playcrew_project::json::round(it, 2));
    Jump {
        from,
        to,
        gap: centimetres(gap.width),
        rise: centimetres(gap.rise),
        reach: gap.reach.map(centimetres),
        fail_rate: None,
        tries: 0,
        fail_rates: Default::default(),
        blocked: false,
        position: point(gap.middle()),
        metres: centimetres(metres),
    }
}

pub fn table(jumps: &[RouteJump], cohorts: &[Cohort]) -> Vec<Jump> {
    let mut rows = Vec::from_iter(jumps.iter().map(|it| row(&it.gap, it.metres)));
    for cohort in cohorts {
        for (row, tally) in rows.iter_mut().zip(cohort.tally(jumps)) {
            row.fail_rates.extend(tally.rate().map(|it| (cohort.name.into(), Number::of(it))));
            if cohort.name == DEFAULT {
                (row.fail_rate, row.tries) = (tally.rate().map(Number::of), tally.tries);
            }
        }
    }
    rows
}

/// Puts each blocked jump into the table as it is, in place of the jumps that mended it.
pub fn mark_blocked(rows: &mut Vec<Jump>, blocks: &[Fault], route: Option<&Route>) {
    for fault in blocks {
        let Some(gap) = fault.gap() else { continue };
        let added = Vec::from_iter(
            fault
                .candidates
                .iter()
                .flatten()
                .filter(|it| matches!(it, Edit::Add { .. }))
                .map(Edit::entity),
        );
        let own = row(gap, route.map_or(0.0, |it| it.locate(gap.ends[0], None)));
        let is_the_same = |it: &Jump| {
            (&it.from, &it.to) == (&own.from, &own.to)
                && position(&it.position).distance(gap.middle()) < gap.width + 3.0
        };
        rows.retain(|it| {
            !is_the_same(it) && !added.contains(&&*it.from) && !added.contains(&&*it.to)
        });
        let at = if route.is_some() {
            rows.partition_point(|it| it.metres < own.metres)
        } else {
            rows.len()
        };
        rows.insert(at, Jump { blocked: true, fail_rate: Some(Number(1.0)), ..own });
    }
}

//! Says in which sections and at which jumps two versions of a level play differently.

use std::sync::Arc;

use playcrew_playtest::{PlayedRun, TestLevel};
use playcrew_project::Result;
use playcrew_project::json::round;
use playcrew_results::review::{Difference, Differences};
use playcrew_results::{Number, statistics};
use rayon::prelude::*;

use crate::gap::Gap;
use crate::jumps::{jumps_on, tally};
use crate::route::Route;
use crate::sections::{self, Visit};
use crate::site::Site;
use crate::trace::Trace;

/// A difference is listed if it is at least this share of the larger figure, and this much in itself.
const MIN_CHANGE: [f64; 2] = [0.05, 0.05];

/// A figure's name, and how it is read.
type Figure<T> = (&'static str, fn(&T) -> f64);

const SECTION_FIGURES: [Figure<Visit>; 3] = [
    ("deaths", |it| it.deaths.into()),
    ("quit_rate", |it| it.has_quit.into()),
    ("time", |it| it.seconds),
];
const GAP_FIGURES: [Figure<Gap>; 2] =
    [("gap", |it| it.width.into()), ("reach", |it| it.reach.unwrap_or(0.0).into())];

/// The means of paired values, if they differ by more than luck.
fn difference(
    name: &str,
    metric: &str,
    pairs: impl Iterator<Item = [Option<f64>; 2]>,
) -> Option<Difference> {
    let pairs = Vec::from_iter(pairs.filter_map(|[a, b]| Some([a?, b?])));
    let [before, after] =
        [0, 1].map(|side| statistics::mean(&Vec::from_iter(pairs.iter().map(|it| it[side]))));
    let (before, after) = before.zip(after)?;
    let margin = statistics::half_width(&Vec::from_iter(pairs.iter().map(|it| it[1] - it[0])))?;
    let [before_number, after_number] = [before, after].map(|it| Number(round(it, 2)));
    ((after - before).abs() > margin.max(MIN_CHANGE[0] * before.max(after)).max(MIN_CHANGE[1]))
        .then(|| Difference {
            name: name.into(),
            metric: metric.into(),
            before: before_number,
            after: after_number,
        })
}

/// Both sides' runs are on the same seeds. The route is that of the quickest run that finished.
pub fn differences(sides: [(&TestLevel, &[PlayedRun]); 2]) -> Result<Differences> {
    let quickest = |at: usize| {
        let finished = sides[at].1.iter().filter(|it| it.run.completed);
        finished.min_by_key(|it| (it.run.deaths.len(), it.replay.ticks)).map(|it| (at, it))
    };
    let has_players = sides.iter().all(|it| it.0.player().is_some());
    let Some((home, run)) = quickest(0).or_else(|| quickest(1)).filter(|_| has_players) else {
        return Ok(Differences::default());
    };
    let guide = Arc::default();
    let sites =
        sides.map(|(level, _)| Site::new(level, level.rules.initial(), Arc::as_ref(&guide)));
    let route = Route::of(sides[home].0, run.replay.clone())?;
    let (jumps, boundaries) =
        (jumps_on(&sites[home], &route)?, sections::boundaries(&sites[home], &route));
    let traces = sides.map(|(level, runs)| {
        runs.par_iter().map(|it| Trace::of(level, &it.replay)).collect::<Result<Vec<_>>>()
    });
    let [first, second] = traces;
    let (traces, count) = ([first?, second?], sides[0].1.len().min(sides[1].1.len()));

    let mut found = Differences::default();
    let visits = [0, 1].map(|side| {
        let runs = traces[side].iter().zip(sides[side].1);
        Vec::from_iter(
            runs.map(|(trace, it)| sections::visits(&route, &boundaries, trace, it.run.quit)),
        )
    });
    for (at, _) in boundaries.windows(2).enumerate() {
        for (metric, figure) in SECTION_FIGURES {
            let pairs =
                (0..count).map(|run| [0, 1].map(|side| visits[side][run][at].as_ref().map(figure)));
            found.sections.extend(difference(&sections::name(&boundaries, at), metric, pairs));
        }
    }
    let tallies = traces
        .each_ref()
        .map(|all| Vec::from_iter(all.iter().map(|it| tally(&jumps, [it].into_iter()))));
    for (at, jump) in jumps.iter().enumerate() {
        let name = format!("{} to {}", jump.gap.sides[0].name, jump.gap.sides[1].name);
        let pairs = (0..count).map(|run| [0, 1].map(|side| tallies[side][run][at].rate()));
        let Some(rate) = difference(&name, "fail_rate", pairs) else { continue };
        found.jumps.push(rate);
        let [old, new] = sites.each_ref().map(|site| Gap::measure(site, jump.ends()));
        for (metric, length) in GAP_FIGURES {
            let Some((before, after)) = old.as_ref().map(length).zip(new.as_ref().map(length))
            else {
                continue;
            };
            let [before, after] = [before, after].map(|it| Number(round(it, 1)));
            found.jumps.extend((before != after).then(|| Difference {
                name: name.clone(),
                metric: metric.into(),
                before,
                after,
            }));
        }
    }
    Ok(found)
}

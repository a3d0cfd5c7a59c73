//! Divides the route into sections, and gives each its share of the players' time, deaths and quits.

use indexmap::IndexMap;
use playcrew_game::DT;
use playcrew_project::json::round;
use playcrew_results::review::{RoutePoint, Section, SectionFigures};
use playcrew_results::{Number, point};

use crate::players::Cohort;
use crate::route::Route;
use crate::site::Site;
use crate::trace::Trace;

/// A route passes a checkpoint if it comes within this many metres.
pub const PASSING_DISTANCE: f32 = 2.5;
/// A level with no checkpoints is divided into parts of about this many seconds, within these counts.
const PART_SECONDS: f32 = 15.0;
const PARTS: [f32; 2] = [2.0, 8.0];
const MIN_SECTION_METRES: f32 = 3.0;
/// A spike has at least this many deaths and quits a run, and this many times the others' mean.
const SPIKE: [f64; 2] = [0.5, 2.0];
const METRES_PER_POINT: f32 = 2.0;
/// A run's place on the route is looked up at every this many samples.
const STRIDE: usize = 4;

/// Where a section ends, and the name of that place.
pub type Boundary = (f32, String);

/// The start, the ends of the sections between, and the finish.
pub fn boundaries(site: &Site, route: &Route) -> Vec<Boundary> {
    let passed = |id: &u32| {
        let bounds = site.level.rules.initial().bounds(*id);
        let near =
            |metres| route.samples.iter().position(|it| site.is_beside(it.feet, bounds, metres));
        Some((route.metres[near(0.5).or_else(|| near(PASSING_DISTANCE))?], site.object(*id).name))
    };
    let mut inner = Vec::from_iter(site.checkpoints().iter().filter_map(passed));
    if inner.is_empty() {
        let count =
            (route.replay.ticks as f32 * DT / PART_SECONDS).round().clamp(PARTS[0], PARTS[1]);
        inner.extend((1..count as u32).filter_map(|number| {
            let first =
                route.metres.partition_point(|it| *it < route.length() * number as f32 / count);
            let (sample, metres) =
                route.samples.iter().zip(&route.metres).skip(first).find(|it| it.0.is_grounded)?;
            Some((*metres, site.floor(sample.feet)?.name))
        }));
    }
    inner.sort_by(|a, b| a.0.total_cmp(&b.0));
    inner.retain(|it| (MIN_SECTION_METRES..route.length() - MIN_SECTION_METRES).contains(&it.0));
    inner.dedup_by(|later, earlier| later.0 - earlier.0 < MIN_SECTION_METRES);
    let goal =
        site.level.rules.goals.last().map_or("the finish".into(), |id| site.object(*id).name);
    [vec![(0.0, "Start".into())], inner, vec![(route.length(), goal)]].concat()
}

/// How far along the route a run was, over time.
pub struct Progress(Vec<(u32, f32)>);

impl Progress {
    pub fn of(route: &Route, trace: &Trace) -> Self {
        let standing = trace.samples.iter().filter(|it| it.is_grounded).step_by(STRIDE);
        let along = standing.scan(0.0, |metres, it| {
            *metres = route.locate(it.feet, Some(*metres));
            Some((it.tick, *metres))
        });
        Self([(0, 0.0)].into_iter().chain(along).collect())
    }

    fn at(&self, tick: u32) -> f32 {
        self.0[self.0.partition_point(|it| it.0 <= tick) - 1].1
    }

    /// How far along the route each death was.
    pub fn deaths<'a>(&'a self, route: &'a Route, trace: &'a Trace) -> impl Iterator<Item = f32> {
        trace.deaths.iter().map(|it| route.locate(it.feet, Some(self.at(it.tick))))
    }
}

pub fn section_of(boundaries: &[Boundary], metres: f32) -> usize {
    boundaries[1..boundaries.len() - 1].partition_point(|it| it.0 <= metres)
}

pub fn name(boundaries: &[Boundary], at: usize) -> String {
    format!("{} to {}", boundaries[at].1, boundaries[at + 1].1)
}

/// One run in one section.
#[derive(Clone, Copy, Default)]
pub struct Visit {
    pub seconds: f64,
    pub deaths: u32,
    pub has_quit: bool,
}

/// A visit for each section that the run got to.
pub fn visits(
    route: &Route,
    boundaries: &[Boundary],
    trace: &Trace,
    has_quit: bool,
) -> Vec<Option<Visit>> {
    let (progress, mut all) =
        (Progress::of(route, trace), vec![None::<Visit>; boundaries.len() - 1]);
    let end = trace.samples.last().map_or(0, |it| it.tick);
    let ends = progress.0.iter().skip(1).map(|it| it.0).chain([end]);
    for (&(tick, metres), end) in progress.0.iter().zip(ends) {
        all[section_of(boundaries, metres)].get_or_insert_default().seconds +=
            f64::from((end - tick) as f32 * DT);
    }
    for metres in progress.deaths(route, trace) {
        all[section_of(boundaries, metres)].get_or_insert_default().deaths += 1;
    }
    // A player gives up over the furthest place that it got to.
    if let Some(last) = all.iter_mut().flatten().last() {
        last.has_quit = has_quit;
    }
    all
}

pub fn sections(route: &Route, boundaries: &[Boundary], cohorts: &[Cohort]) -> Vec<Section> {
    let section = |(at, it): (usize, &[Boundary])| Section {
        name: name(boundaries, at),
        from: it[0].1.clone(),
        to: it[1].1.clone(),
        metres: [it[0].0, it[1].0].map(|it| Number(round(it, 1))),
        personas: IndexMap::new(),
        spike: false,
    };
    let mut all = Vec::from_iter(boundaries.windows(2).enumerate().map(section));
    for cohort in cohorts {
        let runs = Vec::from_iter(
            cohort.runs.iter().map(|it| visits(route, boundaries, &it.trace, it.played.run.quit)),
        );
        for (at, section) in all.iter_mut().enumerate() {
            let own = Vec::from_iter(runs.iter().filter_map(|it| it[at]));
            let mean = |of: fn(&Visit) -> f64| {
                Number(round(own.iter().map(of).sum::<f64>() / own.len().max(1) as f64, 2))
            };
            let figures = SectionFigures {
                runs: own.len() as u32,
                time: mean(|it| it.seconds),
                deaths: mean(|it| it.deaths.into()),
                quits: own.iter().filter(|it| it.has_quit).count() as u32,
            };
            section.personas.insert(cohort.name.into(), figures);
        }
    }
    mark_spike(&mut all);
    all
}

fn mark_spike(all: &mut [Section]) {
    let trouble = |it: &Section| {
        let total =
            it.personas.values().map(|it| it.deaths.0 * f64::from(it.runs) + f64::from(it.quits));
        total.sum::<f64>() / it.personas.values().map(|it| f64::from(it.runs)).sum::<f64>().max(1.0)
    };
    let (sum, others) = (all.iter().map(trouble).sum::<f64>(), all.len() as f64 - 1.0);
    if let Some(worst) =
        all.iter_mut().max_by(|a, b| trouble(a).total_cmp(&trouble(b))).filter(|_| others > 0.0)
    {
        worst.spike = trouble(worst) >= SPIKE[0].max(SPIKE[1] * (sum - trouble(worst)) / others);
    }
}

/// The route in even steps, with the deaths along it.
pub fn curve(route: &Route, cohorts: &[Cohort]) -> Vec<RoutePoint> {
    let count = (route.length() / METRES_PER_POINT).ceil() as usize;
    let at = |number: usize| {
        let metres = (number as f32 * METRES_PER_POINT).min(route.length());
        Some(RoutePoint {
            position: point(route.sample_at(metres)?.feet),
            metres: Number(round(metres, 1)),
            deaths: IndexMap::new(),
        })
    };
    let mut all = Vec::from_iter((0..=count).filter_map(at));
    for cohort in cohorts {
        let mut counts = vec![0; count + 1];
        for trace in cohort.runs.iter().map(|it| &it.trace).filter(|it| !it.deaths.is_empty()) {
            Progress::of(route, trace)
                .deaths(route, trace)
                .for_each(|it| counts[(it / METRES_PER_POINT) as usize] += 1);
        }
        for (point, deaths) in all.iter_mut().zip(counts).filter(|it| it.1 > 0) {
            point.deaths.insert(
                cohort.name.into(),
                Number::of(f64::from(deaths) / cohort.runs.len() as f64),
            );
        }
    }
    all
}

//! A whole review: the way to the goal, the audit, the personas, and the cause of each finding.

use std::sync::Arc;

use playcrew_game::{DT, Game, TICKS_PER_SECOND};
use playcrew_playtest::Attempt;
use playcrew_project::{Result, list_names};
use playcrew_results::review::Review;
use playcrew_results::{Finding, FindingKind, Fingerprint, Number, Place, Replay};
use playcrew_routes::Guide;
use playcrew_search::{Audited, limitations, quick_audit};

use crate::fault::{Cause, Fault, Words};
use crate::jumps::{self, RouteJump, jumps_on};
use crate::players::{self, Cohort, DEFAULT, cut, perfect_run};
use crate::route::Route;
use crate::shortcuts::MIN_SAVING;
use crate::site::Site;
use crate::stage::{Job, Stage};
use crate::trace::Trace;
use crate::unblocking::{Unblocked, unblock};
use crate::{sections, site};

const MAX_SHORTCUTS: usize = 4;
/// The default persona plays this many more runs, up to this often, while a jump may or may not be hard.
const MORE_RUNS: [u32; 2] = [24, 2];

pub struct Reviewed {
    /// The level as it is, and then as if each block in turn were mended.
    pub stages: Vec<Stage>,
    /// The worst first.
    pub(crate) faults: Vec<Fault>,
    pub(crate) left: Vec<String>,
    /// The part of `left` that is the audit's.
    pub(crate) audit_gaps: Vec<String>,
    pub(crate) review: Review,
    pub(crate) words: Words,
    /// What follows is of the last stage.
    pub(crate) guide: Arc<Guide>,
    pub(crate) route: Option<Route>,
    pub(crate) jumps: Vec<RouteJump>,
    pub(crate) cohorts: Vec<Cohort>,
}

/// The work on the last stage.
struct Reviewer<'a> {
    site: &'a Site<'a>,
    stage: &'a Stage,
    job: Job<'a>,
    guide: Arc<Guide>,
    route: Option<Route>,
    faults: Vec<Fault>,
    review: Review,
}

impl Reviewer<'_> {
    /// Reports the shortcuts on a route. Returns the route without them, and the guide that keeps to it.
    fn without_shortcuts(&mut self, mut route: Route) -> Result<(Route, Arc<Guide>)> {
        let (playtest, mut guide) = (&self.stage.playtest, self.guide.clone());
        for _ in 0..MAX_SHORTCUTS {
            let mut attempt = Attempt::replaying(playtest, &route.replay)?;
            attempt.play_out(&route.replay);
            let at_the_end = Site::new(playtest, attempt.state(), &guide);
            let Some(shortcut) = at_the_end.greatest_shortcut(&route) else { break };
            let obstructions = [&guide.obstructions[..], &shortcut.obstructions].concat();
            let longer = Arc::new(Guide { obstructions, ..Guide::clone(&guide) });
            let played = perfect_run(playtest, &longer, self.job.progress)?;
            let has_finished = played.run.completed;
            let other = Route::of(playtest, played.replay)?;
            // Lengths are compared, since a death or a wait would count as time saved.
            let share = 1.0 - route.length() / other.length().max(1.0);
            let seconds = (other.replay.ticks as f32 - route.replay.ticks as f32) * DT;
            let seconds = seconds.min(1.5 * share * other.replay.ticks as f32 * DT);
            if !has_finished || seconds < MIN_SAVING {
                break;
            }
            let fault = at_the_end.shortcut_fault(&route, shortcut, seconds);
            self.faults
                .extend(fault.filter(|it| self.faults.iter().all(|known| !known.is_same_as(it))));
            drop(at_the_end);
            (route, guide) = (other, longer);
        }
        Ok((route, guide))
    }

    fn add_skip(&mut self, (finding, replay): (&Finding, &Replay)) -> Result<()> {
        let (site, fault) = (self.site, self.site.plain(finding).with_replay(replay.clone()));
        let Some(checkpoint) = fault.objects().first().copied().cloned() else { return Ok(()) };
        let is_explained = |it: &Fault| matches!(&it.cause, Cause::Shortcut { bypassed, .. } if bypassed.contains(&checkpoint));
        let route = Route::of(site.level, replay.clone())?;
        if self.faults.iter().any(is_explained) {
            return Ok(());
        } else if site.is_passed(checkpoint.id, route.points()) {
            self.review
                .notes
                .push(format!("A player can walk beside {} without touching it.", checkpoint.name));
            return Ok(());
        }
        self.without_shortcuts(route)?;
        if !self.faults.iter().any(is_explained) {
            self.faults.push(fault);
        }
        Ok(())
    }

    fn add_audit(&mut self, audited: &Audited) -> Result<()> {
        let (site, report, mut leaks) = (self.site, &audited.report, Vec::new());
        for found @ (finding, replay) in report.findings.iter().zip(&report.replays) {
            match finding.kind {
                FindingKind::Leak { .. } => leaks.push(found),
                FindingKind::Softlock { .. } => {
                    self.faults.push(site.softlock(found, self.route.as_ref())?)
                }
                FindingKind::Skip { .. } => self.add_skip(found)?,
                _ => self.faults.push(site.plain(finding).with_replay(replay.clone())),
            }
        }
        self.faults.extend(site.leaks(&leaks, self.route.as_ref())?);
        Ok(())
    }

    fn play(&self, jumps: &[RouteJump]) -> Result<Vec<Cohort>> {
        let mut all = Vec::new();
        for (name, runs) in players::RUNS {
            (self.job.announce)(&format!("Playing as {name}"));
            let mut cohort = Cohort { name, runs: Vec::new() };
            cohort.play(&self.stage.playtest, &self.guide, runs, self.job.progress)?;
            for _ in 0..MORE_RUNS[1] {
                if name == DEFAULT && cohort.tally(jumps).iter().any(|it| it.is_doubtful()) {
                    cohort.play(
                        &self.stage.playtest,
                        &self.guide,
                        MORE_RUNS[0],
                        self.job.progress,
                    )?;
                }
            }
            all.push(cohort);
        }
        Ok(all)
    }

    /// A jump with an easy way round it is only a corner that players cut.
    fn add_hard_jumps(&mut self, jumps: &[RouteJump], cohort: &Cohort) {
        for fault in self.site.hard_jumps(jumps, cohort) {
            let jump = jumps.iter().find(|it| it.position() == fault.position);
            match self
                .route
                .as_ref()
                .zip(jump)
                .filter(|(route, jump)| self.site.has_a_way_round(route, &jump.flight))
            {
                Some((_, jump)) => {
                    let [from, to] = jump.gap.sides.each_ref().map(|it| &it.name);
                    self.review.notes.push(format!("Players often miss the jump from {from} to {to}, which they could go round."));
                }
                None => self.faults.push(fault),
            }
        }
    }

    fn add_unreached_checkpoints(&mut self, reached: &[bool]) {
        let site = self.site;
        for id in
            site.checkpoints().into_iter().filter(|id| !site.is_near_reached_ground(reached, *id))
        {
            let Some(obstacle) =
                site.obstacle_before(reached, &[id]).filter(|it| it.is_beyond_doubt())
            else {
                continue;
            };
            let (at, candidates) = (obstacle.position(), site.ways_past(&obstacle, reached));
            let cause = Cause::Blocked { target: site.object(id), obstacle, is_goal: false };
            let fault = Fault::new(cause, (at, site.level.place_of(at)), candidates);
            self.faults.extend(
                Some(fault).filter(|it| self.faults.iter().all(|known| !known.is_same_as(it))),
            );
        }
    }
}

/// The route's input, played in a stage that still has the fault, up to where it goes wrong.
fn failed_replay(stage: &Stage, fault: &Fault, route: &Route) -> Result<Replay> {
    let arrival = route.sample_at(route.locate(fault.position, None)).map_or(0, |it| it.tick);
    let replay = cut(&route.replay, arrival + 3 * TICKS_PER_SECOND);
    let trace = Trace::of(&stage.playtest, &replay)?;
    let death = trace.flights.iter().find(|it| it.death.is_some() && it.to.tick >= arrival);
    Ok(cut(&replay, death.map_or(u32::MAX, |it| it.to.tick + 1)))
}

/// Gives each finding a fingerprint of its own, though objects may share a name.
fn number_twins(faults: &mut [Fault]) {
    for at in 0..faults.len() {
        let (earlier, later) = faults.split_at_mut(at);
        let (own, position) = (later[0].fingerprint.clone(), later[0].position);
        let others = (0..).map(|number| match &own {
            _ if number == 0 => own.clone(),
            Fingerprint::Leak(_) => Fingerprint::Leak(Place::with_height(
                position + glam::Vec3::Y * (number - 1) as f32,
            )),
            Fingerprint::Softlock(_) => Fingerprint::Softlock(Place::with_height(
                position + glam::Vec3::Y * (number - 1) as f32,
            )),
            _ => format!("{own},{}", number + 1).into(),
        });
        later[0].fingerprint = others
            .into_iter()
            .find(|it| earlier.iter().all(|known| known.fingerprint != *it))
            .expect("numbers never end");
    }
}

pub fn review(game: Arc<dyn Game>, job: Job) -> Result<Reviewed> {
    let Unblocked { stages, faults: mut blocks, mut left, answer } =
        unblock(Stage::first(game, job)?, job)?;
    let (number, stage) = (stages.len() - 1, &stages[stages.len() - 1]);
    let level = &stage.playtest;
    let win = answer.as_ref().and_then(|it| it.win.as_ref()).map(|it| it.replay(level.config.seed));
    // The personas get the links that a playtest would. The audit's also lead to every corner.
    let to_the_goal = answer.as_ref().map(|it| Arc::new(it.guide.clone()));
    (job.announce)("Searching for traps and holes");
    let audited = quick_audit(level, answer, job.progress)?;
    let audit_gaps = audited.report.search_gaps().to_vec();
    left.extend(audit_gaps.iter().cloned());

    let everywhere = level.guide.get().cloned().unwrap_or_default();
    let site = Site::new(level, level.rules.initial(), &everywhere);
    let guide = to_the_goal.unwrap_or(everywhere.clone());
    let ground_reached = Number(audited.report.metrics.get("cells_reached").unwrap_or(0.0));
    let review = Review { axes: job.axes, ground_reached, ..Review::default() };
    let mut it = Reviewer {
        site: &site,
        stage,
        job,
        guide: guide.clone(),
        route: None,
        faults: Vec::new(),
        review,
    };
    if let Some(win) = win {
        let played = Some(perfect_run(level, &guide, job.progress)?).filter(|it| it.run.completed);
        let (route, guide) =
            it.without_shortcuts(Route::of(level, played.map_or(win, |it| it.replay))?)?;
        (it.route, it.guide) = (Some(route), guide);
    }
    it.add_audit(&audited)?;
    // The audit's own word for what the search for the way has already explained.
    let is_explained = blocks.last().is_some_and(|it| it.stage == number);
    it.faults.retain(|it| !is_explained || !matches!(it.fingerprint, Fingerprint::Unreachable(_)));

    let jumps = it.route.as_ref().map_or(Ok(Vec::new()), |route| jumps_on(&site, route))?;
    let cohorts = it.play(&jumps)?;
    it.add_hard_jumps(&jumps, &cohorts[0]);
    let has_been_everywhere = it.route.is_some() || level.rules.goals.is_empty();
    if has_been_everywhere {
        site.add_play_findings(&mut it.faults, &jumps, &cohorts);
    }
    let is_certain = has_been_everywhere
        && audited.is_complete
        && limitations(level, site::abilities_of(level)).is_empty();
    let reached = site.reached_from(&audited.ground);
    if is_certain {
        it.add_unreached_checkpoints(&reached);
    }
    let (pickups, faults) = site.pickups((&audited, &reached), &cohorts, is_certain);
    it.faults.extend(faults);
    let unknown = pickups.iter().filter(|it| it.reachable.is_none()).map(|it| &it.name);
    left.extend(list_names("no run took these, and they may or may not be in reach", unknown));

    let Reviewer { guide, route, mut faults, mut review, .. } = it;
    review.personas = cohorts.iter().map(|it| (it.name.into(), it.figures())).collect();
    (review.pickups, review.jumps) = (pickups, jumps::table(&jumps, &cohorts));
    if let Some(route) = &route {
        review.sections = sections::sections(route, &sections::boundaries(&site, route), &cohorts);
        review.route = sections::curve(route, &cohorts);
        for fault in &mut faults {
            let arrival =
                route.sample_at(route.locate(fault.position, None)).map_or(0, |it| it.tick);
            fault.replay.get_or_insert_with(|| cut(&route.replay, arrival));
        }
    }
    for fault in &mut blocks {
        let stage = &stages[fault.stage];
        fault.replay = Some(match &route {
            Some(route) => failed_replay(stage, fault, route)?,
            None => perfect_run(&stage.playtest, &guide, job.progress)?.replay,
        });
    }
    jumps::mark_blocked(&mut review.jumps, &blocks, route.as_ref());
    let mut faults = Vec::from_iter(
        blocks.into_iter().chain(faults.into_iter().map(|it| Fault { stage: number, ..it })),
    );
    let metres =
        |it: &Fault| route.as_ref().map_or(0, |route| route.locate(it.position, None) as u32);
    faults.sort_by_cached_key(|it| (std::cmp::Reverse(it.severity()), it.stage, metres(it)));
    number_twins(&mut faults);
    let words = site.words(job);
    drop(site);
    Ok(Reviewed { stages, faults, left, audit_gaps, review, words, guide, route, jumps, cohorts })
}

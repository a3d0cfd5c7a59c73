//! Plays one candidate in the real game, and sees where it leads.

use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};
use playcrew_game::{DT, TICKS_PER_SECOND};
use playcrew_nav::Spot;
use playcrew_playtest::{Errors, Rehearsal, is_touching};
use playcrew_routes::{Aim, Link, Step};

use super::Context;
use super::candidate::{Candidate, Draft, Heading, Moment, Until};
use super::dice::Dice;
use super::situation::{Nature, Situation};
use super::targets::Target;

const MAX_TICKS: u32 = 45 * TICKS_PER_SECOND;
/// The ticks without progress that make a stall.
const STALL_TICKS: u32 = 20;
/// How long a thing may take to start moving the player.
const START_TICKS: u32 = 75;
/// A fall is hopeless this many metres below the start, the target and all that could help.
const HOPELESS_DEPTH: f32 = 4.0;
/// After a landing that did not hold, the ticks until another is looked for.
const LANDING_PAUSE: u32 = 20;
const REPEAT_CHANCE: f32 = 0.3;
const MAX_REPEATED_STEPS: usize = 60;
const CELL: Vec3 = Vec3::new(1.5, 1.0, 1.5);

/// Where the player and the loose things are, and whether it stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell {
    pub place: IVec3,
    pub is_grounded: bool,
    loose: IVec3,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Failure,
    /// The player is at this point, on ground that it could already get to.
    KnownGround(Vec3),
    NewGround(Vec3),
    /// The level is finished.
    Finish(Vec3),
}

pub struct Outcome {
    /// What was played, with no drafts left.
    pub played: Candidate,
    pub ending: Ending,
    /// The least distance from the target, and when that was.
    pub miss: (f32, Moment),
    /// The cells off known ground that it passed, each with the distance from the target there.
    pub cells: Vec<(Cell, f32, Moment)>,
    pub has_touched: bool,
}

pub struct Trial<'t, 'a> {
    pub context: &'t Context<'a>,
    pub situation: &'t Situation<'a>,
    pub target: &'t Target,
    pub rehearsal: &'t mut Rehearsal<'a>,
    pub dice: &'t mut Dice,
    outcome: Outcome,
    ending: Option<Ending>,
    ticks: u32,
    next_landing_check: u32,
    lowest: f32,
    miss: f32,
    /// The height at which the player last stood.
    ground_height: f32,
    /// Why the last step ended early, if it did.
    pub last_stop: Until,
}

/// What one step has seen so far.
#[derive(Default)]
struct Watch {
    has_flown: bool,
    has_risen: bool,
    has_moved: bool,
    has_had_speed: bool,
    first_miss: f32,
    least_miss: f32,
    highest: f32,
    last_progress: u32,
    still_ticks: u32,
    triggers: usize,
}

impl<'t, 'a> Trial<'t, 'a> {
    pub fn run(
        (context, situation, target): (&'t Context<'a>, &'t Situation<'a>, &'t Target),
        rehearsal: &'t mut Rehearsal<'a>,
        dice: &'t mut Dice,
        candidate: &Candidate,
    ) -> Outcome {
        let played =
            Candidate { start: candidate.start, wait: candidate.wait, ..Candidate::default() };
        let outcome = Outcome {
            played,
            ending: Ending::Failure,
            miss: (f32::MAX, (0, 0)),
            cells: Vec::new(),
            has_touched: false,
        };
        rehearsal.restore(&situation.settled.snapshot);
        if !rehearsal.place(candidate.start) {
            return outcome;
        }
        rehearsal.wait(candidate.wait);
        let heights = target.helpers.iter().map(|it| it.bounds.max.y).chain([target.point.y]);
        let mut trial = Self {
            context,
            situation,
            target,
            rehearsal,
            dice,
            outcome,
            ending: None,
            ticks: 0,
            next_landing_check: 0,
            lowest: heights.fold(candidate.start.y, f32::min) - HOPELESS_DEPTH,
            miss: f32::MAX,
            ground_height: candidate.start.y,
            last_stop: Until::empty(),
        };
        trial.play(candidate);
        trial.outcome
    }

    fn play(&mut self, candidate: &Candidate) {
        candidate.steps.iter().for_each(|step| self.play_step(*step, Until::empty()));
        candidate.drafts.iter().for_each(|draft| self.play_draft(*draft));
        let mut drafts = Vec::new();
        while self.ending.is_none() && drafts.len() < candidate.improvised as usize {
            drafts.push(self.improvise());
            self.play_draft(drafts[drafts.len() - 1]);
            // Swimming, climbing and hopping all go by doing one or two things over and over.
            if self.spot().is_none() && self.dice.chance(REPEAT_CHANCE) {
                let first = drafts.len().saturating_sub(1 + self.dice.below(2));
                self.repeat(&drafts[first..]);
            }
        }
        if self.ending.is_none() && self.spot().is_none() {
            self.come_down(candidate.start);
        }
        let known = self.spot().map(|it| Ending::KnownGround(self.resting_point(it)));
        self.outcome.ending = self.ending.or(known).unwrap_or(Ending::Failure);
    }

    /// Plays some drafts again for as long as that brings the player nearer.
    fn repeat(&mut self, drafts: &[Draft]) {
        let mut setbacks = 0;
        while self.ending.is_none()
            && setbacks < 2
            && self.spot().is_none()
            && self.outcome.played.steps.len() < MAX_REPEATED_STEPS
        {
            let before = self.outcome.miss.0;
            drafts.iter().for_each(|it| self.play_draft(*it));
            setbacks = if self.outcome.miss.0 < before - 0.05 { 0 } else { setbacks + 1 };
        }
    }

    /// Ends a sequence that has left the player in the air, or on something that is not mapped.
    fn come_down(&mut self, start: Vec3) {
        let heading = match self.outcome.has_touched {
            false => Heading::Fixed(Aim::At(self.target.point)),
            true if self.dice.chance(0.5) => Heading::NewGround,
            true => Heading::Fixed(Aim::At(start)),
        };
        let buttons = self.last_step().map_or(0, |it| it.buttons);
        self.play_draft(Draft {
            buttons,
            ..Draft::new(heading, 4 * TICKS_PER_SECOND, Until::LANDING | Until::REST)
        });
    }

    pub fn last_step(&self) -> Option<&Step> {
        self.outcome.played.steps.last()
    }

    fn play_draft(&mut self, draft: Draft) {
        let aim = match draft.heading {
            Heading::Fixed(aim) => aim,
            Heading::NewGround => {
                self.situation.new_ground_near(self.rehearsal.feet()).map_or(Aim::Rest, Aim::At)
            }
            Heading::OffWall(share) => self.aim_off_wall(share),
            Heading::Onto(id, near) => self.aim_onto(id, near.unwrap_or(self.rehearsal.feet())),
        };
        if let Some(last) = self.last_step().filter(|it| it.buttons & draft.presses != 0) {
            self.play_step(Step::new(1, last.aim, last.buttons & !draft.presses), Until::empty());
        }
        self.play_step(
            Step { click: draft.click, ..Step::new(draft.max_ticks, aim, draft.buttons) },
            draft.until,
        );
    }

    fn play_step(&mut self, step: Step, until: Until) {
        if self.ending.is_some() {
            return;
        }
        let index = self.outcome.played.steps.len();
        self.outcome.played.steps.push(step);
        self.rehearsal.performer.begin(self.context.buttons(), &step);
        let mut watch = Watch {
            first_miss: self.miss,
            least_miss: self.miss,
            highest: self.rehearsal.feet().y,
            triggers: self.trigger_count(until),
            ..Watch::default()
        };
        self.last_stop = Until::empty();
        for ticks in 1..=step.ticks {
            if !self.rehearsal.steer(step.aim) {
                return;
            }
            self.observe((index, ticks));
            if !until.is_empty() {
                self.last_stop = self.stops(&mut watch, step.aim, ticks, until) & until;
            }
            if self.ending.is_some() || !self.last_stop.is_empty() {
                self.outcome.played.steps[index].ticks = ticks;
                return;
            }
        }
    }

    fn trigger_count(&self, until: Until) -> usize {
        let (state, player) = (self.rehearsal.state(), self.context.abilities.player);
        let is_a_trigger = |id: &u32| {
            state
                .scene()
                .get(*id)
                .and_then(|it| it.components.collider.as_ref())
                .is_some_and(|it| it.is_trigger)
        };
        if until.contains(Until::ENTRY) {
            state.touched_by(player).into_iter().filter(is_a_trigger).count()
        } else {
            0
        }
    }

    /// The moments that have come on this tick. Those that are not `wanted` may be left out.
    fn stops(&self, watch: &mut Watch, aim: Aim, ticks: u32, wanted: Until) -> Until {
        let (state, abilities) = (self.rehearsal.state(), self.context.abilities);
        let (feet, is_grounded, velocity) =
            (self.rehearsal.feet(), self.rehearsal.is_grounded(), state.velocity(abilities.player));
        let own = self.rehearsal.performer.own_velocity(state);
        if self.miss < watch.least_miss - 0.03 || feet.y > watch.highest + 0.03 {
            (watch.least_miss, watch.highest, watch.last_progress) =
                (watch.least_miss.min(self.miss), watch.highest.max(feet.y), ticks);
        }
        watch.still_ticks = if velocity.length() < 0.1 { watch.still_ticks + 1 } else { 0 };
        let is_at_an_edge = || {
            let ahead = feet + (own * 1.5 * DT).extend(0.0).xzy() + Vec3::Y * 0.5;
            state
                .colliders()
                .raycast(ahead, Vec3::NEG_Y, 1.0, |id| id != abilities.player)
                .is_none()
        };
        let way = match aim {
            Aim::Along(way) => way,
            Aim::At(point) => (point - feet).xz(),
            Aim::On(..) | Aim::Push(..) | Aim::Rest => Vec2::ZERO,
        };
        let is_at_a_wall = || {
            let (waist, way) = (
                feet + Vec3::Y * 0.5 * abilities.body.height,
                way.normalize_or_zero().extend(0.0).xzy(),
            );
            way != Vec3::ZERO
                && state
                    .colliders()
                    .raycast(waist, way, abilities.body.radius + 0.15, |id| id != abilities.player)
                    .is_some()
        };
        let has_arrived = match aim {
            Aim::At(_) => way.length() < 0.25,
            _ => ticks > 5 && own.length() < 0.3,
        };
        let moments = [
            (
                Until::EDGE,
                wanted.contains(Until::EDGE)
                    && is_grounded
                    && own.length() > 0.5
                    && is_at_an_edge(),
            ),
            (Until::WALL, wanted.contains(Until::WALL) && ticks > 2 && is_at_a_wall()),
            (Until::APEX, watch.has_risen && velocity.y <= 0.0),
            (Until::LANDING, is_grounded && (watch.has_flown || ticks > STALL_TICKS)),
            (Until::ARRIVAL, has_arrived || watch.has_had_speed && watch.still_ticks > 3),
            (Until::STALL, ticks > watch.last_progress + STALL_TICKS),
            (Until::REST, watch.still_ticks > if watch.has_moved { 6 } else { START_TICKS }),
            (Until::LEVEL, !is_grounded && velocity.y < 0.0 && feet.y < self.ground_height + 0.3),
            (
                Until::CLOSEST,
                watch.least_miss < watch.first_miss - 0.5 && self.miss > watch.least_miss + 0.02,
            ),
            (Until::ENTRY, self.trigger_count(wanted) > watch.triggers),
        ];
        watch.has_flown |= !is_grounded;
        watch.has_risen |= velocity.y > 0.5;
        watch.has_had_speed |= ticks > 3;
        watch.has_moved |= ticks > STALL_TICKS && watch.still_ticks == 0;
        moments.into_iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    /// The mapped, safe ground that the player stands on, if it is at rest.
    fn spot(&self) -> Option<Spot> {
        let (state, surface) = (self.rehearsal.state(), &self.situation.graph.surface);
        let is_carried = state
            .ground(self.context.abilities.player)
            .is_some_and(|id| state.velocity(id) != Vec3::ZERO);
        let is_safe = |spot| self.situation.is_safe(surface.patch_of(spot));
        let feet =
            Some(self.rehearsal.feet()).filter(|_| self.rehearsal.is_grounded() && !is_carried)?;
        surface.nearest(feet, surface.cell_size(), [0.35; 2], is_safe)
    }

    fn resting_point(&self, spot: Spot) -> Vec3 {
        let graph = &self.situation.graph;
        let inner = graph.surface.toward_clearance(spot, 0.6);
        graph.point(if self.situation.is_safe(graph.surface.patch_of(inner)) {
            inner
        } else {
            spot
        })
    }

    /// Whether the player can come to rest at a point. The trial goes on as if it had not tried.
    fn can_stop_at(&mut self, end: Vec3) -> bool {
        let (before, performer) =
            (self.rehearsal.attempt.snapshot(), self.rehearsal.performer.clone());
        let can = self.rehearsal.perform(&Link { end, ..Link::default() }, Errors::default());
        self.rehearsal.resume(&before, performer);
        can
    }

    fn observe(&mut self, moment: Moment) {
        self.ticks += 1;
        let (context, feet, is_grounded) =
            (self.context, self.rehearsal.feet(), self.rehearsal.is_grounded());
        let state = self.rehearsal.state();
        if context.is_forbidden(feet) {
            return self.ending = Some(Ending::Failure);
        } else if self.rehearsal.attempt.run().completed {
            self.outcome.has_touched = true;
            return self.ending = Some(Ending::Finish(feet));
        }
        let is_hopeless = feet.y < self.lowest && state.velocity(context.abilities.player).y < -6.0;
        if self.rehearsal.has_died() || is_hopeless || self.ticks > MAX_TICKS {
            return self.ending = Some(Ending::Failure);
        }
        self.outcome.has_touched = self.outcome.has_touched
            || self.target.thing.is_some_and(|it| {
                state.scene().is_active(it.id) == self.situation.state().scene().is_active(it.id)
                    && state.scene().is_active(it.id)
                    && is_touching(context.abilities, state, it.id)
                    || !state.scene().is_active(it.id)
                        && self.situation.state().scene().is_active(it.id)
            });
        self.miss = self.target.miss(feet, context.abilities.body.radius);
        if self.miss < self.outcome.miss.0 {
            self.outcome.miss = (self.miss, moment);
        }
        if is_grounded {
            self.ground_height = feet.y;
        }
        if !self.ticks.is_multiple_of(2) {
            return;
        }
        let loose = self.target.helpers.iter().filter(|it| it.nature == Nature::Loose);
        let loose = loose
            .map(|it| (state.bounds(it.id).centre() - it.bounds.centre()).round().as_ivec3())
            .sum();
        let spot = self.spot();
        let cell = Cell { place: (feet / CELL).floor().as_ivec3(), is_grounded, loose };
        if (spot.is_none() || loose != IVec3::ZERO)
            && self.outcome.cells.last().is_none_or(|it| it.0 != cell)
        {
            self.outcome.cells.push((cell, self.miss, moment));
        }
        let surface = &self.situation.graph.surface;
        let is_new = |spot: Spot| self.situation.is_new(surface.patch_of(spot));
        if let Some(spot) = spot.filter(|it| is_new(*it) && self.ticks >= self.next_landing_check) {
            let inner = surface.toward_clearance(spot, 0.6);
            let end = self.situation.graph.point(if is_new(inner) { inner } else { spot });
            let is_clearly_new = self.situation.graph.spot_at(end).is_some_and(is_new);
            self.next_landing_check = self.ticks + if is_clearly_new { LANDING_PAUSE } else { 0 };
            if is_clearly_new && self.can_stop_at(end) {
                self.ending = Some(Ending::NewGround(end));
            }
        }
    }
}

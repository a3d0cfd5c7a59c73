//! Looks for a move to one target. It varies the sequences that came nearest, and goes on from the
//! places that have been tried least.

use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};
use indexmap::IndexMap;
use playcrew_routes::{Aim, Step};
use rustc_hash::FxBuildHasher;

use super::Context;
use super::candidate::{Candidate, Moment};
use super::dice::Dice;
use super::situation::Situation;
use super::targets::Target;
use super::trial::{Cell, Ending, Outcome};

/// How many of the nearest sequences are kept.
const BEST_KEPT: usize = 8;
const MAX_CELLS: usize = 1500;
/// Coming this many metres nearer is progress.
const MIN_PROGRESS: f32 = 0.06;
const PLAIN_TRIALS: u32 = 4;
/// In metres.
const CLEAR_GAIN: f32 = 1.2;
/// A longer sequence is not made longer still.
const MAX_STEPS: usize = 24;
/// The metres of miss that one more step is worth.
const STEP_COST: f32 = 0.01;

struct Way {
    candidate: Arc<Candidate>,
    moment: Moment,
    miss: f32,
    picks: u32,
}

#[derive(Default)]
pub struct Optimiser {
    /// Candidates that have not been tried yet, the last first.
    pub openings: Vec<Candidate>,
    best: Vec<Way>,
    cells: IndexMap<Cell, Way, FxBuildHasher>,
    highest: Option<i32>,
    /// The least miss so far.
    pub miss: Option<f32>,
    /// The least miss of the first trials, which are the plain ones.
    plain_miss: f32,
    pub trials: u32,
    /// The trials since the last progress.
    pub stale: u32,
    /// How many moves have been found, and then came to nothing.
    pub finds: u32,
}

/// Changes one thing about a sequence.
pub fn vary(steps: &mut Vec<Step>, buttons: usize, dice: &mut Dice) {
    let (at, shift) =
        (dice.below(steps.len()), dice.scale(1, 12) as i32 * if dice.chance(0.5) { 1 } else { -1 });
    let Some(step) = steps.get_mut(at) else { return };
    match (dice.below(10), step.aim) {
        (0..3, Aim::Along(way)) => {
            step.aim = Aim::Along(Vec2::from_angle(dice.between(-0.4, 0.4)).rotate(way))
        }
        (0..3, Aim::At(point) | Aim::On(_, point) | Aim::Push(_, point)) => {
            let point = point + (dice.direction() * dice.between(0.1, 1.2)).extend(0.0).xzy();
            step.aim = match step.aim {
                Aim::On(id, _) => Aim::On(id, point),
                Aim::Push(id, _) => Aim::Push(id, point),
                _ => Aim::At(point),
            };
        }
        (3, _) if buttons > 0 => step.buttons ^= 1 << dice.below(buttons),
        (4, _) if at > 0 => _ = steps.remove(at),
        (choice, _) => {
            step.ticks = step.ticks.saturating_add_signed(shift).max(1);
            if let Some(next) = steps.get_mut(at + 1).filter(|_| choice % 2 == 0) {
                next.ticks = next.ticks.saturating_add_signed(-shift).max(1);
            }
        }
    }
}

impl Way {
    fn score(&self) -> f32 {
        self.miss + STEP_COST * self.moment.0 as f32
    }

    fn continued(&self, moment: Moment, dice: &mut Dice) -> Candidate {
        let improvised = if moment.0 < MAX_STEPS { 1 + dice.below(4) as u32 } else { 0 };
        Candidate { improvised, ..self.candidate.until(moment) }
    }

    /// The same with a change, or with another ending.
    fn varied(&self, context: &Context, dice: &mut Dice) -> Candidate {
        let (steps, (last, ticks)) = (&self.candidate.steps, self.moment);
        let mut whole = Candidate::clone(&self.candidate);
        match dice.below(10) {
            0..2 => {
                return self.continued((last, ticks.saturating_sub(dice.scale(1, 16) - 1)), dice);
            }
            2..4 => {
                let at = last - dice.below(last.min(3) + 1);
                let length = if at == last { ticks } else { steps[at].ticks };
                let ticks =
                    if dice.chance(0.5) { length } else { dice.below(length as usize + 1) as u32 };
                return self.continued((at, ticks), dice);
            }
            // What has brought it nearer once may do so again.
            4 if (1..MAX_STEPS).contains(&last) => {
                let end = last + dice.below(2);
                let repeated = steps[end.saturating_sub(1 + dice.below(4))..end].to_vec();
                whole.steps.splice(end..end, repeated);
            }
            5 if whole.wait > 0 => {
                whole.wait = (whole.wait + dice.below(60) as u32).saturating_sub(30).max(1)
            }
            _ => {
                whole.steps.truncate(last + 2);
                (0..dice.scale(1, 3))
                    .for_each(|_| vary(&mut whole.steps, context.buttons().all.len(), dice));
            }
        }
        whole
    }
}

impl Optimiser {
    pub fn new(context: &Context, situation: &Situation, target: &Target) -> Self {
        let mut openings = match &target.thing {
            Some(thing) => situation.openings_for_thing(context, target, thing),
            None => situation.openings_for_ground(context, target),
        };
        openings.reverse();
        Self { openings, ..Self::default() }
    }

    /// Whether it has come clearly nearer than plain play does.
    pub fn has_gained(&self) -> bool {
        self.miss.is_some_and(|it| it < self.plain_miss - CLEAR_GAIN)
    }

    pub fn propose(
        &mut self,
        context: &Context,
        situation: &Situation,
        target: &Target,
        dice: &mut Dice,
    ) -> Option<Candidate> {
        if let Some(opening) = self.openings.pop() {
            return Some(opening);
        }
        match dice.below(10) {
            0..4 if !self.best.is_empty() => {
                Some(dice.pick_early(&self.best)?.varied(context, dice))
            }
            4..7 if !self.cells.is_empty() => {
                // Of a few cells, the one that is nearest, has been tried least, and can be stood in.
                let drawn = [(); 6].map(|()| dice.below(self.cells.len()));
                let score = |at: &usize| {
                    let (cell, way) = self.cells.get_index(*at).expect("it was drawn from them");
                    (1.0 + way.miss) * (1 + way.picks) as f32
                        / if cell.is_grounded { 4.0 } else { 1.0 }
                };
                let best = drawn.into_iter().min_by(|a, b| score(a).total_cmp(&score(b)))?;
                let way = &mut self.cells[best];
                way.picks += 1;
                Some(way.continued(way.moment, dice))
            }
            _ => situation.fresh_candidate(context, target, dice),
        }
    }

    pub fn record(&mut self, outcome: Outcome) {
        let (candidate, (miss, moment)) = (Arc::new(outcome.played), outcome.miss);
        let way = |miss, moment| Way { candidate: candidate.clone(), moment, miss, picks: 0 };
        let mut has_progressed = self.miss.is_none_or(|it| miss < it - MIN_PROGRESS);
        if has_progressed {
            self.miss = Some(miss);
        }
        if self.trials < PLAIN_TRIALS {
            self.plain_miss = self.miss.unwrap_or(miss);
        }
        for (cell, miss, moment) in outcome.cells {
            let has_room = self.cells.len() < MAX_CELLS;
            match self.cells.get_mut(&cell) {
                Some(known) if moment.0 < known.moment.0 => {
                    *known = Way { picks: known.picks, ..way(miss, moment) }
                }
                None if has_room || Some(cell.place.y) > self.highest => {
                    has_progressed |= Some(cell.place.y) > self.highest;
                    self.highest = self.highest.max(Some(cell.place.y));
                    self.cells.insert(cell, way(miss, moment));
                }
                _ => {}
            }
        }
        // Having touched a thing, the player still has to come down alive.
        let new = way(
            miss + f32::from(outcome.has_touched && outcome.ending == Ending::Failure) * STEP_COST,
            moment,
        );
        let is_alike =
            |it: &Way| it.candidate.start == new.candidate.start && it.moment.0 == new.moment.0;
        match self.best.iter_mut().find(|it| is_alike(it)) {
            Some(alike) if new.score() <= alike.score() => *alike = new,
            None if !new.candidate.steps.is_empty() && miss < f32::MAX => self.best.push(new),
            _ => {}
        }
        self.best.sort_by(|a, b| a.score().total_cmp(&b.score()));
        self.best.truncate(BEST_KEPT);
        (self.trials, self.stale) =
            (self.trials + 1, if has_progressed { 0 } else { self.stale + 1 });
    }
}

//! Turns a sequence that happened to work into the link that a player would settle on, and measures
//! how much error it forgives.

use playcrew_game::{DT, TICKS_PER_SECOND};
use playcrew_playtest::{Errors, Rehearsal, RunSnapshot};
use playcrew_routes::{Aim, Link, Recurrence, Step, Tolerance};

use super::Context;
use super::dice::Dice;
use super::facts::Facts;
use super::optimiser::vary;

/// The errors that are tried, in ticks and in radians. A link that forgives the last is not told
/// apart from an easier one.
const TIMING_ERRORS: [i32; 6] = [1, 2, 4, 6, 9, 13];
const AIM_ERRORS: [f32; 5] = [0.02, 0.05, 0.1, 0.17, 0.3];
/// Sequences are compared on this many sets of a player's errors.
const SAMPLES: usize = 8;
const SAMPLE_TICKS: f32 = 8.0;
const SAMPLE_AIM: f32 = 0.12;
/// The ticks that may be spent on improving one link.
const MAX_TICKS: u64 = 40_000;
const VARIATIONS: usize = 40;
/// A link that works after each of these waits is taken to work at any time.
const WAITS: [u32; 5] = [23, 37, 59, 83, 131];
const SCAN_TICKS: u32 = 24 * TICKS_PER_SECOND;
const SCAN_STRIDE: u32 = 6;
/// The ticks that an effect is given to show.
pub const EFFECT_TICKS: u32 = 6;

pub struct Refiner<'r, 'a> {
    pub context: &'r Context<'a>,
    pub rehearsal: &'r mut Rehearsal<'a>,
    /// The player at the link's start, at a moment when it works.
    pub ready: RunSnapshot<'a>,
    /// One of these must come true, if there are any.
    pub effects: Facts,
    pub must_finish: bool,
}

/// Joins neighbouring steps that give the same input.
fn merged(mut steps: Vec<Step>) -> Vec<Step> {
    steps.dedup_by(|next, step| {
        let is_same = (next.aim, next.buttons, next.click) == (step.aim, step.buttons, None);
        step.ticks += next.ticks * u32::from(is_same);
        is_same
    });
    steps
}

/// The simpler sequences that differ in one step.
fn simplifications(link: &Link, at: usize) -> Vec<Vec<Step>> {
    let with = |change: &dyn Fn(&mut Vec<Step>)| {
        let mut steps = link.steps.clone();
        change(&mut steps);
        merged(steps)
    };
    let (step, before) = (link.steps[at], link.steps[at.saturating_sub(1)]);
    let mut all = vec![
        with(&|it| _ = it.remove(at)),
        with(&|it| it[at] = Step { ticks: step.ticks, click: None, ..before }),
    ];
    let held = (0..u32::BITS).map(|bit| 1 << bit).filter(|it| step.buttons & it != 0);
    all.extend(held.map(|button: u32| with(&|it| it[at].buttons &= !button)));
    all.extend([before.aim, Aim::At(link.end)].map(|aim| with(&|it| it[at].aim = aim)));
    all.retain(|it| *it != link.steps && !it.is_empty());
    all
}

impl Refiner<'_, '_> {
    fn works(&mut self, link: &Link, errors: Errors) -> bool {
        self.rehearsal.restore(&self.ready);
        if !self.rehearsal.perform(link, errors)
            || self.must_finish != self.rehearsal.attempt.run().completed
        {
            return false;
        }
        self.effects.is_empty() || self.must_finish || {
            self.rehearsal.wait(EFFECT_TICKS);
            !self.context.facts(self.rehearsal).is_disjoint(&self.effects)
        }
    }

    /// How many of the sets of errors it forgives. `None` if that is under `needed`, or it fails with none.
    fn score(&mut self, link: &Link, needed: usize) -> Option<usize> {
        let mut left = Some(SAMPLES).filter(|_| self.works(link, Errors::default()))?;
        for sample in 0..SAMPLES {
            let mut dice = Dice::new(sample as u64);
            // The errors grow from one set to the next, so that a hard link can be improved too.
            let size = (sample + 2) as f32 / (SAMPLES + 1) as f32;
            let aim = size * SAMPLE_AIM * if sample % 2 == 0 { 1.0 } else { -1.0 };
            let late = |_| (size * dice.between(-SAMPLE_TICKS, SAMPLE_TICKS)).round() as i32;
            let lateness = Vec::from_iter((0..link.steps.len()).map(late));
            left -= usize::from(!self.works(link, Errors { lateness: &lateness, aim }));
            if left < needed {
                return None;
            }
        }
        Some(left)
    }

    /// The most ticks by which a step may end early, and late.
    fn window(&mut self, link: &Link, at: usize) -> [i32; 2] {
        [-1, 1].map(|sign| {
            let mut lateness = vec![0; at + 1];
            let mut forgives = |error: &i32| {
                lateness[at] = sign * error;
                self.works(link, Errors { lateness: &lateness, aim: 0.0 })
            };
            let most = TIMING_ERRORS[TIMING_ERRORS.len() - 1];
            if forgives(&most) {
                most
            } else {
                TIMING_ERRORS.into_iter().take_while(forgives).last().unwrap_or(0)
            }
        })
    }

    fn improve(&mut self, link: &mut Link) -> Option<()> {
        let (mut best, end) = (self.score(link, 0)?, self.rehearsal.ticks + MAX_TICKS);
        let mut offer = |it: &mut Self, link: &mut Link, steps: Vec<Step>, gain: usize| {
            let other = Link { steps, ..link.clone() };
            let score = (it.rehearsal.ticks < end && best + gain <= SAMPLES)
                .then(|| it.score(&other, best + gain))
                .flatten();
            score.map(|score| (*link, best) = (other, score)).is_some()
        };
        for at in (0..link.steps.len()).rev() {
            if at < link.steps.len() && link.steps.len() > 1 {
                simplifications(link, at).into_iter().any(|steps| offer(self, link, steps, 0));
            }
        }
        if self.score(link, SAMPLES).is_some() {
            return Some(());
        }
        for at in (0..link.steps.len()).chain(0..link.steps.len()) {
            if self.rehearsal.ticks < end {
                let ([early, late], mut steps) = (self.window(link, at), link.steps.clone());
                let shift = ((late - early) / 2).max(1 - steps[at].ticks as i32);
                steps[at].ticks = steps[at].ticks.saturating_add_signed(shift);
                if let Some(next) = steps.get_mut(at + 1) {
                    next.ticks = next.ticks.saturating_add_signed(-shift).max(1);
                }
                _ = shift != 0 && offer(self, link, steps, 0);
            }
        }
        let mut dice = Dice::new(0);
        for _ in 0..VARIATIONS {
            let mut steps = link.steps.clone();
            vary(&mut steps, 0, &mut dice);
            offer(self, link, steps, 1);
        }
        Some(())
    }

    fn tolerance(&mut self, link: &Link) -> Tolerance {
        let widths = (0..link.steps.len()).map(|at| self.window(link, at).iter().sum::<i32>());
        let timing = widths.min().unwrap_or(0) as f32 / 2.0 * DT;
        let forgives = |aim: &f32| {
            [*aim, -*aim].into_iter().all(|aim| self.works(link, Errors { lateness: &[], aim }))
        };
        Tolerance { timing, aim: AIM_ERRORS.into_iter().take_while(forgives).last().unwrap_or(0.0) }
    }

    /// `None` if it works at any time, or only until some moment.
    fn recurrence(&mut self, link: &Link) -> Option<Recurrence> {
        self.rehearsal.restore(&self.ready);
        let is_steady = WAITS.into_iter().all(|wait| {
            self.rehearsal.wait(wait);
            let before = self.rehearsal.attempt.snapshot();
            let works = self.rehearsal.keeps_to(link);
            self.rehearsal.restore(&before);
            works
        });
        if is_steady {
            return None;
        }
        self.rehearsal.restore(&self.ready);
        let mut tries = Vec::new();
        self.rehearsal.scan(link, SCAN_STRIDE, |wait, works| {
            tries.push(works);
            // Three windows and the waits between them are enough to go by.
            wait < SCAN_TICKS && tries.chunk_by(|a, b| a == b).count() < 6
        });
        let spells = Vec::from_iter(tries.chunk_by(|a, b| a == b));
        let longest = |works: bool| {
            let own = spells
                .iter()
                .skip(usize::from(works && spells.len() > 2))
                .filter(|it| it[0] == works);
            own.map(|it| it.len() as u32 * SCAN_STRIDE).max().unwrap_or(0)
        };
        let keeps_moving =
            !self.context.analysis.survey.moving.is_empty() && longest(true) <= 2 * SCAN_STRIDE;
        (spells.len() > 2 || keeps_moving)
            .then(|| Recurrence { window: longest(true), longest_wait: longest(false) })
    }

    pub fn refine(&mut self, mut link: Link) -> Option<Link> {
        link.steps = merged(link.steps);
        self.improve(&mut link)?;
        self.rehearsal.restore(&self.ready);
        link.path = self.rehearsal.trace(&link)?;
        link.tolerance = self.tolerance(&link);
        link.recurrence = self.recurrence(&link);
        Some(link)
    }
}

//! Plays rounds of trials on every core, until one finds a link or all targets have had their due.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_playtest::Rehearsal;
use playcrew_routes::Link;
use rayon::prelude::*;

use super::Context;
use super::candidate::Candidate;
use super::dice::Dice;
use super::facts::{Fact, Facts, Settled};
use super::optimiser::Optimiser;
use super::refining::{EFFECT_TICKS, Refiner};
use super::situation::{Situation, Thing};
use super::targets::{Target, TargetId};
use super::trial::{Ending, Outcome, Trial};

/// The trials of a round are fixed, so that the result is the same on any number of threads.
const TRIALS_PER_ROUND: usize = 32;
const TARGETS_PER_ROUND: usize = 4;
/// A target is given up after this many of its moves have come to nothing.
const MAX_FINDS: u32 = 4;
/// A target across open air that every trial has missed by more metres than this gets few more.
const REMOTE_MISS: f32 = 8.0;

/// How hard a target is tried.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Effort {
    /// Only the openings.
    Quick,
    Fair,
    Thorough,
}

pub enum Gain<'a> {
    NewGround,
    Change(Arc<Settled<'a>>),
    Finish,
}

/// A sequence that worked, before it has been refined.
pub struct Find<'a> {
    pub target: TargetId,
    pub link: Link,
    wait: u32,
    pub gain: Gain<'a>,
    /// What comes true at once.
    effects: Facts,
}

/// What has been tried for each target, in each of the circumstances that it has been tried in.
pub struct Seeker {
    pub optimisers: BTreeMap<(TargetId, u64), Optimiser>,
    dice: Dice,
}

impl<'a> Context<'a> {
    /// Plays a link from the moment at which it was found.
    fn get_ready(
        &self,
        rehearsal: &mut Rehearsal<'a>,
        situation: &Situation<'a>,
        link: &Link,
        wait: u32,
    ) {
        rehearsal.restore(&situation.settled.snapshot);
        rehearsal.place(link.start);
        rehearsal.wait(wait);
        rehearsal.release_all();
    }

    fn find_in(
        &self,
        rehearsal: &mut Rehearsal<'a>,
        situation: &Situation<'a>,
        target: &Target,
        outcome: &Outcome,
    ) -> Option<Find<'a>> {
        let (end, gain) = match outcome.ending {
            Ending::Finish(end) if self.seeks_goal => (end, Some(Gain::Finish)),
            Ending::NewGround(end) => (end, Some(Gain::NewGround)),
            Ending::KnownGround(end) if target.thing.is_some() => {
                if self.facts(rehearsal) == situation.settled.facts {
                    return None;
                }
                (end, None)
            }
            _ => return None,
        };
        let Candidate { start, wait, steps, .. } = outcome.played.clone();
        let touches =
            target.thing.filter(|_| outcome.has_touched && gain.is_none()).map(|it| it.id);
        let mut link = Link { start, end, steps, touches, ..Link::default() };
        self.get_ready(rehearsal, situation, &link, wait);
        let started = rehearsal.attempt.tick();
        link.path = rehearsal.trace(&link)?;
        let find = |link, gain, effects| Find { target: target.id, link, wait, gain, effects };
        let is_about_the_player = |it: &Fact| it.owner.is_none();
        let may_cost = matches!(gain, Some(Gain::NewGround)) && {
            let facts = self.facts(rehearsal);
            let changes = || facts.symmetric_difference(&situation.settled.facts);
            changes().any(is_about_the_player) && !changes().all(is_about_the_player)
        };
        let is_a_passage = gain.is_some();
        if let Some(gain) = gain.filter(|_| !may_cost) {
            return Some(find(link, gain, Facts::new()));
        }
        rehearsal.wait(EFFECT_TICKS);
        let (after, ticks) = (self.facts(rehearsal), rehearsal.attempt.tick() - started);
        let settled = self.settle(rehearsal, situation.state());
        // A way that uses something up to open a door for good is an errand, since the order matters.
        let mut changes = settled.lasting.symmetric_difference(&situation.settled.lasting);
        let has_cost =
            changes.any(is_about_the_player) && settled.last.is_none() && !settled.moved.is_empty();
        if is_a_passage && !has_cost {
            return Some(find(link, Gain::NewGround, Facts::new()));
        }
        // What would have happened anyway is no effect of the move.
        rehearsal.restore(&situation.settled.snapshot);
        rehearsal.wait(wait + ticks);
        let idle = self.facts(rehearsal);
        let is_owed = |it: &&_| !situation.settled.facts.contains(it) && !idle.contains(it);
        let effects = Facts::from_iter(after.iter().filter(is_owed).copied());
        let has_lasted = settled.lasting != situation.settled.lasting
            || settled.facts.iter().any(|it| effects.contains(it));
        link.settling_ticks = settled.ticks;
        (after != idle && (has_lasted || !settled.moved.is_empty()))
            .then(|| find(link, Gain::Change(Arc::new(settled)), effects))
    }

    /// The link that a find comes to, if it holds up.
    pub fn refine(&self, situation: &Situation<'a>, find: &Find<'a>) -> Option<Link> {
        self.rehearse(&situation.settled.snapshot, |rehearsal| {
            self.get_ready(rehearsal, situation, &find.link, find.wait);
            let (ready, must_finish) =
                (rehearsal.attempt.snapshot(), matches!(find.gain, Gain::Finish));
            Refiner { context: self, rehearsal, ready, effects: find.effects.clone(), must_finish }
                .refine(find.link.clone())
        })
    }

    /// The trials without progress after which a target is given up.
    fn patience(&self, target: &Target, optimiser: &Optimiser, effort: Effort) -> u32 {
        let scene = self.level.rules.initial().scene();
        let may_carry = |it: &Thing| {
            scene.get(it.id).is_none_or(|it| !it.has_tag("pickup") && !it.has_tag("checkpoint"))
        };
        let has_helpers = target.helpers.iter().any(may_carry);
        let has_means = has_helpers || self.other_buttons().next().is_some();
        // A move that does get there keeps coming nearer, and each gain renews the patience.
        let is_remote = !has_helpers
            && target.is_across_open_air
            && optimiser.miss.is_some_and(|it| it > REMOTE_MISS);
        let trials = match (effort, has_means) {
            (Effort::Quick, _) => 0,
            (_, false) if is_remote => return 8,
            (_, true) if is_remote => return 32,
            (Effort::Fair, false) => 32,
            (Effort::Fair, true) => 96,
            (Effort::Thorough, false) => 192,
            (Effort::Thorough, true) => 576,
        };
        let is_minor = !target.is_promising && (target.area < 2.0 || !self.analysis.is_small());
        trials * if optimiser.has_gained() { 3 } else { 1 }
            / if is_minor { 4 } else { 1 }
            / if target.is_in_sight() { 1 } else { 4 }
    }
}

impl Seeker {
    pub fn new(seed: u64) -> Self {
        Self { optimisers: BTreeMap::new(), dice: Dice::new(seed) }
    }

    pub fn optimiser(
        &mut self,
        context: &Context,
        situation: &Situation,
        target: &Target,
    ) -> &mut Optimiser {
        self.optimisers
            .entry((target.id, target.circumstances))
            .or_insert_with(|| Optimiser::new(context, situation, target))
    }

    fn play<'a>(
        &mut self,
        context: &Context<'a>,
        situation: &Situation<'a>,
        jobs: Vec<(&Target, Candidate)>,
    ) -> Vec<Find<'a>> {
        let jobs = Vec::from_iter(
            jobs.into_iter().map(|(target, candidate)| (target, candidate, self.dice.seed())),
        );
        let play = |(target, candidate, seed): &(&Target, Candidate, u64)| {
            context.rehearse(&situation.settled.snapshot, |rehearsal| {
                let outcome = Trial::run(
                    (context, situation, target),
                    rehearsal,
                    &mut Dice::new(*seed),
                    candidate,
                );
                (context.find_in(rehearsal, situation, target, &outcome), outcome)
            })
        };
        let results: Vec<_> = jobs.par_iter().with_max_len(1).map(play).collect();
        let mut finds = Vec::new();
        for ((target, ..), (find, outcome)) in jobs.iter().zip(results) {
            self.optimiser(context, situation, target).record(outcome);
            finds.extend(find);
        }
        finds
    }

    /// Tries a thing's openings two at a time, until `is_enough` accepts a find.
    pub fn open<'a>(
        &mut self,
        context: &Context<'a>,
        situation: &Situation<'a>,
        target: &Target,
        is_enough: impl Fn(&Find) -> bool,
    ) -> Vec<Find<'a>> {
        let (openings, mut finds) =
            (Optimiser::new(context, situation, target).openings, Vec::new());
        for pair in openings.rchunks(2) {
            if !finds.iter().any(&is_enough) {
                finds.extend(self.play(
                    context,
                    situation,
                    pair.iter().rev().map(|it| (target, it.clone())).collect(),
                ));
            }
        }
        finds
    }

    /// What the first round that finds anything finds. Empty if the targets have had their due, or
    /// the budget has run out.
    pub fn seek<'a>(
        &mut self,
        context: &Context<'a>,
        situation: &Situation<'a>,
        targets: &[Target],
        effort: Effort,
    ) -> Vec<Find<'a>> {
        while context.may_go_on() {
            let urgency = |target| {
                let it = self.optimiser(context, situation, target);
                let is_open = it.finds < MAX_FINDS
                    && (!it.openings.is_empty() || it.stale < context.patience(target, it, effort));
                let distance = target
                    .launches
                    .first()
                    .map(|it| target.miss(situation.graph.point(it.spot), 0.0))?;
                let weight = (2.0 + it.miss.unwrap_or(distance))
                    * if target.is_promising { 1.0 } else { 3.0 };
                is_open.then_some(((it.trials + 8) as f32 * weight, target))
            };
            let mut open = Vec::from_iter(targets.iter().filter_map(urgency));
            open.sort_by(|a, b| a.0.total_cmp(&b.0));
            open.truncate(TARGETS_PER_ROUND);
            if open.is_empty() {
                break;
            }
            let mut jobs = Vec::new();
            for (_, target) in open.iter().cycle().take(TRIALS_PER_ROUND) {
                let mut dice = Dice::new(self.dice.seed());
                let it = self.optimiser(context, situation, target);
                if effort > Effort::Quick || !it.openings.is_empty() {
                    let candidate = it.propose(context, situation, target, &mut dice);
                    it.stale += u32::from(candidate.is_none());
                    jobs.extend(candidate.map(|it| (*target, it)));
                }
            }
            let finds = self.play(context, situation, jobs);
            if !finds.is_empty() {
                return finds;
            }
        }
        Vec::new()
    }
}

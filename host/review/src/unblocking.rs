//! Gets a bot to the goal. Where something blocks the way, it is reported, and the search goes on in
//! a copy of the level in which it is mended.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_project::Result;
use playcrew_results::Edit;
use playcrew_scene::EntityId;
use playcrew_search::{Answer, Doubt, Query, limitations, search};

use crate::fault::{Cause, Fault, Words};
use crate::gap::Gap;
use crate::obstacle::Obstacle;
use crate::site::Site;
use crate::stage::{Job, Stage};

/// The most searches after the first.
const MAX_ROUNDS: usize = 14;
/// A gap that no bot crossed is a hard jump if it takes at least this share of the player's reach.
const MIN_HARD_EFFORT: f32 = 0.85;
/// One of more than this share is out of reach, however near a trial came.
const CLEAR_EFFORT: f32 = 1.05;

pub struct Unblocked {
    pub stages: Vec<Stage>,
    pub faults: Vec<Fault>,
    /// What may block the way, where the search could not tell.
    pub left: Vec<String>,
    /// The search of the last stage.
    pub answer: Option<Answer>,
}

impl Site<'_> {
    pub fn words(&self, job: Job) -> Words {
        let buttons = self.level.buttons().all.iter().filter(|it| !it.is_duplicate).count();
        let has_other_moves = buttons > usize::from(self.abilities.jump.is_some());
        Words { axes: job.axes, jump_height: self.jump_height(), has_other_moves }
    }

    /// Why a search that found no way may have missed one past an obstacle.
    fn doubt(
        &self,
        answer: &Answer,
        reached: &[bool],
        landmarks: &[EntityId],
        obstacle: &Obstacle,
    ) -> Option<String> {
        // A miss is measured to the box of the ground, so a measured gap says more than it does.
        let is_ruled_out = |gap: &Gap, at: Vec3| {
            gap.effort() > CLEAR_EFFORT
                && (gap.ends[1].distance(at) < 3.0
                    || self.floor(at).as_ref() == Some(&gap.sides[1]))
        };
        let matters = |it: &&Doubt| match **it {
            // A move that nearly got onto scenery would have led nowhere.
            Doubt::NearMiss(at) => {
                let mut more = reached.to_vec();
                let new = BTreeSet::from_iter(
                    self.flood(&mut more, self.patch_at(at).into_iter().collect()),
                );
                let is_past_it = self
                    .obstacle_before(&more, landmarks)
                    .is_none_or(|it| it.position().distance(obstacle.position()) > 0.5);
                !new.is_empty()
                    && is_past_it
                    && !matches!(obstacle, Obstacle::Gap(gap) if is_ruled_out(gap, at))
            }
            _ => true,
        };
        let own = answer.doubts.iter().find(matters).map(|it| it.describe());
        limitations(self.level, self.abilities).into_iter().next().or(own)
    }
}

/// What to remove in order to look past an obstacle that has no remedy.
fn removable(obstacle: &Obstacle) -> Option<EntityId> {
    let is_solid = matches!(
        obstacle,
        Obstacle::Door { .. }
            | Obstacle::Wall { .. }
            | Obstacle::LowRoof { .. }
            | Obstacle::Narrow { .. }
    );
    obstacle.objects().first().filter(|_| is_solid).map(|it| it.id)
}

/// What a search that found no way makes of its stage.
struct Block {
    fault: Fault,
    /// What to take out of the way, if no remedy helps.
    removable: Option<EntityId>,
    /// If the search could not tell, what it left.
    doubt: Option<String>,
    has_been_tried: bool,
}

fn diagnose(stage: &Stage, answer: &Answer, job: Job) -> Option<Block> {
    let (level, goals) = (&stage.playtest, &stage.playtest.rules.goals);
    let site = Site::new(level, level.rules.initial(), &answer.guide);
    let reached = site.reached_from(&answer.ground);
    let is_far = |id: &EntityId| !site.is_near_reached_ground(&reached, *id);
    let far_goal = goals.iter().copied().find(is_far);
    // A checkpoint shows which way the designer meant players to go.
    let checkpoints = site.checkpoints().into_iter().filter(|id| far_goal.is_some() && is_far(id));
    let landmarks = Vec::from_iter(goals.iter().copied().chain(checkpoints));
    let (target, obstacle) =
        (site.object(far_goal.unwrap_or(goals[0])), site.obstacle_before(&reached, &landmarks)?);

    let (at, removable, candidates) =
        (obstacle.position(), removable(&obstacle), site.ways_past(&obstacle, &reached));
    let description = site.words(job).obstacle(&obstacle);
    let (cause, doubt) = match obstacle {
        Obstacle::Gap(gap) if (MIN_HARD_EFFORT..=1.0).contains(&gap.effort()) => (
            Cause::HardJump { gap, tally: None },
            limitations(level, site.abilities).into_iter().next(),
        ),
        _ => {
            let is_in_range =
                (!obstacle.is_beyond_doubt()).then(|| "no jump on the way is too long".into());
            let doubt = site.doubt(answer, &reached, &landmarks, &obstacle).or(is_in_range);
            (Cause::Blocked { target: target.clone(), obstacle, is_goal: true }, doubt)
        }
    };
    let doubt = doubt.map(|why| {
        format!("bots did not reach {}, but {why}. This may be why: {description}", target.name)
    });
    Some(Block {
        fault: Fault::new(cause, (at, level.place_of(at)), candidates),
        removable,
        doubt,
        has_been_tried: false,
    })
}

impl Block {
    /// The stage with its next remedy made, if it has one.
    fn next_stage(&mut self, stage: &Stage) -> Result<Option<Stage>> {
        let (candidates, name) = (&mut self.fault.candidates, self.fault.fingerprint.clone());
        // The remedy that is shown is one that worked.
        if std::mem::replace(&mut self.has_been_tried, true) && !candidates.is_empty() {
            candidates.remove(0);
        }
        match candidates.first() {
            Some(edits) => stage.next(name, edits, None).map(Some),
            None => self.removable.take().map(|id| stage.next(name, &[], Some(id))).transpose(),
        }
    }

    /// Whether a block of the stage after it shows that its remedy did not work.
    fn goes_on_in(&self, later: &Fault) -> bool {
        let added = self
            .fault
            .candidates
            .iter()
            .take(1)
            .flatten()
            .filter(|it| matches!(it, Edit::Add { .. }));
        let added = Vec::from_iter(added.map(Edit::entity));
        later.fingerprint == self.fault.fingerprint
            && later.position.distance(self.fault.position) < 3.0
            || later.objects().iter().any(|it| added.contains(&it.name.as_str()))
    }
}

pub fn unblock(first: Stage, job: Job) -> Result<Unblocked> {
    // Each block leads from the stage with its own index to the next.
    let (mut stages, mut blocks, mut answer) = (vec![first], Vec::<Block>::new(), None::<Answer>);
    let has_a_goal = !stages[0].playtest.rules.goals.is_empty();
    for round in (0..=MAX_ROUNDS).filter(|_| has_a_goal) {
        (job.announce)(if round == 0 { "Finding the way" } else { "Looking beyond" });
        let (stage, guide) =
            (&stages[stages.len() - 1], answer.take().map(|it| it.guide).unwrap_or_default());
        let found = answer.insert(search(
            &stage.playtest,
            None,
            Query { guide, ..Query::default() },
            job.progress,
        )?);
        // A search that is too short for one stage is too short for the next.
        let may_go_on = round < MAX_ROUNDS && !found.doubts.contains(&Doubt::OutOfBudget);
        let Some(mut block) = found.win.is_none().then(|| diagnose(stage, found, job)).flatten()
        else {
            break;
        };
        let is_a_retry = blocks.last().is_some_and(|it| it.goes_on_in(&block.fault));
        if !is_a_retry {
            block.fault.stage = stages.len() - 1;
            blocks.push(block);
        }
        let Some(block) = blocks.last_mut().filter(|_| may_go_on) else { break };
        let next = block.next_stage(&stages[block.fault.stage])?;
        stages.truncate(block.fault.stage + 1);
        match next {
            Some(next) => stages.push(next),
            None => {
                answer = answer.filter(|_| !is_a_retry);
                break;
            }
        }
    }
    let left = blocks.iter().filter_map(|it| it.doubt.clone()).collect();
    let faults = blocks.into_iter().filter(|it| it.doubt.is_none()).map(|it| it.fault).collect();
    Ok(Unblocked { stages, faults, left, answer })
}

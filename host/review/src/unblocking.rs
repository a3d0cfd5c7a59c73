//! Gets a bot to the goal. Where something blocks the way, it is reported, and the search goes on in
//! a copy of the level in which it is mended.

use std::collections::BTreeSet;

use playcrew_project::Result;
use playcrew_results::Edit;
use playcrew_scene::EntityId;
use playcrew_search::{Answer, Doubt, Query, limitations, search};

use crate::fault::{Cause, Fault, Words};
use crate::obstacle::Obstacle;
use crate::site::Site;
use crate::stage::{Job, Stage};

const MAX_BLOCKS: usize = 12;
/// A gap that no bot crossed is a hard jump if it takes at least this share of the player's reach.
const MIN_HARD_EFFORT: f32 = 0.85;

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
                    && !matches!(obstacle, Obstacle::Gap(gap) if gap.effort() > 1.05 && gap.ends[1].distance(at) < 3.0)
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

pub fn unblock(first: Stage, job: Job) -> Result<Unblocked> {
    let mut it =
        Unblocked { stages: vec![first], faults: Vec::new(), left: Vec::new(), answer: None };
    // Each block that has been met, and how many of its remedies have been tried.
    let mut met = Vec::<(Fault, usize)>::new();
    while !it.stages[0].playtest.rules.goals.is_empty() {
        let (number, stage) = (it.stages.len() - 1, &it.stages[it.stages.len() - 1]);
        (job.announce)(if number == 0 { "Finding the way" } else { "Looking beyond" });
        let (level, known) =
            (&stage.playtest, it.answer.take().map(|it| it.guide).unwrap_or_default());
        let answer = it.answer.insert(search(
            level,
            None,
            Query { guide: known, ..Query::default() },
            job.progress,
        )?);
        if answer.win.is_some() {
            break;
        }
        let (site, goals) =
            (Site::new(level, level.rules.initial(), &answer.guide), &level.rules.goals);
        let reached = site.reached_from(&answer.ground);
        let unreached =
            site.checkpoints().into_iter().filter(|id| !site.is_near_reached_ground(&reached, *id));
        let is_goal_blocked = goals.iter().any(|id| !site.is_near_reached_ground(&reached, *id));
        let landmarks =
            Vec::from_iter(goals.iter().copied().chain(unreached.filter(|_| is_goal_blocked)));
        let target = site.object(
            *goals
                .iter()
                .find(|id| !site.is_near_reached_ground(&reached, **id))
                .unwrap_or(&goals[0]),
        );
        let Some(obstacle) =
            site.obstacle_before(&reached, &landmarks).filter(|_| number < MAX_BLOCKS)
        else {
            break;
        };

        let (at, removed) = (obstacle.position(), removable(&obstacle));
        let (candidates, mut doubt) = (
            site.ways_past(&obstacle, &reached),
            site.doubt(answer, &reached, &landmarks, &obstacle),
        );
        let description = site.words(job).obstacle(&obstacle);
        let cause = match obstacle {
            Obstacle::Gap(gap) if (MIN_HARD_EFFORT..=1.0).contains(&gap.effort()) => {
                doubt = limitations(level, site.abilities).into_iter().next();
                Cause::HardJump { gap, tally: None }
            }
            _ => {
                doubt = doubt
                    .or((!obstacle.is_beyond_doubt())
                        .then(|| "no jump on the way is too long".into()));
                Cause::Blocked { target: target.clone(), obstacle, is_goal: true }
            }
        };
        let fault =
            Fault { stage: number, ..Fault::new(cause, (at, level.place_of(at)), candidates) };
        let known = met.iter().position(|it| {
            it.0.fingerprint == fault.fingerprint && it.0.position.distance(at) < 3.0
        });
        match (known, doubt) {
            (Some(_), _) => {}
            (None, None) => it.faults.push(fault.clone()),
            (None, Some(why)) => it.left.push(format!(
                "bots did not reach {}, but {why}. This may be why: {description}",
                target.name
            )),
        }
        let known = known.unwrap_or_else(|| {
            met.push((fault.clone(), 0));
            met.len() - 1
        });
        let tries = &mut met[known].1;
        let edits: Option<&Vec<Edit>> = fault.candidates.get(*tries);
        *tries += 1;
        if edits.is_none() && removed.is_none() {
            break;
        }
        let next = stage.next(
            met[known].0.fingerprint.clone(),
            edits.map_or(&[], |it| it),
            removed.filter(|_| edits.is_none()),
        )?;
        it.stages.push(next);
    }
    Ok(it)
}

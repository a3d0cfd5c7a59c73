//! One state in the search over the order of errands, with what has been tried in it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{IVec3, Vec3, Vec3Swizzles};
use playcrew_game::DT;
use playcrew_project::locked;
use playcrew_routes::{
    Guide, LinkId, Obstruction, Origin, Overlay, PlanTargets, Prospect, Reach, grown,
};
use playcrew_scene::{Bounds, EntityId};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Context;
use super::facts::Facts;
use super::playing::Played;
use super::situation::{Nature, Situation, Thing, cell};
use super::targets::{Target, TargetId};
use crate::features::hash;

/// A thing is within reach from this many metres, across and up or down.
const THING_RANGE: Vec3 = Vec3::new(2.5, 3.0, 2.5);
/// A player may be this many times as fast as any experiment has been.
const SPEED_MARGIN: f32 = 1.3;
/// A passing change is taken to matter within this many metres of what moves.
const CHANGE_RANGE: f32 = 8.0;

/// What a state is tried with next. Earlier stages are done first, in whichever state they are due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    NewThings,
    QuickMoves,
    /// Those that changed nothing but themselves, or changed something only for a while.
    MinorThings,
    OldThings,
    FairMoves,
    PostponedThings,
    /// It waits to be tried with one errand put off, since that errand lost the player something.
    Reordering,
    ThoroughMoves,
    /// The same, where nothing was seen to be lost.
    DoubtfulReordering,
    Done,
}

#[derive(Clone)]
pub struct Node<'a> {
    /// The last state on the way here that has been played for real.
    pub played: Arc<Played<'a>>,
    /// The errand that leads from there to here, if it has only been rehearsed.
    pub pending: Option<LinkId>,
    pub situation: Situation<'a>,
    pub origin: Origin,
    pub stage: Stage,
    /// All that has been true on the way here.
    pub history: Facts,
    /// The ground that could be got to before the last errand.
    pub earlier_ground: Arc<FxHashSet<IVec3>>,
    /// The last errand changed nothing that lasts, so only what it has opened is worth trying.
    pub is_passing: bool,
    /// States that differ only by passing changes have the same number.
    pub family: usize,
    /// The things that have been tried, each with a hash of the facts at the time.
    pub tried: BTreeMap<EntityId, u64>,
    pub minor: BTreeSet<EntityId>,
    pub postponed: BTreeSet<EntityId>,
    /// Whether each link that has been tried here works.
    pub works: BTreeMap<LinkId, bool>,
    /// Whether the player can stand at the middle of each patch that has been tried, by its cell.
    pub footing: BTreeMap<[i32; 3], (Vec3, bool)>,
    /// Walking to the goals has been tried, and does not finish the level.
    pub has_walked_to_goals: bool,
    /// The guide's numbers of passages and obstructions when the reach was worked out.
    pub reach_version: Option<[usize; 2]>,
}

impl<'a> Node<'a> {
    pub fn is_waiting(&self) -> bool {
        matches!(self.stage, Stage::Reordering | Stage::DoubtfulReordering | Stage::Done)
    }

    /// Whether all that the last errand has moved goes back before the best player could get there.
    /// Then it is no wonder that what works here in experiments fails in play.
    pub fn passes_too_soon(&self, context: &Context) -> bool {
        let settled = &self.situation.settled;
        let Some(ticks) = settled.duration().filter(|_| !settled.moved.is_empty()) else {
            return false;
        };
        let range = SPEED_MARGIN * *locked(&context.top_speed) * ticks as f32 * DT;
        let start = Bounds::around(self.origin.feet, Vec3::ZERO);
        settled.moved.iter().all(|it| it.1.gap(&start).xz().length() > range)
    }

    /// The guide as it holds here: without the links that fail, and with the ground that gives way.
    pub fn own_guide(&self, guide: &Guide) -> Guide {
        let mut own = guide.clone();
        own.passages.retain(|id| self.works.get(id) != Some(&false));
        own.obstructions.extend(self.false_ground());
        own
    }

    pub fn false_ground(&self) -> impl Iterator<Item = Obstruction> {
        self.footing.values().filter(|it| !it.1).map(|it| Obstruction::Ground(it.0))
    }

    fn overlay<'g>(&self, guide: &'g Guide) -> Overlay<'g> {
        let graph = &self.situation.graph;
        let mut overlay = graph.overlay(guide, |id| {
            self.works.get(&id).copied().unwrap_or(!guide.links[id].is_conditional)
        });
        graph.obstruct(&mut overlay, self.false_ground());
        overlay
    }

    /// Tries standing on the reached ground that lies in or on a thing, since a script may float,
    /// throw or kill the player there. Returns whether all of it holds.
    fn try_footing(&mut self, context: &Context<'a>, reach: &Reach) -> bool {
        let situation = &self.situation;
        let zones = situation.things.iter().filter(|it| it.nature == Nature::Fixed && !it.is_solid);
        let zones = Vec::from_iter(
            zones
                .filter(|it| situation.state().colliders().solid(it.id).is_some())
                .map(|it| it.bounds),
        );
        let is_filled = |id: &&u32| {
            let patch = situation.graph.surface.patch(**id);
            let is_inside =
                |zone: &Bounds, corner: Vec3| zone.distance(corner + Vec3::Y * 0.3) < 0.3;
            zones.iter().any(|zone| is_inside(zone, patch.min) && is_inside(zone, patch.max))
        };
        let points = reach.patches.iter().skip(1).filter(is_filled).map(|id| situation.centre(*id));
        let untried =
            Vec::from_iter(points.filter(|it| !self.footing.contains_key(&cell(*it).to_array())));
        let holds = |point: Vec3| {
            (
                cell(point).to_array(),
                (point, context.rehearse(&situation.settled.snapshot, |it| it.place(point))),
            )
        };
        let tried: Vec<_> = untried.into_par_iter().map(holds).collect();
        self.footing.extend(tried.iter().copied());
        tried.iter().all(|it| it.1.1)
    }

    /// Works out where the player can go, trying the conditional links that it can get to.
    pub fn update_reach(&mut self, context: &Context<'a>, guide: &Guide) {
        let version = Some([guide.passages.len(), guide.obstructions.len()]);
        if std::mem::replace(&mut self.reach_version, version) == version {
            return;
        }
        let graph = self.situation.graph.clone();
        loop {
            let overlay = self.overlay(guide);
            let reach = graph.reach(self.origin, &overlay);
            if !self.try_footing(context, &reach) {
                continue;
            }
            let is_reached =
                |point| graph.spot_at(point).map(|it| reach.contains(graph.surface.patch_of(it)));
            let untried = guide.passages.iter().copied().filter(|id| {
                let link = &guide.links[*id];
                link.is_conditional
                    && !self.works.contains_key(id)
                    && is_reached(link.start) == Some(true)
                    && is_reached(link.end) == Some(false)
            });
            let works = |id: LinkId| {
                (
                    id,
                    context.rehearse(&self.situation.settled.snapshot, |it| {
                        it.opening(&guide.links[id]).is_some()
                    }),
                )
            };
            let tried: Vec<_> = Vec::from_iter(untried).into_par_iter().map(works).collect();
            self.works.extend(tried.iter().copied());
            if tried.iter().all(|it| !it.1) {
                let patches = 0..graph.surface.patches().len() as u32;
                self.situation.obstructed = patches.filter(|id| overlay.obstructs(*id)).collect();
                self.situation.reach = reach;
                return;
            }
        }
    }

    /// The middle of each patch that it leads to.
    pub fn ground_points(&self) -> impl Iterator<Item = Vec3> {
        self.situation.reach.patches.iter().map(|id| self.situation.centre(*id))
    }

    pub fn ground(&self) -> FxHashSet<IVec3> {
        self.ground_points().map(cell).collect()
    }

    pub fn goals(&self) -> Vec<Thing> {
        self.situation.goals(self.situation.settled.snapshot.pending_goals())
    }

    /// Whether there is a sure route to every goal that is left.
    pub fn leads_to_goals(&self, context: &Context, guide: &Guide) -> bool {
        let (state, overlay, goals) = (self.situation.state(), self.overlay(guide), self.goals());
        let is_sure = |goals: &[Thing]| {
            let (boxes, ids): (Vec<_>, Vec<_>) = goals.iter().map(|it| (it.bounds, it.id)).unzip();
            let targets = PlanTargets {
                boxes: &boxes,
                reach: context.level.config.goal_radius.min(1.0) as f32,
                goals: &ids,
                state,
            };
            let plan = self.situation.graph.plan(
                self.origin,
                &overlay,
                &targets,
                &[],
                &context.analysis.survey.platforms(state),
            );
            plan.is_some_and(|it| it.prospect == Prospect::Sure)
        };
        let is_one_of_several = |it: &Thing| {
            state
                .scene()
                .get(it.id)
                .is_some_and(|it| it.has_tag(playcrew_scene::Entity::ALTERNATIVE_TAG))
        };
        let (exits, others): (Vec<_>, Vec<_>) = goals.iter().copied().partition(is_one_of_several);
        !goals.is_empty() && others.chunks(1).all(is_sure) && (exits.is_empty() || is_sure(&exits))
    }

    fn is_near_a_change(&self, bounds: Bounds) -> bool {
        let moved = &self.situation.settled.moved;
        let near_the_player = [Bounds::around(self.origin.feet, Vec3::splat(CHANGE_RANGE))];
        let changes = moved
            .iter()
            .map(|it| it.1)
            .chain(near_the_player.into_iter().filter(|_| moved.is_empty()));
        changes.into_iter().any(|it| it.gap(&bounds).length() < CHANGE_RANGE)
    }

    /// How soon a thing should be tried: first on ground that has just been opened, then where the
    /// player can come back from, and then the nearest. `None` if it cannot be walked up to.
    fn rank(&self, thing: &Thing) -> Option<(bool, bool, u32)> {
        let (situation, zone) = (&self.situation, grown(thing.bounds, THING_RANGE));
        let surface = &situation.graph.surface;
        let rank = |id: u32| {
            let gap = thing
                .bounds
                .gap(&Bounds { min: surface.patch(id).min, max: surface.patch(id).max });
            let cost = situation.reach.cost(id).filter(|_| gap.cmple(THING_RANGE).all())?;
            let is_old = self.earlier_ground.contains(&cell(situation.centre(id)));
            Some((
                (gap.length() / 0.5) as u32,
                (is_old, !situation.reach.returns_from(id), cost as u32),
            ))
        };
        surface.patches_under(zone.min, zone.max).filter_map(rank).min().map(|it| it.1)
    }

    fn things(&self, context: &Context) -> Vec<Thing> {
        let goals = self.goals().into_iter().filter(|_| context.seeks_goal);
        let mut all = Vec::from_iter(goals.chain(self.situation.things.iter().copied()));
        all.retain(|it| context.forbidden.as_ref().is_none_or(|forbidden| forbidden.0 != it.id));
        all
    }

    /// The next thing to walk up to and try at this stage.
    pub fn next_thing(&self, context: &Context) -> Option<Thing> {
        let (facts, scene) = (hash(&self.situation.settled.facts), self.situation.state().scene());
        let may_act = |id| {
            scene.get(id).is_some_and(|it| {
                !it.behaviors.is_empty()
                    || it.components.collider.as_ref().is_some_and(|it| it.is_trigger)
            }) || self.goals().iter().any(|it| it.id == id)
        };
        let is_due = |it: &Thing| match (self.stage, self.tried.get(&it.id)) {
            (Stage::PostponedThings, tried) => {
                self.postponed.contains(&it.id) && tried != Some(&facts)
            }
            _ if self.postponed.contains(&it.id) => false,
            (_, None) => true,
            (Stage::MinorThings, _) => self.minor.contains(&it.id),
            (stage, Some(tried)) => stage == Stage::OldThings && *tried != facts && may_act(it.id),
        };
        let ranked = self
            .things(context)
            .into_iter()
            .filter(is_due)
            .filter_map(|it| Some((self.rank(&it)?, it)));
        let has_moved = |id| self.situation.settled.moved.iter().any(|it| it.0 == id);
        let ranked =
            ranked.filter(|((is_old, ..), it)| !(self.is_passing && *is_old) || has_moved(it.id));
        ranked.min_by_key(|(rank, it)| (!has_moved(it.id), *rank)).map(|it| it.1)
    }

    /// The ground and the things that there is no known way to.
    pub fn targets(&self, context: &Context) -> Vec<Target> {
        let (situation, goals) = (&self.situation, self.goals());
        let is_a_goal = |id| goals.iter().any(|it| it.id == id);
        let mut things = self.things(context);
        things.retain(|it| {
            !self.postponed.contains(&it.id)
                && (is_a_goal(it.id)
                    || self.rank(it).is_none()
                    || self.stage == Stage::ThoroughMoves
                        && context.analysis.is_small()
                        && !it.is_solid)
        });
        let mut all = situation.ground_targets(&Vec::from_iter(things.iter().map(|it| it.bounds)));
        let of_thing = |it: &Thing| Target {
            is_promising: is_a_goal(it.id),
            ..situation.thing_target(context, *it)
        };
        all.extend(things.iter().map(of_thing).filter(Target::is_in_sight));
        let is_opened = |it: &Target| {
            let mut launches = it.launches.iter().map(|it| situation.graph.point(it.spot));
            self.is_near_a_change(Bounds::around(it.point, Vec3::ZERO))
                || launches.next().is_some_and(|it| self.was_out_of_reach(it))
        };
        let is_worth_it = |it: &Target| {
            it.is_in_sight() || it.is_promising && matches!(it.id, TargetId::Ground(_))
        };
        all.retain(|it| is_worth_it(it) && (!self.is_passing || is_opened(it)));
        all
    }

    fn was_out_of_reach(&self, point: Vec3) -> bool {
        let graph = &self.situation.graph;
        graph.spot_at(point).is_some_and(|it| {
            !self.earlier_ground.contains(&cell(self.situation.centre(graph.surface.patch_of(it))))
        })
    }
}

//! Which goals a run has yet to reach, and when it reaches one.

use glam::Vec3;
use playcrew_scene::{Bounds, EntityId};
use playcrew_sim::Stage;

use crate::atlas::gap;
use crate::yardstick::{GOAL_TAGS, Yardstick};

/// A script may gather a goal from this much further than the goal radius.
const GATHERING: f32 = 2.0;
/// The player's box is this near that of a trigger that it has just entered.
const TOUCHING: f32 = 0.1;

#[derive(Clone)]
struct Goal {
    id: EntityId,
    name: String,
    /// As it was on the last tick. `None` while it is not there.
    bounds: Option<Bounds>,
}

#[derive(Clone)]
pub struct Goals {
    pending: Vec<Goal>,
    /// Those that are reached too.
    known: Vec<EntityId>,
}

/// Whether nothing solid lies between an eye and the centre of a goal, whose box is `bounds`.
pub fn is_in_sight(
    stage: &Stage,
    [player, goal]: [EntityId; 2],
    bounds: Bounds,
    eye: Vec3,
) -> bool {
    let is_wall = |id| !stage.scene.is_within(id, goal) && !stage.scene.is_within(id, player);
    let line = bounds.centre() - eye;
    stage.physics.raycast(eye, line, line.length() - 0.02, is_wall).is_none_or(|hit| {
        // A floor, a wall or a statue that the goal is sunk into does not hide it, except from below.
        bounds.distance(hit.point) < 0.02
            && hit.normal.y > -0.5
            && stage.physics.enclosing(bounds.centre(), is_wall) == Some(hit.entity)
    })
}

impl Goals {
    pub fn new(yardstick: &Yardstick) -> Self {
        let goal = |id: &EntityId| Goal { id: *id, name: yardstick.name(*id), bounds: None };
        Self { pending: yardstick.goals.iter().map(goal).collect(), known: yardstick.goals.clone() }
    }

    pub fn pending(&self) -> impl Iterator<Item = EntityId> {
        self.pending.iter().map(|it| it.id)
    }

    pub fn reached(&self) -> impl Iterator<Item = EntityId> {
        self.known.iter().copied().filter(|id| self.pending().all(|it| it != *id))
    }

    pub fn has_any(&self) -> bool {
        !self.known.is_empty()
    }

    /// Takes in those that scripts have made, tagged or enabled.
    pub fn discover(&mut self, stage: &Stage) {
        for id in GOAL_TAGS.iter().flat_map(|tag| stage.tagged(tag)) {
            if let Some(it) = stage.scene.get(id).filter(|_| !self.known.contains(&id)) {
                self.known.push(id);
                self.pending.push(Goal { id, name: it.name.clone(), bounds: None });
            }
        }
    }

    /// The names of those that are reached on this tick. `announcers` have just sent an event of
    /// an objective or a pickup.
    pub fn reach(
        &mut self,
        stage: &Stage,
        player: EntityId,
        radius: f32,
        announcers: &[EntityId],
    ) -> Vec<String> {
        let position = stage.scene.world_position(player);
        let is_reached = |goal: &mut Goal| {
            let (id, last) = (goal.id, goal.bounds.take());
            let near = if stage.scene.is_active(id) {
                goal.bounds =
                    last.filter(|_| stage.has_rested(id)).or_else(|| Some(stage.bounds(id)));
                goal.bounds.filter(|it| it.distance(position) <= radius)
            } else {
                // It has gone on this tick. That may be because its script has gathered it.
                let is_gathered = stage.scene.get(id).is_none() || announcers.contains(&id);
                last.filter(|it| {
                    gap(it, &stage.bounds(player)).length() <= TOUCHING
                        || is_gathered && it.distance(position) <= radius + GATHERING
                })
            };
            near.is_some_and(|it| {
                is_in_sight(stage, [player, id], it, stage.bounds(player).centre())
            })
        };
        self.pending.extract_if(.., is_reached).map(|it| it.name).collect()
    }
}

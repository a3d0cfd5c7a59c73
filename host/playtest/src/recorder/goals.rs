//! Which goals a run has yet to reach, and when it reaches one.

use playcrew_game::rules::{GOAL_TAGS, is_goal_in_sight};
use playcrew_game::{LevelRules, Observation};
use playcrew_routes::gap;
use playcrew_scene::{Bounds, EntityId};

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

impl Goals {
    pub fn new(rules: &LevelRules) -> Self {
        let goal = |id: &EntityId| Goal { id: *id, name: rules.name(*id), bounds: None };
        Self { pending: rules.goals.iter().map(goal).collect(), known: rules.goals.clone() }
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
    pub fn discover(&mut self, state: &dyn Observation) {
        for id in GOAL_TAGS.iter().flat_map(|tag| state.tagged(tag)) {
            if let Some(it) = state.scene().get(id).filter(|_| !self.known.contains(&id)) {
                self.known.push(id);
                self.pending.push(Goal { id, name: it.name.clone(), bounds: None });
            }
        }
    }

    /// The names of those that are reached on this tick. `announcers` have just sent an event of
    /// an objective or a pickup.
    pub fn reach(
        &mut self,
        state: &dyn Observation,
        player: EntityId,
        radius: f32,
        announcers: &[EntityId],
    ) -> Vec<String> {
        let position = state.scene().world_position(player);
        let is_reached = |goal: &mut Goal| {
            let (id, last) = (goal.id, goal.bounds.take());
            let near = if state.scene().is_active(id) {
                goal.bounds =
                    last.filter(|_| state.is_at_rest(id)).or_else(|| Some(state.bounds(id)));
                goal.bounds.filter(|it| it.distance(position) <= radius)
            } else {
                // It has gone on this tick. That may be because its script has gathered it.
                let is_gathered = state.scene().get(id).is_none() || announcers.contains(&id);
                last.filter(|it| {
                    gap(it, &state.bounds(player)).length() <= TOUCHING
                        || is_gathered && it.distance(position) <= radius + GATHERING
                })
            };
            near.is_some_and(|it| {
                is_goal_in_sight(state, [player, id], it, state.bounds(player).centre())
            })
        };
        self.pending.extract_if(.., is_reached).map(|it| it.name).collect()
    }
}

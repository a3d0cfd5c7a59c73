//! Which goals a run has yet to reach, and when it reaches one.

use playcrew_game::rules::{GOAL_TAGS, is_goal_in_sight};
use playcrew_game::{LevelRules, Observation};
use playcrew_scene::{Bounds, Entity, EntityId};

/// A script may collect a goal from this many metres beyond the goal radius.
const COLLECT_MARGIN: f32 = 2.0;
/// The player's box is this near that of a trigger that it has just entered.
const CONTACT_DISTANCE: f32 = 0.1;

#[derive(Clone)]
struct Goal {
    id: EntityId,
    name: String,
    /// The goal's bounds on the last tick, or `None` while it is inactive.
    bounds: Option<Bounds>,
    is_alternative: bool,
    needs_contact: bool,
}

impl Goal {
    fn of(entity: &Entity) -> Self {
        let is_alternative = entity.has_tag(Entity::ALTERNATIVE_TAG);
        let needs_contact = entity.has_tag(Entity::CONTACT_TAG);
        Self {
            id: entity.id,
            name: entity.name.clone(),
            bounds: None,
            is_alternative,
            needs_contact,
        }
    }
}

#[derive(Clone)]
pub struct Goals {
    pending: Vec<Goal>,
    /// Every goal so far, whether reached or not.
    known: Vec<EntityId>,
    /// The scene's count of edits when goals were last looked for.
    seen_edits: Option<u64>,
}

impl Goals {
    pub fn new(rules: &LevelRules) -> Self {
        let entities = rules.goals.iter().filter_map(|id| rules.initial().scene().get(*id));
        Self {
            pending: entities.map(Goal::of).collect(),
            known: rules.goals.clone(),
            seen_edits: None,
        }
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

    /// Adds the goals that scripts have spawned, tagged or enabled.
    pub fn discover(&mut self, state: &dyn Observation) {
        let edits = Some(state.scene().edits());
        if std::mem::replace(&mut self.seen_edits, edits) == edits {
            return;
        }
        for id in GOAL_TAGS.iter().flat_map(|tag| state.tagged(tag)) {
            if let Some(it) = state.scene().get(id).filter(|_| !self.known.contains(&id)) {
                self.known.push(id);
                self.pending.push(Goal::of(it));
            }
        }
    }

    /// Marks the goals that are reached on this tick, and returns their names. `objective_senders`
    /// are the entities that have just sent an objective or a pickup event.
    pub fn reach(
        &mut self,
        state: &dyn Observation,
        player: EntityId,
        radius: f32,
        objective_senders: &[EntityId],
    ) -> Vec<String> {
        let position = state.scene().world_position(player);
        let is_reached = |goal: &mut Goal| {
            if goal.needs_contact {
                return objective_senders.contains(&goal.id)
                    || !state.scene().get(goal.id).is_some_and(|it| it.has_tag("pickup"))
                        && state.touched_by(player).contains(&goal.id);
            }
            let id = goal.id;
            let near = if state.scene().is_active(id) {
                if goal.bounds.is_none() || !state.is_at_rest(id) {
                    goal.bounds = Some(state.bounds(id));
                }
                goal.bounds.filter(|it| it.distance(position) <= radius)
            } else {
                // The goal is gone. If it went on this tick, its script may have collected it.
                let is_collected =
                    state.scene().get(id).is_none() || objective_senders.contains(&id);
                goal.bounds.take().filter(|it| {
                    it.gap(&state.bounds(player)).length() <= CONTACT_DISTANCE
                        || is_collected && it.distance(position) <= radius + COLLECT_MARGIN
                })
            };
            near.is_some_and(|it| {
                is_goal_in_sight(state, [player, id], it, state.bounds(player).centre())
            })
        };
        let reached = Vec::from_iter(self.pending.extract_if(.., is_reached));
        if reached.iter().any(|it| it.is_alternative) {
            self.pending.retain(|it| !it.is_alternative);
        }
        reached.into_iter().map(|it| it.name).collect()
    }
}

//! The entities that scripts put somewhere, as opposed to those that moved there.

use playcrew_scene::EntityId;

/// How far scripts moved entities on the last tick by writing their positions. Many are
/// recorded and few are looked up, so it is a list and not a map.
#[derive(Clone, Default)]
pub struct Relocations {
    distances: Vec<(EntityId, f32)>,
    teleported: Vec<EntityId>,
}

impl Relocations {
    #[inline]
    pub fn record(&mut self, id: EntityId, distance: f32) {
        match self.distances.last_mut() {
            Some((last, longest)) if *last == id => *longest = longest.max(distance),
            _ => self.distances.push((id, distance.max(0.0))),
        }
    }

    pub fn record_teleport(&mut self, id: EntityId) {
        self.teleported.push(id);
    }

    pub fn clear(&mut self) {
        self.distances.clear();
        self.teleported.clear();
    }

    /// Whether a script called `teleport` on it, over whatever distance.
    pub fn was_teleported(&self, id: EntityId) -> bool {
        self.teleported.contains(&id)
    }

    /// The longest single move of the entity, if a script moved it at all.
    pub fn longest_move(&self, id: EntityId) -> Option<f32> {
        self.distances.iter().filter(|it| it.0 == id).map(|it| it.1).reduce(f32::max)
    }
}

//! Who has begun or stopped touching whom.

use playcrew_game::character::Touch;
use playcrew_game::collision::Role;
use playcrew_sandbox::behavior::{Contact, Happening};
use playcrew_scene::EntityId;
use rapier3d::parry::query;

use super::Physics;

/// The entity that is told of a touch, and the one that it touches.
type Pair = (EntityId, EntityId);

/// It is a list and not a map, so that its memory can be reused on every tick.
#[derive(Clone, Default)]
pub struct Touches(pub Vec<(Pair, Touch)>);

impl Touches {
    /// For both sides. The touch's normal points toward `own`.
    pub fn record(&mut self, touch: Touch, own: EntityId, other: EntityId) {
        let opposite = Touch { normal: -touch.normal, ..touch };
        self.0.extend([((own, other), touch), ((other, own), opposite)]);
    }

    /// Puts them in order, and keeps the first that was recorded of each pair.
    pub fn settle(&mut self) {
        self.0.sort_by_key(|it| it.0);
        self.0.dedup_by_key(|it| it.0);
    }

    /// Adds what is not in `others`. Both must be settled.
    fn announce(
        &self,
        others: &Self,
        kind: fn(Contact) -> Happening,
        to: &mut Vec<(EntityId, Happening)>,
    ) {
        for &(pair @ (own, other), it) in &self.0 {
            if others.0.binary_search_by_key(&pair, |it| it.0).is_err() {
                to.push((
                    own,
                    kind(Contact {
                        other,
                        point: it.point.into(),
                        normal: it.normal.into(),
                        speed: it.speed,
                    }),
                ));
            }
        }
    }
}

impl Physics {
    pub(crate) fn find_contacts(&mut self) {
        let mut overlaps = std::mem::take(&mut self.earlier_overlaps);
        overlaps.0.clear();
        for mover in self.colliders.moving() {
            for trigger in self
                .colliders
                .near(&mover.aabb)
                .filter(|it| it.role == Role::Trigger && it.owner != mover.owner)
            {
                let found =
                    query::contact(&mover.pose, &*mover.shape, &trigger.pose, &*trigger.shape, 0.0);
                if let Some(contact) = found
                    .ok()
                    .flatten()
                    .filter(|_| self.colliders.layers_collide(mover.layer, trigger.layer))
                {
                    let touch =
                        Touch { point: contact.point2, normal: contact.normal2, speed: 0.0 };
                    overlaps.record(touch, mover.owner, trigger.owner);
                }
            }
        }
        overlaps.settle();
        self.bumps.settle();
        self.bumps.announce(&self.earlier_bumps, Happening::Collide, &mut self.contacts);
        overlaps.announce(&self.overlaps, Happening::TriggerEnter, &mut self.contacts);
        self.overlaps.announce(&overlaps, Happening::TriggerExit, &mut self.contacts);
        std::mem::swap(&mut self.bumps, &mut self.earlier_bumps);
        self.bumps.0.clear();
        self.earlier_overlaps = std::mem::replace(&mut self.overlaps, overlaps);
    }

    /// The triggers that an entity is in and the solids that it is against, as of the last tick.
    pub fn touched_by(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        [&self.overlaps, &self.earlier_bumps].into_iter().flat_map(move |Touches(all)| {
            let own = &all[all.partition_point(|it| it.0.0 < id)..];
            own.iter().take_while(move |it| it.0.0 == id).map(|it| it.0.1)
        })
    }

    pub(crate) fn take_contacts(&mut self) -> impl Iterator<Item = (EntityId, Happening)> {
        self.contacts.drain(..)
    }
}

//! Finds the contacts and trigger overlaps that began or ended on a tick.

use std::hash::{Hash, Hasher};

use playcrew_game::Colliders;
use playcrew_game::character::Touch;
use playcrew_game::collision::Collider;
use playcrew_sandbox::behavior::{Contact, Happening};
use playcrew_scene::EntityId;
use rapier3d::parry::query;
use rustc_hash::FxHasher;

use super::Physics;

/// The entity that receives a contact, and the entity that it touches.
type Pair = (EntityId, EntityId);

/// It is a list and not a map, so that its memory can be reused on every tick.
#[derive(Clone, Default)]
pub struct Touches(pub Vec<(Pair, Touch)>);

impl Touches {
    /// Records a contact for both entities. Its normal points toward `own`.
    pub fn record(&mut self, touch: Touch, own: EntityId, other: EntityId) {
        let opposite = Touch { normal: -touch.normal, ..touch };
        self.0.extend([((own, other), touch), ((other, own), opposite)]);
    }

    /// Sorts by pair, and keeps only the first contact that was recorded for each.
    pub fn sort_and_dedup(&mut self) {
        self.0.sort_by_key(|it| it.0);
        self.0.dedup_by_key(|it| it.0);
    }

    /// Adds to `to` each contact whose pair is not in `others`. Both lists must be sorted.
    fn push_new_contacts(
        &self,
        others: &Self,
        kind: fn(Contact) -> Happening,
        to: &mut Vec<(EntityId, Happening)>,
    ) {
        let mut others = others.0.iter().map(|it| it.0).peekable();
        for &(pair @ (own, other), it) in &self.0 {
            while others.next_if(|it| *it < pair).is_some() {}
            if others.peek() != Some(&pair) {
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

/// The triggers that a body was last found in, kept for as long as nothing near it changes.
#[derive(Clone, Default)]
pub struct KnownOverlaps {
    /// A hash of the revisions of the body and of the triggers near it.
    revisions: u64,
    touches: Vec<(EntityId, Touch)>,
}

fn overlap(
    colliders: &Colliders,
    mover: &Collider,
    trigger: &Collider,
) -> Option<(EntityId, Touch)> {
    if trigger.owner == mover.owner {
        return None;
    }
    let contact =
        query::contact(&mover.pose, &*mover.shape, &trigger.pose, &*trigger.shape, 0.0).ok()??;
    let touch = Touch { point: contact.point2, normal: contact.normal2, speed: 0.0 };
    colliders.layers_collide(mover.layer, trigger.layer).then_some((trigger.owner, touch))
}

impl Physics {
    pub(crate) fn find_contacts(&mut self) {
        let mut overlaps = std::mem::take(&mut self.earlier_overlaps);
        overlaps.0.clear();
        let colliders = &self.colliders;
        for (at, mover) in colliders.moving().enumerate() {
            let mut hasher = FxHasher::default();
            mover.revision.hash(&mut hasher);
            colliders.ignored_pairs.iter().flatten().for_each(|it| (*it as u8).hash(&mut hasher));
            let mut is_near_any = false;
            colliders.triggers_near(&mover.aabb, |it| {
                it.revision.hash(&mut hasher);
                is_near_any = true;
            });
            if at == self.known_overlaps.len() {
                self.known_overlaps.push(KnownOverlaps::default());
            }
            let known = &mut self.known_overlaps[at];
            if std::mem::replace(&mut known.revisions, hasher.finish()) != known.revisions {
                known.touches.clear();
                if is_near_any {
                    colliders.triggers_near(&mover.aabb, |it| {
                        known.touches.extend(overlap(colliders, mover, it))
                    });
                }
            }
            for (trigger, touch) in &known.touches {
                overlaps.record(*touch, mover.owner, *trigger);
            }
        }
        overlaps.sort_and_dedup();
        self.collisions.sort_and_dedup();
        self.collisions.push_new_contacts(
            &self.earlier_collisions,
            Happening::Collide,
            &mut self.contacts,
        );
        overlaps.push_new_contacts(&self.overlaps, Happening::TriggerEnter, &mut self.contacts);
        self.overlaps.push_new_contacts(&overlaps, Happening::TriggerExit, &mut self.contacts);
        std::mem::swap(&mut self.collisions, &mut self.earlier_collisions);
        self.collisions.0.clear();
        self.earlier_overlaps = std::mem::replace(&mut self.overlaps, overlaps);
    }

    /// The triggers that an entity is in and the solids that it is against, as of the last tick.
    pub fn touched_by(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        [&self.overlaps, &self.earlier_collisions].into_iter().flat_map(move |Touches(all)| {
            let own = &all[all.partition_point(|it| it.0.0 < id)..];
            own.iter().take_while(move |it| it.0.0 == id).map(|it| it.0.1)
        })
    }

    pub(crate) fn take_contacts(&mut self) -> impl Iterator<Item = (EntityId, Happening)> {
        self.contacts.drain(..)
    }
}

//! Who has begun or stopped touching whom.

use std::collections::BTreeMap;

use glam::Vec3;
use playcrew_sandbox::behavior::{Contact, Happening};
use playcrew_scene::EntityId;
use rapier3d::parry::query;

use super::{Physics, Role};

#[derive(Clone, Copy)]
pub struct Touch {
    pub point: Vec3,
    /// Toward the entity that hears of it.
    pub normal: Vec3,
    pub speed: f32,
}

/// By who hears of it, and then the other.
pub type Touches = BTreeMap<(EntityId, EntityId), Touch>;

impl Touch {
    /// For both sides. The normal points toward `own`.
    pub fn record(self, touches: &mut Touches, own: EntityId, other: EntityId) {
        touches.entry((own, other)).or_insert(self);
        touches.entry((other, own)).or_insert(Self { normal: -self.normal, ..self });
    }
}

/// What is in `touches` and not in `others`.
fn only_in(
    touches: &Touches,
    others: &Touches,
    kind: fn(Contact) -> Happening,
) -> impl Iterator<Item = (EntityId, Happening)> {
    touches.iter().filter(|(pair, _)| !others.contains_key(pair)).map(move |(&(own, other), it)| {
        (
            own,
            kind(Contact {
                other,
                point: it.point.into(),
                normal: it.normal.into(),
                speed: it.speed,
            }),
        )
    })
}

impl Physics {
    pub(crate) fn find_contacts(&mut self) {
        let mut overlaps = Touches::new();
        for mover in self.movers.iter().filter_map(|leaf| self.colliders[*leaf as usize].as_ref()) {
            for trigger in self
                .near(&mover.aabb)
                .filter(|it| it.role == Role::Trigger && it.owner != mover.owner)
            {
                let found =
                    query::contact(&mover.pose, &*mover.shape, &trigger.pose, &*trigger.shape, 0.0);
                if let Some(contact) =
                    found.ok().flatten().filter(|_| self.collide(mover.layer, trigger.layer))
                {
                    Touch { point: contact.point2, normal: contact.normal2, speed: 0.0 }.record(
                        &mut overlaps,
                        mover.owner,
                        trigger.owner,
                    );
                }
            }
        }
        let bumps = std::mem::take(&mut self.bumps);
        self.contacts.extend(only_in(&bumps, &self.earlier_bumps, Happening::Collide));
        self.contacts.extend(only_in(&overlaps, &self.overlaps, Happening::TriggerEnter));
        self.contacts.extend(only_in(&self.overlaps, &overlaps, Happening::TriggerExit));
        (self.earlier_bumps, self.overlaps) = (bumps, overlaps);
    }

    pub(crate) fn take_contacts(&mut self) -> Vec<(EntityId, Happening)> {
        std::mem::take(&mut self.contacts)
    }
}

//! Runs a guest's tick. Input and transforms cross as packed words, which saves the guest most
//! import calls.

use std::sync::Arc;

use glam::Vec3;
use playcrew_game::DT;
use playcrew_game::input::ActionState;
use playcrew_sandbox::behavior::{Delivery, Moment, PackedInput, Part, PhysicsImports, Room, Turn};
use playcrew_scene::{EntityId, MAX_ENTITIES, is_in_range};
use wander_abi::packed::{
    self, ActionRow, ChangeRow, EntityRow, Heading, ROOM, TurnRow, UNCHANGED, action, entity,
};

use super::World;
use crate::state::WorldState;

/// What a guest was last sent. It is part of a snapshot, because the guest's copy of it is too.
#[derive(Clone, Default)]
pub(crate) struct SentToGuest {
    /// `None` before its first tick.
    order: Option<Arc<[Turn]>>,
    /// What the order was computed from, besides the attachments: the scene's edit count, `dt` and
    /// the pause.
    pub order_key: Option<(u64, f32, bool)>,
    /// The entities whose transforms the guest is sent on every tick.
    watched: Arc<[EntityId]>,
    room: Option<Room>,
}

fn flags<const N: usize>(all: [(u32, bool); N]) -> u32 {
    all.into_iter().map(|(flag, is_set)| flag * u32::from(is_set)).sum()
}

fn turn_row(it: &Turn) -> TurnRow {
    [it.id, it.stopped.into(), it.dt.to_bits()]
}

fn action_row(it: &ActionState) -> ActionRow {
    let all = [
        (action::HELD, it.held),
        (action::PRESSED, it.pressed),
        (action::RELEASED, it.released),
        (action::TWO_AXES, it.two_axes),
    ];
    [flags(all), it.x.to_bits(), it.y.to_bits()]
}

impl WorldState {
    #[inline(always)]
    fn entity_row(&self, id: EntityId) -> EntityRow {
        let mut row = EntityRow::default();
        let Some(it) = self.scene.get(id) else { return row };
        let (own, is_a_character) = (&it.components.transform, it.components.character.is_some());
        row[0] = flags([
            (entity::KNOWN, true),
            (entity::ROOT, it.parent().is_none()),
            (entity::CHARACTER, is_a_character),
            (entity::GROUNDED, is_a_character && self.physics.is_grounded(id)),
        ]);
        for (words, part) in
            row[1..].as_chunks_mut().0.iter_mut().zip([own.position, own.rotation, own.scale])
        {
            *words = part.to_array().map(f32::to_bits);
        }
        row
    }
}

/// Writes a row for each item, and returns the words after those.
#[inline(always)]
fn write_rows<'a, T, const N: usize>(
    words: &'a mut [u32],
    items: &[T],
    row_of: impl Fn(&T) -> [u32; N],
) -> &'a mut [u32] {
    let (own, rest) = words.split_at_mut(N * items.len());
    own.as_chunks_mut().0.iter_mut().zip(items).for_each(|(row, it)| *row = row_of(it));
    rest
}

impl World {
    pub(crate) fn tick_guest(&mut self, guest: usize, now: Moment, deliveries: &[Delivery]) {
        let (state, known) = (&self.state, self.attachments.sent.len());
        let order_key = Some((state.scene.edits(), state.clock.dt(), state.clock.is_paused));
        self.attachments.sent.resize_with(known.max(guest + 1), SentToGuest::default);
        let turns =
            (self.attachments.sent[guest].order_key != order_key).then(|| self.turns(guest, DT));
        let sent = &mut self.attachments.sent[guest];
        let is_unchanged = |new: &Vec<Turn>| {
            sent.order
                .as_ref()
                .is_some_and(|old| old.iter().map(turn_row).eq(new.iter().map(turn_row)))
        };
        let (is_first, turns) = (sent.order.is_none(), turns.filter(|it| !is_unchanged(it)));
        sent.order_key = order_key;
        if let Some(turns) = &turns {
            sent.order = Some(turns.as_slice().into());
        }
        self.call(guest, |instance, world| {
            if !instance.is_packed() {
                let order = world.attachments.sent[guest].order.clone().unwrap_or_default();
                return instance.tick(world, now, &order, deliveries);
            }
            let names = is_first.then(|| world.state.input.map.actions.keys().cloned().collect());
            let mut words = std::mem::take(&mut world.spare_words);
            world.pack(guest, turns.as_deref(), &mut words);
            let input = PackedInput { words: &words, room: world.attachments.sent[guest].room };
            let reply = instance.step(world, now, (names, deliveries), input)?;
            world.apply_reply(guest, reply);
            world.spare_words = words;
            Ok(())
        });
    }

    /// Packs the order of turns if it changed, the state of each action, and the watched entities.
    #[inline(never)]
    fn pack(&self, guest: usize, turns: Option<&[Turn]>, words: &mut Vec<u32>) {
        let (actions, watched) =
            (self.state.input.states(), &*self.attachments.sent[guest].watched);
        let heading: Heading =
            [turns.map_or(UNCHANGED, |it| it.len() as u32), actions.len() as u32];
        let order = turns.unwrap_or_default();
        let length = packed::words::<Heading>()
            + packed::words::<TurnRow>() * order.len()
            + packed::words::<ActionRow>() * actions.len()
            + packed::words::<EntityRow>() * watched.len();
        words.resize(length, 0);
        let rest = write_rows(words, &[heading], |it| *it);
        let rest = write_rows(rest, order, turn_row);
        let rest = write_rows(rest, actions, action_row);
        write_rows(rest, watched, |id| self.state.entity_row(*id));
    }

    /// Applies a guest's packed changes. A guest may send anything, so each change is checked as
    /// its import would be.
    #[inline(never)]
    fn apply_reply(&mut self, guest: usize, reply: &[u32]) {
        // The reply is rows of changes, then the ids to watch, then the number of those ids or
        // `UNCHANGED`.
        let Some((&count, mut changes)) = reply.split_last() else { return };
        if count != UNCHANGED {
            let watched;
            (changes, watched) = changes.split_at(changes.len().saturating_sub(count as usize));
            self.attachments.sent[guest].watched =
                watched[..watched.len().min(MAX_ENTITIES)].into();
        }
        let changes: &[ChangeRow] = changes.as_chunks().0;
        for &[id, what, x, y, z] in changes {
            let to = Vec3::new(f32::from_bits(x), f32::from_bits(y), f32::from_bits(z));
            // A change that is refused is dropped.
            match [Part::Position, Part::Rotation, Part::Scale].get(what as usize) {
                Some(part) if is_in_range(to) => _ = self.state.set_part(id, *part, to),
                Some(_) => {}
                None if what == ROOM => {
                    self.attachments.sent[guest].room = Some(Room { address: id, words: x });
                }
                None => _ = self.walk(id, to),
            }
        }
    }
}

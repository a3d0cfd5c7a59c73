//! The events that wait for the next tick.

use playcrew_sandbox::behavior::Answer;
use playcrew_scene::{EntityId, Event, Value};
use rustc_hash::FxHashMap;

const MAX_EVENTS: usize = 100_000;
/// Every guest is sent a copy, which must fit in its memory.
const MAX_BYTES: usize = 16 << 20;
/// A sender's first few small events may use a reserve, so that a flood from another sender does
/// not crowd them out.
const RESERVED_EVENTS: u32 = 8;
const RESERVED_BYTES: usize = 4096;

#[derive(Clone, Default)]
pub struct EventQueue {
    events: Vec<(Event, Option<EntityId>)>,
    bytes: usize,
    sent_by: FxHashMap<Option<EntityId>, u32>,
}

fn bytes(value: &Value) -> usize {
    32 + match value {
        Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(bytes).sum(),
        Value::Map(map) => map.iter().map(|(key, item)| 32 + key.len() + bytes(item)).sum(),
        _ => 0,
    }
}

impl EventQueue {
    /// The queued events, each with its target.
    pub fn as_slice(&self) -> &[(Event, Option<EntityId>)] {
        &self.events
    }

    pub(crate) fn push(&mut self, event: Event, target: Option<EntityId>) -> Answer<()> {
        let (size, sent) = (
            event.name.len() + bytes(&event.payload),
            self.sent_by.entry(event.sender).or_default(),
        );
        *sent += 1;
        let uses_reserve = *sent <= RESERVED_EVENTS && size <= RESERVED_BYTES;
        let reserve = usize::from(uses_reserve);
        if self.events.len() < MAX_EVENTS + reserve * MAX_EVENTS / 2
            && self.bytes + size <= MAX_BYTES + reserve * MAX_BYTES / 4
        {
            self.bytes += size;
            self.events.push((event, target));
        } else if !uses_reserve {
            let limit = format!(
                "a tick has at most {MAX_EVENTS} events, of {} MiB in all",
                MAX_BYTES >> 20
            );
            return Err(format!(
                "{limit}; look for a handler that emits the event that it handles"
            ));
        }
        Ok(())
    }

    pub(crate) fn drain(&mut self, mut each: impl FnMut(Event, Option<EntityId>)) {
        self.bytes = 0;
        self.sent_by.clear();
        self.events.drain(..).for_each(|(event, target)| each(event, target));
    }
}

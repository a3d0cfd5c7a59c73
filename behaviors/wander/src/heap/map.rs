//! Maps: entries in insertion order, and a hash index over them once there are many.

use std::cell::Cell;
use std::mem::offset_of;

use wander_abi::{MAX_ENTRIES_PER_KEY, SPARE_ENTRIES, offset, tag};

use super::{Forwarding, Header, Text, charge_allocation, copy_once, space};
use crate::meter::{Outcome, charge, charge_bytes};
use crate::value::{Object, Value};

/// Up to this many entries are searched in order.
const MAX_LINEAR_SEARCH: usize = 8;
/// A map of up to this capacity keeps it as it empties, since it may well fill again.
const MAX_KEPT_CAPACITY: usize = 1024;
/// With its two slots in the index.
const ENTRY_BYTES: usize = size_of::<Entry>() + 2 * size_of::<usize>();

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    /// `None` once it is removed.
    key: Option<&'static Text>,
    hash: u32,
    value: Value,
}

/// It holds 0, or an entry's position plus 1.
type Slot = Cell<usize>;

/// A key that a map lacks, and the slot that it would take if the map has an index.
#[derive(Clone, Copy)]
#[repr(C)]
struct Missed {
    key: *const Text,
    slot: Option<&'static Slot>,
}

const VACANT: Entry = Entry { key: None, hash: 0, value: Value::NONE };
const NOTHING_MISSED: Missed = Missed { key: std::ptr::null(), slot: None };

#[derive(Clone)]
#[repr(C)]
pub struct Map {
    forwarded: Forwarding<Self>,
    pub(super) header: Header,
    /// Removed entries included.
    used: Cell<usize>,
    capacity: Cell<usize>,
    entries: Cell<*const Cell<Entry>>,
    count: Cell<usize>,
    /// At most half are taken.
    slots: Cell<&'static [Slot]>,
    /// The key that was last missed is often added next, which compiled code does itself.
    missed: Cell<Missed>,
}

const _: () = assert!(
    offset_of!(Map, header.shared) == offset::SHARED
        && offset_of!(Map, used) == offset::LENGTH
        && offset_of!(Map, capacity) == offset::CAPACITY
        && offset_of!(Map, entries) == offset::ITEMS
        && offset_of!(Map, count) == offset::COUNT
        && offset_of!(Map, missed) + offset_of!(Missed, key) == offset::MISSED_KEY
        && offset_of!(Map, missed) + offset_of!(Missed, slot) == offset::MISSED_SLOT
        && offset_of!(Entry, hash) == offset::ENTRY_HASH
        && offset_of!(Entry, key) == offset::ENTRY_KEY
        && offset_of!(Entry, value) == offset::ENTRY_VALUE
        && size_of::<Entry>() == offset::ENTRY_SIZE
);

impl Object for Map {
    const TAG: u32 = tag::MAP;
}

impl Map {
    #[inline]
    fn unchecked(capacity: usize) -> Self {
        let slots = if capacity > MAX_LINEAR_SEARCH {
            space::filled(2 * capacity.next_power_of_two(), 0)
        } else {
            &[]
        };
        Self {
            forwarded: Cell::new(None),
            header: Header::unshared(1),
            count: Cell::new(0),
            used: Cell::new(0),
            capacity: Cell::new(capacity),
            entries: Cell::new(space::filled(capacity, VACANT).as_ptr()),
            slots: Cell::new(slots),
            missed: Cell::new(NOTHING_MISSED),
        }
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Outcome<&'static Self> {
        charge_allocation(capacity * ENTRY_BYTES, 0)
            .map(|_| space::place(Self::unchecked(capacity)))
    }

    /// A copy of a constant whose values are all none.
    #[inline]
    pub fn copy_of_keys(&self) -> Outcome<&'static Self> {
        let map = Self::with_capacity(self.count())?;
        self.used().iter().filter_map(|it| it.get().key).for_each(|it| map.append(it, Value::NONE));
        Ok(map)
    }

    /// For distinct keys, and what is already known to be within the limits.
    pub fn trusted(
        room: usize,
        pairs: impl Iterator<Item = (&'static Text, Value)>,
    ) -> &'static Self {
        let map = space::place(Self::unchecked(room));
        for (key, value) in pairs {
            map.header.depth.set(map.header.depth.get().max(value.depth().saturating_add(1)));
            map.append(key, value);
        }
        map
    }

    pub fn count(&self) -> usize {
        self.count.get()
    }

    #[inline(always)]
    fn entries(&self) -> &'static [Cell<Entry>] {
        // SAFETY: `unchecked` filled this many.
        unsafe { std::slice::from_raw_parts(self.entries.get(), self.capacity.get()) }
    }

    #[inline(always)]
    fn used(&self) -> &'static [Cell<Entry>] {
        &self.entries()[..self.used.get()]
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&'static Text, Value)> + use<> {
        self.used().iter().filter_map(|entry| Some((entry.get().key?, entry.get().value)))
    }

    /// Compiled code checks only the entry where a key was last found, and compares by address. So
    /// this records the entry, and stores this string object as its key.
    #[inline(always)]
    fn find(&self, key: &'static Text) -> Option<&'static Cell<Entry>> {
        let entries = self.used();
        let has_it = |it: &&Cell<Entry>| it.get().key.is_some_and(|own| std::ptr::eq(own, key));
        if let Some(entry) = entries.get(key.last_entry.get()).filter(has_it) {
            return Some(entry);
        }
        if std::ptr::eq(self.missed.get().key, key) {
            return None;
        }
        let index = self.search(key).map_err(|slot| self.missed.set(Missed { key, slot })).ok()?;
        key.last_entry.set(index);
        let entry = entries.get(index)?;
        entry.set(Entry { key: Some(key), ..entry.get() });
        Some(entry)
    }

    /// The key's entry, or else the slot that it would take.
    #[inline(always)]
    fn search(&self, key: &Text) -> Result<usize, Option<&'static Slot>> {
        let (hash, slots, entries) = (key.hash(), self.slots.get(), self.used());
        let is_it = |entry: Entry| entry.hash == hash && entry.key == Some(key);
        if slots.is_empty() {
            return entries.iter().position(|it| is_it(it.get())).ok_or(None);
        }
        let (mut at, mut removed) = (hash as usize, None);
        loop {
            at &= slots.len() - 1;
            let slot = &slots[at];
            let index = slot.get().wrapping_sub(1);
            let entry = entries.get(index).ok_or(removed.or(Some(slot)))?.get();
            if is_it(entry) {
                return Ok(index);
            }
            (removed, at) = (removed.or(entry.key.is_none().then_some(slot)), at + 1);
        }
    }

    #[inline(always)]
    pub fn get(&self, key: &'static Text) -> Option<Value> {
        self.find(key).map(|entry| entry.get().value)
    }

    /// Appends a new key. There must be spare capacity.
    #[inline(always)]
    fn append(&self, key: &'static Text, value: Value) {
        let (hash, entries) = (key.hash(), self.entries());
        let missed = self.missed.replace(NOTHING_MISSED);
        let slot = if std::ptr::eq(missed.key, key) { missed.slot } else { self.free_slot(hash) };
        if let Some(slot) = slot {
            slot.set(self.used.get() + 1);
        }
        entries[self.used.get()].set(Entry { key: Some(key), hash, value });
        key.last_entry.set(self.used.get());
        self.used.set(self.used.get() + 1);
        self.count.set(self.count.get() + 1);
    }

    /// `None` only if there is no index.
    #[inline(always)]
    fn free_slot(&self, hash: u32) -> Option<&'static Slot> {
        let (slots, entries) = (self.slots.get(), self.entries());
        let is_free = |slot: &&Slot| {
            entries.get(slot.get().wrapping_sub(1)).is_none_or(|it| it.get().key.is_none())
        };
        let mask = slots.len().checked_sub(1)?;
        (0..).map(|n| &slots[(hash as usize).wrapping_add(n) & mask]).find(is_free)
    }

    /// Itself if it may be changed, else a copy.
    #[inline]
    pub fn owned(&'static self) -> Outcome<&'static Self> {
        if self.header.shared.get() { self.copy() } else { Ok(self) }
    }

    #[inline(never)]
    fn copy(&self) -> Outcome<&'static Self> {
        charge(self.count() + 1)?;
        Ok(Self::trusted(self.count(), self.pairs().map(|(key, value)| (key, value.shared()))))
    }

    /// Returns the changed map, which has a new address if it became deeper, as a list does.
    #[inline(always)]
    pub fn set(&'static self, key: &'static Text, value: Value) -> Outcome<&'static Self> {
        let map = self.owned()?;
        let is_deeper = map.header.note_depth(value)?;
        map.put(key, value)?;
        Ok(if is_deeper { space::place(map.clone()) } else { map })
    }

    /// For a map that is not shared.
    pub fn insert(&self, key: &'static Text, value: Value) -> Outcome<()> {
        self.header.note_depth(value)?;
        self.put(key, value)
    }

    #[inline(always)]
    fn put(&self, key: &'static Text, value: Value) -> Outcome<()> {
        match self.find(key) {
            Some(entry) => entry.set(Entry { value, ..entry.get() }),
            None => {
                if self.used.get() == self.capacity.get() {
                    self.rebuild()?;
                }
                self.append(key, value);
            }
        }
        Ok(())
    }

    /// Drops the removed entries, and leaves room for more.
    #[inline(never)]
    fn rebuild(&self) -> Outcome<()> {
        if 2 * self.count() < self.capacity.get() && self.capacity.get() <= MAX_KEPT_CAPACITY {
            return self.compact();
        }
        let wanted = (self.count() * 3 / 2 + 3).next_power_of_two();
        let room = charge_allocation((self.count() + 1) * ENTRY_BYTES, wanted * ENTRY_BYTES)?
            / ENTRY_BYTES;
        let fresh = Self::unchecked(room);
        self.pairs().for_each(|(key, value)| fresh.append(key, value));
        self.take_over(&fresh);
        Ok(())
    }

    fn compact(&self) -> Outcome<()> {
        let (pairs, slots) = (self.pairs(), self.slots.get());
        charge_bytes(self.count() * ENTRY_BYTES + size_of_val(slots))?;
        slots.iter().for_each(|it| it.set(0));
        self.missed.set(NOTHING_MISSED);
        self.count.set(0);
        self.used.set(0);
        // Each entry is read before anything is written over it.
        pairs.for_each(|(key, value)| self.append(key, value));
        Ok(())
    }

    fn take_over(&self, other: &Self) {
        self.missed.set(NOTHING_MISSED);
        self.count.swap(&other.count);
        self.used.swap(&other.used);
        self.capacity.swap(&other.capacity);
        self.entries.swap(&other.entries);
        self.slots.swap(&other.slots);
    }

    #[inline(always)]
    pub fn remove(&self, key: &'static Text) -> Outcome<bool> {
        let Some(entry) = self.find(key) else { return Ok(false) };
        entry.set(VACANT);
        // The next search for it then fails sooner.
        key.last_entry.set(usize::MAX);
        self.count.set(self.count() - 1);
        if self.used.get() > MAX_ENTRIES_PER_KEY * self.count() + SPARE_ENTRIES {
            self.rebuild()?;
        }
        Ok(true)
    }

    pub fn clear(&self) {
        self.take_over(&Self::unchecked(0));
    }

    pub(super) fn evacuate(&self) -> &'static Self {
        if let Some(copy) = self.forwarded.get() {
            copy.header.shared.set(true);
        }
        let pairs = self.pairs().map(|(key, value)| (key.evacuate(), value.evacuate()));
        copy_once(&self.forwarded, || Self::trusted(self.count(), pairs))
    }
}

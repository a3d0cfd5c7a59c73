//! Lists. Compiled code reads, writes and appends their items in place.

use std::cell::Cell;
use std::mem::offset_of;

use wander_abi::{offset, tag};

use super::{Forwarding, Header, charge_allocation, copy_once, space};
use crate::meter::{Outcome, charge, charge_bytes};
use crate::value::{Object, Value};

const ITEM_BYTES: usize = size_of::<Value>();

#[derive(Clone)]
#[repr(C)]
pub struct List {
    forwarded: Forwarding<Self>,
    pub(super) header: Header,
    length: Cell<usize>,
    capacity: Cell<usize>,
    items: Cell<*mut Value>,
}

const _: () = assert!(
    offset_of!(List, header.shared) == offset::SHARED
        && offset_of!(List, length) == offset::LENGTH
        && offset_of!(List, capacity) == offset::CAPACITY
        && offset_of!(List, items) == offset::ITEMS
);

impl Object for List {
    const TAG: u32 = tag::LIST;
}

impl List {
    #[inline]
    fn unchecked(capacity: usize) -> &'static Self {
        space::place(Self {
            forwarded: Cell::new(None),
            header: Header::unshared(1),
            length: Cell::new(0),
            capacity: Cell::new(capacity),
            items: Cell::new(space::reserve(capacity)),
        })
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Outcome<&'static Self> {
        charge_allocation(capacity.saturating_mul(ITEM_BYTES), 0).map(|_| Self::unchecked(capacity))
    }

    /// A list of values that something else may still hold.
    pub fn of(items: impl IntoIterator<Item = Value>) -> Outcome<&'static Self> {
        let mut items = items.into_iter();
        let (least, most) = items.size_hint();
        let list = Self::with_capacity(most.unwrap_or(least))?;
        charge(list.capacity.get() / 4)?;
        items.try_for_each(|item| list.push(item.shared())).map(|()| list)
    }

    /// Builds a list without checks or charges, for data that is known to be within the limits.
    pub fn trusted(items: impl ExactSizeIterator<Item = Value>) -> &'static Self {
        let list = Self::unchecked(items.len());
        for item in items {
            list.header.depth.set(list.header.depth.get().max(item.depth().saturating_add(1)));
            list.append(item);
        }
        list
    }

    #[inline(always)]
    pub fn items(&self) -> &'static [Cell<Value>] {
        // SAFETY: the first `length` are written, and no other list has them.
        unsafe { std::slice::from_raw_parts(self.items.get().cast(), self.length.get()) }
    }

    #[inline]
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        self.items().iter().map(Cell::get)
    }

    /// Itself if it may be changed, else a copy.
    #[inline]
    pub fn owned(&'static self) -> Outcome<&'static Self> {
        if self.header.shared.get() { Self::of(self.values()) } else { Ok(self) }
    }

    /// Lends the items to code that only puts them in another order.
    pub fn reorder(&self, reorder: impl FnOnce(&mut [Value])) {
        // SAFETY: as in `items`, and the list is not read meanwhile.
        reorder(unsafe { std::slice::from_raw_parts_mut(self.items.get(), self.length.get()) });
    }

    #[inline(always)]
    fn append(&self, item: Value) {
        // SAFETY: callers make room first.
        unsafe { self.items.get().add(self.length.get()).write(item) };
        self.length.set(self.length.get() + 1);
    }

    #[inline]
    pub fn push(&self, item: Value) -> Outcome<()> {
        self.header.note_depth(item)?;
        if self.length.get() == self.capacity.get() {
            self.grow()?;
        }
        self.append(item);
        Ok(())
    }

    #[inline(never)]
    fn grow(&self) -> Outcome<()> {
        let length = self.length.get();
        let capacity = charge_allocation((length + 1) * ITEM_BYTES, (length * 2 + 4) * ITEM_BYTES)?
            / ITEM_BYTES;
        let items = space::reserve::<Value>(capacity);
        // SAFETY: the new room is fresh, and larger.
        unsafe { items.copy_from_nonoverlapping(self.items.get(), length) };
        self.items.set(items);
        self.capacity.set(capacity);
        Ok(())
    }

    pub fn insert(&self, index: usize, item: Value) -> Outcome<()> {
        charge_bytes(self.length.get() - index)?;
        self.push(item)?;
        self.reorder(|items| {
            items.copy_within(index..items.len() - 1, index + 1);
            items[index] = item;
        });
        Ok(())
    }

    /// Returns the changed list. A list that became deeper gets a new address, so that it is stored
    /// back and its containers update their depths.
    #[inline]
    pub fn set(&'static self, index: usize, item: Value) -> Outcome<&'static Self> {
        let list = self.owned()?;
        let is_deeper = list.header.note_depth(item)?;
        list.items()[index].set(item);
        Ok(if is_deeper { space::place(list.clone()) } else { list })
    }

    /// Moves whichever side is shorter, so that a queue costs no more than a stack.
    pub fn remove(&self, index: usize) -> Outcome {
        let (item, after) = (self.items()[index].get(), self.length.get() - index - 1);
        charge_bytes(index.min(after))?;
        if index < after {
            self.reorder(|items| items.copy_within(..index, 1));
            self.items.set(self.items.get().wrapping_add(1));
            self.capacity.set(self.capacity.get() - 1);
        } else if after > 0 {
            self.reorder(|items| items.copy_within(index + 1.., index));
        }
        self.length.set(self.length.get() - 1);
        Ok(item)
    }

    pub fn clear(&self) {
        self.length.set(0);
    }

    pub fn position(&self, sought: Value) -> Outcome<Option<usize>> {
        for (index, item) in self.values().enumerate() {
            charge(1)?;
            if item.equals(sought)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    pub(super) fn evacuate(&self) -> &'static Self {
        if let Some(copy) = self.forwarded.get() {
            copy.header.shared.set(true);
        }
        copy_once(&self.forwarded, || Self::trusted(self.values().map(Value::evacuate)))
    }
}

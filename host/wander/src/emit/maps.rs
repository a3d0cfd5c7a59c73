//! What compiled code can do to a map without searching it. `map` is the local with its address.

use wander_abi::{MAX_ENTRIES_PER_KEY, SPARE_ENTRIES, offset, tag};

use super::emitter::{Emitter, Label, Operand, at};
use crate::types::Types;

impl Emitter<'_> {
    /// Returns the scratch local with the address of a key's entry. A string caches the entry at
    /// which it was last found, and only that entry is checked.
    fn find_entry(&mut self, map: u32, key: Operand, slow: Label) -> u32 {
        let entry = self.scratch.index;
        self.check_tag(key, (Types::STRING, tag::TEXT), slow);
        self.address_of(key.local);
        self.code().i32_load(at(offset::LAST_ENTRY)).local_tee(entry);
        self.code().local_get(map).i32_load(at(offset::LENGTH)).i32_ge_u();
        self.branch_rarely_if(slow);
        self.code().local_get(entry);
        self.address_at(map, offset::ENTRY_SIZE);
        self.code().local_tee(entry).i32_load(at(offset::ENTRY_KEY));
        self.address_of(key.local);
        self.code().i32_ne();
        self.branch_rarely_if(slow);
        entry
    }

    /// Leaves the address of a key's value.
    pub fn value_address(&mut self, map: u32, key: Operand, slow: Label) {
        let entry = self.find_entry(map, key, slow);
        self.code().local_get(entry).i32_const(offset::ENTRY_VALUE as i32).i32_add();
    }

    fn add_to_field(&mut self, map: u32, field: usize, amount: i32) {
        self.code().local_get(map).local_get(map).i32_load(at(field));
        self.code().i32_const(amount).i32_add().i32_store(at(field));
    }

    /// Adds a key if it is the one that the runtime last missed, and there is room for it.
    pub fn add_missed_key(&mut self, map: u32, key: Operand, value: u32, slow: Label) {
        self.check_tag(key, (Types::STRING, tag::TEXT), slow);
        self.address_of(key.local);
        self.code().local_get(map).i32_load(at(offset::MISSED_KEY)).i32_ne();
        self.branch_rarely_if(slow);
        let index = self.check_room(map, slow);

        self.code().local_get(map).i32_load(at(offset::MISSED_SLOT));
        self.open_if(None);
        self.code().local_get(map).i32_load(at(offset::MISSED_SLOT));
        self.code().local_get(index).i32_const(1).i32_add().i32_store(at(0));
        self.close();
        self.code().local_get(map).i32_const(0).i32_store(at(offset::MISSED_KEY));
        self.address_of(key.local);
        self.code().local_get(index).i32_store(at(offset::LAST_ENTRY));
        self.add_to_field(map, offset::LENGTH, 1);
        self.add_to_field(map, offset::COUNT, 1);

        let entry = index;
        self.code().local_get(index);
        self.address_at(map, offset::ENTRY_SIZE);
        self.code().local_tee(entry);
        self.address_of(key.local);
        self.code().i32_store(at(offset::ENTRY_KEY)).local_get(entry);
        self.address_of(key.local);
        self.code().i32_load(at(offset::HASH)).i32_store(at(offset::ENTRY_HASH));
        self.code().local_get(entry).local_get(value).f64_store(at(offset::ENTRY_VALUE));
    }

    /// Removes a key, unless the runtime then has to drop the removed entries.
    pub fn remove_key(&mut self, map: u32, key: Operand, slow: Label) {
        let entry = self.find_entry(map, key, slow);
        let mut code = self.code();
        code.local_get(map).i32_load(at(offset::LENGTH));
        code.local_get(map).i32_load(at(offset::COUNT)).i32_const(1).i32_sub();
        code.i32_const(MAX_ENTRIES_PER_KEY as i32).i32_mul();
        code.i32_const(SPARE_ENTRIES as i32).i32_add().i32_gt_u();
        self.branch_rarely_if(slow);
        self.code().local_get(entry).i32_const(0).i32_store(at(offset::ENTRY_KEY));
        self.add_to_field(map, offset::COUNT, -1);
        // The next search for it then fails sooner.
        self.address_of(key.local);
        self.code().i32_const(-1).i32_store(at(offset::LAST_ENTRY));
    }
}

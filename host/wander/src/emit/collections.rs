//! The common cases of using a list, a map or a string, done in place. Each attempt leaves the
//! result, or jumps to its label without having changed anything.

use wander_abi::{bits, offset, tag};
use wasm_encoder::ValType::F64;

use super::control::{Emitter, Label, at};
use super::numbers::TWO_TO_THE_52;
use crate::types::Types;

const ITEM_SHIFT: i32 = size_of::<f64>().ilog2() as i32;

/// A working local, and what it is proven to hold.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub local: u32,
    pub types: Types,
}

/// How an item is found.
#[derive(Clone, Copy)]
enum Holder {
    List,
    Map,
}

#[derive(Clone, Copy)]
enum Attempt {
    Read(Holder),
    /// In order to change it, which needs a holder that is not shared.
    ReadOwn(Holder),
    Write(Holder),
    /// As `get`, whose result is a copy.
    Get,
    Push,
    Length,
    Own,
}

impl Emitter<'_> {
    fn tag_of(&mut self, local: u32) {
        self.code().local_get(local).i64_reinterpret_f64().i64_const(32).i64_shr_u().i32_wrap_i64();
    }

    fn address_of(&mut self, local: u32) {
        self.code().local_get(local).i64_reinterpret_f64().i32_wrap_i64();
    }

    fn is_collection(&mut self, local: u32) {
        self.tag_of(local);
        self.code().i32_const(tag::LIST as i32).i32_ge_u();
    }

    /// Marks the value on the stack, if it is a list or a map.
    pub fn share(&mut self) {
        let [value] = self.take();
        self.is_collection(value);
        self.open_if(None);
        self.address_of(value);
        self.code().i32_const(1).i32_store8(at(offset::SHARED));
        self.close();
        self.code().local_get(value);
    }

    fn unless_is(&mut self, operand: Operand, (types, tag): (Types, u32), slow: Label) {
        if operand.types != types {
            self.tag_of(operand.local);
            self.code().i32_const(tag as i32).i32_ne();
            self.give_up_if(slow);
        }
    }

    /// Leaves the holder's address in a working local, and returns that.
    fn unless_holder(&mut self, operand: Operand, kind: Holder, slow: Label) -> u32 {
        let wanted = match kind {
            Holder::List => (Types::LIST, tag::LIST),
            Holder::Map => (Types::MAP, tag::MAP),
        };
        self.unless_is(operand, wanted, slow);
        self.address_of(operand.local);
        let address = self.scratch.address;
        self.code().local_set(address);
        address
    }

    /// A list or a map that goes in can make its holder deeper, which the runtime keeps count of.
    fn unless_flat(&mut self, operand: Operand, slow: Label) {
        if operand.types.intersects(Types::COLLECTION) {
            self.is_collection(operand.local);
            self.give_up_if(slow);
        }
    }

    /// Leaves the address of what the second operand names in the first.
    fn locate(&mut self, operands: &[Operand], kind: Holder, will_change: bool, slow: Label) {
        let holder = self.unless_holder(operands[0], kind, slow);
        if will_change {
            self.code().local_get(holder).i32_load8_u(at(offset::SHARED));
            self.give_up_if(slow);
        }
        match kind {
            Holder::List => self.item_address(holder, operands[1].local, slow),
            Holder::Map => self.value_address(holder, operands[1], slow),
        }
    }

    /// Adding 2^52 puts a whole number in the low bits. Anything else, negative or no number at
    /// all, then fails one of the two tests.
    fn item_address(&mut self, list: u32, index: u32, slow: Label) {
        let shifted = self.scratch.values[3];
        self.code().local_get(index).f64_const(TWO_TO_THE_52.into()).f64_add().local_tee(shifted);
        self.code().i64_reinterpret_f64().i64_const(TWO_TO_THE_52.to_bits() as i64).i64_sub();
        self.code().local_get(list).i64_load32_u(at(offset::LENGTH)).i64_ge_u();
        self.give_up_if(slow);
        self.code()
            .local_get(shifted)
            .f64_const(TWO_TO_THE_52.into())
            .f64_sub()
            .local_get(index)
            .f64_ne();
        self.give_up_if(slow);
        self.address_of(shifted);
        self.code()
            .i32_const(ITEM_SHIFT)
            .i32_shl()
            .local_get(list)
            .i32_load(at(offset::ITEMS))
            .i32_add();
    }

    /// A string remembers at which entry it was last found, and is looked for there alone.
    fn value_address(&mut self, map: u32, key: Operand, slow: Label) {
        let entry = self.scratch.index;
        self.unless_is(key, (Types::STRING, tag::TEXT), slow);
        self.address_of(key.local);
        self.code()
            .i32_load(at(offset::LAST_ENTRY))
            .local_tee(entry)
            .local_get(map)
            .i32_load(at(offset::LENGTH))
            .i32_ge_u();
        self.give_up_if(slow);
        self.code().local_get(entry).i32_const(offset::ENTRY_SIZE.ilog2() as i32).i32_shl();
        self.code()
            .local_get(map)
            .i32_load(at(offset::ITEMS))
            .i32_add()
            .local_tee(entry)
            .i32_load(at(offset::ENTRY_KEY));
        self.address_of(key.local);
        self.code().i32_ne();
        self.give_up_if(slow);
        self.code().local_get(entry).i32_const(offset::ENTRY_VALUE as i32).i32_add();
    }

    /// Leaves an `i32`. Strings are settled here if they are one, or if their hashes differ.
    pub fn are_equal_texts(&mut self, pair: [Operand; 2], slow: Label) {
        let (is_same, hash) = (self.scratch.address, self.scratch.index);
        pair.into_iter().for_each(|it| self.unless_is(it, (Types::STRING, tag::TEXT), slow));
        pair.into_iter().for_each(|it| self.address_of(it.local));
        self.code().i32_eq().local_set(is_same);
        self.address_of(pair[0].local);
        self.code().i32_load(at(offset::HASH)).local_tee(hash).i32_eqz().local_get(hash);
        self.address_of(pair[1].local);
        self.code()
            .i32_load(at(offset::HASH))
            .local_tee(hash)
            .i32_eq()
            .i32_or()
            .local_get(hash)
            .i32_eqz()
            .i32_or();
        self.code().local_get(is_same).i32_gt_u();
        self.give_up_if(slow);
        self.code().local_get(is_same);
    }

    /// Says whether the builtin, whose arguments are on the stack, was done in place.
    pub fn collection_builtin(&mut self, symbol: &'static str, types: &[Types]) -> bool {
        use Attempt::{Read, ReadOwn, Write};
        use Holder::{List, Map};
        let has = |index: usize, wanted| types.get(index).is_some_and(|it| it.contains(wanted));
        let candidates: &[Attempt] = match symbol {
            "do_index" => &[Read(List), Read(Map)],
            "do_index_to_change" => &[ReadOwn(List), ReadOwn(Map)],
            "do_set_index" => &[Write(List), Write(Map)],
            "do_member" => &[Read(Map)],
            "do_member_to_change" => &[ReadOwn(Map)],
            "do_set_member" => &[Write(Map)],
            "method_get" if types.len() == 3 => &[Attempt::Get],
            "method_push" => &[Attempt::Push],
            "do_length" => &[Attempt::Length],
            "do_own" => &[Attempt::Own],
            _ => &[],
        };
        let may_work = |attempt: &&Attempt| match attempt {
            Read(List) | ReadOwn(List) | Write(List) => {
                has(0, Types::LIST) && has(1, Types::NUMBER)
            }
            Read(Map) | ReadOwn(Map) | Write(Map) | Attempt::Get => {
                has(0, Types::MAP) && has(1, Types::STRING)
            }
            Attempt::Push | Attempt::Length => has(0, Types::LIST),
            Attempt::Own => true,
        };
        let attempts: Vec<_> = candidates.iter().filter(may_work).collect();
        if attempts.is_empty() || !self.is_hot() {
            return false;
        }
        let locals = self.scratch.values[..types.len()].to_vec();
        locals.iter().rev().for_each(|local| _ = self.code().local_set(*local));
        let operands: Vec<_> =
            locals.iter().zip(types).map(|(&local, &types)| Operand { local, types }).collect();
        let done = self.open_block(Some(F64));
        for attempt in attempts {
            let next = self.open_block(None);
            self.attempt(*attempt, &operands, next);
            self.jump(done);
            self.close();
        }
        self.call_with(symbol, &locals);
        self.close();
        true
    }

    fn attempt(&mut self, attempt: Attempt, operands: &[Operand], slow: Label) {
        let first = operands[0];
        match attempt {
            Attempt::Read(kind) | Attempt::ReadOwn(kind) => {
                self.locate(operands, kind, matches!(attempt, Attempt::ReadOwn(_)), slow);
                self.code().f64_load(at(0));
            }
            Attempt::Write(kind) => {
                self.unless_flat(operands[2], slow);
                self.locate(operands, kind, true, slow);
                self.code().local_get(operands[2].local).f64_store(at(0)).local_get(first.local);
            }
            Attempt::Get => {
                self.attempt(Attempt::Read(Holder::Map), operands, slow);
                self.share();
            }
            Attempt::Push => self.push(first, operands[1], slow),
            Attempt::Length => {
                let list = self.unless_holder(first, Holder::List, slow);
                self.code().local_get(list).i32_load(at(offset::LENGTH)).f64_convert_i32_s();
            }
            Attempt::Own => {
                self.is_collection(first.local);
                self.open_if(None);
                self.address_of(first.local);
                self.code().i32_load8_u(at(offset::SHARED));
                self.give_up_if(slow);
                self.close();
                self.code().local_get(first.local);
            }
        }
    }

    fn push(&mut self, holder: Operand, item: Operand, slow: Label) {
        let (list, length) = (self.unless_holder(holder, Holder::List, slow), self.scratch.index);
        self.unless_flat(item, slow);
        self.code()
            .local_get(list)
            .i32_load(at(offset::LENGTH))
            .local_tee(length)
            .local_get(list)
            .i32_load(at(offset::CAPACITY))
            .i32_eq();
        self.give_up_if(slow);
        let mut code = self.code();
        code.local_get(length)
            .i32_const(ITEM_SHIFT)
            .i32_shl()
            .local_get(list)
            .i32_load(at(offset::ITEMS))
            .i32_add();
        code.local_get(item.local).f64_store(at(0));
        code.local_get(list).local_get(length).i32_const(1).i32_add().i32_store(at(offset::LENGTH));
        self.constant(bits::NONE);
    }
}

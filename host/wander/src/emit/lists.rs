//! The common cases of reading, writing and appending a list's items, done in place.

use wander_abi::{bits, offset, tag};
use wasm_encoder::ValType::F64;

use super::control::{Emitter, Label, at};
use super::numbers::TWO_TO_THE_52;
use crate::types::Types;

const ITEM_SHIFT: i32 = size_of::<f64>().ilog2() as i32;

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

    /// Leaves the list's address in a working local, and returns that.
    fn unless_list(&mut self, local: u32, types: Types, slow: Label) -> u32 {
        if types != Types::LIST {
            self.tag_of(local);
            self.code().i32_const(tag::LIST as i32).i32_ne();
            self.jump_if(slow);
        }
        let list = self.scratch.address;
        self.address_of(local);
        self.code().local_set(list);
        list
    }

    fn unless_unshared(&mut self, list: u32, slow: Label) {
        self.code().local_get(list).i32_load8_u(at(offset::SHARED));
        self.jump_if(slow);
    }

    /// A list or a map that goes in can make its holder deeper, which the runtime keeps count of.
    fn unless_flat(&mut self, local: u32, types: Types, slow: Label) {
        if types.intersects(Types::COLLECTION) {
            self.is_collection(local);
            self.jump_if(slow);
        }
    }

    /// Leaves the item's address. Adding 2^52 puts a whole number in the low bits, and anything
    /// else, negative or no number at all, then fails one of the two tests.
    fn item_address(&mut self, list: u32, index: u32, slow: Label) {
        let shifted = self.scratch.values[3];
        self.code().local_get(index).f64_const(TWO_TO_THE_52.into()).f64_add().local_tee(shifted);
        self.code().i64_reinterpret_f64().i64_const(TWO_TO_THE_52.to_bits() as i64).i64_sub();
        self.code().local_get(list).i64_load32_u(at(offset::LENGTH)).i64_ge_u();
        self.jump_if(slow);
        self.code()
            .local_get(shifted)
            .f64_const(TWO_TO_THE_52.into())
            .f64_sub()
            .local_get(index)
            .f64_ne();
        self.jump_if(slow);
        self.address_of(shifted);
        self.code()
            .i32_const(ITEM_SHIFT)
            .i32_shl()
            .local_get(list)
            .i32_load(at(offset::ITEMS))
            .i32_add();
    }

    /// Says whether the builtin, whose arguments are on the stack, was done in place.
    pub fn list_builtin(&mut self, symbol: &'static str, types: &[Types]) -> bool {
        let has = |index: usize, wanted| types.get(index).is_some_and(|it| it.contains(wanted));
        match symbol {
            _ if !self.is_hot() => return false,
            "do_own" => self.own(),
            _ if !has(0, Types::LIST) => return false,
            "do_index" | "do_index_to_change" if has(1, Types::NUMBER) => self.index(symbol, types),
            "do_set_index" if has(1, Types::NUMBER) => self.set_index(types),
            "method_push" => self.push(types),
            "do_length" => self.length(types),
            _ => return false,
        }
        true
    }

    fn own(&mut self) {
        let [value] = self.take();
        let fast = |it: &mut Self, slow| {
            it.is_collection(value);
            it.open_if(None);
            it.address_of(value);
            it.code().i32_load8_u(at(offset::SHARED));
            it.jump_if(slow);
            it.close();
            it.code().local_get(value);
        };
        self.either(Some(F64), fast, |it| it.call_with("do_own", &[value]));
    }

    fn index(&mut self, symbol: &'static str, types: &[Types]) {
        let [holder, index] = self.take();
        let fast = |it: &mut Self, slow| {
            let list = it.unless_list(holder, types[0], slow);
            (symbol == "do_index_to_change").then(|| it.unless_unshared(list, slow));
            it.item_address(list, index, slow);
            it.code().f64_load(at(0));
        };
        self.either(Some(F64), fast, |it| it.call_with(symbol, &[holder, index]));
    }

    fn set_index(&mut self, types: &[Types]) {
        let [holder, index, item] = self.take();
        let fast = |it: &mut Self, slow| {
            let list = it.unless_list(holder, types[0], slow);
            it.unless_unshared(list, slow);
            it.unless_flat(item, types[2], slow);
            it.item_address(list, index, slow);
            it.code().local_get(item).f64_store(at(0)).local_get(holder);
        };
        self.either(Some(F64), fast, |it| it.call_with("do_set_index", &[holder, index, item]));
    }

    fn push(&mut self, types: &[Types]) {
        let ([holder, item], length) = (self.take(), self.scratch.index);
        let fast = |it: &mut Self, slow| {
            let list = it.unless_list(holder, types[0], slow);
            it.unless_flat(item, types[1], slow);
            it.code()
                .local_get(list)
                .i32_load(at(offset::LENGTH))
                .local_tee(length)
                .local_get(list)
                .i32_load(at(offset::CAPACITY))
                .i32_eq();
            it.jump_if(slow);
            let mut code = it.code();
            code.local_get(length)
                .i32_const(ITEM_SHIFT)
                .i32_shl()
                .local_get(list)
                .i32_load(at(offset::ITEMS))
                .i32_add();
            code.local_get(item).f64_store(at(0));
            code.local_get(list)
                .local_get(length)
                .i32_const(1)
                .i32_add()
                .i32_store(at(offset::LENGTH));
            it.constant(bits::NONE);
        };
        self.either(Some(F64), fast, |it| it.call_with("method_push", &[holder, item]));
    }

    fn length(&mut self, types: &[Types]) {
        let [holder, name] = self.take();
        let fast = |it: &mut Self, slow| {
            let list = it.unless_list(holder, types[0], slow);
            it.code().local_get(list).i32_load(at(offset::LENGTH)).f64_convert_i32_s();
        };
        self.either(Some(F64), fast, |it| it.call_with("do_length", &[holder, name]));
    }
}

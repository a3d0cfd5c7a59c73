//! Inline fast paths for lists, maps, strings and vectors. Each one either leaves its result on the stack,
//! or jumps to its label without having changed anything.

use wander_abi::{Constant, bits, offset, tag};
use wasm_encoder::ValType::F64;

use super::emitter::{Emitter, Label, Operand, at};
use super::numbers::TWO_TO_THE_52;
use crate::ir::Op;
use crate::types::Types;

const ITEM_SIZE: usize = size_of::<f64>();

/// What is known of a builtin's second argument, which selects a part of the first.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    /// An index that [`Emitter::whole_index`] gives.
    Whole,
    /// The name of a vector's part.
    Lane(usize),
    Other,
}

/// The kind of collection that an item is looked up in.
#[derive(Clone, Copy)]
enum Container {
    /// With whether the index is a whole number, and is in its scratch local.
    List(bool),
    Map,
}

#[derive(Clone, Copy)]
enum FastPath {
    Read(Container),
    /// Reads an item that will be changed, so the container must not be shared.
    ReadOwn(Container),
    Write(Container),
    /// As `get`, whose result is a copy.
    Get,
    /// Writes a key that a map has just been found to lack.
    Add,
    Remove,
    Push,
    Length,
    Lane(usize),
    Own,
}

impl Emitter<'_> {
    fn tag_of(&mut self, local: u32) {
        self.code().local_get(local).i64_reinterpret_f64().i64_const(32).i64_shr_u().i32_wrap_i64();
    }

    pub fn address_of(&mut self, local: u32) {
        self.code().local_get(local).i64_reinterpret_f64().i32_wrap_i64();
    }

    fn is_collection(&mut self, local: u32) {
        self.tag_of(local);
        self.code().i32_const(tag::LIST as i32).i32_ge_u();
    }

    /// Marks the value on the stack as shared, if it is a list or a map.
    pub fn share(&mut self) {
        let [value] = self.pop_to_locals();
        self.is_collection(value);
        self.open_if(None);
        self.address_of(value);
        self.code().i32_const(1).i32_store8(at(offset::SHARED));
        self.close();
        self.code().local_get(value);
    }

    pub fn check_tag(&mut self, operand: Operand, (types, tag): (Types, u32), slow: Label) {
        if operand.types != types {
            self.tag_of(operand.local);
            self.code().i32_const(tag as i32).i32_ne();
            self.branch_rarely_if(slow);
        }
    }

    /// Jumps to `slow` unless the operand is this kind of container. Returns the scratch local that
    /// holds its address.
    fn check_container(&mut self, operand: Operand, kind: Container, slow: Label) -> u32 {
        let wanted = match kind {
            Container::List(_) => (Types::LIST, tag::LIST),
            Container::Map => (Types::MAP, tag::MAP),
        };
        self.check_tag(operand, wanted, slow);
        self.address_of(operand.local);
        let address = self.scratch.address;
        self.code().local_set(address);
        address
    }

    /// Jumps to `slow` if the operand is a list or a map. Storing one can deepen the container, and
    /// only the runtime tracks depth.
    fn check_not_collection(&mut self, operand: Operand, slow: Label) {
        if operand.types.intersects(Types::COLLECTION) {
            self.is_collection(operand.local);
            self.branch_rarely_if(slow);
        }
    }

    /// Jumps to `slow` if the container whose address is on the stack is shared.
    fn check_unshared(&mut self, slow: Label) {
        self.code().i32_load8_u(at(offset::SHARED));
        self.branch_rarely_if(slow);
    }

    /// Jumps to `slow` if the container is full. Returns the scratch local that holds its length.
    pub fn check_room(&mut self, container: u32, slow: Label) -> u32 {
        let length = self.scratch.index;
        self.code().local_get(container).i32_load(at(offset::LENGTH)).local_tee(length);
        self.code().local_get(container).i32_load(at(offset::CAPACITY)).i32_eq();
        self.branch_rarely_if(slow);
        length
    }

    /// Leaves the address of the item that the second operand selects in the first.
    fn locate(&mut self, operands: &[Operand], kind: Container, will_change: bool, slow: Label) {
        let container = self.check_container(operands[0], kind, slow);
        if will_change {
            self.code().local_get(container);
            self.check_unshared(slow);
        }
        match kind {
            Container::List(true) => self.whole_item_address(container, slow),
            Container::List(false) => self.item_address(container, operands[1].local, slow),
            Container::Map => self.value_address(container, operands[1], slow),
        }
    }

    pub fn key_of(&self, symbol: &str, arguments: &[Op]) -> Key {
        match (symbol, arguments) {
            // The scratch local has to last, so no other expression may follow.
            (
                "do_index" | "do_index_to_change" | "do_set_index",
                [_, index] | [_, index, Op::Local(_)],
            ) if self.is_whole(index) => Key::Whole,
            ("do_member", [_, Op::Constant(name, _)]) => {
                let name = &self.program.manifest.constants[*name as usize];
                let is_it = |lane: &&str| matches!(name, Constant::Text(it) if it == lane);
                ["x", "y", "z"].iter().position(is_it).map_or(Key::Other, Key::Lane)
            }
            _ => Key::Other,
        }
    }

    /// Leaves an index as a float for the runtime, and keeps it as an integer for the fast path.
    pub fn whole_index(&mut self, index: &Op) -> Types {
        let local = self.scratch.whole_index;
        self.integer(index);
        self.code().local_tee(local).f64_convert_i64_s();
        Types::NUMBER
    }

    fn whole_item_address(&mut self, list: u32, slow: Label) {
        let index = self.scratch.whole_index;
        self.code().local_get(index).local_get(list).i64_load32_u(at(offset::LENGTH)).i64_ge_u();
        self.branch_rarely_if(slow);
        self.code().local_get(index).i32_wrap_i64();
        self.address_at(list, ITEM_SIZE);
    }

    /// Turns the position on the stack into the address of the item or entry there.
    pub fn address_at(&mut self, container: u32, size: usize) {
        self.code().i32_const(size.ilog2() as i32).i32_shl();
        self.code().local_get(container).i32_load(at(offset::ITEMS)).i32_add();
    }

    /// Leaves a list item's address. Adding 2^52 moves an integer into the low bits. A negative,
    /// fractional or non-numeric index then fails one of the two tests.
    fn item_address(&mut self, list: u32, index: u32, slow: Label) {
        let shifted = self.scratch.values[3];
        self.code().local_get(index).f64_const(TWO_TO_THE_52.into()).f64_add().local_tee(shifted);
        self.code().i64_reinterpret_f64().i64_const(TWO_TO_THE_52.to_bits() as i64).i64_sub();
        self.code().local_get(list).i64_load32_u(at(offset::LENGTH)).i64_ge_u();
        self.branch_rarely_if(slow);
        self.code()
            .local_get(shifted)
            .f64_const(TWO_TO_THE_52.into())
            .f64_sub()
            .local_get(index)
            .f64_ne();
        self.branch_rarely_if(slow);
        self.address_of(shifted);
        self.address_at(list, ITEM_SIZE);
    }

    /// Leaves a true `i32` if the map has the key where that was last found.
    pub fn has_key(&mut self, [key, map]: [Operand; 2], slow: Label) {
        self.locate(&[map, key], Container::Map, false, slow);
        self.code().drop().i32_const(1);
    }

    /// Leaves an `i32`. The result is known inline if both are the same string object or their
    /// hashes differ.
    pub fn are_equal_texts(&mut self, pair: [Operand; 2], slow: Label) {
        let (is_same, hash) = (self.scratch.address, self.scratch.index);
        pair.into_iter().for_each(|it| self.check_tag(it, (Types::STRING, tag::TEXT), slow));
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
        self.branch_rarely_if(slow);
        self.code().local_get(is_same);
    }

    /// Emits an inline version of the builtin, whose arguments are on the stack. Returns false if
    /// there is none.
    pub fn collection_builtin(&mut self, symbol: &'static str, types: &[Types], key: Key) -> bool {
        use Container::{List, Map};
        use FastPath::{Read, ReadOwn, Write};
        let has = |index: usize, wanted| types.get(index).is_some_and(|it| it.contains(wanted));
        let list = List(key == Key::Whole);
        let candidates: &[FastPath] = match symbol {
            "do_index" => &[Read(list), Read(Map)],
            "do_index_to_change" => &[ReadOwn(list), ReadOwn(Map)],
            "do_set_index" => &[Write(list), Write(Map), FastPath::Add],
            "do_member" if let Key::Lane(lane) = key => &[FastPath::Lane(lane), Read(Map)],
            "do_member" => &[Read(Map)],
            "do_member_to_change" => &[ReadOwn(Map)],
            "do_set_member" | "do_with_entry" => &[Write(Map)],
            "method_get" if types.len() == 3 => &[FastPath::Get],
            "method_remove" => &[FastPath::Remove],
            "method_push" => &[FastPath::Push],
            "do_length" => &[FastPath::Length],
            "do_own" => &[FastPath::Own],
            _ => &[],
        };
        let may_work = |fast_path: &&FastPath| match fast_path {
            Read(List(_)) | ReadOwn(List(_)) | Write(List(_)) => {
                has(0, Types::LIST) && has(1, Types::NUMBER)
            }
            Read(Map)
            | ReadOwn(Map)
            | Write(Map)
            | FastPath::Get
            | FastPath::Add
            | FastPath::Remove => has(0, Types::MAP) && has(1, Types::STRING),
            FastPath::Push | FastPath::Length => has(0, Types::LIST),
            FastPath::Lane(_) => has(0, Types::VECTOR),
            FastPath::Own => true,
        };
        let fast_paths: Vec<_> = candidates.iter().filter(may_work).collect();
        if fast_paths.is_empty() || !self.is_hot() {
            return false;
        }
        let locals = self.scratch.values[..types.len()].to_vec();
        locals.iter().rev().for_each(|local| _ = self.code().local_set(*local));
        let operands: Vec<_> =
            locals.iter().zip(types).map(|(&local, &types)| Operand { local, types }).collect();
        let done = self.open_block(Some(F64));
        for fast_path in fast_paths {
            let next = self.open_block(None);
            self.fast_path(*fast_path, &operands, next);
            self.jump(done);
            self.close();
        }
        self.call_with(symbol, &locals);
        self.close();
        true
    }

    fn fast_path(&mut self, fast_path: FastPath, operands: &[Operand], slow: Label) {
        let first = operands[0];
        match fast_path {
            FastPath::Read(kind) | FastPath::ReadOwn(kind) => {
                self.locate(operands, kind, matches!(fast_path, FastPath::ReadOwn(_)), slow);
                self.code().f64_load(at(0));
            }
            FastPath::Write(kind) => {
                self.check_not_collection(operands[2], slow);
                self.locate(operands, kind, true, slow);
                self.code().local_get(operands[2].local).f64_store(at(0)).local_get(first.local);
            }
            FastPath::Get => {
                self.fast_path(FastPath::Read(Container::Map), operands, slow);
                self.share();
            }
            FastPath::Add => {
                self.check_not_collection(operands[2], slow);
                let map = self.check_container(first, Container::Map, slow);
                self.code().local_get(map);
                self.check_unshared(slow);
                self.add_missed_key(map, operands[1], operands[2].local, slow);
                self.code().local_get(first.local);
            }
            FastPath::Remove => {
                let map = self.check_container(first, Container::Map, slow);
                self.remove_key(map, operands[1], slow);
                self.constant(bits::TRUE);
            }
            FastPath::Push => self.push(first, operands[1], slow),
            FastPath::Length => {
                let list = self.check_container(first, Container::List(false), slow);
                self.code().local_get(list).i32_load(at(offset::LENGTH)).f64_convert_i32_s();
            }
            FastPath::Lane(lane) => {
                let result = self.scratch.values[3];
                self.check_tag(first, (Types::VECTOR, tag::VECTOR), slow);
                self.address_of(first.local);
                self.code().f32_load(at(offset::LANES + lane * size_of::<f32>()));
                self.code().f64_promote_f32().local_set(result);
                // A NaN could be mistaken for another type.
                self.check_number(result, slow);
                self.code().local_get(result);
            }
            FastPath::Own => {
                self.is_collection(first.local);
                self.open_if(None);
                self.address_of(first.local);
                self.check_unshared(slow);
                self.close();
                self.code().local_get(first.local);
            }
        }
    }

    fn push(&mut self, container: Operand, item: Operand, slow: Label) {
        let list = self.check_container(container, Container::List(false), slow);
        self.check_not_collection(item, slow);
        let length = self.check_room(list, slow);
        self.code().local_get(length);
        self.address_at(list, ITEM_SIZE);
        let mut code = self.code();
        code.local_get(item.local).f64_store(at(0));
        code.local_get(list).local_get(length).i32_const(1).i32_add().i32_store(at(offset::LENGTH));
        self.constant(bits::NONE);
    }
}

//! The code of one function as it is written: its locals, its blocks, its calls and its halts.

use wander_abi::{MAX_CALL_DEPTH, Place, bits, offset};
use wasm_encoder::ValType::{self, F64, I32, I64};
use wasm_encoder::{BlockType, BranchHint, InstructionSink, MemArg};

use super::{Imports, REGISTERS};
use crate::ir::{Function, Local, Program, has_a_loop};
use crate::types::Types;

/// Fast paths make code longer. Past this size no more are emitted, to keep compiling fast.
const MAX_INLINED_BYTES: usize = 48 << 10;

/// A block's place in the nest of open blocks, from the outside.
#[derive(Clone, Copy)]
pub(super) struct Label(u32);

/// Scratch locals. No other expression is evaluated while they are in use.
pub(super) struct Scratch {
    /// An operation's arguments, and then its result.
    pub values: [u32; 4],
    pub address: u32,
    pub index: u32,
    /// A list's index, as an `i64`.
    pub whole_index: u32,
    pub resume: u32,
    /// What a tick has cost so far.
    pub tick_steps: u32,
}

/// A copy of a register, which a function reads once as it starts, if it has a use for it.
#[derive(Clone, Copy)]
pub(super) enum Copied {
    Constants,
    Vars,
    /// Only a function with a loop has it, and writes it back before other code runs.
    Steps,
}

const COPIED_OFFSETS: [usize; 3] = [offset::CONSTANTS, offset::VARS, offset::STEPS];

pub(super) struct Emitter<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    pub first_function: u32,
    pub scratch: Scratch,
    imports: &'a mut Imports,
    bytes: Vec<u8>,
    /// The offsets in `bytes` of branches that have a likely way, each with whether that is to jump.
    hints: Vec<(usize, bool)>,
    /// The code being emitted is the slow path of one operation.
    pub is_seldom_run: bool,
    /// The code being emitted follows a try at the same arithmetic as plain numbers.
    pub is_second_try: bool,
    pub place: Place,
    open_blocks: u32,
    /// Where to jump in order to halt, with the source position on the stack.
    pub halt: Label,
    /// Where a handler that is part of a tick goes when it returns.
    pub end: Option<Label>,
    /// Where `break` and `continue` go.
    pub loops: Vec<(Label, Label)>,
    pub waits_passed: u32,
    first_copy: u32,
    uses_copy: [bool; COPIED_OFFSETS.len()],
    /// Each slot has an `i64` local too, from this one on.
    first_integer: u32,
}

pub(super) type Emitted = (wasm_encoder::Function, Vec<BranchHint>);

pub(super) fn slots_of(function: &Function) -> u32 {
    function.locals.iter().map(|it| it.slot + 1).max().unwrap_or(0)
}

/// Declares the locals that `function` needs with this many slots, round what `body` emits.
pub(super) fn emit_with<'a>(
    (program, first_function): (&'a Program, u32),
    (function, slots): (&'a Function, u32),
    imports: &'a mut Imports,
    body: impl FnOnce(&mut Emitter<'a>),
) -> Emitted {
    let parameters = function.parameters.unwrap_or(0);
    let first = slots + u32::from(function.parameters.is_some());
    let integers = 8 + COPIED_OFFSETS.len() as u32;
    let scratch = Scratch {
        values: [first, first + 1, first + 2, first + 3],
        address: first + 4,
        index: first + 5,
        resume: first + 6,
        tick_steps: first + 7,
        whole_index: first + integers,
    };
    let mut emitter = Emitter {
        program,
        function,
        first_function,
        scratch,
        imports,
        bytes: Vec::new(),
        hints: Vec::new(),
        is_seldom_run: false,
        is_second_try: false,
        place: function.place,
        open_blocks: 0,
        halt: Label(0),
        end: None,
        loops: Vec::new(),
        waits_passed: 0,
        first_copy: first + 8,
        uses_copy: [false, false, has_a_loop(&function.body)],
        first_integer: first + integers + 1,
    };
    body(&mut emitter);
    emitter.code().end();
    let mut encoded = wasm_encoder::Function::new([
        (slots - parameters + 4, F64),
        (integers - 4, I32),
        (1 + slots, I64),
    ]);
    let copies = (emitter.first_copy..).zip(COPIED_OFFSETS).zip(emitter.uses_copy);
    for ((local, offset), _) in copies.filter(|(_, is_used)| *is_used) {
        encoded.instructions().i32_const(REGISTERS).i32_load(at(offset)).local_set(local);
    }
    let hint = |&(at, jumps): &(usize, bool)| BranchHint {
        branch_func_offset: (encoded.byte_len() + at) as u32,
        branch_hint_value: jumps.into(),
    };
    let hints = emitter.hints.iter().map(hint).collect();
    encoded.raw(emitter.bytes);
    (encoded, hints)
}

pub(super) fn at(offset: usize) -> MemArg {
    MemArg { offset: offset as u64, align: 0, memory_index: 0 }
}

impl Emitter<'_> {
    pub fn code(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    pub fn call(&mut self, symbol: &'static str) {
        let index = self.imports.index(symbol);
        self.call_function(index);
    }

    pub fn call_function(&mut self, index: u32) {
        self.write_back_steps();
        self.code().call(index);
        if let Some(steps) = self.copy_of_steps() {
            self.code().i32_const(REGISTERS).i32_load(at(offset::STEPS)).local_set(steps);
        }
    }

    /// The local that holds a register's copy.
    pub fn copy_of(&mut self, register: Copied) -> u32 {
        self.uses_copy[register as usize] = true;
        self.first_copy + register as u32
    }

    pub fn copy_of_steps(&mut self) -> Option<u32> {
        self.uses_copy[Copied::Steps as usize].then(|| self.copy_of(Copied::Steps))
    }

    pub fn write_back_steps(&mut self) {
        if let Some(steps) = self.copy_of_steps() {
            self.code().i32_const(REGISTERS).local_get(steps).i32_store(at(offset::STEPS));
        }
    }

    pub fn constant(&mut self, bits: u64) {
        self.code().f64_const(wasm_encoder::Ieee64::new(bits));
    }

    /// Whether this code may run many times a tick, which makes fast paths worthwhile.
    pub fn is_hot(&self) -> bool {
        let Function { parameters, runs_every_tick, .. } = self.function;
        self.may_inline() && (*runs_every_tick || parameters.is_some() || !self.loops.is_empty())
    }

    pub fn may_inline(&self) -> bool {
        self.bytes.len() < MAX_INLINED_BYTES
    }

    /// The WebAssembly local that stores one of the function's own. It is an `i64` for a whole number.
    pub fn storage_of(&self, local: u32) -> u32 {
        let Local { slot, range, .. } = self.function.locals[local as usize];
        match range {
            Some(_) => self.first_integer + slot,
            // The remaining call depth takes up one local after a `fn`'s parameters.
            None => slot + u32::from(self.function.parameters.is_some_and(|count| slot >= count)),
        }
    }

    /// Leaves how many calls may be nested in one that this function makes.
    pub fn calls_left(&mut self) {
        match self.function.parameters {
            Some(own) => self.code().local_get(own).i32_const(1).i32_sub(),
            None => self.code().i32_const(MAX_CALL_DEPTH),
        };
    }

    pub fn open_block(&mut self, result: Option<ValType>) -> Label {
        self.code().block(result.map_or(BlockType::Empty, BlockType::Result));
        self.opened()
    }

    pub fn open_if(&mut self, result: Option<ValType>) -> Label {
        self.code().if_(result.map_or(BlockType::Empty, BlockType::Result));
        self.opened()
    }

    pub fn open_loop(&mut self) -> Label {
        self.code().loop_(BlockType::Empty);
        self.opened()
    }

    /// An `if` whose block is seldom run.
    pub fn open_rare_if(&mut self) -> Label {
        self.hints.push((self.bytes.len(), false));
        self.open_if(None)
    }

    fn opened(&mut self) -> Label {
        self.open_blocks += 1;
        Label(self.open_blocks)
    }

    pub fn close(&mut self) {
        self.open_blocks -= 1;
        self.code().end();
    }

    pub fn jump(&mut self, label: Label) {
        let depth = self.open_blocks - label.0;
        self.code().br(depth);
    }

    /// A jump that is seldom taken, to code that can be kept out of the way.
    pub fn branch_rarely_if(&mut self, label: Label) {
        self.hints.push((self.bytes.len(), false));
        self.jump_if(label);
    }

    pub fn jump_if(&mut self, label: Label) {
        let depth = self.open_blocks - label.0;
        self.code().br_if(depth);
    }

    /// Halts the run if `test` leaves a true `i32`.
    pub fn halt_if(&mut self, test: impl FnOnce(&mut Self)) {
        let place = self.place.0 as i32;
        self.code().i32_const(place);
        test(self);
        // Calling the halt likely moves the rest of a slow path out of the way too.
        self.hints.push((self.bytes.len(), self.is_seldom_run));
        self.jump_if(self.halt);
        self.code().drop();
    }

    /// Halts the run if the value on the stack is `HALT`, and otherwise leaves it there.
    pub fn check(&mut self) {
        let result = self.scratch.values[3];
        self.code().local_tee(result);
        self.halt_if(|it| {
            it.code().local_get(result);
            it.has_bits(bits::HALT);
        });
    }
}

/// A scratch local, and the types that it is proven to hold.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub local: u32,
    pub types: Types,
}

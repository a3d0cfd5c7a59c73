//! One function's steps: branches, loops, budgets, and resuming after a wait.
//!
//! A resumed function starts from the top with its `resume` local set to the number of the
//! wait. It skips every step that does not hold that wait, and clears the local on arriving.

use wander_abi::{MAX_CALL_DEPTH, Place, bits, offset};
use wasm_encoder::ValType::{self, F64, I32, I64};
use wasm_encoder::{BlockType, BranchHint, InstructionSink, MemArg};

use super::{Imports, REGISTERS};
use crate::ir::{Function, Local, Op, Program, Step, cost, has_a_loop, suspensions};
use crate::types::Types;

/// Fast paths make code longer. Past this size no more are emitted, to keep compiling fast.
const MAX_INLINED_BYTES: usize = 48 << 10;

/// A block's place in the nest of open blocks, from the outside.
#[derive(Clone, Copy)]
pub(super) struct Label(u32);

/// The label to jump to in order to halt, with the source position on the stack.
const HALT: Label = Label(1);

/// Scratch locals. No other expression is evaluated while they are in use.
pub(super) struct Scratch {
    /// An operation's arguments, and then its result.
    pub values: [u32; 4],
    pub address: u32,
    pub index: u32,
    /// A list's index, as an `i64`.
    pub whole_index: u32,
    resume: u32,
}

/// A copy of a register, which a function reads once as it starts, if it has a use for it.
#[derive(Clone, Copy)]
pub(super) enum Copied {
    Constants,
    /// Only a function with a loop has it, and writes it back before other code runs.
    Steps,
}

const COPIED_OFFSETS: [usize; 2] = [offset::CONSTANTS, offset::STEPS];
/// The addresses of this many vars are also read once.
const MAX_COPIED_VARS: usize = 12;

pub(super) struct Emitter<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    pub first_function: u32,
    pub scratch: Scratch,
    imports: &'a mut Imports,
    bytes: Vec<u8>,
    /// The offsets in `bytes` of branches that are rarely taken.
    rare_branches: Vec<usize>,
    place: Place,
    open_blocks: u32,
    /// Where `break` and `continue` go.
    loops: Vec<(Label, Label)>,
    waits_passed: u32,
    first_copy: u32,
    uses_copy: [bool; COPIED_OFFSETS.len()],
    /// Their locals follow those of the registers.
    copied_vars: Vec<u32>,
    /// Each slot has an `i64` local too, from this one on.
    first_integer: u32,
}

pub(super) fn emit(
    program: &Program,
    function: &Function,
    first_function: u32,
    imports: &mut Imports,
) -> (wasm_encoder::Function, Vec<BranchHint>) {
    let parameters = function.parameters.unwrap_or(0);
    let slots = function.locals.iter().map(|it| it.slot + 1).max().unwrap_or(0);
    let first = slots + u32::from(function.parameters.is_some());
    let integers = 7 + (COPIED_OFFSETS.len() + MAX_COPIED_VARS) as u32;
    let scratch = Scratch {
        values: [first, first + 1, first + 2, first + 3],
        address: first + 4,
        index: first + 5,
        resume: first + 6,
        whole_index: first + integers,
    };
    let (bytes, place, loops) = (Vec::new(), function.place, Vec::new());
    let mut emitter = Emitter {
        program,
        function,
        first_function,
        scratch,
        imports,
        bytes,
        rare_branches: Vec::new(),
        place,
        open_blocks: 0,
        loops,
        waits_passed: 0,
        first_copy: first + 7,
        uses_copy: [false, has_a_loop(&function.body)],
        copied_vars: Vec::new(),
        first_integer: first + integers + 1,
    };
    emitter.body();
    let mut encoded = wasm_encoder::Function::new([
        (slots - parameters + 4, F64),
        (integers - 4, I32),
        (1 + slots, I64),
    ]);
    let copies = (emitter.first_copy..).zip(COPIED_OFFSETS).zip(emitter.uses_copy);
    for ((local, offset), _) in copies.filter(|(_, is_used)| *is_used) {
        encoded.instructions().global_get(REGISTERS).i32_load(at(offset)).local_set(local);
    }
    for (local, var) in
        (emitter.first_copy + COPIED_OFFSETS.len() as u32..).zip(emitter.copied_vars)
    {
        load_var_address(&mut encoded.instructions(), var);
        encoded.instructions().local_set(local);
    }
    let hint = |at: &usize| BranchHint {
        branch_func_offset: (encoded.byte_len() + at) as u32,
        branch_hint_value: 0,
    };
    let hints = emitter.rare_branches.iter().map(hint).collect();
    encoded.raw(emitter.bytes);
    (encoded, hints)
}

fn load_var_address(code: &mut InstructionSink, var: u32) {
    code.global_get(REGISTERS).i32_load(at(offset::VARS));
    code.i32_load(at(var as usize * size_of::<u32>()));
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
            self.code().global_get(REGISTERS).i32_load(at(offset::STEPS)).local_set(steps);
        }
    }

    /// The local that holds a register's copy.
    pub fn copy_of(&mut self, register: Copied) -> u32 {
        self.uses_copy[register as usize] = true;
        self.first_copy + register as u32
    }

    /// Leaves the address of a var.
    pub fn var_address(&mut self, var: u32) {
        if !self.copied_vars.contains(&var) && self.copied_vars.len() < MAX_COPIED_VARS {
            self.copied_vars.push(var);
        }
        match self.copied_vars.iter().position(|it| *it == var) {
            Some(at) => {
                let local = self.first_copy + (COPIED_OFFSETS.len() + at) as u32;
                self.code().local_get(local);
            }
            None => load_var_address(&mut self.code(), var),
        }
    }

    fn copy_of_steps(&mut self) -> Option<u32> {
        self.uses_copy[Copied::Steps as usize].then(|| self.copy_of(Copied::Steps))
    }

    fn write_back_steps(&mut self) {
        if let Some(steps) = self.copy_of_steps() {
            self.code().global_get(REGISTERS).local_get(steps).i32_store(at(offset::STEPS));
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
        self.rare_branches.push(self.bytes.len());
        self.jump_if(label);
    }

    fn jump_if(&mut self, label: Label) {
        let depth = self.open_blocks - label.0;
        self.code().br_if(depth);
    }

    /// Halts the run if `test` leaves a true `i32`.
    fn halt_if(&mut self, test: impl FnOnce(&mut Self)) {
        let place = self.place.0 as i32;
        self.code().i32_const(place);
        test(self);
        self.branch_rarely_if(HALT);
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

    /// Charges steps, and halts when none are left. The runtime reads a halt without a recorded
    /// reason as running out of steps.
    fn spend(&mut self, steps: u32) {
        let (copy, steps) = (self.copy_of_steps(), steps.max(1) as i32);
        let left = copy.unwrap_or(self.scratch.index);
        let mut code = self.code();
        if copy.is_some() {
            code.local_get(left).i32_const(steps).i32_sub().local_set(left);
        } else {
            code.global_get(REGISTERS).global_get(REGISTERS).i32_load(at(offset::STEPS));
            code.i32_const(steps).i32_sub().local_tee(left).i32_store(at(offset::STEPS));
        }
        self.halt_if(|it| _ = it.code().local_get(left).i32_const(0).i32_lt_s());
    }

    fn body(&mut self) {
        let (function, resume) = (self.function, self.scratch.resume);
        self.open_block(Some(I32));
        if let Some(calls_left) = function.parameters {
            self.code().local_get(calls_left).i32_eqz();
            self.rare_branches.push(self.bytes.len());
            self.open_if(None);
            self.call("too_deep");
            self.halt_if(|it| _ = it.code().i32_const(1));
            self.close();
        }
        for parameter in 0..function.parameters.unwrap_or(0) {
            if self.is_whole(&Op::Local(parameter)) {
                let integer = self.storage_of(parameter);
                self.code().local_get(parameter).i64_trunc_sat_f64_s().local_set(integer);
            }
        }
        self.spend(cost(&function.body));
        if suspensions(&function.body) > 0 {
            self.call("resume_point");
            self.code().local_set(resume);
        }
        self.steps(&function.body);
        self.step(&Step::Return(Op::NONE));
        self.close();
        self.call("unwind");
        self.constant(bits::HALT);
        self.code().end();
    }

    pub fn steps(&mut self, steps: &[Step]) {
        let waits_in = |step: &Step| suspensions(std::slice::from_ref(step));
        if suspensions(steps) == 0 {
            return steps.iter().for_each(|step| self.step(step));
        }
        for run in steps.chunk_by(|a, b| waits_in(a) + waits_in(b) == 0) {
            let resume = self.scratch.resume;
            self.code().local_get(resume).i32_eqz();
            self.is_resuming_in(run);
            self.code().i32_or();
            self.open_if(None);
            run.iter().for_each(|step| self.step(step));
            self.close();
        }
    }

    /// Whether the wait being resumed is in these steps, which come next.
    fn is_resuming_in(&mut self, steps: &[Step]) {
        let (resume, first, count) =
            (self.scratch.resume, self.waits_passed + 1, suspensions(steps));
        self.code()
            .local_get(resume)
            .i32_const(first as i32)
            .i32_sub()
            .i32_const(count as i32)
            .i32_lt_u();
    }

    /// Leaves whether to enter `block`. A resumed run skips the condition, and enters the block
    /// that holds its wait.
    fn branch_condition(&mut self, condition: &Op, block: &[Step], can_resume: bool) {
        if !can_resume {
            return self.condition(condition);
        }
        let resume = self.scratch.resume;
        self.code().local_get(resume);
        self.open_if(Some(I32));
        self.is_resuming_in(block);
        self.code().else_();
        self.condition(condition);
        self.close();
    }

    fn step(&mut self, step: &Step) {
        let can_resume = suspensions(std::slice::from_ref(step)) > 0;
        match step {
            Step::At(place) => self.place = *place,
            Step::SetLocal(local, value) => {
                match self.is_whole(&Op::Local(*local)) {
                    true => self.integer(value),
                    false => _ = self.value(value),
                }
                let local = self.storage_of(*local);
                self.code().local_set(local);
            }
            Step::SetVar(var, value) => self.set_var(*var, value),
            Step::Discard(value) => {
                self.value(value);
                self.code().drop();
            }
            Step::Choose(branches) => {
                let done = self.open_block(None);
                for (condition, block) in branches {
                    self.branch_condition(condition, block, can_resume);
                    self.open_if(None);
                    self.steps(block);
                    self.jump(done);
                    self.close();
                }
                self.close();
            }
            Step::Loop { condition, body, advance } => {
                self.repeat(condition, body, advance, can_resume)
            }
            Step::Break => self.jump(self.loops[self.loops.len() - 1].0),
            Step::Continue => self.jump(self.loops[self.loops.len() - 1].1),
            Step::Return(value) => {
                self.value(value);
                self.write_back_steps();
                self.code().return_();
            }
            Step::Suspend(slots) => self.suspend(*slots),
        }
    }

    fn repeat(&mut self, condition: &Op, body: &[Step], advance: &[Step], can_resume: bool) {
        let done = self.open_block(None);
        self.code().loop_(BlockType::Empty);
        let again = self.opened();
        let round_done = self.open_block(None);
        self.loops.push((done, round_done));
        self.branch_condition(condition, body, can_resume);
        self.code().i32_eqz();
        self.jump_if(done);
        self.spend(condition.cost().max(1) + cost(body));
        self.steps(body);
        self.close();
        self.steps(advance);
        self.loops.pop();
        self.jump(again);
        self.close();
        self.close();
    }

    /// When reached normally, saves the slots and halts. When resumed, restores them.
    fn suspend(&mut self, slots: u32) {
        self.waits_passed += 1;
        let (resume, point) = (self.scratch.resume, self.waits_passed as i32);
        self.code().local_get(resume).i32_eqz();
        self.open_if(None);
        for slot in 0..slots {
            self.code().local_get(slot);
            self.call("save_local");
        }
        self.code().i32_const(point);
        self.call("suspend");
        self.halt_if(|it| _ = it.code().i32_const(1));
        self.close();
        for slot in (0..slots).rev() {
            self.call("restore_local");
            self.code().local_set(slot);
        }
        self.code().i32_const(0).local_set(resume);
    }
}

/// A scratch local, and the types that it is proven to hold.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub local: u32,
    pub types: Types,
}

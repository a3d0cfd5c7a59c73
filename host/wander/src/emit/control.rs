//! One function's steps: branches, loops, budgets, and resuming after a wait.
//!
//! A resumed function starts from the top with its `resume` local set to the number of the
//! wait. It skips every step that does not hold that wait, and clears the local on arriving.

use wander_abi::{bits, meter};
use wasm_encoder::{BlockType, InstructionSink, MemArg, ValType};

use super::{METER, Runtime};
use crate::ir::{Function, Op, Step, cost, suspensions};

/// A block's place in the nest of open blocks, from the outside.
#[derive(Clone, Copy)]
pub(super) struct Label(u32);

const FINISH: Label = Label(1);
/// Takes the line at which the run halted.
const HALT: Label = Label(2);

pub(super) struct Emitter {
    bytes: Vec<u8>,
    pub first_function: u32,
    /// Three `f64` locals from here on. Nothing is evaluated while they are in use.
    pub scratch: u32,
    line: u32,
    open_blocks: u32,
    /// Where `break` and `continue` go.
    loops: Vec<(Label, Label)>,
    waits_passed: u32,
}

pub(super) fn emit(function: &Function, first_function: u32) -> wasm_encoder::Function {
    let mut emitter = Emitter {
        bytes: Vec::new(),
        first_function,
        scratch: function.locals,
        line: function.line,
        open_blocks: 0,
        loops: Vec::new(),
        waits_passed: 0,
    };
    emitter.function(function);
    let numbers = function.locals - function.parameters.unwrap_or(0) + 3;
    let mut encoded = wasm_encoder::Function::new([(numbers, ValType::F64), (2, ValType::I32)]);
    encoded.raw(emitter.bytes);
    encoded
}

impl Emitter {
    pub fn code(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    pub fn call(&mut self, function: Runtime) {
        self.code().call(function as u32);
    }

    pub fn constant(&mut self, bits: u64) {
        self.code().f64_const(wasm_encoder::Ieee64::new(bits));
    }

    fn resume(&self) -> u32 {
        self.scratch + 3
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

    fn jump(&mut self, label: Label) {
        let depth = self.open_blocks - label.0;
        self.code().br(depth);
    }

    /// Halts the run if the `i32` on the stack is true.
    fn halt_if(&mut self) {
        self.open_if(None);
        self.halt();
        self.close();
    }

    fn halt(&mut self) {
        let line = self.line as i32;
        self.code().i32_const(line);
        self.jump(HALT);
    }

    /// Halts the run if the result on the stack says to, and leaves it there if not.
    pub fn check(&mut self) {
        let result = self.scratch;
        self.code().local_tee(result).i64_reinterpret_f64().i64_const(bits::HALT as i64).i64_eq();
        self.halt_if();
        self.code().local_get(result);
    }

    /// Leaves the counter's new value in the last local.
    fn count_down(&mut self, offset: u64, amount: i32) {
        let (counter, left) = (MemArg { offset, align: 2, memory_index: 0 }, self.scratch + 4);
        let mut code = self.code();
        code.global_get(METER).global_get(METER).i32_load(counter).i32_const(amount).i32_sub();
        code.local_tee(left).i32_store(counter);
    }

    /// The runtime sees the counter below zero, and so knows why the run halted.
    fn spend(&mut self, offset: u64, amount: u32) {
        self.count_down(offset, amount as i32);
        let left = self.scratch + 4;
        self.code().local_get(left).i32_const(0).i32_lt_s();
        self.halt_if();
    }

    fn function(&mut self, function: &Function) {
        self.open_block(Some(ValType::F64));
        self.open_block(Some(ValType::I32));
        if function.parameters.is_some() {
            self.spend(meter::DEPTH, 1);
        }
        self.spend(meter::STEPS, cost(&function.body) + 1);
        if suspensions(&function.body) > 0 {
            let resume = self.resume();
            self.code().call(Runtime::ResumePoint as u32).local_tee(resume);
            self.open_if(None);
            (0..function.locals)
                .rev()
                .for_each(|local| _ = self.code().call(Runtime::Pop as u32).local_set(local));
            self.close();
        }
        self.steps(&function.body);
        self.step(&Step::Return(Op::NONE));
        self.close();
        self.call(Runtime::Unwind);
        self.constant(bits::HALT);
        self.code().return_();
        self.close();
        if function.parameters.is_some() {
            self.count_down(meter::DEPTH, -1);
        }
        self.code().end();
    }

    pub fn steps(&mut self, steps: &[Step]) {
        let waits_in = |step: &Step| suspensions(std::slice::from_ref(step));
        let can_resume = suspensions(steps) > 0;
        for run in steps.chunk_by(|a, b| waits_in(a) + waits_in(b) == 0) {
            if can_resume {
                let resume = self.resume();
                self.code().local_get(resume).i32_eqz();
                self.is_resuming_in(run);
                self.code().i32_or();
                self.open_if(None);
            }
            run.iter().for_each(|step| self.step(step));
            if can_resume {
                self.close();
            }
        }
    }

    /// Whether the wait being resumed is in these steps, which come next.
    fn is_resuming_in(&mut self, steps: &[Step]) {
        let (resume, first, count) = (self.resume(), self.waits_passed + 1, suspensions(steps));
        self.code()
            .local_get(resume)
            .i32_const(first as i32)
            .i32_sub()
            .i32_const(count as i32)
            .i32_lt_u();
    }

    /// Whether to enter `block`. A resumed run does not test its way back in.
    fn enters(&mut self, condition: &Op, block: &[Step], can_resume: bool) {
        if !can_resume {
            return self.condition(condition);
        }
        let resume = self.resume();
        self.code().local_get(resume);
        self.open_if(Some(ValType::I32));
        self.is_resuming_in(block);
        self.code().else_();
        self.condition(condition);
        self.close();
    }

    fn step(&mut self, step: &Step) {
        let can_resume = suspensions(std::slice::from_ref(step)) > 0;
        match step {
            Step::Line(line) => self.line = *line,
            Step::SetLocal(local, value) => {
                self.value(value);
                self.code().local_set(*local);
            }
            Step::SetVar(var, value) => {
                self.value(value);
                self.code().i32_const(*var as i32).call(Runtime::SetVar as u32);
                self.check();
                self.code().drop();
            }
            Step::Discard(value) => {
                self.value(value);
                self.code().drop();
            }
            Step::Choose(branches) => {
                let done = self.open_block(None);
                for (condition, block) in branches {
                    self.enters(condition, block, can_resume);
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
                self.jump(FINISH);
            }
            Step::Suspend => self.suspend(),
        }
    }

    fn repeat(&mut self, condition: &Op, body: &[Step], advance: &[Step], can_resume: bool) {
        self.code().loop_(BlockType::Empty);
        let again = self.opened();
        self.enters(condition, body, can_resume);
        let done = self.open_if(None);
        self.spend(meter::STEPS, condition.cost() + cost(body) + cost(advance));
        let round_done = self.open_block(None);
        self.loops.push((done, round_done));
        self.steps(body);
        self.loops.pop();
        self.close();
        self.steps(advance);
        self.jump(again);
        self.close();
        self.close();
    }

    fn suspend(&mut self) {
        self.waits_passed += 1;
        let (resume, point) = (self.resume(), self.waits_passed as i32);
        self.code().local_get(resume).i32_eqz();
        self.open_if(None);
        (0..self.scratch)
            .for_each(|local| _ = self.code().local_get(local).call(Runtime::Push as u32));
        self.code().i32_const(point).call(Runtime::Suspend as u32);
        self.halt();
        self.close();
        self.code().i32_const(0).local_set(resume);
    }
}

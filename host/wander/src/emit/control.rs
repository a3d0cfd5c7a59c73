//! One function's steps: branches, loops, budgets, and resuming after a wait.
//!
//! A resumed function starts from the top with its `resume` local set to the number of the
//! wait. It skips every step that does not hold that wait, and clears the local on arriving.

use wander_abi::{bits, offset};
use wasm_encoder::ValType::{F64, I32};

use super::emitter::{Emitted, Emitter, at, emit_with, slots_of};
use super::{Imports, REGISTERS};
use crate::ir::{Function, Op, Program, Step, cost, suspensions};

pub(super) fn emit(
    program: &Program,
    function: &Function,
    first_function: u32,
    imports: &mut Imports,
) -> Emitted {
    emit_with((program, first_function), (function, slots_of(function)), imports, Emitter::body)
}

impl<'a> Emitter<'a> {
    /// Charges steps, and halts when none are left. The runtime reads a halt without a recorded
    /// reason as running out of steps.
    fn spend(&mut self, steps: u32) {
        let (copy, steps) = (self.copy_of_steps(), steps.max(1) as i32);
        let left = copy.unwrap_or(self.scratch.index);
        let mut code = self.code();
        if copy.is_some() {
            code.local_get(left).i32_const(steps).i32_sub().local_set(left);
        } else {
            code.i32_const(REGISTERS).i32_const(REGISTERS).i32_load(at(offset::STEPS));
            code.i32_const(steps).i32_sub().local_tee(left).i32_store(at(offset::STEPS));
        }
        self.halt_if(|it| _ = it.code().local_get(left).i32_const(0).i32_lt_s());
    }

    /// Emits a handler that has no loop and no wait in place of a call to it, and leaves its result.
    pub fn inline(&mut self, handler: &'a Function) {
        (self.function, self.place) = (handler, handler.place);
        self.end = Some(self.open_block(Some(F64)));
        self.body();
        self.close();
    }

    fn body(&mut self) {
        let (function, resume) = (self.function, self.scratch.resume);
        self.halt = self.open_block(Some(I32));
        if let Some(calls_left) = function.parameters {
            self.code().local_get(calls_left).i32_eqz();
            self.open_rare_if();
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
                match self.end {
                    Some(end) => self.jump(end),
                    None => _ = self.code().return_(),
                }
            }
            Step::Suspend(slots) => self.suspend(*slots),
        }
    }

    fn repeat(&mut self, condition: &Op, body: &[Step], advance: &[Step], can_resume: bool) {
        let done = self.open_block(None);
        let again = self.open_loop();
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

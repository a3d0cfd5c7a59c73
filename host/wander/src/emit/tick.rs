//! A behavior's tick: one function that runs its `on tick` handlers. The runtime could call each
//! through the table, but processors often mispredict a call whose target keeps changing, and most
//! handlers take less time than a call does.

use wander_abi::{Behavior, RUN_STEPS, STEPS_PER_RUN, bits, offset};
use wasm_encoder::ValType::I32;

use super::emitter::{Emitted, Emitter, Label, at, emit_with, slots_of};
use super::{Imports, REGISTERS};
use crate::ir::{Function, Program, cost, has_a_loop, suspensions};

/// After this many steps the runtime takes over, so as to collect garbage and check budgets.
const MAX_STEPS: i32 = 1000;
const MAX_INLINED_STEPS: u32 = 40;

fn is_short(handler: &Function) -> bool {
    let steps = &handler.body;
    !has_a_loop(steps) && suspensions(steps) == 0 && cost(steps) <= MAX_INLINED_STEPS
}

/// It gives 0, or the number from 1 of the handler after which it stopped, which is negated if that
/// one halted.
pub(super) fn emit(
    program: &Program,
    behavior: &Behavior,
    first_function: u32,
    imports: &mut Imports,
) -> Emitted {
    let functions = behavior.tick_handlers().map(|it| &program.functions[it.function as usize]);
    let slots = functions.filter(|it| is_short(it)).map(slots_of).max().unwrap_or(0);
    emit_with((program, first_function), (&Function::default(), slots), imports, |it| {
        let stop = it.open_block(Some(I32));
        for (handler, number) in behavior.tick_handlers().zip(1..) {
            if let Some(state) = handler.state {
                it.code().i32_const(REGISTERS).i32_load(at(offset::STATE));
                it.code().i32_const(state as i32).i32_eq();
                it.open_if(None);
            } else {
                it.open_block(None);
            }
            it.run_handler(handler.function, number, stop);
            it.close();
        }
        it.code().i32_const(0);
        it.close();
        let steps = it.scratch.tick_steps;
        it.code().i32_const(REGISTERS).local_get(steps).i32_store(at(offset::TICK_STEPS));
    })
}

impl Emitter<'_> {
    fn run_handler(&mut self, function: u32, number: i32, stop: Label) {
        let handler = &self.program.functions[function as usize];
        self.code().i32_const(-number);
        match is_short(handler) && self.may_inline() {
            true => self.inline(handler),
            false => self.call_function(self.first_function + function),
        }
        self.has_bits(bits::HALT);
        self.branch_rarely_if(stop);

        let (steps, with_this) = (self.scratch.tick_steps, self.scratch.index);
        let mut code = self.code();
        code.drop().i32_const(number);
        code.local_get(steps).i32_const(STEPS_PER_RUN + RUN_STEPS as i32).i32_add();
        code.i32_const(REGISTERS).i32_load(at(offset::STEPS)).i32_sub().local_tee(with_this);
        code.i32_const(MAX_STEPS).i32_gt_s();
        self.branch_rarely_if(stop);

        let mut code = self.code();
        code.drop().local_get(with_this).local_set(steps);
        code.i32_const(REGISTERS).i32_const(STEPS_PER_RUN).i32_store(at(offset::STEPS));
        code.i32_const(REGISTERS).i32_const(0).i32_store8(at(offset::HAS_HIT));
    }
}

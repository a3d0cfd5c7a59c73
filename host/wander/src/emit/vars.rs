//! Reads and writes of vars, and arithmetic on them.
//!
//! A var may hold anything, or be the host's to keep. Either way it reads as a NaN, which a sum
//! passes on. So a whole sum is first tried as plain numbers, with one check at its end.

use wander_abi::bits;
use wasm_encoder::ValType::{self, F64, I32};

use super::emitter::{Copied, Emitter, Label, at};
use super::numbers::literal;
use crate::ir::Op;
use crate::syntax::Operator;
use crate::types::Types;

fn reads_var(sum: &Op, is_it: &impl Fn(u32) -> bool) -> bool {
    match sum {
        Op::Var(var) => is_it(*var),
        Op::Operator(_, pair) => pair.iter().any(|it| reads_var(it, is_it)),
        _ => false,
    }
}

impl Emitter<'_> {
    fn var_address(&mut self, var: u32) {
        let all = self.copy_of(Copied::Vars);
        self.code().local_get(all).i32_load(at(var as usize * size_of::<u32>()));
    }

    /// Puts a var's address in a scratch local, or jumps to `slow` if the runtime must fetch the
    /// var.
    fn find_var(&mut self, var: u32, slow: Label) -> u32 {
        let address = self.scratch.address;
        self.var_address(var);
        self.code().local_tee(address).i64_load(at(0)).i64_const(bits::UNSET as i64).i64_eq();
        self.branch_rarely_if(slow);
        address
    }

    pub fn var(&mut self, var: u32) -> Types {
        let fast = |it: &mut Self, slow| {
            let address = it.find_var(var, slow);
            it.code().local_get(address).f64_load(at(0));
        };
        let slow = |it: &mut Self| {
            it.code().i32_const(var as i32);
            it.call("var");
            it.check();
        };
        if self.may_inline() {
            self.with_fast_path(Some(F64), fast, slow)
        } else {
            slow(self)
        }
        Types::ANY
    }

    pub fn set_var(&mut self, var: u32, value: &Op) {
        if self.is_worth_trying(std::slice::from_ref(value)) {
            return self.try_to_set(var, value);
        }
        self.value(value);
        let [value] = self.pop_to_locals();
        let fast = |it: &mut Self, slow| {
            let address = it.find_var(var, slow);
            it.code().local_get(address).local_get(value).f64_store(at(0));
        };
        let slow = |it: &mut Self| {
            it.code().local_get(value).i32_const(var as i32);
            it.call("set_var");
            it.check();
            it.code().drop();
        };
        if self.may_inline() { self.with_fast_path(None, fast, slow) } else { slow(self) }
    }

    /// Whether it has no effect, cannot fail on numbers, and is a NaN if any operand is one.
    fn is_sum(&self, op: &Op) -> bool {
        match op {
            Op::Bits(_) => literal(op).is_some(),
            Op::Var(_) => true,
            Op::Local(local) => self.function.locals[*local as usize].types.contains(Types::NUMBER),
            Op::Builtin(builtin, _) => builtin.symbol == "name_dt",
            Op::Operator(Operator::Add | Operator::Subtract | Operator::Multiply, pair) => {
                pair.iter().rev().all(|it| self.is_sum(it))
            }
            Op::Operator(Operator::Divide, pair) => {
                literal(&pair[1]).is_some_and(|it| it != 0.0) && self.is_sum(&pair[0])
            }
            _ => false,
        }
    }

    pub fn is_worth_trying(&self, ops: &[Op]) -> bool {
        self.is_hot()
            && !self.is_second_try
            && ops.iter().all(|it| self.is_sum(it))
            && ops.iter().any(|it| reads_var(it, &|_| true))
    }

    fn unchecked_sum(&mut self, sum: &Op) {
        match sum {
            Op::Var(var) => {
                self.var_address(*var);
                self.code().f64_load(at(0));
            }
            Op::Operator(operator, pair) if !self.is_whole(sum) => {
                pair.iter().for_each(|it| self.unchecked_sum(it));
                self.instruction(*operator);
            }
            _ => _ = self.value(sum),
        }
    }

    /// Leaves the sum, or jumps to `slow` if it is no number.
    fn checked_sum(&mut self, sum: &Op, slow: Label) {
        self.unchecked_sum(sum);
        if literal(sum).is_none() {
            let result = self.scratch.values[3];
            self.code().local_tee(result);
            self.check_number(result, slow);
        }
    }

    fn try_as_numbers(
        &mut self,
        result: Option<ValType>,
        first: impl FnOnce(&mut Self, Label),
        second: impl FnOnce(&mut Self),
    ) {
        self.with_fast_path(result, first, |it| {
            // It is the usual path for vectors and strings.
            (it.is_second_try, it.is_seldom_run) = (true, false);
            second(it);
            it.is_second_try = false;
        });
    }

    pub fn try_sum(&mut self, sum: &Op) -> Types {
        let mut types = Types::ANY;
        self.try_as_numbers(
            Some(F64),
            |it, slow| it.checked_sum(sum, slow),
            |it| types = it.value(sum),
        );
        types
    }

    pub fn try_comparison(&mut self, operator: Operator, pair: &[Op; 2]) {
        let first = |it: &mut Self, slow| {
            pair.iter().for_each(|side| it.checked_sum(side, slow));
            it.instruction(operator);
        };
        self.try_as_numbers(Some(I32), first, |it| it.comparison(operator, pair));
    }

    fn try_to_set(&mut self, var: u32, sum: &Op) {
        let first = |it: &mut Self, slow| {
            // A number shows that the vars that went into it are kept here.
            if reads_var(sum, &|read| read == var) {
                it.var_address(var);
            } else {
                let address = it.find_var(var, slow);
                it.code().local_get(address);
            }
            it.checked_sum(sum, slow);
            it.code().f64_store(at(0));
        };
        self.try_as_numbers(None, first, |it| it.set_var(var, sum));
    }
}

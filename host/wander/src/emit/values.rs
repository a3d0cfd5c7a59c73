//! Expressions. Arithmetic and comparison run inline, and reach the runtime only on a NaN.

use wander_abi::Builtin::{
    self, Add, AtLeast, AtMost, Divide, Equal, Greater, Less, Multiply, Subtract,
};
use wander_abi::bits;
use wasm_encoder::ValType::{F64, I32};

use super::Runtime;
use super::control::Emitter;
use crate::ir::Op;

/// `rt_call` takes this many arguments directly. More are pushed first.
const DIRECT_ARGUMENTS: usize = 3;

impl Emitter {
    /// Leaves an `f64`.
    pub fn value(&mut self, op: &Op) {
        let held = self.scratch;
        match op {
            Op::Constant(bits) => self.constant(*bits),
            Op::Local(local) => _ = self.code().local_get(*local),
            Op::Text(text) => _ = self.code().i32_const(*text as i32).call(Runtime::Text as u32),
            Op::Var(var) => {
                self.code().i32_const(*var as i32).call(Runtime::Var as u32);
                self.check();
            }
            Op::Not(_)
            | Op::And(_)
            | Op::Or(_)
            | Op::Builtin(Less | AtMost | Greater | AtLeast | Equal, _) => {
                self.constant(bits::TRUE);
                self.constant(bits::FALSE);
                self.condition(op);
                self.code().select();
            }
            Op::Builtin(operator @ (Add | Subtract | Multiply | Divide), operands) => {
                self.arithmetic(*operator, operands)
            }
            Op::Builtin(builtin, arguments) => self.builtin(*builtin, arguments),
            Op::Call(function, arguments) => {
                arguments.iter().for_each(|argument| self.value(argument));
                let index = self.first_function + function;
                self.code().call(index);
                self.check();
            }
            Op::Share(inner) => {
                self.value(inner);
                self.code().local_tee(held).local_get(held).f64_ne();
                self.open_if(None);
                self.code().local_get(held).call(Runtime::Share as u32);
                self.close();
                self.code().local_get(held);
            }
            Op::After(steps, result) => {
                self.steps(steps);
                self.value(result);
            }
        }
    }

    /// Leaves an `i32`: 1 if the value counts as true, else 0.
    pub fn condition(&mut self, op: &Op) {
        match op {
            Op::Constant(bits::TRUE) => _ = self.code().i32_const(1),
            Op::Not(inner) => {
                self.condition(inner);
                self.code().i32_eqz();
            }
            Op::And(pair) | Op::Or(pair) => {
                let decided = i32::from(matches!(op, Op::Or(_)));
                self.condition(&pair[0]);
                self.code().i32_const(decided).i32_eq();
                self.open_if(Some(I32));
                self.code().i32_const(decided).else_();
                self.condition(&pair[1]);
                self.close();
            }
            Op::Builtin(Equal, pair) if matches!(pair[1], Op::Constant(bits::NONE)) => {
                self.value(&pair[0]);
                self.has_bits(bits::NONE);
            }
            Op::Builtin(operator @ (Less | AtMost | Greater | AtLeast | Equal), operands) => {
                self.comparison(*operator, operands)
            }
            Op::After(steps, result) => {
                self.steps(steps);
                self.condition(result);
            }
            _ => {
                self.value(op);
                self.call(Runtime::Truthy);
            }
        }
    }

    fn has_bits(&mut self, bits: u64) {
        self.code().i64_reinterpret_f64().i64_const(bits as i64).i64_eq();
    }

    /// Evaluates two operands into the scratch locals, and returns those.
    fn pair(&mut self, operands: &[Op]) -> (u32, u32) {
        operands.iter().for_each(|operand| self.value(operand));
        let (left, right) = (self.scratch + 1, self.scratch + 2);
        self.code().local_set(right).local_set(left);
        (left, right)
    }

    fn arithmetic(&mut self, operator: Builtin, operands: &[Op]) {
        let (result, (left, right)) = (self.scratch, self.pair(operands));
        let mut code = self.code();
        code.local_get(left).local_get(right);
        match operator {
            Add => code.f64_add(),
            Subtract => code.f64_sub(),
            Multiply => code.f64_mul(),
            _ => code.f64_div(),
        };
        code.local_tee(result).local_get(result).f64_eq();
        if operator == Divide {
            code.local_get(right).f64_const(0.0.into()).f64_ne().i32_and();
        }
        self.open_if(Some(F64));
        self.code().local_get(result).else_();
        self.builtin(operator, &[Op::Local(left), Op::Local(right)]);
        self.close();
    }

    fn comparison(&mut self, operator: Builtin, operands: &[Op]) {
        let (left, right) = self.pair(operands);
        self.code()
            .local_get(left)
            .local_get(left)
            .f64_eq()
            .local_get(right)
            .local_get(right)
            .f64_eq()
            .i32_and();
        self.open_if(Some(I32));
        let mut code = self.code();
        code.local_get(left).local_get(right);
        match operator {
            Less => code.f64_lt(),
            AtMost => code.f64_le(),
            Greater => code.f64_gt(),
            AtLeast => code.f64_ge(),
            _ => code.f64_eq(),
        };
        code.else_();
        self.builtin(operator, &[Op::Local(left), Op::Local(right)]);
        self.has_bits(bits::TRUE);
        self.close();
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Op]) {
        let is_direct = arguments.len() <= DIRECT_ARGUMENTS;
        for argument in arguments {
            self.value(argument);
            if !is_direct {
                self.call(Runtime::Push);
            }
        }
        (arguments.len()..DIRECT_ARGUMENTS).for_each(|_| self.constant(0));
        self.code().i32_const(builtin as i32).i32_const(arguments.len() as i32);
        self.call(if is_direct { Runtime::Call } else { Runtime::CallPushed });
        self.check();
    }
}

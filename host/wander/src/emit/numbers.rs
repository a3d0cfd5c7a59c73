//! Arithmetic and comparison. Unless both sides are proven numbers, the float operation is tried
//! first, and the runtime is called only if the result is NaN.

use wander_abi::bits;
use wasm_encoder::ValType::{F64, I32};

use super::emitter::{Emitter, Label, Operand};
use crate::ir::Op;
use crate::syntax::Operator;
use crate::types::Types;

/// Below this, a whole number's quotient cannot be rounded up to the next whole number.
pub const TWO_TO_THE_52: f64 = (1u64 << 52) as f64;

pub fn literal(op: &Op) -> Option<f64> {
    if let Op::Bits(bits) = op {
        Some(f64::from_bits(*bits)).filter(|it| !it.is_nan())
    } else {
        None
    }
}

impl Emitter<'_> {
    pub fn instruction(&mut self, operator: Operator) {
        let mut code = self.code();
        match operator {
            Operator::Add => code.f64_add(),
            Operator::Subtract => code.f64_sub(),
            Operator::Multiply => code.f64_mul(),
            Operator::Divide => code.f64_div(),
            Operator::Less => code.f64_lt(),
            Operator::AtMost => code.f64_le(),
            Operator::Greater => code.f64_gt(),
            Operator::AtLeast => code.f64_ge(),
            Operator::Equal => code.f64_eq(),
            Operator::Remainder | Operator::In => unreachable!("it has no instruction"),
        };
    }

    pub fn check_number(&mut self, local: u32, slow: Label) {
        self.code().local_get(local).local_get(local).f64_ne();
        self.branch_rarely_if(slow);
    }

    fn check_integer(&mut self, local: u32, slow: Label) {
        self.code().local_get(local).f64_trunc().local_get(local).f64_ne();
        self.branch_rarely_if(slow);
        self.code().local_get(local).f64_abs().f64_const(TWO_TO_THE_52.into()).f64_ge();
        self.branch_rarely_if(slow);
    }

    pub fn arithmetic(&mut self, operator: Operator, pair: &[Op; 2]) -> Types {
        let (left, right, symbol) =
            (self.value(&pair[0]), self.value(&pair[1]), operator.names().1);
        let are_numbers = left | right == Types::NUMBER;
        let divides = matches!(operator, Operator::Divide | Operator::Remainder);
        let may_be_zero = divides && literal(&pair[1]).is_none_or(|it| it == 0.0);
        if are_numbers && !may_be_zero && operator != Operator::Remainder {
            self.instruction(operator);
        } else if self.is_hot() && (left & right).contains(Types::NUMBER) {
            let ([a, b], result) = (self.pop_to_locals(), self.scratch.values[3]);
            let fast = |it: &mut Self, slow| {
                if may_be_zero {
                    it.code().local_get(b).f64_const(0.0.into()).f64_eq();
                    it.branch_rarely_if(slow);
                }
                if operator == Operator::Remainder {
                    return it.whole_remainder([a, b], literal(&pair[1]), slow);
                }
                it.code().local_get(a).local_get(b);
                it.instruction(operator);
                it.code().local_set(result);
                if !are_numbers {
                    it.check_number(result, slow);
                }
                it.code().local_get(result);
            };
            self.with_fast_path(Some(F64), fast, |it| it.call_with(symbol, &[a, b]));
        } else {
            self.call(symbol);
            self.check();
        }
        left.operate(operator, right)
    }

    fn whole_remainder(&mut self, [a, b]: [u32; 2], divisor: Option<f64>, slow: Label) {
        self.check_integer(a, slow);
        if divisor.is_none_or(|it| it.fract() != 0.0 || it.abs() >= TWO_TO_THE_52) {
            self.check_integer(b, slow);
        }
        let mut code = self.code();
        code.local_get(a)
            .local_get(a)
            .local_get(b)
            .f64_div()
            .f64_trunc()
            .local_get(b)
            .f64_mul()
            .f64_sub();
        code.local_get(a).f64_copysign();
    }

    /// Leaves an `i32`.
    pub fn comparison(&mut self, operator: Operator, pair: &[Op; 2]) {
        if operator != Operator::In && pair.iter().all(|it| self.is_whole(it)) {
            return self.on_integers(operator, pair);
        }
        let (left, right, symbol) =
            (self.value(&pair[0]), self.value(&pair[1]), operator.names().1);
        let is_numeric = operator != Operator::In && (left & right).contains(Types::NUMBER);
        let is_textual = operator == Operator::Equal && left & right == Types::STRING;
        let is_lookup =
            operator == Operator::In && left.contains(Types::STRING) && right.contains(Types::MAP);
        if is_numeric && left | right == Types::NUMBER {
            self.instruction(operator);
        } else if operator == Operator::Equal && (left == Types::NONE || right == Types::NONE) {
            let [a, b] = self.pop_to_locals();
            self.code()
                .local_get(a)
                .i64_reinterpret_f64()
                .local_get(b)
                .i64_reinterpret_f64()
                .i64_eq();
        } else if (is_numeric || is_textual || is_lookup) && self.is_hot() {
            let [a, b] = self.pop_to_locals();
            let operands = [Operand { local: a, types: left }, Operand { local: b, types: right }];
            let fast = |it: &mut Self, slow| {
                if is_textual {
                    return it.are_equal_texts(operands, slow);
                } else if is_lookup {
                    return it.has_key(operands, slow);
                }
                let unproven =
                    operands.into_iter().filter(|operand| operand.types != Types::NUMBER);
                unproven.for_each(|operand| it.check_number(operand.local, slow));
                it.code().local_get(a).local_get(b);
                it.instruction(operator);
            };
            self.with_fast_path(Some(I32), fast, |it| {
                it.call_with(symbol, &[a, b]);
                it.has_bits(bits::TRUE);
            });
        } else {
            self.call(symbol);
            self.check();
            self.has_bits(bits::TRUE);
        }
    }

    /// Emits an inline version of the builtin, whose arguments are on the stack. Returns false if
    /// there is none.
    pub fn number_builtin(&mut self, symbol: &'static str, types: &[Types]) -> bool {
        let is_binary = matches!((symbol, types.len()), ("min" | "max", 2));
        let is_unary = matches!(
            symbol,
            "do_negate" | "abs" | "floor" | "ceil" | "sqrt" | "do_for_bound" | "do_repeat"
        );
        if is_unary && types == [Types::NUMBER] {
            self.unary(symbol);
        } else if is_unary && self.is_hot() {
            let [x] = self.pop_to_locals();
            let fast = |it: &mut Self, slow| {
                it.check_number(x, slow);
                it.code().local_get(x);
                it.unary(symbol);
            };
            self.with_fast_path(Some(F64), fast, |it| it.call_with(symbol, &[x]));
        } else if is_binary && self.is_hot() {
            let [a, b] = self.pop_to_locals();
            let fast = |it: &mut Self, slow| {
                [a, b].into_iter().for_each(|local| it.check_number(local, slow));
                it.code().local_get(b).local_get(a).local_get(b).local_get(a);
                it.instruction(if symbol == "min" { Operator::Less } else { Operator::Greater });
                it.code().select();
            };
            self.with_fast_path(Some(F64), fast, |it| it.call_with(symbol, &[a, b]));
        } else {
            return false;
        }
        true
    }

    fn unary(&mut self, symbol: &str) {
        let x = self.scratch.values[3];
        let mut code = self.code();
        match symbol {
            "do_negate" => code.f64_neg(),
            "abs" => code.f64_abs(),
            "floor" => code.f64_floor(),
            "ceil" => code.f64_ceil(),
            "sqrt" => code
                .local_set(x)
                .f64_const(0.0.into())
                .local_get(x)
                .local_get(x)
                .f64_const(0.0.into())
                .f64_lt()
                .select()
                .f64_sqrt(),
            _ => &mut code,
        };
    }
}

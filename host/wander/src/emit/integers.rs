//! Operations that are proven to give whole numbers, as `i64`.

use wander_abi::offset;

use super::emitter::{Emitter, at};
use crate::infer_ranges::range_of;
use crate::ir::Op;
use crate::syntax::Operator;

impl Emitter<'_> {
    pub fn is_whole(&self, op: &Op) -> bool {
        range_of(op, &self.function.locals).is_some()
    }

    /// Leaves the `i64` of a whole number.
    pub fn integer(&mut self, op: &Op) {
        match op {
            Op::Bits(bits) => _ = self.code().i64_const(f64::from_bits(*bits) as i64),
            Op::Local(local) => {
                let local = self.storage_of(*local);
                self.code().local_get(local);
            }
            Op::Share(inner) => self.integer(inner),
            Op::Operator(operator, pair) => self.on_integers(*operator, pair),
            Op::Builtin(builtin, parts) if builtin.symbol == "do_length" => {
                self.value(&parts[0]);
                self.code().i64_reinterpret_f64().i32_wrap_i64().i64_load32_u(at(offset::LENGTH));
            }
            // A loop's bound or step.
            Op::Builtin(_, parts) if parts.len() == 1 => self.integer(&parts[0]),
            _ => {
                self.value(op);
                self.code().i64_trunc_sat_f64_s();
            }
        }
    }

    /// Arithmetic leaves an `i64`, and a comparison an `i32`.
    pub fn on_integers(&mut self, operator: Operator, pair: &[Op; 2]) {
        pair.iter().for_each(|it| self.integer(it));
        let mut code = self.code();
        match operator {
            Operator::Add => code.i64_add(),
            Operator::Subtract => code.i64_sub(),
            Operator::Multiply => code.i64_mul(),
            Operator::Remainder => code.i64_rem_u(),
            Operator::Less => code.i64_lt_s(),
            Operator::AtMost => code.i64_le_s(),
            Operator::Greater => code.i64_gt_s(),
            Operator::AtLeast => code.i64_ge_s(),
            Operator::Equal => code.i64_eq(),
            Operator::Divide | Operator::In => unreachable!("it gives no whole number"),
        };
    }
}

//! Expressions. Each leaves an `f64`, and gives the types that it is proven to have.

use wander_abi::{bits, offset};
use wasm_encoder::ValType::{self, I32};

use super::REGISTERS;
use super::collections::Key;
use super::emitter::{Copied, Emitter, Label, at};
use crate::builtins::Builtin;
use crate::ir::{Op, bits_type};
use crate::syntax::Operator;
use crate::types::Types;

/// The register that holds a built-in name's value, if there is one.
fn register(symbol: &str) -> Option<usize> {
    match symbol {
        "name_self" => Some(offset::SELF),
        "name_dt" => Some(offset::DT),
        _ => None,
    }
}

impl Emitter<'_> {
    pub fn value(&mut self, op: &Op) -> Types {
        let types = match op {
            Op::Bits(bits) => {
                self.constant(*bits);
                bits_type(*bits)
            }
            Op::Constant(index, types) => {
                let constants = self.copy_of(Copied::Constants);
                self.code().local_get(constants).f64_load(at(*index as usize * size_of::<f64>()));
                *types
            }
            Op::Local(_) | Op::Operator(..) if self.is_whole(op) => {
                self.integer(op);
                self.code().f64_convert_i64_s();
                Types::NUMBER
            }
            Op::Local(local) => {
                let index = self.storage_of(*local);
                self.code().local_get(index);
                self.function.locals[*local as usize].types
            }
            Op::Var(var) => self.var(*var),
            Op::Operator(..) if self.is_worth_trying(std::slice::from_ref(op)) => self.try_sum(op),
            Op::Operator(operator, pair) if !operator.compares() => {
                self.arithmetic(*operator, pair)
            }
            Op::Not(_) | Op::And(_) | Op::Or(_) | Op::Same(_) | Op::Operator(..) => {
                self.condition(op);
                self.code()
                    .i64_extend_i32_u()
                    .i64_const(bits::FALSE as i64)
                    .i64_add()
                    .f64_reinterpret_i64();
                Types::BOOL
            }
            Op::Builtin(builtin, arguments) => {
                let key = self.key_of(&builtin.symbol, arguments);
                let argument = |(at, it)| match (at, key) {
                    (1, Key::Whole) => self.whole_index(it),
                    _ => self.value(it),
                };
                let types: Vec<_> = arguments.iter().enumerate().map(argument).collect();
                self.builtin(builtin, &types, key);
                builtin.result(types.first().copied().unwrap_or_default())
            }
            Op::Fold(builtin, parts) => {
                let types = self.value(&parts[0]);
                for next in parts[1..].chunks(builtin.parameters.len() - 1) {
                    let all: Vec<_> =
                        [types].into_iter().chain(next.iter().map(|it| self.value(it))).collect();
                    self.builtin(builtin, &all, Key::Other);
                }
                types
            }
            Op::Call(function, arguments) => {
                arguments.iter().for_each(|argument| _ = self.value(argument));
                self.calls_left();
                self.call_function(self.first_function + function);
                self.check();
                self.program.functions[*function as usize].result
            }
            Op::Share(inner) => {
                let types = self.value(inner);
                if types.intersects(Types::COLLECTION) {
                    self.share();
                }
                types
            }
            Op::After(steps, result) => {
                self.steps(steps);
                self.value(result)
            }
        };

        // An empty set of types means that this code is unreachable.
        if types.is_empty() { Types::ANY } else { types }
    }

    /// Leaves an `i32`: 1 if the value counts as true, else 0.
    pub fn condition(&mut self, op: &Op) {
        match op {
            Op::Bits(bits::TRUE) => _ = self.code().i32_const(1),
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
            Op::Same(pair) => {
                for side in pair.iter() {
                    self.value(side);
                    self.code().i64_reinterpret_f64();
                }
                self.code().i64_eq();
            }
            Op::Operator(operator, pair)
                if operator.compares()
                    && *operator != Operator::In
                    && self.is_worth_trying(&**pair) =>
            {
                self.try_comparison(*operator, pair)
            }
            Op::Operator(operator, pair) if operator.compares() => self.comparison(*operator, pair),
            Op::After(steps, result) => {
                self.steps(steps);
                self.condition(result);
            }
            _ => match self.value(op) {
                Types::NUMBER => _ = self.code().f64_const(0.0.into()).f64_ne(),
                types if (Types::BOOL | Types::NONE).contains(types) => self.has_bits(bits::TRUE),
                _ if self.is_hot() => self.inline_truthiness(),
                _ => self.call("truthy"),
            },
        }
    }

    fn inline_truthiness(&mut self) {
        let [value] = self.pop_to_locals();
        let fast = |it: &mut Self, slow| {
            it.code().local_get(value).i64_reinterpret_f64().i64_const(bits::NONE as i64).i64_sub();
            it.code().i64_const((bits::TRUE - bits::NONE) as i64).i64_gt_u();
            it.branch_rarely_if(slow);
            it.code().local_get(value);
            it.has_bits(bits::TRUE);
        };
        self.with_fast_path(Some(I32), fast, |it| {
            it.code().local_get(value);
            it.call("truthy");
        });
    }

    pub fn has_bits(&mut self, bits: u64) {
        self.code().i64_reinterpret_f64().i64_const(bits as i64).i64_eq();
    }

    /// Pops values into scratch locals, and returns those locals.
    pub fn pop_to_locals<const N: usize>(&mut self) -> [u32; N] {
        let locals: [u32; N] = std::array::from_fn(|index| self.scratch.values[index]);
        locals.iter().rev().for_each(|local| _ = self.code().local_set(*local));
        locals
    }

    /// Runs `fast`, which leaves the result or jumps to its label, where `slow` takes over.
    pub fn with_fast_path(
        &mut self,
        result: Option<ValType>,
        fast: impl FnOnce(&mut Self, Label),
        slow: impl FnOnce(&mut Self),
    ) {
        let (done, label) = (self.open_block(result), self.open_block(None));
        fast(self, label);
        self.jump(done);
        self.close();
        let outer = std::mem::replace(&mut self.is_seldom_run, true);
        slow(self);
        self.is_seldom_run = outer;
        self.close();
    }

    /// Calls a builtin on what is in these locals.
    pub fn call_with(&mut self, symbol: &'static str, arguments: &[u32]) {
        arguments.iter().for_each(|local| _ = self.code().local_get(*local));
        self.call(symbol);
        self.check();
    }

    /// Its arguments are on the stack.
    fn builtin(&mut self, builtin: &'static Builtin, types: &[Types], key: Key) {
        let symbol = builtin.symbol.as_str();
        if let Some(register) = register(symbol) {
            self.code().i32_const(REGISTERS).f64_load(at(register));
        } else if !self.number_builtin(symbol, types)
            && !self.collection_builtin(symbol, types, key)
        {
            (types.len()..builtin.parameters.len()).for_each(|_| self.constant(bits::UNSET));
            self.call(symbol);
            self.check();
        }
    }
}

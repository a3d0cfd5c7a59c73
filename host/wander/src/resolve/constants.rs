//! Values that are known when compiling: literals, consts, and the defaults and ranges of params.

use glam::Vec3;
use playcrew_scene::{Color, Value};
use wander_abi::{Constant, bits};

use super::{Resolver, Typed, require};
use crate::diagnostic::Checked;
use crate::ir::Op;
use crate::span::Span;
use crate::syntax::{Binding, Expr, Operator, Term};
use crate::types::Types;

const MAX_CONSTANTS: usize = 32_767;
/// A const that is made of others copies them, so a few lines could otherwise ask for gigabytes.
const MAX_CONSTANT_PARTS: usize = 1 << 21;
const MAX_VALUE_DEPTH: usize = 128;

/// A declared const.
pub struct ConstValue {
    value: Value,
    /// Its place among the program's constants.
    index: u32,
    types: Types,
}

impl ConstValue {
    /// A placeholder for a const whose error has been reported.
    pub fn failed() -> Self {
        Self { value: Value::Number(1.0), index: 0, types: Types::ANY }
    }

    pub fn read(&self) -> Typed {
        bits_of(&self.value)
            .map_or(Op::Constant(self.index, Types::of(&self.value)), Op::Bits)
            .typed(self.types)
    }
}

fn bits_of(value: &Value) -> Option<u64> {
    match value {
        Value::None | Value::Entity(_) => Some(bits::NONE),
        Value::Bool(flag) => Some(if *flag { bits::TRUE } else { bits::FALSE }),
        Value::Number(number) => Some(if number.is_nan() { f64::NAN } else { *number }.to_bits()),
        _ => None,
    }
}

fn too_complex(span: Span, what: &str) -> Box<crate::Diagnostic> {
    span.error("too_complex", what).hint("build large data when the game runs, in a `var`")
}

impl Resolver<'_> {
    pub(super) fn text_index(&mut self, text: &str) -> u32 {
        self.constants.insert_full(Constant::Text(text.into())).0 as u32
    }

    pub(super) fn text(&mut self, text: &str) -> Op {
        Op::Constant(self.text_index(text), Types::STRING)
    }

    fn pool(&mut self, value: &Value, span: Span, depth: usize) -> Checked<u32> {
        if depth == MAX_VALUE_DEPTH && Types::of(value).intersects(Types::COLLECTION) {
            return Err(
                span.error("too_deep", format!("a value is nested at most {MAX_VALUE_DEPTH} deep"))
            );
        }
        let constant = match value {
            Value::Text(text) => Constant::Text(text.clone()),
            Value::Vector(vector) => Constant::Vector(vector.to_array().map(f32::to_bits)),
            Value::Color(color) => Constant::Color(color.0.map(f32::to_bits)),
            Value::List(items) => Constant::List(
                items.iter().map(|it| self.pool(it, span, depth + 1)).collect::<Checked<_>>()?,
            ),
            Value::Map(map) => {
                let pair = |(key, item): (&String, _)| {
                    Ok((self.text_index(key), self.pool(item, span, depth + 1)?))
                };
                Constant::Map(map.iter().map(pair).collect::<Checked<_>>()?)
            }
            simple => Constant::Bits(bits_of(simple).unwrap_or(bits::NONE)),
        };
        let index = self.constants.insert_full(constant).0;
        if index < MAX_CONSTANTS {
            Ok(index as u32)
        } else {
            Err(too_complex(span, &format!("there are over {MAX_CONSTANTS} constants")))
        }
    }

    pub(super) fn literal(&mut self, value: &Value, span: Span) -> Checked<Typed> {
        let types = Types::of(value);
        Ok(match bits_of(value) {
            Some(bits) => Op::Bits(bits),
            None => Op::Constant(self.pool(value, span, 0)?, types),
        }
        .typed(types))
    }

    pub(super) fn declared_const(
        &mut self,
        binding: &Binding,
        expression: &Expr,
    ) -> Checked<ConstValue> {
        let annotated = self.annotated(&binding.annotation);
        self.body = super::Body::new(super::BodyKind::Initializer);
        let types = self.value(expression)?.types;
        require(types, annotated.unwrap_or(Types::ANY), expression.span, || {
            format!("`{}`", binding.name.text)
        })?;
        let value = self.fold(expression)?;
        Ok(ConstValue {
            index: self.pool(&value, expression.span, 0)?,
            types: annotated.unwrap_or(types),
            value,
        })
    }

    /// The const that a name, or a module's member, refers to.
    pub(super) fn known(&self, expression: &Expr) -> Option<&ConstValue> {
        match &expression.kind {
            Term::Name(name)
                if self.body.local(name).is_none() && self.var_types(name).is_none() =>
            {
                self.scopes().find_map(|scope| scope.consts.get(name.as_str()))
            }
            Term::Member(name) => self.module(&expression.parts[0])?.consts.get(name.text.as_str()),
            _ => None,
        }
    }

    pub(super) fn fold(&mut self, expression: &Expr) -> Checked<Value> {
        if let Some(known) = self.known(expression) {
            let (size, value) = (
                parts(&known.value),
                (self.constant_parts <= MAX_CONSTANT_PARTS).then(|| known.value.clone()),
            );
            self.constant_parts += size;
            return value
                .ok_or_else(|| too_complex(expression.span, "the constants are too large"));
        }
        let not_constant = || {
            let error =
                expression.span.error("not_constant", "this is not known before the game runs");
            error.hint("use literals, earlier consts and arithmetic, or make it a `var`")
        };
        if matches!(expression.kind, Term::Call(_) | Term::Method(_) | Term::Member(_)) {
            return Err(not_constant());
        }
        let parts =
            expression.parts.iter().map(|part| self.fold(part)).collect::<Checked<Vec<_>>>()?;
        apply(&expression.kind, parts).ok_or_else(not_constant)
    }
}

/// Whether it is written out in full, with no operation but a minus sign.
pub fn is_literal(expression: &Expr) -> bool {
    let is_number = |it: &Expr| {
        matches!(it.kind, Term::Literal(Value::Number(_)))
            || matches!(it.kind, Term::Negate) && is_literal(it)
    };
    match &expression.kind {
        Term::Literal(_) => true,
        Term::Negate | Term::Vector | Term::Color => expression.parts.iter().all(is_number),
        Term::List | Term::Map(_) => expression.parts.iter().all(is_literal),
        _ => false,
    }
}

fn parts(value: &Value) -> usize {
    1 + match value {
        Value::Text(text) => text.len() / 4,
        Value::List(items) => items.iter().map(parts).sum(),
        Value::Map(map) => map.iter().map(|(key, item)| key.len() + parts(item)).sum(),
        _ => 0,
    }
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::None => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => *number != 0.0,
        Value::Text(text) => !text.is_empty(),
        Value::List(items) => !items.is_empty(),
        Value::Map(map) => !map.is_empty(),
        Value::Vector(_) | Value::Color(_) | Value::Entity(_) => true,
    }
}

fn apply(term: &Term, parts: Vec<Value>) -> Option<Value> {
    use Operator::{Add, Divide, Multiply, Remainder, Subtract};
    use Value::{Number, Text, Vector};
    Some(match (term, &parts[..]) {
        (Term::Literal(value), _) => value.clone(),
        (Term::List, _) => Value::List(parts),
        (Term::Map(keys), _) => Value::map(keys.iter().map(|key| key.text.clone()).zip(parts)),
        (Term::Vector, &[Number(x), Number(y), Number(z)]) => {
            Vector(Vec3::new(x as f32, y as f32, z as f32))
        }
        (Term::Color, &[Number(r), Number(g), Number(b), Number(a)]) => {
            Value::Color(Color([r, g, b, a].map(|it| it as f32)))
        }
        (Term::Not, [value]) => Value::Bool(!is_true(value)),
        (Term::Negate, [Number(a)]) => Number(-a),
        (Term::Negate, [Vector(a)]) => Vector(-a),
        (Term::Operator(operator), [a, b]) => match (operator, a, b) {
            (Add, Number(a), Number(b)) => Number(a + b),
            (Subtract, Number(a), Number(b)) => Number(a - b),
            (Multiply, Number(a), Number(b)) => Number(a * b),
            (Divide, Number(a), Number(b)) if *b != 0.0 => Number(a / b),
            (Remainder, Number(a), Number(b)) if *b != 0.0 => Number(a % b),
            (Add, Vector(a), Vector(b)) => Vector(a + b),
            (Subtract, Vector(a), Vector(b)) => Vector(a - b),
            (Multiply, Vector(a), Number(b)) | (Multiply, Number(b), Vector(a)) => {
                Vector(a * *b as f32)
            }
            (Add, Text(a), Text(b)) => Text(format!("{a}{b}")),
            _ => return None,
        },
        _ => return None,
    })
}

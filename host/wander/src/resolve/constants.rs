//! Values that are known when compiling: consts, and the defaults and ranges of params.

use glam::Vec3;
use playcrew_scene::{Color, Value};
use wander_abi::{Builtin, bits};

use super::Resolver;
use crate::diagnostic::Checked;
use crate::ir::Op;
use crate::lexer::Span;
use crate::syntax::{Expr, Term};

/// Each use of a const copies it, so a few lines could otherwise ask for gigabytes.
const MAX_CONSTANT_PARTS: usize = 1 << 20;

impl Resolver<'_> {
    pub(super) fn constant(&mut self, name: &str, span: Span) -> Checked<Option<Value>> {
        let Some(value) = self.scopes.iter().rev().find_map(|scope| scope.consts.get(name)) else {
            return Ok(None);
        };
        if self.constant_parts <= MAX_CONSTANT_PARTS {
            self.constant_parts += parts(value, 1);
        }
        if self.constant_parts > MAX_CONSTANT_PARTS {
            return Err(span
                .error("too_complex", "the constants are too large")
                .hint("use a `var` for large data"));
        }
        Ok(Some(value.clone()))
    }

    pub(super) fn fold(&mut self, expression: &Expr) -> Checked<Value> {
        let parts =
            expression.parts.iter().map(|part| self.fold(part)).collect::<Checked<Vec<_>>>()?;
        let folded = match (&expression.kind, &parts[..]) {
            (Term::Literal(value), _) => Some(value.clone()),
            (Term::Name(name), _) => self.constant(name, expression.span)?,
            (Term::Not, [Value::Bool(flag)]) => Some(Value::Bool(!flag)),
            (Term::Operation(operation), _) => apply(*operation, parts),
            _ => None,
        };
        folded.ok_or_else(|| {
            let error =
                expression.span.error("not_constant", "this is not known before the game runs");
            error.hint("use literals, earlier consts and arithmetic, or make it a `var`")
        })
    }

    pub(super) fn literal(&mut self, value: &Value) -> Op {
        match value {
            Value::None | Value::Entity(_) => Op::NONE,
            Value::Bool(flag) => Op::Constant(if *flag { bits::TRUE } else { bits::FALSE }),
            Value::Number(number) => Op::number(*number),
            Value::Text(text) => self.text(text),
            Value::Vector(vector) => {
                Op::builtin(Builtin::Vector, vector.to_array().map(Op::number))
            }
            Value::Color(color) => Op::builtin(Builtin::Color, color.0.map(Op::number)),
            Value::List(items) => {
                Op::Builtin(Builtin::MakeList, items.iter().map(|it| self.literal(it)).collect())
            }
            Value::Map(map) => {
                let pairs = map.iter().flat_map(|(key, item)| [self.text(key), self.literal(item)]);
                Op::Builtin(Builtin::MakeMap, pairs.collect())
            }
        }
    }
}

/// Weighs each part by its depth, which bounds nesting as well as size.
fn parts(value: &Value, depth: usize) -> usize {
    match value {
        Value::Text(text) => depth + text.len() / 16,
        Value::List(items) => {
            depth + items.iter().map(|item| parts(item, depth + 1)).sum::<usize>()
        }
        Value::Map(map) => depth + map.values().map(|item| parts(item, depth + 1)).sum::<usize>(),
        _ => depth,
    }
}

fn apply(operation: Builtin, parts: Vec<Value>) -> Option<Value> {
    use Builtin::{Add, Divide, MakeList, MakeMap, Multiply, Negate, Remainder, Subtract};
    use Value::{Number, Text, Vector};
    Some(match (operation, &parts[..]) {
        (MakeList, _) => Value::List(parts),
        (MakeMap, _) => Value::map(
            parts.chunks(2).filter_map(|pair| Some((pair[0].as_text()?.into(), pair[1].clone()))),
        ),
        (Builtin::Vector, &[Number(x), Number(y), Number(z)]) => {
            Vector(Vec3::new(x as f32, y as f32, z as f32))
        }
        (Builtin::Color, &[Number(r), Number(g), Number(b), Number(a)]) => {
            Value::Color(Color([r, g, b, a].map(|it| it as f32)))
        }
        (Negate, [Number(a)]) => Number(-a),
        (Negate, [Vector(a)]) => Vector(-a),
        (Add, [Number(a), Number(b)]) => Number(a + b),
        (Subtract, [Number(a), Number(b)]) => Number(a - b),
        (Multiply, [Number(a), Number(b)]) => Number(a * b),
        (Divide, [Number(a), Number(b)]) if *b != 0.0 => Number(a / b),
        (Remainder, [Number(a), Number(b)]) if *b != 0.0 => Number(a % b),
        (Add, [Vector(a), Vector(b)]) => Vector(a + b),
        (Subtract, [Vector(a), Vector(b)]) => Vector(a - b),
        (Multiply, [Vector(a), Number(b)] | [Number(b), Vector(a)]) => Vector(a * *b as f32),
        (Add, [Text(a), Text(b)]) => Text(format!("{a}{b}")),
        _ => return None,
    })
}

//! Checks a builtin's arguments and hands it to the module for its kind.

mod collections;
mod control;
mod math;
mod members;
mod operators;
mod world;

use playcrew_guest::behavior::scene;
use playcrew_guest::{Entity, Vec3};
use wander_abi::{Builtin, Form};

use crate::heap::Heap;
use crate::machine::{Halt, Machine, Outcome};
use crate::value::{Value, View};

#[derive(Clone, Copy)]
struct Call<'a> {
    builtin: Builtin,
    values: &'a [Value],
}

impl Machine {
    pub fn call(&mut self, builtin: Builtin, values: &[Value]) -> Outcome {
        use Builtin::*;
        let call = Call { builtin, values };
        match builtin {
            Add | Subtract | Multiply | Divide | Remainder | Negate | Less | AtMost | Greater
            | AtLeast | Equal | In => operators::apply(&mut self.heap, call),
            Member => self.member(call),
            SetMember => self.set_member(call),
            MakeList | MakeMap | MakeText | Index | SetIndex | Size | KeyAt | ItemAt
            | ElementAt => collections::syntax(&mut self.heap, call),
            _ if builtin.form() == Form::Method => collections::method(&mut self.heap, call),
            _ if builtin.form() == Form::Mutator => {
                let (receiver, result) = collections::mutate(&mut self.heap, call)?;
                self.receiver = Some(receiver);
                Ok(result)
            }
            // Each of these passes on what is not its own.
            _ => math::apply(self, call),
        }
    }
}

impl Call<'_> {
    fn has(&self, index: usize) -> bool {
        index < self.values.len()
    }

    fn wrong(&self, heap: &Heap, index: usize, wanted: &str) -> Halt {
        format!(
            "`{}` needs {wanted} here, not {}",
            self.builtin.name(),
            heap.view(self.values[index]).type_name()
        )
        .into()
    }

    fn number(&self, heap: &Heap, index: usize) -> Outcome<f64> {
        heap.view(self.values[index]).number().ok_or_else(|| self.wrong(heap, index, "a number"))
    }

    fn number_or(&self, heap: &Heap, index: usize, default: f64) -> Outcome<f64> {
        if self.has(index) { self.number(heap, index) } else { Ok(default) }
    }

    fn text<'h>(&self, heap: &'h Heap, index: usize) -> Outcome<&'h str> {
        let View::Text(text) = heap.view(self.values[index]) else {
            return Err(self.wrong(heap, index, "a string"));
        };
        crate::heap::charge_bytes(text.len()).map(|()| text)
    }

    fn list<'h>(&self, heap: &'h Heap, index: usize) -> Outcome<&'h [Value]> {
        if let View::List(items) = heap.view(self.values[index]) {
            Ok(items)
        } else {
            Err(self.wrong(heap, index, "a list"))
        }
    }

    fn vector(&self, heap: &Heap, index: usize) -> Outcome<Vec3> {
        if let View::Vector(it) = heap.view(self.values[index]) {
            Ok(it)
        } else {
            Err(self.wrong(heap, index, "a vector"))
        }
    }

    fn entity(&self, heap: &Heap, index: usize) -> Outcome<Entity> {
        if let View::Entity(id) = heap.view(self.values[index]) {
            Ok(id)
        } else {
            Err(self.wrong(heap, index, "an entity"))
        }
    }

    /// A vector, or an entity's world position.
    fn point(&self, heap: &Heap, index: usize) -> Outcome<Vec3> {
        match heap.view(self.values[index]) {
            View::Vector(point) => Ok(point),
            View::Entity(id) => Ok(scene::world_position(id)?.into()),
            _ => Err(self.wrong(heap, index, "a vector or an entity")),
        }
    }
}

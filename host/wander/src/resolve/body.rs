//! The function being resolved: where it is, and its locals.

use super::Resolver;
use crate::diagnostic::Checked;
use crate::ir::{self, Op, Step};
use crate::span::Span;
use crate::syntax::Name;
use crate::types::Types;

const MAX_SLOTS: u32 = 240;
/// Past this, making machine code of one body takes many seconds.
const MAX_OPERATIONS: u32 = 30_000;

#[derive(Clone, Copy, PartialEq)]
pub enum BodyKind {
    Handler,
    /// An `on frame` handler.
    Frame,
    /// With its declared result.
    Function(Types),
    Initializer,
    Test,
}

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub index: u32,
    pub types: Types,
    /// Its types do not widen.
    pub is_annotated: bool,
    pub is_const: bool,
    /// Its list or map may also be referenced elsewhere, without being marked as shared.
    pub is_borrowed: bool,
}

pub struct Body {
    pub kind: BodyKind,
    pub locals: Vec<ir::Local>,
    pub loops: u32,
    pub operations: u32,
    pub slots_in_use: u32,
    /// An argument that can be moved into a call, since its local is then assigned the result.
    pub moved_argument: Option<Span>,
    most_slots: u32,
    visible: Vec<Local>,
    /// Where the innermost block's locals begin among the visible ones.
    block_start: usize,
}

impl Body {
    pub fn new(kind: BodyKind) -> Self {
        Self {
            kind,
            locals: Vec::new(),
            loops: 0,
            operations: 0,
            slots_in_use: 0,
            moved_argument: None,
            most_slots: 0,
            visible: Vec::new(),
            block_start: 0,
        }
    }

    /// A local with no name, which lasts to the end of the block.
    pub fn temporary(&mut self) -> u32 {
        self.locals.push(ir::Local { slot: self.slots_in_use, types: Types::ANY, range: None });
        self.slots_in_use += 1;
        self.most_slots = self.most_slots.max(self.slots_in_use);
        self.locals.len() as u32 - 1
    }

    /// Adds a step that keeps the value in a temporary, and returns that.
    pub fn store_in_temporary(&mut self, value: Op, steps: &mut Vec<Step>) -> u32 {
        let local = self.temporary();
        steps.push(Step::SetLocal(local, value));
        local
    }

    pub fn declare(&mut self, name: &str, types: Types) -> &mut Local {
        let index = self.temporary();
        self.visible.push_mut(Local {
            name: name.into(),
            index,
            types,
            is_annotated: false,
            is_const: false,
            is_borrowed: false,
        })
    }

    pub fn visible(&mut self) -> &mut [Local] {
        &mut self.visible
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.visible.iter().map(|it| it.name.as_str())
    }

    pub fn local(&self, name: &str) -> Option<&Local> {
        self.visible.iter().rfind(|local| local.name == name)
    }

    pub fn local_mut(&mut self, name: &str) -> Option<&mut Local> {
        self.visible.iter_mut().rfind(|local| local.name == name)
    }

    pub fn block_has(&self, name: &str) -> bool {
        self.visible[self.block_start..].iter().any(|local| local.name == name)
    }

    pub fn check_size(&self, span: Span) -> Checked<()> {
        let message = match self {
            _ if self.most_slots > MAX_SLOTS => {
                format!("this needs over {MAX_SLOTS} locals at once")
            }
            _ if self.operations > MAX_OPERATIONS => {
                format!("this has over {MAX_OPERATIONS} operations")
            }
            _ => return Ok(()),
        };
        Err(span.error("too_complex", message).hint("move a part of it into a `fn`"))
    }
}

impl Resolver<'_> {
    /// Whatever is declared inside goes out of scope afterwards.
    pub(super) fn scoped<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let (slots, count) = (self.body.slots_in_use, self.body.visible.len());
        let outer_start = std::mem::replace(&mut self.body.block_start, count);
        let outcome = resolve(self);
        self.body.visible.truncate(count);
        (self.body.slots_in_use, self.body.block_start) = (slots, outer_start);
        outcome
    }

    pub(super) fn declare_local(&mut self, Name { text, span }: &Name, types: Types) -> u32 {
        if self.var_types(text).is_some() && self.body.local(text).is_none() {
            let warning = span.warning("shadows_var", format!("this local hides the var `{text}`"));
            self.add_diagnostic(
                *warning.hint(format!("rename it, or reach the var as `self.{text}`")),
            );
        }
        self.body.declare(text, types).index
    }

    /// Declares a parameter or a loop variable, whose value is borrowed.
    pub(super) fn declare_borrowed(&mut self, name: &Name, types: Types) -> u32 {
        let index = self.declare_local(name, types);
        let local = self.body.visible.last_mut().expect("it has just been declared");
        (local.is_borrowed, local.is_annotated) =
            (true, matches!(self.body.kind, BodyKind::Function(_)) && self.body.loops == 0);
        index
    }
}

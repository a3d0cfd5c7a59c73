//! The keys and actions that a script reads.

use std::collections::BTreeSet;

use wander_abi::{Constant, Trigger};

use crate::ir::{Op, Program};
use crate::visitor::{Visitor, walk_op};

/// Builtins whose string arguments are member names, such as `x`, rather than values.
const ACCESSORS: [&str; 6] =
    ["do_member", "do_member_to_change", "do_set_member", "do_length", "do_field", "do_set_field"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputName<'a> {
    Key(&'a str),
    Action(&'a str),
    /// A string that may be a key's name, in a script that computes key names at run time.
    PossibleKey(&'a str),
    PossibleAction(&'a str),
    /// A click on the script's own entity.
    Click,
}

struct Reader<'a> {
    constants: &'a [Constant],
    found: Vec<InputName<'a>>,
    /// The strings that the script uses as values.
    strings: Vec<&'a str>,
    visited: BTreeSet<u32>,
    computes_keys: bool,
    computes_actions: bool,
}

impl Program {
    /// The inputs that the script reads. The list may have duplicates.
    pub fn inputs(&self) -> Vec<InputName<'_>> {
        let handlers = self.manifest.behaviors.iter().flat_map(|it| &it.handlers);
        let heard = handlers.filter_map(|it| match (it.trigger, &it.filter) {
            (Trigger::Key, Some(name)) => Some(InputName::Key(name)),
            (Trigger::Action, Some(name)) => Some(InputName::Action(name)),
            (Trigger::Click, _) => Some(InputName::Click),
            _ => None,
        });
        let mut reader = Reader {
            constants: &self.manifest.constants,
            found: heard.collect(),
            strings: Vec::new(),
            visited: BTreeSet::new(),
            computes_keys: false,
            computes_actions: false,
        };
        let is_a_test = |at: u32| self.manifest.tests.iter().any(|it| it.function == at);
        let played = (0..).zip(&self.functions).filter(|it| !is_a_test(it.0));
        crate::stack::with_deep_stack(|| played.for_each(|it| reader.steps(&it.1.body)));
        for text in reader.strings {
            if reader.computes_keys {
                reader.found.push(InputName::PossibleKey(text));
            }
            if reader.computes_actions {
                reader.found.push(InputName::PossibleAction(text));
            }
        }
        reader.found
    }
}

impl Visitor for Reader<'_> {
    fn op(&mut self, op: &Op) {
        match op {
            Op::Constant(index, _) => self.constant(*index),
            Op::Builtin(builtin, parts) => self.builtin(&builtin.symbol, parts),
            _ => walk_op(self, op),
        }
    }
}

impl<'a> Reader<'a> {
    fn builtin(&mut self, symbol: &str, parts: &[Op]) {
        match (symbol, parts.first().and_then(|it| self.text(it))) {
            ("key" | "key_pressed", Some(name)) => self.found.push(InputName::Key(name)),
            ("key" | "key_pressed", None) => self.computes_keys = true,
            ("action" | "pressed" | "released" | "axis", Some(name)) => {
                self.found.push(InputName::Action(name))
            }
            ("action" | "pressed" | "released" | "axis", None) => self.computes_actions = true,
            _ => {}
        }
        let takes_names = ACCESSORS.contains(&symbol);
        for part in parts {
            if !(takes_names && self.text(part).is_some()) {
                self.op(part);
            }
        }
    }

    fn constant(&mut self, index: u32) {
        // Constants share their parts, so a walk of the whole tree could take for ever.
        if !self.visited.insert(index) {
            return;
        }
        match &self.constants[index as usize] {
            Constant::Text(text) => self.strings.push(text),
            Constant::List(items) => items.iter().for_each(|it| self.constant(*it)),
            Constant::Map(pairs) => {
                pairs.iter().flat_map(|it| [it.0, it.1]).for_each(|it| self.constant(it))
            }
            Constant::Bits(_) | Constant::Vector(_) | Constant::Color(_) => {}
        }
    }

    fn text(&self, op: &Op) -> Option<&'a str> {
        let Op::Constant(index, _) = op else { return None };
        let Constant::Text(text) = &self.constants[*index as usize] else { return None };
        Some(text)
    }
}

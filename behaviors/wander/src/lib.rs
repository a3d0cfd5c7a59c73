//! The Wander runtime: values, builtins and the scheduler. It has no interpreter; the host
//! compiles scripts to modules that are linked against `abi`.
#![cfg(target_arch = "wasm32")]

mod abi;
mod builtins;
mod heap;
mod machine;
mod scheduler;
mod text;
mod value;
mod vars;

use playcrew_guest::behavior::{Moment, bindings};
use playcrew_guest::{Entity, Value as Tree};

use machine::with;

struct Exports;

impl bindings::Guest for Exports {
    fn attach(id: Entity, script: u32, program: String, vars: Option<bindings::Value>) -> bool {
        with(|machine| machine.attach(id, script, &program, vars.map(Tree::from_atoms)))
    }

    fn detach(id: Entity) {
        with(|machine| machine.detach(id));
    }

    fn tick(now: Moment, order: Vec<Entity>, deliveries: Vec<bindings::Delivery>) {
        scheduler::tick(now, &order, &deliveries);
    }

    fn read_vars(id: Entity) -> bindings::Value {
        with(|machine| machine.export_vars(id)).to_atoms()
    }

    fn write_var(id: Entity, name: String, to: bindings::Value) {
        with(|machine| machine.import_var(id, &name, &Tree::from_atoms(to)));
    }

    fn run_test(script: u32, test: u32, now: Moment) -> bool {
        scheduler::run_test(script, test, now)
    }
}

bindings::export_behavior_bindings!(Exports with_types_in bindings);

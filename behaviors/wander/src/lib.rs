//! The Wander runtime: values, builtins and the scheduler. It has no interpreter; the host
//! compiles scripts to modules that are linked against `abi` and `builtins`.
#![cfg(target_arch = "wasm32")]

mod abi;
mod atoms;
mod bindings;
mod builtins;
mod collector;
mod format;
mod heap;
mod host;
mod inbox;
mod meter;
mod packed;
mod run;
mod scheduler;
mod script;
mod testing;
mod turns;
mod value;
mod vars;

use playcrew_guest::Entity;
use playcrew_guest::instance::report_panics;

use bindings::Moment;

struct Exports;

impl bindings::Guest for Exports {
    fn attach(id: Entity, script: u32, program: String, vars: Option<bindings::Value>) -> bool {
        report_panics();
        let takes_vars = vars.is_some();
        if let Some(vars) = vars {
            vars::adopt(id, vars);
        }
        script::attach(id, script, &program);
        takes_vars
    }

    fn detach(id: Entity, script: Option<u32>) {
        script::detach(id, script);
        if script.is_none() {
            vars::forget(id);
        }
    }

    fn display(now: Moment, order: Vec<bindings::Turn>) {
        turns::display(now, &order);
    }

    fn read_vars(id: Entity, only: Option<String>) -> bindings::Value {
        vars::export(id, only.as_deref())
    }

    fn write_var(id: Entity, name: String, to: bindings::Value) {
        vars::import(id, &name, to);
    }

    fn inspect(id: Entity, script: u32) -> bindings::Value {
        script::numbered(id, script).map(|it| it.describe().to_atoms()).unwrap_or_default()
    }

    fn run_test(id: Entity, script: u32, test: u32, now: Moment) -> bindings::TestProgress {
        testing::advance(id, script, test, now)
    }
}

bindings::export_core!(Exports with_types_in bindings);

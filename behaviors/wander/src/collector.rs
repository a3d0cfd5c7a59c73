//! Garbage collection: when it runs, its roots, and disabling a script that uses too much memory.

use std::cell::Cell;

use wander_abi::Place;

use crate::heap::{Text, space};
use crate::script::{self, Script};
use crate::value::Value;
use crate::{inbox, testing, vars};

/// With the garbage between two collections and the copy that one makes, this stays under the
/// sandbox's cap.
const MAX_LIVE_BYTES: usize = 40 << 20;
const GARBAGE_BYTES: std::ops::RangeInclusive<usize> = 128 << 10..=24 << 20;
/// The cost of tracing one script's roots, as an equivalent number of copied bytes.
const SCRIPT_BYTES: usize = 1024;
const BYTES_PER_STEP: usize = 16;

thread_local! {
    static COLLECTIONS: Cell<u32> = const { Cell::new(0) };
    static NEXT_AT: Cell<usize> = const { Cell::new(*GARBAGE_BYTES.start()) };
}

/// Must be called only when every value that is still wanted is in a root. `last` has just run.
#[inline]
pub fn collect_if_due(last: &Script) {
    if is_due() {
        collect(last);
    }
}

#[inline(always)]
pub fn is_due() -> bool {
    space::taken_bytes() > NEXT_AT.get()
}

#[inline(never)]
fn collect(last: &Script) {
    let scripts = script::all();
    loop {
        let (held, undeclared) = space::replace(|| trace_roots(&scripts));
        last.spend((space::used_bytes() / BYTES_PER_STEP) as u32);
        let largest = scripts.iter().max_by_key(|it| held[it.program.index]);
        let message = format!(
            "the scripts hold over {} MiB; look for a string, list or map that only grows",
            MAX_LIVE_BYTES >> 20
        );
        match largest {
            _ if held.iter().sum::<usize>() + undeclared <= MAX_LIVE_BYTES => break,
            Some(largest_user) if held[largest_user.program.index] > undeclared => {
                largest_user.disable_program(Place::default(), &message);
                let same =
                    scripts.iter().filter(|it| it.program.index == largest_user.program.index);
                same.for_each(|it| it.release());
            }
            _ => {
                last.disable_program(Place::default(), &message);
                vars::release_undeclared();
            }
        }
    }
    let live = space::used_bytes();
    let worth = live + scripts.len() * SCRIPT_BYTES;
    NEXT_AT.set(live + worth.clamp(*GARBAGE_BYTES.start(), *GARBAGE_BYTES.end()));
}

/// A root that can be reached from several scripts. It is traced only once in each collection.
pub struct Root {
    value: Cell<Value>,
    evacuated_in: Cell<u32>,
}

impl Root {
    pub fn new(value: Value) -> Self {
        Self { value: Cell::new(value), evacuated_in: Cell::new(0) }
    }

    pub fn trace(&self) {
        if self.evacuated_in.replace(COLLECTIONS.get()) != COLLECTIONS.get() {
            self.value.set(self.value.get().evacuate());
        }
    }
}

impl std::ops::Deref for Root {
    type Target = Cell<Value>;

    fn deref(&self) -> &Cell<Value> {
        &self.value
    }
}

fn bytes_copied_by(work: impl FnOnce()) -> usize {
    let before = space::used_bytes();
    work();
    space::used_bytes() - before
}

/// Returns the bytes that each program's scripts hold, and those in vars that none declares.
fn trace_roots(scripts: &[std::rc::Rc<Script>]) -> (Vec<usize>, usize) {
    COLLECTIONS.set(COLLECTIONS.get() + 1);
    let programs = script::programs();
    for constant in programs.iter().flat_map(|program| &program.constants) {
        constant.set(constant.get().evacuate().shared());
    }
    Text::forget_caches();
    inbox::trace_roots();
    let mut held = vec![0; programs.len()];
    for script in scripts {
        held[script.program.index] += bytes_copied_by(|| script.trace_roots());
    }
    testing::trace_roots();
    (held, bytes_copied_by(vars::trace_undeclared))
}

//! What compiled code needs besides the builtins: linking, vars, halting and waiting.

use std::cell::Cell;

use wander_abi::{MAX_CALL_DEPTH, Place};

use crate::builtins::to_result_value;
use crate::meter::{Halt, Halted};
use crate::run::{CURRENT, Run, with_script};
use crate::value::Value;
use crate::{script, vars};

thread_local! {
    static MANIFEST: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Allocates a buffer for the manifest of the program that registers next.
#[unsafe(no_mangle)]
extern "C" fn rt_buffer(length: usize) -> *mut u8 {
    let mut buffer = vec![0; length];
    let start = buffer.as_mut_ptr();
    MANIFEST.set(buffer);
    start
}

#[unsafe(no_mangle)]
extern "C" fn rt_register(first_function: u32, first_tick: u32) {
    let manifest = postcard::from_bytes(&MANIFEST.take()).expect("the compiler wrote it");
    script::register(manifest, first_function, first_tick);
}

#[unsafe(no_mangle)]
extern "C" fn rt_var(index: usize) -> Value {
    to_result_value(with_script(|it| vars::get(it.entity, &it.program.manifest.vars[index])))
}

#[unsafe(no_mangle)]
extern "C" fn rt_set_var(value: Value, index: usize) -> Value {
    to_result_value(with_script(|it| vars::set(it.entity, &it.program.manifest.vars[index], value)))
}

#[unsafe(no_mangle)]
extern "C" fn rt_truthy(value: Value) -> u32 {
    value.is_true().into()
}

/// Called by each function that a halt passes through. The position from the innermost call is
/// kept.
#[unsafe(no_mangle)]
extern "C" fn rt_unwind(place: Place) {
    CURRENT.halted_at.set(CURRENT.halted_at.get().or(Some(place)));
}

#[unsafe(no_mangle)]
extern "C" fn rt_too_deep() {
    _ = Halted::from(format!(
        "calls are nested over {MAX_CALL_DEPTH} deep; look for endless recursion"
    ));
}

#[unsafe(no_mangle)]
extern "C" fn rt_save_local(value: Value) {
    CURRENT.locals.borrow_mut().push(value);
}

#[unsafe(no_mangle)]
extern "C" fn rt_restore_local() -> Value {
    CURRENT.locals.borrow_mut().pop().expect("a resumed run has its locals")
}

#[unsafe(no_mangle)]
extern "C" fn rt_suspend(resume_point: u32) {
    CURRENT.run.set(Run { resume_point, ..CURRENT.run.get() });
    _ = Halted::from(Halt::Suspend);
}

#[unsafe(no_mangle)]
extern "C" fn rt_resume_point() -> u32 {
    CURRENT.run.get().resume_point
}

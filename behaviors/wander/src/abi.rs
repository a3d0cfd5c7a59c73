//! The functions that compiled scripts import.

use std::rc::Rc;

use wander_abi::{Builtin, Manifest, bits};

use crate::heap::METER;
use crate::machine::{Halt, Machine, Outcome, Program, with};
use crate::value::Value;

fn answer(work: impl FnOnce(&mut Machine) -> Outcome) -> Value {
    with(|machine| {
        work(machine).unwrap_or_else(|halt| {
            machine.halt = Some(halt);
            Value::from_bits(bits::HALT)
        })
    })
}

/// Room for the manifest of the program that registers next.
#[unsafe(no_mangle)]
extern "C" fn rt_buffer(length: usize) -> *mut u8 {
    with(|machine| {
        machine.manifest_buffer = vec![0; length];
        machine.manifest_buffer.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn rt_register(entry: extern "C" fn(u32) -> Value) {
    with(|machine| {
        let manifest: Manifest =
            postcard::from_bytes(&std::mem::take(&mut machine.manifest_buffer))
                .expect("the compiler wrote it");
        let texts = vec![Value::NONE; manifest.texts.len()];
        machine.programs.push(Program { manifest: Rc::new(manifest), entry, texts });
    });
}

#[unsafe(no_mangle)]
extern "C" fn rt_meter() -> usize {
    (&raw const METER).expose_provenance()
}

#[unsafe(no_mangle)]
extern "C" fn rt_call(a: Value, b: Value, c: Value, builtin: usize, count: usize) -> Value {
    answer(|machine| machine.call(Builtin::ALL[builtin], &[a, b, c][..count]))
}

#[unsafe(no_mangle)]
extern "C" fn rt_call_pushed(builtin: usize, count: usize) -> Value {
    answer(|machine| {
        let arguments = machine.stack.split_off(machine.stack.len() - count);
        machine.call(Builtin::ALL[builtin], &arguments)
    })
}

#[unsafe(no_mangle)]
extern "C" fn rt_push(value: Value) {
    with(|machine| machine.stack.push(value));
}

#[unsafe(no_mangle)]
extern "C" fn rt_pop() -> Value {
    with(|machine| machine.stack.pop().expect("a resumed run has its locals"))
}

#[unsafe(no_mangle)]
extern "C" fn rt_text(index: usize) -> Value {
    with(|machine| {
        let program = &mut machine.programs[machine.scripts[machine.run.script].program];
        if program.texts[index].is_none() {
            program.texts[index] = machine.heap.text(&*program.manifest.texts[index]);
        }
        program.texts[index]
    })
}

#[unsafe(no_mangle)]
extern "C" fn rt_var(index: usize) -> Value {
    answer(|machine| Ok(machine.own_var(index)?.unwrap_or(Value::NONE)))
}

#[unsafe(no_mangle)]
extern "C" fn rt_set_var(value: Value, index: usize) -> Value {
    answer(|machine| machine.set_own_var(index, value))
}

#[unsafe(no_mangle)]
extern "C" fn rt_share(value: Value) {
    with(|machine| machine.heap.share(value));
}

#[unsafe(no_mangle)]
extern "C" fn rt_truthy(value: Value) -> u32 {
    with(|machine| machine.heap.is_true(value)).into()
}

/// Each function that a halt passes through calls this. The innermost knows the line.
#[unsafe(no_mangle)]
extern "C" fn rt_unwind(line: u32) {
    with(|machine| _ = machine.halt_line.get_or_insert(line));
}

#[unsafe(no_mangle)]
extern "C" fn rt_suspend(point: u32) {
    with(|machine| machine.halt = Some(Halt::Suspend(point)));
}

#[unsafe(no_mangle)]
extern "C" fn rt_resume_point() -> u32 {
    with(|machine| machine.run.resume_point)
}

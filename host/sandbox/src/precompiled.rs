//! Machine code that is shipped with a built game, so that its scripts start without compiling.

use std::path::PathBuf;
use std::sync::OnceLock;

use playcrew_project::content_hash;
use wasmtime::Module;
use wasmtime::component::Component;

use crate::engine::ENGINE;

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Machine code runs unchecked. So the folder must be as trusted as the running program: one that
/// was shipped with it, and never a project's.
pub fn trust_machine_code_in(folder: PathBuf) {
    _ = FOLDER.set(folder);
}

fn stored(wasm: &[u8]) -> Option<Vec<u8>> {
    std::fs::read(FOLDER.get()?.join(content_hash(wasm))).ok()
}

/// Returns `None` if there is no stored code, or if it was made for another processor.
#[expect(unsafe_code)]
pub(crate) fn component(wasm: &[u8]) -> Option<Component> {
    // SAFETY: `compile::machine_code_files` made it, and it was shipped with this program.
    unsafe { Component::deserialize(&ENGINE, stored(wasm)?) }.ok()
}

#[expect(unsafe_code)]
pub(crate) fn module(wasm: &[u8]) -> Option<Module> {
    // SAFETY: as for a component.
    unsafe { Module::deserialize(&ENGINE, stored(wasm)?) }.ok()
}

//! Machine code that is shipped with a built game, so that its scripts start without compiling.

use std::path::PathBuf;
use std::sync::OnceLock;

use playcrew_project::content_hash;
use wasmtime::Module;
use wasmtime::component::Component;

use crate::engine::{self, ENGINE};

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Machine code runs unchecked. So the folder must be as trusted as the running program: one that
/// was shipped with it, and never a project's.
pub fn trust_machine_code_in(folder: PathBuf) {
    _ = FOLDER.set(folder);
}

fn stored(wasm: &[u8]) -> Option<Vec<u8>> {
    std::fs::read(FOLDER.get()?.join(content_hash(wasm))).ok()
}

/// `None` also where it was made for another processor.
#[expect(unsafe_code)]
pub(crate) fn component(wasm: &[u8]) -> Option<Component> {
    // SAFETY: `files` made it, and it came with this program.
    unsafe { Component::deserialize(&ENGINE, stored(wasm)?) }.ok()
}

#[expect(unsafe_code)]
pub(crate) fn module(wasm: &[u8]) -> Option<Module> {
    // SAFETY: as for a component.
    unsafe { Module::deserialize(&ENGINE, stored(wasm)?) }.ok()
}

/// By name, for a component and its modules, all of which have been compiled before.
pub(crate) fn files(component: &[u8], modules: &[Vec<u8>]) -> Vec<(String, Vec<u8>)> {
    let own = (component, engine::component(component).and_then(|it| it.serialize()));
    let others = modules
        .iter()
        .map(|wasm| (wasm.as_slice(), engine::module(wasm).and_then(|it| it.serialize())));
    others.chain([own]).filter_map(|(wasm, code)| Some((content_hash(wasm), code.ok()?))).collect()
}

//! Compiles WebAssembly to machine code, and caches the results in memory.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use playcrew_project::{content_hash, locked};
use wasmtime::Module;
use wasmtime::component::Component;

use crate::engine::ENGINE;
use crate::precompiled;

const MAX_CACHED: usize = 256;

type CompileCache<T> = LazyLock<Mutex<HashMap<String, T>>>;

fn compile_cached<T: Clone>(
    cache: &CompileCache<T>,
    bytes: &[u8],
    compile: impl FnOnce() -> wasmtime::Result<T>,
) -> wasmtime::Result<T> {
    let (key, lock) = (content_hash(bytes), || locked(cache));
    if let Some(known) = lock().get(&key) {
        return Ok(known.clone());
    }
    let compiled = compile()?;
    let mut known = lock();
    if known.len() == MAX_CACHED {
        known.clear();
    }
    known.insert(key, compiled.clone());
    Ok(compiled)
}

pub fn component(bytes: &[u8]) -> wasmtime::Result<Component> {
    static CACHE: CompileCache<Component> = LazyLock::new(Mutex::default);
    compile_cached(&CACHE, bytes, || {
        precompiled::component(bytes).map_or_else(|| Component::from_binary(&ENGINE, bytes), Ok)
    })
}

pub fn module(bytes: &[u8]) -> wasmtime::Result<Module> {
    static CACHE: CompileCache<Module> = LazyLock::new(Mutex::default);
    compile_cached(&CACHE, bytes, || {
        precompiled::module(bytes).map_or_else(|| Module::from_binary(&ENGINE, bytes), Ok)
    })
}

/// The machine code of a component and of its modules, each with its file name.
pub(crate) fn machine_code_files(wasm: &[u8], modules: &[Vec<u8>]) -> Vec<(String, Vec<u8>)> {
    let own = (wasm, component(wasm).and_then(|it| it.serialize()));
    let others =
        modules.iter().map(|wasm| (wasm.as_slice(), module(wasm).and_then(|it| it.serialize())));
    others.chain([own]).filter_map(|(wasm, code)| Some((content_hash(wasm), code.ok()?))).collect()
}

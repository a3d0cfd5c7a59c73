//! The one wasmtime engine, and its caches of machine code.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};

use playcrew_project::content_hash;
use wasmtime::component::Component;
use wasmtime::{Cache, CacheConfig, Config, Engine, Module};

use crate::precompiled;

/// Legal Wander overflows wasmtime's default.
pub const GUEST_STACK_BYTES: usize = 2 << 20;
const REMEMBERED: usize = 256;

pub static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut config = Config::new();
    config.consume_fuel(true).max_wasm_stack(GUEST_STACK_BYTES).relaxed_simd_deterministic(true);
    // Hints only move rare paths out of the way.
    config.wasm_branch_hinting(true);
    // A guest's own stack is of no use in a report, and is slow to capture.
    config.wasm_backtrace_max_frames(None).cache(disk_cache());
    if std::env::var_os("PLAYCREW_PERF_MAP").is_some() {
        config.profiler(wasmtime::ProfilingStrategy::PerfMap);
    }
    Engine::new(&config).expect("the settings suit every platform that we build for")
});

/// Cached machine code runs unchecked, so it never comes from a project.
fn disk_cache() -> Option<Cache> {
    let named = std::env::var_os("PLAYCREW_CACHE").map(PathBuf::from);
    let folder = named.or_else(|| Some(dirs::cache_dir()?.join("playcrew")))?;
    let mut config = CacheConfig::new();
    config.with_directory(std::path::absolute(folder).ok()?);
    Cache::new(config).ok()
}

type Memo<T> = LazyLock<Mutex<HashMap<String, T>>>;

fn remembered<T: Clone>(
    memo: &Memo<T>,
    bytes: &[u8],
    compile: impl FnOnce() -> wasmtime::Result<T>,
) -> wasmtime::Result<T> {
    let (key, lock) = (content_hash(bytes), || memo.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some(known) = lock().get(&key) {
        return Ok(known.clone());
    }
    let compiled = compile()?;
    let mut known = lock();
    if known.len() == REMEMBERED {
        known.clear();
    }
    known.insert(key, compiled.clone());
    Ok(compiled)
}

pub fn component(bytes: &[u8]) -> wasmtime::Result<Component> {
    static MEMO: Memo<Component> = LazyLock::new(Mutex::default);
    remembered(&MEMO, bytes, || {
        precompiled::component(bytes).map_or_else(|| Component::from_binary(&ENGINE, bytes), Ok)
    })
}

pub fn module(bytes: &[u8]) -> wasmtime::Result<Module> {
    static MEMO: Memo<Module> = LazyLock::new(Mutex::default);
    remembered(&MEMO, bytes, || {
        precompiled::module(bytes).map_or_else(|| Module::from_binary(&ENGINE, bytes), Ok)
    })
}

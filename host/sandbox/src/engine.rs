//! The one wasmtime engine, and its cache of machine code on disk.

use std::path::PathBuf;
use std::sync::LazyLock;

use wasmtime::{Cache, CacheConfig, Config, Engine};

/// The deepest valid Wander script overflows wasmtime's default stack.
pub const GUEST_STACK_BYTES: usize = 2 << 20;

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

//! Stack space for the compiler's recursive passes.

/// Runs `work` on a large stack, since the deepest valid script needs more than a thread is sure to
/// have.
pub fn with_deep_stack<R>(work: impl FnOnce() -> R) -> R {
    const BYTES: usize = 32 << 20;
    stacker::grow(BYTES, work)
}

//! Runs blocking work away from the async threads.

use playcrew_project::{Code, Result};
use playcrew_tools::STACK_BYTES;

use crate::http_error::HttpError;

/// Runs the work in a thread pool of its own. In the shared pool it would wait for every run of a
/// long playtest.
pub fn in_own_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let failed = |why: &str| Code::InternalError.error(why);
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|cause| failed(&cause.to_string()))?;
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| pool.install(work)))
        .unwrap_or_else(|_| Err(failed("the work failed; the server's output says where")))
}

/// Awaits blocking work from a request's handler.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T, HttpError> {
    let outcome = tokio::task::spawn_blocking(|| in_own_pool(work)).await;
    Ok(outcome.map_err(|cause| Code::InternalError.error(cause.to_string()))??)
}

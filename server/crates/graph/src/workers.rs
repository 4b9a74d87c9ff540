//! The threads that parse and resolve.
//!
//! Both jobs recurse, to a bounded depth. They run here so that the bound does not depend on the
//! size of the caller's stack.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Address space only: pages are touched as recursion reaches them.
const STACK_BYTES: usize = 32 << 20;

static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .thread_name(|number| format!("graph-{number}"));
    builder
        .build()
        .inspect_err(|error| tracing::warn!("cannot start the graph's threads: {error}"))
        .ok()
});

/// Runs `job` on a worker and waits for it.
pub(crate) fn run<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    match &*POOL {
        Some(pool) => pool.install(job),
        None => job(),
    }
}

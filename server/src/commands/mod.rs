//! One file per subcommand.

pub(crate) mod acp;
pub(crate) mod demo;
pub(crate) mod lsp;

/// Runs a server on one thread, which starts faster and idles smaller than a pool. Blocking work
/// that is still going when the server ends does not hold up the exit.
fn serve<T>(server: impl Future<Output = T>) -> std::io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(server);
    runtime.shutdown_background();
    Ok(outcome)
}

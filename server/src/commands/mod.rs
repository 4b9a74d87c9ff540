//! One file per subcommand.

pub(crate) mod acp;
pub(crate) mod auth;
pub(crate) mod chat;
pub(crate) mod completions;
pub(crate) mod config;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod graph;
pub(crate) mod lsp;
pub(crate) mod mcp;
pub(crate) mod models;
pub(crate) mod plugin;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod session;
pub(crate) mod sessions;
pub(crate) mod setup;
pub(crate) mod skill;
pub(crate) mod stats;
pub(crate) mod trust;
pub(crate) mod update;
pub(crate) mod verify;

use std::path::PathBuf;

/// Runs a server on one thread, which starts faster and idles smaller than a pool. Blocking work
/// that is still going when the server ends does not hold up the exit.
fn serve<T>(server: impl Future<Output = T>) -> std::io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(server);
    runtime.shutdown_background();
    cowrite_telemetry::finish();
    Ok(outcome)
}

/// A shell can stay in a folder that has been deleted, and the system's error would not say so.
fn current_dir() -> std::io::Result<PathBuf> {
    std::env::current_dir().map_err(|error| {
        let message = format!("Cannot work in the current folder: {error}. Go to one that exists.");
        std::io::Error::new(error.kind(), message)
    })
}

/// The project that holds the current folder.
fn project_root() -> std::io::Result<PathBuf> {
    Ok(cowrite_workspace::project_root(&current_dir()?.canonicalize()?))
}

/// Anything but a yes is a no, and so is the end of the input.
async fn agrees(question: &str) -> Result<bool, cowrite_auth::AuthError> {
    let answer = cowrite_auth::terminal::ask(&format!("{question} [y/N] ")).await?;
    Ok(matches!(answer.map(|it| it.to_lowercase()).as_deref(), Some("y" | "yes")))
}

/// A warning may quote a stranger's file, which must not be able to drive the terminal.
fn warn(warnings: &[String]) {
    for warning in warnings {
        cowrite_secrets::remark(&format!("cowrite: {warning}"));
    }
}

//! Failures that reach the user. Each message names the cause and the next step.

use std::io;
use std::path::PathBuf;

use cowrite_auth::AuthError;
use cowrite_config::{ConfigError, remedy};
use cowrite_providers::{ProviderError, ProviderErrorKind};

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error(transparent)]
    Settings(#[from] ConfigError),
    #[error(transparent)]
    Provider(#[from] ProviderError),
    #[error(transparent)]
    SignIn(#[from] AuthError),
    /// The request itself is at fault.
    #[error("{0}")]
    Invalid(String),
    /// Another agent could not take the turn.
    #[error("{0}")]
    Outside(String),
    #[error("Cannot work in {}: {source}. Open a folder that exists.", path.display())]
    Folder { path: PathBuf, source: io::Error },
    #[error(
        "This session's folder, {}, is gone. Put it back and use `/retry`, or talk on without it \
         with `/mode chat`.",
        .0.display()
    )]
    FolderGone(PathBuf),
    #[error("There is no session {0}. Pick one from the history, or start a new one.")]
    UnknownSession(String),
    #[error("Session {0} is open in another Cowrite process. Close it there, or start a new one.")]
    SessionInUse(String),
    #[error("This session has been closed. Open it again from the history.")]
    SessionClosed,
    #[error(
        "Cannot store the session in {}: {source}. {}",
        path.display(),
        remedy(source).unwrap_or("Check that path, then try again.")
    )]
    Storage { path: PathBuf, source: io::Error },
    #[error("{} was written by a newer Cowrite (format {format}). Update to open it.", path.display())]
    NewerLog { path: PathBuf, format: u32 },
    #[error("{} does not start like a session log. Restore it, or start a new session.", path.display())]
    DamagedLog { path: PathBuf },
    #[error(
        "One step is over {} MiB, which a session cannot store. Ask for less at a time.",
        crate::log_line::MAX_BYTES >> 20
    )]
    Oversize,
    #[error("{0} answered with nothing. Send the prompt again, or choose another model.")]
    EmptyReply(String),
    #[error(
        "{0} reached its output limit before the summary was whole, so the conversation stays as \
         it was. Try again, or choose another model."
    )]
    CutSummary(String),
    #[error("Cowrite hit a bug, and its log has the details. The session is saved: try again.")]
    Panicked,
}

impl AgentError {
    pub(crate) fn is_overflow(&self) -> bool {
        matches!(self, Self::Provider(error) if error.kind == ProviderErrorKind::Overflow)
    }
}

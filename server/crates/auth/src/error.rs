//! What can go wrong. Each message is whole sentences, with the next step, and holds no secret.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum AuthError {
    #[error("Cannot use the credentials in {}: {problem}.", path.display())]
    File { path: PathBuf, problem: String },
    #[error("Another Cowrite has held the stored credentials for too long. Try again.")]
    Busy,
    #[error(
        "Cannot read the credential of `{provider}` from the keychain: {problem}. Unlock the \
         keychain, or run `cowrite auth login {provider}`."
    )]
    Keychain { provider: String, problem: String },
    #[error(
        "Signed out, but the keychain still holds the entry `{entry}` of `cowrite`: {problem}. \
         Delete it there."
    )]
    LeftInKeychain { entry: String, problem: String },
    #[error(
        "The sign-in to `{provider}` has ended ({reason}). Run `cowrite auth login {provider}`."
    )]
    Ended { provider: String, reason: String },
    #[error("Cannot reach {host}: {problem}. Check the network and the proxy, and try again.")]
    Unreachable { host: String, problem: String },
    /// The server understood, and said no.
    #[error("The sign-in was refused ({0}). Sign in again.")]
    Refused(String),
    #[error("The sign-in server's answer cannot be used: {0}. Sign in again.")]
    BadAnswer(String),
    /// An MCP server offers none that is safe to use.
    #[error("Cannot sign in to this server: {0}.")]
    NoSignIn(String),
    /// The sign-in is still open, so the user can paste again.
    #[error("{0}. Paste the whole address at which the browser ended.")]
    BadRedirect(&'static str),
    #[error("Cannot listen on 127.0.0.1 for the browser's answer: {0}.")]
    Listen(io::Error),
    #[error("The browser did not answer in time. Sign in again.")]
    TimedOut,
    /// A key, a setting or a choice of the user's.
    #[error("{0}")]
    BadInput(String),
    #[error("Cancelled. Nothing was stored.")]
    Cancelled,
    #[error("Cannot read the input: {0}.")]
    Input(io::Error),
    #[error("The system gives no random numbers, so a sign-in would not be safe.")]
    NoRandomness,
}

impl AuthError {
    /// Whether the same call may succeed later, with no step by the user.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Busy | Self::Unreachable { .. })
    }
}

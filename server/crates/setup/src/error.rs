//! Why setup stopped. Each message names the cause and the next step.

use std::io;

use cowrite_auth::AuthError;
use cowrite_config::ConfigError;
use cowrite_providers::ProviderError;

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// What was asked for, or left unanswered, is at fault.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Settings(#[from] ConfigError),
    #[error(transparent)]
    Provider(#[from] ProviderError),
    #[error(transparent)]
    SignIn(#[from] AuthError),
    #[error(transparent)]
    Terminal(#[from] io::Error),
}

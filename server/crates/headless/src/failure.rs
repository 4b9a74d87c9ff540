//! Why a command did not succeed, with the exit status that scripts can rely on.

use std::io;

use cowrite_agent::AgentError;
use cowrite_config::ConfigError;
use cowrite_providers::ProviderErrorKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Status {
    Other = 1,
    /// Of the arguments or the settings.
    Usage = 2,
    Denied = 3,
    Provider = 4,
    Tool = 5,
    Cancelled = 130,
}

impl From<&AgentError> for Status {
    fn from(error: &AgentError) -> Self {
        match error {
            AgentError::Provider(error) if error.kind == ProviderErrorKind::Setup => Self::Usage,
            AgentError::Settings(_)
            | AgentError::Invalid(_)
            | AgentError::UnknownSession(_)
            | AgentError::SessionInUse(_) => Self::Usage,
            AgentError::Provider(_)
            | AgentError::SignIn(_)
            | AgentError::Outside(_)
            | AgentError::CutSummary(_)
            | AgentError::EmptyReply(_) => Self::Provider,
            _ => Self::Other,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub(crate) fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(Status::Usage, message)
    }
}

impl From<AgentError> for Failure {
    fn from(error: AgentError) -> Self {
        let message = match &error {
            AgentError::SessionInUse(id) => format!(
                "Session {id} is open in another Cowrite process. Close it there, or go on with a \
                 copy: `--fork {id}`."
            ),
            AgentError::UnknownSession(id) => {
                format!("There is no session {id}. `cowrite sessions list` shows them.")
            }
            _ => error.to_string(),
        };
        Self::new((&error).into(), message)
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self::usage(error.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(Status::Other, error.to_string())
    }
}

//! How a failure reaches the shell: one message on stderr, and a status that scripts can rely on.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use cowrite_agent::AgentError;
use cowrite_auth::AuthError;
use cowrite_config::{ConfigError, redact};
use cowrite_demo::Refusal;
use cowrite_headless::{Failure, Status};
use cowrite_map::BadQuestion;
use cowrite_secrets::remark;
use cowrite_setup::SetupError;
use cowrite_skills::SkillError;
use cowrite_update::UpdateError;

/// An argument that cannot be used, in whole sentences.
#[derive(Debug)]
pub(crate) struct Usage(pub(crate) String);

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub(crate) fn report(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // As in `cowrite demo | head`: the reader has all that it wanted.
    let of_output = match error.downcast_ref() {
        Some(SetupError::Terminal(error)) => Some(error),
        _ => error.downcast_ref::<io::Error>(),
    };
    if of_output.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    remark(&redact::text(&format!("cowrite: {error:#}")));
    ExitCode::from(status(&error) as u8)
}

fn status(error: &anyhow::Error) -> Status {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.status;
    }
    if let Some(error) = error.downcast_ref::<AgentError>() {
        return error.into();
    }
    if error.is::<Usage>()
        || matches!(error.downcast_ref(), Some(UpdateError::NoAddress | UpdateError::BadAddress))
    {
        return Status::Usage;
    }
    if let Some(refusal) = error.downcast_ref::<Refusal>() {
        return match &*refusal.method {
            "session/prompt" => Status::Provider,
            "session/new" => Status::Usage,
            _ => Status::Other,
        };
    }
    match (error.downcast_ref::<SetupError>(), error.downcast_ref::<AuthError>()) {
        (Some(SetupError::Usage(_) | SetupError::Settings(_)), _) => Status::Usage,
        (Some(SetupError::Provider(_)), _) => Status::Provider,
        (Some(SetupError::SignIn(error)), _) | (_, Some(error)) => match error {
            AuthError::BadInput(_) => Status::Usage,
            AuthError::Cancelled => Status::Cancelled,
            _ => Status::Provider,
        },
        _ if matches!(error.downcast_ref(), Some(SkillError::Usage(_))) => Status::Usage,
        _ if error.is::<ConfigError>() || error.is::<BadQuestion>() => Status::Usage,
        _ => Status::Other,
    }
}

//! How a failure reaches the shell: one message on stderr, and a status that scripts can rely on.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use cowrite_auth::AuthError;
use cowrite_config::{ConfigError, redact};
use cowrite_demo::Refusal;
use cowrite_map::BadQuestion;
use cowrite_setup::SetupError;
use cowrite_skills::SkillError;

const OTHER: u8 = 1;
const USAGE_OR_SETTINGS: u8 = 2;
const PROVIDER: u8 = 4;
const CANCELLED: u8 = 130;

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
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    eprintln!("cowrite: {}", redact::text(&format!("{error:#}")));
    ExitCode::from(status(&error))
}

fn status(error: &anyhow::Error) -> u8 {
    if error.is::<Usage>() {
        return USAGE_OR_SETTINGS;
    }
    if let Some(refusal) = error.downcast_ref::<Refusal>() {
        return match &*refusal.method {
            "session/prompt" => PROVIDER,
            "session/new" => USAGE_OR_SETTINGS,
            _ => OTHER,
        };
    }
    match (error.downcast_ref::<SetupError>(), error.downcast_ref::<AuthError>()) {
        (Some(SetupError::Usage(_) | SetupError::Settings(_)), _) => USAGE_OR_SETTINGS,
        (Some(SetupError::Provider(_)), _) => PROVIDER,
        (Some(SetupError::SignIn(error)), _) | (_, Some(error)) => match error {
            AuthError::BadInput(_) => USAGE_OR_SETTINGS,
            AuthError::Cancelled => CANCELLED,
            _ => PROVIDER,
        },
        _ if matches!(error.downcast_ref(), Some(SkillError::Usage(_))) => USAGE_OR_SETTINGS,
        _ if error.is::<ConfigError>() || error.is::<BadQuestion>() => USAGE_OR_SETTINGS,
        _ => OTHER,
    }
}

//! How a failure reaches the shell: one message on stderr, and a status that scripts can rely on.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use cowrite_config::{ConfigError, redact};
use cowrite_demo::Refusal;
use cowrite_map::BadQuestion;
use cowrite_setup::SetupError;

const OTHER: u8 = 1;
const USAGE_OR_SETTINGS: u8 = 2;
const PROVIDER: u8 = 4;

pub(crate) fn report(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // As in `cowrite demo | head`: the reader has all that it wanted.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    eprintln!("cowrite: {}", redact::text(&format!("{error:#}")));
    ExitCode::from(match error.downcast_ref::<Refusal>() {
        Some(refusal) if refusal.method == "session/prompt" => PROVIDER,
        Some(refusal) if refusal.method == "session/new" => USAGE_OR_SETTINGS,
        _ if error.is::<ConfigError>() || error.is::<BadQuestion>() => USAGE_OR_SETTINGS,
        _ => match error.downcast_ref::<SetupError>() {
            Some(SetupError::Usage(_) | SetupError::Settings(_)) => USAGE_OR_SETTINGS,
            Some(SetupError::Provider(_) | SetupError::SignIn(_)) => PROVIDER,
            Some(SetupError::Terminal(_)) | None => OTHER,
        },
    })
}

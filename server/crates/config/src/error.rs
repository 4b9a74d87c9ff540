//! Why settings could not be loaded.

use std::io;
use std::path::PathBuf;

/// Its message is shown to the user as it is.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("Cannot find your home folder. Set COWRITE_HOME to a folder for Cowrite's files.")]
    NoHome,
    #[error("Cannot read {}: {cause}. Make it a readable UTF-8 file, or remove it.", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("Cannot write {}: {cause}. Make it writable, or change it yourself.", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: {problem}. Correct that line and try again.", path.display())]
    Invalid { path: PathBuf, line: usize, problem: String },
    #[error("Nothing was changed: {0}.")]
    Refused(String),
    #[error("`{0}` is not a setting. `cowrite config list --all` shows those that have a value.")]
    UnknownKey(String),
    #[error("{variable}: {problem}. Correct or unset that environment variable.")]
    Environment { variable: &'static str, problem: String },
}

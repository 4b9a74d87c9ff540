//! Why settings could not be loaded, or a file could not be stored.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

/// Its message is shown to the user as it is.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("Cannot find your home folder. Set COWRITE_HOME to a folder for Cowrite's files.")]
    NoHome,
    #[error("Cannot read {}: {cause}. Make it a readable UTF-8 file, or remove it.", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(
        "Cannot write {}: {cause}. {}",
        path.display(),
        remedy(cause).unwrap_or("Make it writable, or change it yourself.")
    )]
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

/// The next step after a failed write, if the fault is the disk's and not the file's.
pub fn remedy(error: &io::Error) -> Option<&'static str> {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            Some("Free some space, then try again.")
        }
        ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied => {
            Some("Make it and its folder writable, then try again.")
        }
        _ => None,
    }
}

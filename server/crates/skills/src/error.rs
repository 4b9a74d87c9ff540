//! Why a folder could not be installed or removed.

use std::io;
use std::path::{Path, PathBuf};

use cowrite_workspace::git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum SkillError {
    /// The user can mend it with another argument.
    #[error("{0}")]
    Usage(String),
    #[error("Cannot use {}: {cause}.", path.display())]
    Disk { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Git(#[from] GitError),
}

impl SkillError {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Disk { path: path.into(), cause }
    }
}

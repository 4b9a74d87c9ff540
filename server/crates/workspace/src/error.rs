//! What can go wrong. Users and models both read these messages, so each names the next step.

use std::io;

use crate::{EditorError, WorkspacePath};

#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("The path is empty. Use \".\" for the session's folder.")]
    Empty,
    #[error("The path holds a NUL character, which no file name can.")]
    Nul,
    #[error("{0} leads through a loop of symbolic links.")]
    LinkLoop(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{path} {problem}")]
pub struct FileError {
    pub path: String,
    pub problem: FileProblem,
}

impl FileError {
    pub(crate) fn new(path: &WorkspacePath, problem: FileProblem) -> Self {
        Self { path: path.to_string(), problem }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FileProblem {
    #[error("does not exist. Check the path, or search for the name.")]
    NotFound,
    #[error("is a folder. List it, or name a file in it.")]
    Folder,
    #[error("is not a folder. Read it as a file.")]
    NotFolder,
    #[error("is a pipe, socket or device. Only regular files can be read or changed.")]
    Special,
    #[error("is a binary file. Inspect it with a command that knows its format.")]
    Binary,
    #[error("is too large ({size} bytes; the limit is {limit}). Search it, or use a command.")]
    TooLarge { size: u64, limit: u64 },
    #[error("is read-only. Ask the user whether it should be made writable.")]
    ReadOnly,
    #[error("is saved as {encoding}, which cannot hold {character:?}. Use an escape for it.")]
    Unencodable { encoding: &'static str, character: char },
    #[error("now leads somewhere else, because a symbolic link changed. Look at it again.")]
    Redirected,
    #[error(
        "differs between two editors, and Cowrite cannot tell which is this session's. \
         Ask the user to save or close it in one of them."
    )]
    Ambiguous,
    #[error(
        "has unsaved edits and has also changed on disk, and a write would lose one of the two. \
         Ask the user to reload or save it."
    )]
    Diverged,
    #[error(
        "has unsaved edits, so it cannot be deleted or renamed. Ask the user to save it first."
    )]
    Unsaved,
    #[error("cannot be saved, because the disk is full. Ask the user to free some space.")]
    DiskFull,
    #[error("could not be accessed: {0}.")]
    Io(io::Error),
}

impl From<io::Error> for FileProblem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::DiskFull,
            io::ErrorKind::ReadOnlyFilesystem => Self::ReadOnly,
            _ => Self::Io(error),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error(
        "Nothing was written: the same lines of {path} changed in the meantime. \
         Redo the edit on the current text:\n{current_lines}"
    )]
    Conflict { path: String, current_lines: String },
    #[error("Nothing was written: {path} was deleted in the meantime.")]
    Deleted { path: String },
    #[error(
        "Nothing was written: {path} held a provider's key, which a stored session does not keep. \
         Change that file by hand."
    )]
    Redacted { path: String },
    #[error(
        "Nothing was written: a change to {path} was too large for the session to store. \
         Change that file by hand."
    )]
    Omitted { path: String },
    #[error("The editor did not write {path}: {error}. Read the file before trying again.")]
    Editor { path: String, error: EditorError },
    #[error("Nothing was written: {path} keeps changing. Try again when the typing pauses.")]
    Restless { path: String },
    #[error(
        "The change failed halfway, and could not be taken back in {changed}. \
         Read those files before trying again. Of the file that failed: {cause}"
    )]
    Partial { changed: String, cause: Box<ApplyError> },
    #[error("Not written: {0}")]
    File(#[from] FileError),
}

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error("The pattern is not a valid regular expression. Escape literal symbols.\n{0}")]
    Regex(#[from] grep_regex::Error),
    #[error("The glob is not valid: {0}")]
    Glob(#[from] globset::Error),
    #[error(transparent)]
    File(#[from] FileError),
}

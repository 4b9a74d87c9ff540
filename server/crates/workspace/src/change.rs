//! One value for preview and apply: the text that an edit started from, and the text it wants.

use crate::{FileStyle, WorkspacePath};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub files: Vec<FileChange>,
}

/// `None` stands for an absent file. The texts are decoded, and carry no byte order mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: WorkspacePath,
    pub base: Option<String>,
    pub proposed: Option<String>,
    /// How to create the file if it is absent. Of a deleted file, how it was saved.
    pub style: Option<FileStyle>,
}

impl From<FileChange> for Change {
    fn from(file: FileChange) -> Self {
        Self { files: vec![file] }
    }
}

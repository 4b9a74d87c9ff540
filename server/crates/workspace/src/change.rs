//! One value for preview and apply: the text that an edit started from, and the text it wants.

use crate::live::on_disk;
use crate::path::follow_links;
use crate::{FileError, FileStyle, Workspace, WorkspacePath, disk};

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

impl FileChange {
    /// A new file. It fails now, before anyone is asked, if `style` cannot hold the text.
    pub fn creation(
        path: WorkspacePath,
        text: String,
        style: Option<FileStyle>,
    ) -> Result<Self, FileError> {
        style
            .unwrap_or_default()
            .encode(&text)
            .map_err(|problem| FileError::new(&path, problem))?;
        Ok(Self { path, base: None, proposed: Some(text), style })
    }
}

impl Workspace {
    /// How a text file is saved, if it is.
    pub async fn style(&self, path: &WorkspacePath) -> Result<Option<FileStyle>, FileError> {
        Ok(on_disk(path, disk::read_styled).await?.map(|(_, style)| style))
    }
}

impl WorkspacePath {
    /// Whether the name that was asked for is itself a symbolic link. A change acts on the target,
    /// which is right for an edit and wrong for a deletion.
    pub fn is_link(&self) -> bool {
        let folder = self.requested.parent().and_then(follow_links);
        let named = folder.zip(self.requested.file_name()).map(|(folder, name)| folder.join(name));
        named.is_some_and(|named| named != self.resolved)
    }
}

//! Keeping unsaved typing in a whole new text that was written without knowledge of it.

use crate::live::on_disk;
use crate::merge::merge;
use crate::{FileError, LiveText, Workspace, WorkspacePath, blocking, disk};

impl Workspace {
    /// The text on disk, whatever an editor shows. `None` if there is no such file.
    pub async fn saved_text(&self, path: &WorkspacePath) -> Result<Option<String>, FileError> {
        Ok(on_disk(path, disk::read_text).await?.map(|saved| saved.text))
    }
}

impl LiveText {
    /// `text` with what has been typed here since `saved`, unless both change the same lines.
    pub async fn typing_merged_into(&self, saved: String, text: String) -> Option<String> {
        let current = self.text.clone();
        blocking(move || merge(&saved, &text, &current).ok()).await
    }
}

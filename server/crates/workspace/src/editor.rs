//! The file methods that an editor may lend to a session.

use std::path::Path;

use async_trait::async_trait;

/// Lent only by an editor whose `read` gives what is on the screen, saved or not.
#[async_trait]
pub trait EditorFiles: Send + Sync {
    /// If not, `write` is never called.
    fn can_write(&self) -> bool;
    async fn read(&self, path: &Path) -> Result<Served, EditorError>;
    /// `version` is that of the read that `text` was made from.
    async fn write(
        &self,
        path: &Path,
        text: &str,
        version: Option<&str>,
    ) -> Result<EditorWrite, EditorError>;
}

/// The answer to a read.
pub struct Served {
    pub text: String,
    /// Given by an editor that can tell, at a write, whether it still shows this text.
    pub version: Option<String>,
}

/// The answer to a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditorWrite {
    Done,
    /// Nothing was written, because the editor no longer shows the text that was read.
    Moved,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct EditorError(pub String);

//! The file methods that an editor may lend to a session.

use std::path::Path;

use async_trait::async_trait;

/// Lent only by an editor whose `read` gives what is on the screen, saved or not.
#[async_trait]
pub trait EditorFiles: Send + Sync {
    /// If not, `write` is never called.
    fn can_write(&self) -> bool;
    async fn read(&self, path: &Path) -> Result<String, EditorError>;
    async fn write(&self, path: &Path, text: &str) -> Result<(), EditorError>;
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct EditorError(pub String);

//! The file methods that an editor may lend to a session.

use std::path::Path;

use async_trait::async_trait;

#[async_trait]
pub trait EditorFiles: Send + Sync {
    /// Whether `read` gives what is on the screen, saved or not. If not, it is never called.
    fn serves_buffers(&self) -> bool;
    /// Whether `write` keeps the user's work intact. If not, it is never called.
    fn writes_safely(&self) -> bool;
    async fn read(&self, path: &Path) -> Result<String, EditorError>;
    async fn write(&self, path: &Path, text: &str) -> Result<(), EditorError>;
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct EditorError(pub String);

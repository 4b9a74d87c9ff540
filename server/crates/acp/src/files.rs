//! The client's `fs/*` methods, lent to the workspace.

use std::path::Path;

use agent_client_protocol::v1::schema::{ReadTextFileRequest, SessionId, WriteTextFileRequest};
use async_trait::async_trait;
use cowrite_config::redact;
use cowrite_workspace::{EditorError, EditorFiles};

use crate::Connection;

pub(crate) struct ClientFiles {
    pub(crate) connection: Connection,
    pub(crate) session: SessionId,
    pub(crate) can_write: bool,
}

#[async_trait]
impl EditorFiles for ClientFiles {
    fn can_write(&self) -> bool {
        self.can_write
    }

    async fn read(&self, path: &Path) -> Result<String, EditorError> {
        let request = ReadTextFileRequest::new(self.session.clone(), path);
        let response = self.connection.send_request(request).block_task().await;
        response.map(|response| response.content).map_err(refusal)
    }

    async fn write(&self, path: &Path, text: &str) -> Result<(), EditorError> {
        // The frame would be redacted. Refused, the write goes to the disk if no typing is at stake.
        if redact::finds_key(text) {
            return Err(EditorError(
                "it holds a provider's key, so it can be edited only while it is saved".into(),
            ));
        }
        let request = WriteTextFileRequest::new(self.session.clone(), path, text);
        self.connection.send_request(request).block_task().await.map(drop).map_err(refusal)
    }
}

fn refusal(error: agent_client_protocol::Error) -> EditorError {
    EditorError(match error.data {
        Some(data) => format!("{} ({data})", error.message),
        None => error.message,
    })
}

//! The client's `fs/*` methods, lent to the workspace.

use std::path::Path;

use agent_client_protocol::v1::schema::{
    Meta, ReadTextFileRequest, SessionId, WriteTextFileRequest,
};
use async_trait::async_trait;
use cowrite_config::redact;
use cowrite_protocol::acp::{META_KEY, VersionMeta, WriteMeta};
use cowrite_workspace::{EditorError, EditorFiles, EditorWrite, Served};
use serde::de::DeserializeOwned;
use serde_json::json;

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

    async fn read(&self, path: &Path) -> Result<Served, EditorError> {
        let request = ReadTextFileRequest::new(self.session.clone(), path);
        let response = self.connection.send_request(request).block_task().await.map_err(refusal)?;
        let version = extension(response.meta).map(|VersionMeta { version }| version);
        Ok(Served { text: response.content, version })
    }

    async fn write(
        &self,
        path: &Path,
        text: &str,
        version: Option<&str>,
    ) -> Result<EditorWrite, EditorError> {
        // The frame would be redacted. Refused, the write goes to the disk if no typing is at stake.
        if redact::finds_key(text) {
            return Err(EditorError(
                "it holds a provider's key, so it can be edited only while it is saved".into(),
            ));
        }
        let mut request = WriteTextFileRequest::new(self.session.clone(), path, text);
        request.meta = version.map(|version| {
            Meta::from_iter([(META_KEY.into(), json!(VersionMeta { version: version.into() }))])
        });
        let response = self.connection.send_request(request).block_task().await.map_err(refusal)?;
        Ok(match extension(response.meta) {
            Some(WriteMeta { moved: true }) => EditorWrite::Moved,
            _ => EditorWrite::Done,
        })
    }
}

/// Cowrite's part of a `_meta`, if it is there and well formed.
pub(crate) fn extension<T: DeserializeOwned>(meta: Option<Meta>) -> Option<T> {
    serde_json::from_value(meta?.remove(META_KEY)?).ok()
}

fn refusal(error: agent_client_protocol::Error) -> EditorError {
    EditorError(match error.data {
        Some(data) => format!("{} ({data})", error.message),
        None => error.message,
    })
}

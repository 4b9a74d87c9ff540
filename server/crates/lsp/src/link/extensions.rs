//! Passes an agent's requests on to the editor's plugin, as `_cowrite/…` calls.
//!
//! Real paths become the editor's URIs and back. An editor gets only the calls that it opted into,
//! and is given up on before the agent gives up on us.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use cowrite_protocol::link::{CheckedFile, Reply};
use cowrite_protocol::lsp::{
    self, DiagnosticsParams, DiagnosticsResult, FileDiagnostics, FilesParams, SaveResult,
};
use lsp_types::Url;
use lsp_types::notification::Notification;
use lsp_types::request::Request;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::{LinkServer, View};
use crate::folders::real_path;
use crate::snapshot::EditorState;

const MAX_WAIT_MS: u64 = 3_000;
/// What the editor gets beyond the time that it may wait for its checkers.
const ANSWER_GRACE: Duration = Duration::from_secs(1);
/// Saving may run a formatter.
const SAVE_TIMEOUT: Duration = Duration::from_secs(4);

enum Diagnostics {}

impl Request for Diagnostics {
    type Params = DiagnosticsParams;
    type Result = DiagnosticsResult;
    const METHOD: &'static str = lsp::DIAGNOSTICS;
}

enum Save {}

impl Request for Save {
    type Params = FilesParams;
    type Result = SaveResult;
    const METHOD: &'static str = lsp::SAVE;
}

enum Reload {}

impl Notification for Reload {
    type Params = FilesParams;
    const METHOD: &'static str = lsp::RELOAD;
}

impl LinkServer {
    pub(super) async fn diagnostics(
        &mut self,
        paths: Option<Vec<PathBuf>>,
        wait_ms: u64,
    ) -> io::Result<Reply> {
        let View { state, introduction } = self.view().await?;
        if !introduction.extensions.diagnostics {
            return Ok(not_served(lsp::DIAGNOSTICS));
        }
        let wait_ms = wait_ms.min(MAX_WAIT_MS);
        let params = DiagnosticsParams { uris: paths.map(|paths| uris(&state, &paths)), wait_ms };
        let limit = Duration::from_millis(wait_ms) + ANSWER_GRACE;
        Ok(match timeout(limit, self.editor.request::<Diagnostics>(params)).await {
            Ok(Ok(DiagnosticsResult { files })) => {
                let by_path = move || files.into_iter().filter_map(checked_file).collect();
                Reply::Diagnostics { files: spawn_blocking(by_path).await? }
            }
            Ok(Err(reason)) => Reply::Refused { reason },
            Err(_) => Reply::Unknown,
        })
    }

    pub(super) async fn save(&mut self, paths: &[PathBuf]) -> io::Result<Reply> {
        let View { state, introduction } = self.view().await?;
        if !introduction.extensions.save {
            return Ok(not_served(lsp::SAVE));
        }
        let saving = self.editor.request::<Save>(FilesParams { uris: uris(&state, paths) });
        Ok(match timeout(SAVE_TIMEOUT, saving).await {
            Ok(Ok(_)) => Reply::Done,
            Ok(Err(reason)) => Reply::Refused { reason },
            Err(_) => Reply::Unknown,
        })
    }

    pub(super) async fn reload(&mut self, paths: &[PathBuf]) -> io::Result<Reply> {
        let View { state, introduction } = self.view().await?;
        if !introduction.extensions.reload {
            return Ok(not_served(lsp::RELOAD));
        }
        self.editor.notify::<Reload>(FilesParams { uris: uris(&state, paths) }).await;
        Ok(Reply::Done)
    }
}

fn not_served(method: &str) -> Reply {
    Reply::Refused { reason: format!("the editor does not serve {method}") }
}

fn uris(state: &EditorState, paths: &[PathBuf]) -> Vec<String> {
    paths.iter().filter_map(|path| state.uri(path)).map(String::from).collect()
}

fn checked_file(
    FileDiagnostics { uri, state, diagnostics }: FileDiagnostics,
) -> Option<CheckedFile> {
    // JSON cannot spell a path that is not Unicode.
    let path = real_path(&Url::parse(&uri).ok()?).filter(|path| path.to_str().is_some())?;
    Some(CheckedFile { path, state, diagnostics })
}

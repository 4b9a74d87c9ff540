//! tower-lsp's handlers. Each one only enqueues, and does so before its first `await`.
//!
//! To add a feature, write a function in `features`, pass it to [`Adapter::query`] here, and
//! announce it in [`capabilities`].

use lsp_types::{
    CodeLens, CodeLensOptions, CodeLensParams, DidChangeTextDocumentParams,
    DidChangeWatchedFilesParams, DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, DidSaveTextDocumentParams, InitializeParams, InitializeResult,
    InitializedParams, Location, OneOf, ReferenceParams, ServerCapabilities, ServerInfo,
    TextDocumentSyncKind, TextDocumentSyncOptions, TextDocumentSyncSaveOptions,
    WorkspaceFoldersServerCapabilities, WorkspaceServerCapabilities,
};
use tokio::sync::{mpsc, oneshot};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::{Client, LanguageServer};

use crate::encoding::Encoding;
use crate::features;
use crate::main_loop::Event;
use crate::snapshot::Snapshot;

pub(crate) struct Adapter {
    events: mpsc::UnboundedSender<Event>,
    client: Client,
}

impl Adapter {
    pub(crate) fn new(events: mpsc::UnboundedSender<Event>, client: Client) -> Self {
        Self { events, client }
    }

    pub(crate) fn client(&self) -> &Client {
        &self.client
    }

    fn enqueue(&self, event: Event) {
        // The main loop outlives the transport, so this cannot fail while anyone listens.
        _ = self.events.send(event);
    }

    /// Runs `feature` on the index thread, once the graph holds every earlier change.
    async fn query<P: Send + 'static, R: Send + 'static>(
        &self,
        feature: fn(&Snapshot<'_>, P) -> R,
        params: P,
    ) -> Result<R> {
        let (reply, answer) = oneshot::channel();
        self.enqueue(Event::Query(Box::new(move |snapshot| {
            let cancelled = reply.is_closed();
            if !cancelled {
                _ = reply.send(feature(snapshot, params));
            }
        })));
        answer.await.map_err(|_| internal_error("this request"))
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Adapter {
    /// Never waits, so a client may send its next messages without waiting for the reply.
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let encoding = Encoding::negotiate(&params.capabilities);
        self.enqueue(Event::Initialize(Box::new(params), encoding));
        Ok(InitializeResult {
            capabilities: capabilities(encoding),
            server_info: Some(ServerInfo {
                name: "cowrite".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.enqueue(Event::Initialized);
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.enqueue(Event::Opened(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.enqueue(Event::Changed(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.enqueue(Event::Saved(params.text_document.uri));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.enqueue(Event::Closed(params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.enqueue(Event::ChangedOnDisk(params.changes.into_iter().map(|it| it.uri).collect()));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.enqueue(Event::FoldersChanged(params.event));
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.query(features::code_lenses, params).await.map(Some)
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.query(features::references, params).await.map(Some)
    }
}

fn capabilities(encoding: Encoding) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    ServerCapabilities {
        position_encoding: Some(encoding.kind()),
        text_document_sync: Some(sync.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        references_provider: Some(OneOf::Left(true)),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
        }),
        ..Default::default()
    }
}

/// The reply to a request whose handler panicked.
pub(crate) fn internal_error(subject: &str) -> Error {
    let message = format!(
        "Cowrite hit a bug while answering {subject}. It keeps running; \
         the editor's language server log has the details."
    );
    Error { message: message.into(), ..Error::internal_error() }
}

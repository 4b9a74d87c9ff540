//! tower-lsp's handlers. Each one only enqueues, and does so before its first `await`.
//!
//! To add a feature, write a function in `features`, pass it to [`Adapter::query`] here, and
//! announce it in `capabilities`.

use std::sync::OnceLock;

use cowrite_config::{Dirs, LspSettings};
use cowrite_protocol::lsp::Places;
use lsp_types::request::{GotoImplementationParams, GotoImplementationResponse};
use lsp_types::*;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::{Client, LanguageServer};

use crate::editor::Editor;
use crate::encoding::Encoding;
use crate::features::Reach;
use crate::listing::Listing;
use crate::main_loop::Event;
use crate::snapshot::Snapshot;
use crate::{capabilities, features};

/// What the transport renames `textDocument/codeLens` to, since tower-lsp keeps that name for itself.
pub(crate) const CODE_LENS: &str = "textDocument/codeLens#text";

pub(crate) struct Adapter {
    events: mpsc::UnboundedSender<Event>,
    client: Client,
    dirs: Option<Dirs>,
    agreed: OnceLock<Agreed>,
}

/// What the handshake settled.
#[derive(Clone, Copy, Default)]
struct Agreed {
    features: LspSettings,
    draws_symbol_trees: bool,
    shows_documents: bool,
}

impl Adapter {
    pub(crate) fn new(
        events: mpsc::UnboundedSender<Event>,
        client: Client,
        dirs: Option<Dirs>,
    ) -> Self {
        Self { events, client, dirs, agreed: OnceLock::new() }
    }

    fn agreed(&self) -> Agreed {
        self.agreed.get().copied().unwrap_or_default()
    }

    pub(crate) fn client(&self) -> &Client {
        &self.client
    }

    /// Takes the place of the usual handler. The transport sends its text as the result itself.
    pub(crate) async fn code_lenses_as_text(&self, params: CodeLensParams) -> Result<String> {
        self.query(features::code_lenses, (params, self.agreed().features)).await
    }

    pub(crate) async fn callers(&self, cursor: TextDocumentPositionParams) -> Result<Places> {
        self.query(features::reached, (Reach::Callers, cursor)).await
    }

    pub(crate) async fn impact(&self, cursor: TextDocumentPositionParams) -> Result<Places> {
        self.query(features::reached, (Reach::Impact, cursor)).await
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
        let settings = capabilities::configured(self.dirs.as_ref(), &params);
        let features = capabilities::chosen(settings, params.initialization_options.as_ref());
        let symbols =
            params.capabilities.text_document.as_ref().and_then(|it| it.document_symbol.as_ref());
        let draws_symbol_trees =
            symbols.is_some_and(|it| it.hierarchical_document_symbol_support == Some(true));
        let documents =
            params.capabilities.window.as_ref().and_then(|it| it.show_document.as_ref());
        let shows_documents = documents.is_some_and(|it| it.support);
        self.agreed.get_or_init(|| Agreed { features, draws_symbol_trees, shows_documents });
        self.enqueue(Event::Initialize(Box::new(params), encoding));
        Ok(InitializeResult {
            capabilities: capabilities::announce(features, encoding),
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

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.query(features::references, params).await.map(Some)
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.query(features::definition, params).await.map(|found| Some(found.into()))
    }

    async fn goto_implementation(
        &self,
        params: GotoImplementationParams,
    ) -> Result<Option<GotoImplementationResponse>> {
        self.query(features::implementation, params).await.map(|found| Some(found.into()))
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.query(features::hover, params).await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        Ok(Some(if self.agreed().draws_symbol_trees {
            self.query(features::document_symbols, params).await?.into()
        } else {
            self.query(features::flat_document_symbols, params).await?.into()
        }))
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        self.query(features::workspace_symbols, params).await.map(Some)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        // Ours have no kind. An editor that asks for kinds, as on saving, must not wait for the index.
        let mut kinds = params.context.only.iter().flatten().peekable();
        if kinds.peek().is_some() && kinds.all(|kind| *kind != CodeActionKind::EMPTY) {
            return Ok(Some(Vec::new()));
        }
        self.query(features::code_actions, params).await.map(Some)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let ExecuteCommandParams { command, arguments, .. } = params;
        let reach = Reach::ALL.into_iter().find(|reach| reach.command() == command);
        let reach = reach.ok_or_else(|| Error::invalid_params(format!("no command {command}")))?;
        let (uri, position) = serde_json::from_value(arguments.into()).map_err(|error| {
            Error::invalid_params(format!("{command} takes [uri, position]: {error}"))
        })?;
        let cursor = TextDocumentPositionParams::new(TextDocumentIdentifier { uri }, position);
        let listing = self.query(Listing::of, (reach, cursor)).await?;
        let dirs = self.dirs.as_ref().filter(|_| self.agreed().shows_documents);
        let folder = dirs.map(|dirs| dirs.cache().join("lists"));
        tokio::spawn(listing.show(Editor::new(self.client.clone()), folder));
        Ok(None)
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        self.query(features::prepare_calls, params).await.map(Some)
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        self.query(features::incoming_calls, params).await.map(Some)
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        self.query(features::outgoing_calls, params).await.map(Some)
    }

    async fn prepare_type_hierarchy(
        &self,
        params: TypeHierarchyPrepareParams,
    ) -> Result<Option<Vec<TypeHierarchyItem>>> {
        self.query(features::prepare_types, params).await.map(Some)
    }

    async fn supertypes(
        &self,
        params: TypeHierarchySupertypesParams,
    ) -> Result<Option<Vec<TypeHierarchyItem>>> {
        self.query(features::supertypes, params).await.map(Some)
    }

    async fn subtypes(
        &self,
        params: TypeHierarchySubtypesParams,
    ) -> Result<Option<Vec<TypeHierarchyItem>>> {
        self.query(features::subtypes, params).await.map(Some)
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

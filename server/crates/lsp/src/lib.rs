//! The Language Server Protocol front end: the editor's open buffers, and the graph over them.
//!
//! ```text
//! transport ─▶ adapter ─▶ main loop ─▶ index thread ─▶ features
//!              enqueues   owns the     owns the        read a
//!                         documents    graph           snapshot
//! ```
//!
//! Every arrow keeps message order, so a request sees exactly the changes sent before it. The main
//! loop never waits for the index, so the documents are current however long a build takes.
//! Only `transport`, `adapter` and `editor` know tower-lsp.

mod adapter;
mod documents;
mod editor;
mod encoding;
mod features;
mod folders;
mod framing;
mod index;
mod main_loop;
mod snapshot;
mod transport;

use std::io;
use std::path::PathBuf;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use tower_lsp::LspService;

use crate::adapter::Adapter;
use crate::editor::Editor;
use crate::main_loop::MainLoop;

/// What the server takes from its surroundings.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where the graph keeps its cache. With none, every start parses the whole project.
    pub cache_dir: Option<PathBuf>,
}

/// How the conversation with the editor ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// `exit` came after `shutdown`, or the input closed.
    Orderly,
    /// `exit` came with no `shutdown`, for which the protocol prescribes exit code 1.
    ExitWithoutShutdown,
}

/// Serves one editor until it sends `exit` or closes `input`.
pub async fn serve(
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin + Send + 'static,
    options: Options,
) -> io::Result<Ending> {
    let (events, inbox) = mpsc::unbounded_channel();
    let (service, socket) = LspService::new(|client| Adapter::new(events.clone(), client));
    let editor = Editor::new(service.inner().client().clone());
    let main_loop = MainLoop::new(editor, events, options)?;
    let _main_loop = AbortOnDropHandle::new(tokio::spawn(main_loop.run(inbox)));
    transport::run(input, output, service, socket).await
}

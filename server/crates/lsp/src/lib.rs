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
//! Only `transport`, `adapter` and `editor` know tower-lsp. `link` serves the documents to agents.

mod adapter;
mod capabilities;
mod documents;
mod editor;
mod encoding;
mod features;
mod folders;
mod framing;
mod index;
mod input;
mod link;
mod listing;
mod main_loop;
mod snapshot;
mod transport;

use std::io;
use std::path::PathBuf;

use cowrite_config::Dirs;
use cowrite_protocol::lsp::{CALLERS, IMPACT};
use cowrite_workspace::link::Listener;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use tower_lsp::LspService;

use crate::adapter::{Adapter, CODE_LENS};
use crate::editor::Editor;
use crate::link::LinkServer;
use crate::main_loop::MainLoop;

/// What the server takes from its surroundings.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where the settings and the graph's cache are. With none, every start parses all files.
    pub dirs: Option<Dirs>,
    /// Where to listen for agents. With none, they do not see unsaved buffers.
    pub link_folder: Option<PathBuf>,
}

/// How the conversation with the editor ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// `exit` came after `shutdown`, or the input closed.
    Orderly,
    /// `exit` came with no `shutdown`, for which the protocol prescribes exit code 1.
    ExitWithoutShutdown,
}

/// Serves one editor on standard input and output, until it sends `exit` or closes the input.
pub async fn serve(mut options: Options) -> io::Result<Ending> {
    let (input, backlog) = input::open();
    let (events, inbox) = mpsc::unbounded_channel();
    let (service, socket) =
        LspService::build(|client| Adapter::new(events.clone(), client, options.dirs.clone()))
            .custom_method(CODE_LENS, Adapter::code_lenses_as_text)
            .custom_method(CALLERS, Adapter::callers)
            .custom_method(IMPACT, Adapter::impact)
            .finish();
    let editor = Editor::new(service.inner().client().clone());
    let link = LinkServer::new(editor.clone(), events.clone(), backlog);
    let listener = listen(options.link_folder.take()).await;
    let _link = listener.map(|listener| AbortOnDropHandle::new(tokio::spawn(link.run(listener))));
    let main_loop = MainLoop::new(editor, events, options)?;
    let _main_loop = AbortOnDropHandle::new(tokio::spawn(main_loop.run(inbox)));
    transport::run(input, tokio::io::stdout(), service, socket).await
}

/// The editor is served all the same if this fails.
async fn listen(folder: Option<PathBuf>) -> Option<Listener> {
    let listener = Listener::bind(&folder?).await;
    listener
        .inspect_err(|error| tracing::warn!("agents will not see unsaved buffers: {error}"))
        .ok()
}

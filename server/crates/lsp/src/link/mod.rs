//! The language server's end of the link: it tells agents of unsaved buffers, and edits them.
//!
//! Each connection has a task of its own, and takes a [`View`] from the main loop, which never
//! waits. So neither a slow agent nor a building index holds up an answer.

mod dialect;
mod edit;
mod extensions;
mod saved;
mod text_edits;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cowrite_protocol::link::{EditorIdentity, Greeting, Reply, Request, VERSION};
use cowrite_protocol::lsp::Extensions;
use cowrite_workspace::link::{Connection, Listener, identify_editor};
use tokio::sync::{OnceCell, mpsc, oneshot};
use tokio::task::spawn_blocking;

pub(crate) use self::dialect::Dialect;
pub(crate) use self::saved::Saved;
use crate::editor::Editor;
use crate::input::Backlog;
use crate::main_loop::Event;
use crate::snapshot::EditorState;

/// Keeps a lasting failure, such as having no file descriptors left, from spinning.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// What the editor said of itself in `initialize`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Introduction {
    pub(crate) name: Option<String>,
    pub(crate) pid: Option<u32>,
    pub(crate) dialect: Dialect,
    pub(crate) extensions: Extensions,
}

/// The main loop's state at one moment.
pub(crate) struct View {
    pub(crate) state: EditorState,
    pub(crate) introduction: Introduction,
}

#[derive(Clone)]
pub(crate) struct LinkServer {
    editor: Editor,
    events: mpsc::UnboundedSender<Event>,
    backlog: Backlog,
    identity: Arc<OnceCell<EditorIdentity>>,
}

impl LinkServer {
    pub(crate) fn new(
        editor: Editor,
        events: mpsc::UnboundedSender<Event>,
        backlog: Backlog,
    ) -> Self {
        Self { editor, events, backlog, identity: Arc::default() }
    }

    pub(crate) async fn run(self, mut listener: Listener) {
        loop {
            match listener.accept().await {
                Ok(connection) => {
                    let server = self.clone();
                    tokio::spawn(async move {
                        if let Err(error) = server.converse(connection).await {
                            tracing::debug!("an agent left the link: {error}");
                        }
                    });
                }
                Err(error) => {
                    tracing::warn!("cannot accept an agent: {error}");
                    tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                }
            }
        }
    }

    async fn converse(mut self, mut connection: Connection) -> io::Result<()> {
        connection.send(&self.greeting().await?).await?;
        let reply = match connection.receive().await {
            Ok(Request::Buffers { roots }) => self.buffers(roots).await?,
            Ok(Request::Edit { path, revision, text }) => self.edit(&path, revision, text).await?,
            Ok(Request::Diagnostics { paths, wait_ms }) => self.diagnostics(paths, wait_ms).await?,
            Ok(Request::Save { paths }) => self.save(&paths).await?,
            Ok(Request::Reload { paths }) => self.reload(&paths).await?,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Reply::Refused { reason: format!("not a request of version {VERSION}: {error}") }
            }
            Err(error) => return Err(error),
        };
        connection.send(&reply).await
    }

    async fn greeting(&mut self) -> io::Result<Greeting> {
        let View { state, introduction: Introduction { name, pid, extensions, .. } } =
            self.view().await?;
        let identify = || spawn_blocking(move || identify_editor(name, pid));
        let editor = self.identity.get_or_try_init(identify).await?.clone();
        // JSON cannot spell a path that is not Unicode.
        let roots = state.folders.roots().into_iter().filter(|it| it.to_str().is_some()).collect();
        Ok(Greeting { version: VERSION, editor, roots, extensions })
    }

    async fn buffers(&mut self, roots: Vec<PathBuf>) -> io::Result<Reply> {
        let View { state, introduction } = self.view().await?;
        let list = move || saved::open_buffers(&state.documents, &roots, introduction.dialect);
        Ok(Reply::Buffers { buffers: spawn_blocking(list).await? })
    }

    /// Has every change that the editor has sent by now. Fails before `initialize`.
    async fn view(&mut self) -> io::Result<View> {
        self.backlog.cleared().await;
        let (reply, view) = oneshot::channel();
        _ = self.events.send(Event::View(reply));
        view.await.map_err(|_| io::Error::other("no editor is connected"))
    }
}

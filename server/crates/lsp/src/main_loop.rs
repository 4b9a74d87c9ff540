//! The one owner of what the editor has told us.
//!
//! Events are handled one at a time, in message order, and none of them waits: slow work goes to
//! the index thread, and calls to the editor go to tasks. Anything that needs the current text of
//! the buffers can therefore send an event and be answered at once.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cowrite_graph::{Graph, Progress};
use lsp_types::{
    DidChangeTextDocumentParams, InitializeParams, TextDocumentItem, Url,
    WorkspaceClientCapabilities, WorkspaceFoldersChangeEvent,
};
use ropey::Rope;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use crate::Options;
use crate::capabilities::extensions;
use crate::editor::Editor;
use crate::encoding::Encoding;
use crate::folders::{Folders, real_path};
use crate::index::{Index, Job, Report, survive};
use crate::link::{Dialect, Introduction, View};
use crate::snapshot::{EditorState, Snapshot};

/// A refresh makes the editor ask again for every visible file, so it waits for a pause in typing.
const LENS_REFRESH_DELAY: Duration = Duration::from_millis(200);

type Follower = mpsc::UnboundedSender<Vec<Rope>>;

pub(crate) enum Event {
    Initialize(Box<InitializeParams>, Encoding),
    Initialized,
    Opened(TextDocumentItem),
    Changed(DidChangeTextDocumentParams),
    Saved(Url),
    Closed(Url),
    ChangedOnDisk(Vec<Url>),
    FoldersChanged(WorkspaceFoldersChangeEvent),
    WatcherAccepted,
    Query(Box<dyn FnOnce(&Snapshot<'_>) + Send>),
    Index(Report),
    /// Goes unanswered before `Initialize`.
    View(oneshot::Sender<View>),
    /// Asks for a document's text after each step of each change, until it closes.
    Follow(Url, Follower),
}

pub(crate) struct MainLoop {
    editor: Editor,
    index: Index,
    /// Held until the editor may be called; dropped if it shows no progress.
    progress: Option<mpsc::UnboundedReceiver<Progress>>,
    events: mpsc::UnboundedSender<Event>,
    state: EditorState,
    capabilities: WorkspaceClientCapabilities,
    introduction: Option<Introduction>,
    followers: HashMap<Url, Follower>,
    lens_refresh_due: Option<Instant>,
}

impl MainLoop {
    /// `events` feeds the queue that [`MainLoop::run`] is given.
    pub(crate) fn new(
        editor: Editor,
        events: mpsc::UnboundedSender<Event>,
        options: Options,
    ) -> io::Result<Self> {
        let (reports, (steps, progress)) = (events.clone(), mpsc::unbounded_channel());
        let on_progress = Arc::new(move |step| _ = steps.send(step));
        let on_report = move |report| _ = reports.send(Event::Index(report));
        Ok(Self {
            editor,
            index: Index::spawn(options.dirs, on_progress, on_report)?,
            progress: Some(progress),
            events,
            state: EditorState::default(),
            capabilities: WorkspaceClientCapabilities::default(),
            introduction: None,
            followers: HashMap::new(),
            lens_refresh_due: None,
        })
    }

    pub(crate) async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Event>) {
        loop {
            let due = self.lens_refresh_due;
            tokio::select! {
                Some(event) = inbox.recv() => survive(|| self.handle(event)),
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                    self.lens_refresh_due = None;
                    self.editor.refresh_lenses();
                }
                else => return,
            }
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Initialize(params, encoding) => {
                self.state.encoding = encoding;
                self.change_folders(|folders| *folders = Folders::new(&params));
                let name = params.client_info.map(|it| it.name);
                let dialect = Dialect::of(name.as_deref());
                let (pid, extensions) = (params.process_id, extensions(&params.capabilities));
                self.introduction = Some(Introduction { name, pid, dialect, extensions });
                let shows_progress =
                    params.capabilities.window.and_then(|it| it.work_done_progress);
                self.progress.take_if(|_| shows_progress != Some(true));
                self.capabilities = params.capabilities.workspace.unwrap_or_default();
            }
            Event::Initialized => {
                self.watch_files();
                self.progress.take().into_iter().for_each(|steps| self.editor.show_progress(steps));
            }
            Event::Opened(item) => self.open(item),
            Event::Changed(params) => self.change(params),
            Event::Saved(uri) => {
                Arc::make_mut(&mut self.state.documents).save(&uri);
                self.index.send(Job::ChangedOnDisk(real_path(&uri).into_iter().collect()));
            }
            Event::Closed(uri) => self.close(&uri),
            Event::ChangedOnDisk(uris) => {
                self.index.send(Job::ChangedOnDisk(uris.iter().filter_map(real_path).collect()));
            }
            Event::FoldersChanged(change) => self.change_folders(|folders| {
                change.removed.iter().for_each(|folder| folders.remove(&folder.uri));
                change.added.iter().for_each(|folder| folders.add(&folder.uri));
            }),
            Event::WatcherAccepted => self.index.send(Job::TrustWatcher),
            Event::Query(query) => {
                let editor = self.state.clone();
                self.index.send(Job::Query(Box::new(|graph| query(&Snapshot::new(graph, editor)))));
            }
            Event::View(reply) => {
                if let Some(introduction) = self.introduction.clone() {
                    _ = reply.send(View { state: self.state.clone(), introduction });
                }
            }
            Event::Follow(uri, follower) => _ = self.followers.insert(uri, follower),
            Event::Index(Report::Changed) => self.schedule_lens_refresh(),
            Event::Index(Report::Limit(reason)) => self.editor.warn(format!("Cowrite: {reason}")),
        }
    }

    fn dialect(&self) -> Dialect {
        self.introduction.as_ref().map(|it| it.dialect).unwrap_or_default()
    }

    fn open(&mut self, mut item: TextDocumentItem) {
        self.followers.remove(&item.uri);
        self.dialect().complete_opened(&mut item.text);
        let document = Arc::make_mut(&mut self.state.documents).open(item).clone();
        if document.path.as_deref().is_some_and(Graph::supports) {
            self.change_folders(|folders| folders.adopt_lone_file(&document.uri));
        }
        self.index_buffer(document.path, Some(document.text));
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let (uri, encoding, dialect) =
            (&params.text_document.uri, self.state.encoding, self.dialect());
        let documents = Arc::make_mut(&mut self.state.documents);
        let Some((document, steps)) = documents.change(&params, encoding, dialect) else {
            return tracing::warn!("ignored a change to {uri}, which is not open");
        };
        if self.followers.get(uri).is_some_and(|follower| follower.send(steps).is_err()) {
            self.followers.remove(uri);
        }
        let (path, text) = (document.path.clone(), document.text.clone());
        self.index_buffer(path, Some(text));
    }

    fn close(&mut self, uri: &Url) {
        self.followers.remove(uri);
        let closed = Arc::make_mut(&mut self.state.documents).close(uri);
        let Some(path) = closed.and_then(|document| document.path) else { return };
        let under_another_name = self.state.documents.at(&path).map(|it| it.text.clone());
        self.index_buffer(Some(path), under_another_name);
    }

    fn index_buffer(&self, path: Option<PathBuf>, text: Option<Rope>) {
        if let Some(path) = path.filter(|path| Graph::supports(path)) {
            self.index.send(Job::Buffer(path, text));
        }
    }

    fn change_folders(&mut self, change: impl FnOnce(&mut Folders)) {
        change(Arc::make_mut(&mut self.state.folders));
        let folders = &self.state.folders;
        self.index.send(Job::Roots { roots: folders.roots(), opened: folders.opened() });
    }

    fn watch_files(&self) {
        let watching = self.capabilities.did_change_watched_files;
        if watching.is_some_and(|it| it.dynamic_registration == Some(true)) {
            let events = self.events.clone();
            self.editor.watch_files(move || _ = events.send(Event::WatcherAccepted));
        }
    }

    fn schedule_lens_refresh(&mut self) {
        if self.capabilities.code_lens.as_ref().is_some_and(|it| it.refresh_support == Some(true)) {
            self.lens_refresh_due = Some(Instant::now() + LENS_REFRESH_DELAY);
        }
    }
}

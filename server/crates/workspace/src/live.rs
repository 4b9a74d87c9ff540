//! Live text: what the user sees in a file, saved or not.
//!
//! A buffer comes from the editor's own read if it has one, and otherwise from the link. It wins
//! over the disk unless it merely lags. If both have changed, the live text holds both changes.
//! Each read also settles the one place where a write that starts from it may go.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::disk::{self, Saved};
use crate::encoding::Encoding;
use crate::history::{Hint, History, Standing, fingerprint};
use crate::link::{Buffer, Link, Lookup};
use crate::merge::merge;
use crate::notices::Notices;
use crate::{
    EditorFiles, FileChange, FileError, FileProblem, LineEnds, Project, Served, WorkspacePath,
    blocking, locked,
};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// One session's access to files.
pub struct Workspace {
    project: Project,
    pub(crate) editor: Option<Arc<dyn EditorFiles>>,
    pub(crate) link: Arc<Link>,
    /// Where changes are recorded while they are written. A throwaway copy needs no record.
    pub(crate) intents: Option<PathBuf>,
    histories: Mutex<HashMap<PathBuf, History>>,
    /// The files that the editor's latest read showed to be unsaved, by resolved path.
    read_unsaved: Mutex<HashMap<PathBuf, WorkspacePath>>,
    /// The files whose unsaved buffers took an edit since the last command, by resolved path.
    pub(crate) edited_unsaved: Mutex<BTreeSet<PathBuf>>,
    pub(crate) notices: Notices,
}

/// A file's text, with its own line ends and no byte order mark.
#[derive(Clone, Debug)]
pub struct LiveText {
    pub text: String,
    pub is_unsaved: bool,
    pub(crate) encoding: Encoding,
    /// What the disk holds. `None` for a buffer that has no file.
    pub(crate) saved: Option<Arc<str>>,
    pub(crate) route: Route,
    /// The byte order mark, if the editor keeps it in its text and so needs it back.
    pub(crate) buffer_prefix: &'static str,
    /// The editor's name for the text that it served, which a write hands back.
    pub(crate) version: Option<String>,
    read_only: bool,
}

/// Where a write goes.
#[derive(Clone, Debug)]
pub(crate) enum Route {
    /// The editor's file write, which starts from this text and keeps its bytes.
    Editor,
    /// An unsaved buffer, through the link.
    Buffer(Buffer),
    Disk,
    /// The disk, though nothing can tell whether the file has unsaved edits, or reach them.
    DiskUnlinked,
    /// The disk, because the editor shows an earlier saved text. It may instead be typing that
    /// was taken back, which only the link could tell.
    DiskBehindEditor,
    /// Nowhere: two editors show different texts.
    Ambiguous,
    /// Nowhere: buffer and disk have both changed, and cannot be merged.
    Diverged,
}

impl LiveText {
    /// The change from this text to `proposed`. It fails now, before anyone is asked to approve
    /// it, if the file could not take it.
    pub fn change_to(self, path: WorkspacePath, proposed: String) -> Result<FileChange, FileError> {
        self.check_writable(&path)?;
        self.encoding.encode(&proposed).map_err(|problem| FileError::new(&path, problem))?;
        Ok(FileChange { path, base: Some(self.text), proposed: Some(proposed), style: None })
    }

    /// Why this may not be the whole truth about the file, as a predicate of its name.
    pub fn doubt(&self) -> Option<FileProblem> {
        match self.route {
            Route::Ambiguous => Some(FileProblem::Ambiguous),
            Route::Diverged => Some(FileProblem::Diverged),
            _ => None,
        }
    }

    /// Removing the file would leave its unsaved text in a buffer that nothing refers to.
    pub fn check_removable(&self, path: &WorkspacePath) -> Result<(), FileError> {
        self.check_writable(path)?;
        if self.is_unsaved { Err(FileError::new(path, FileProblem::Unsaved)) } else { Ok(()) }
    }

    pub(crate) fn check_writable(&self, path: &WorkspacePath) -> Result<(), FileError> {
        let problem = if self.read_only { Some(FileProblem::ReadOnly) } else { self.doubt() };
        problem.map_or(Ok(()), |problem| Err(FileError::new(path, problem)))
    }

    fn new(file: Option<Saved>, route: Route) -> Self {
        let saved = file.as_ref().map(|file| file.text.as_str().into());
        let (text, encoding, read_only) =
            file.map(|file| (file.text, file.encoding, file.read_only)).unwrap_or_default();
        Self {
            text,
            is_unsaved: false,
            encoding,
            saved,
            route,
            buffer_prefix: "",
            version: None,
            read_only,
        }
    }

    fn show(&mut self, buffer: &str) {
        self.buffer_prefix = if buffer.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        self.text = without_mark(buffer).into();
    }
}

impl Workspace {
    pub fn new(
        project: Project,
        editor: Option<Arc<dyn EditorFiles>>,
        link: Arc<Link>,
        intents: Option<PathBuf>,
    ) -> Self {
        let (histories, read_unsaved, edited_unsaved, notices) = Default::default();
        Self { project, editor, link, intents, histories, read_unsaved, edited_unsaved, notices }
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub async fn read(&self, path: &WorkspacePath) -> Result<LiveText, FileError> {
        self.read_if_exists(path).await?.ok_or_else(|| FileError::new(path, FileProblem::NotFound))
    }

    pub async fn read_if_exists(
        &self,
        path: &WorkspacePath,
    ) -> Result<Option<LiveText>, FileError> {
        let linked = self.link.buffer(path.resolved()).await;
        self.read_from(path, linked, self.editor.as_deref()).await
    }

    /// The live text, without the editor's read if the link will do: Zed's view follows each read.
    pub async fn peek(&self, path: &WorkspacePath) -> Result<Option<String>, FileError> {
        let linked = self.link.buffer(path.resolved()).await;
        let needs_editor = matches!(linked, Lookup::NoEditor | Lookup::Ambiguous);
        let editor = self.editor.as_deref().filter(|_| needs_editor);
        Ok(self.read_from(path, linked, editor).await?.map(|live| live.text))
    }

    /// The saved bytes of a file that is not text, such as an image.
    pub async fn read_bytes(&self, path: &WorkspacePath, limit: u64) -> Result<Vec<u8>, FileError> {
        on_disk(path, move |path| Ok(disk::read_bytes(path, limit)?.0)).await
    }

    /// The live text of each file with unsaved edits, by resolved path. Some have no file on disk.
    /// They are the link's under the project's roots, and those that a read showed to be unsaved.
    pub async fn unsaved_texts(&self) -> HashMap<PathBuf, String> {
        let known = locked(&self.read_unsaved).clone();
        let mut reads = Vec::new();
        for path in known.values() {
            reads.push((path.resolved.clone(), self.read_if_exists(path).await));
        }
        for buffer in self.link.unsaved(&self.real_roots()).await.unsaved {
            if !known.contains_key(&buffer.path)
                && let Ok(path) = self.project.resolve(&buffer.path.to_string_lossy())
            {
                let read = self.read_from(&path, Lookup::Unsaved(buffer), None).await;
                reads.push((path.resolved, read));
            }
        }
        let unsaved = reads.into_iter().filter_map(|(path, read)| match read {
            Ok(Some(LiveText { text, is_unsaved: true, .. })) => Some((path, text)),
            _ => None,
        });
        unsaved.collect()
    }

    /// The names of the files with unsaved edits, in order.
    pub async fn unsaved_names(&self) -> BTreeSet<String> {
        self.unsaved_texts().await.keys().map(|path| self.project.label(path)).collect()
    }

    pub(crate) fn real_roots(&self) -> Vec<PathBuf> {
        let real = |root: PathBuf| root.canonicalize().unwrap_or(root);
        self.project.roots().into_iter().map(real).collect()
    }

    pub(crate) fn with_history<T>(
        &self,
        path: &WorkspacePath,
        use_it: impl FnOnce(&mut History) -> T,
    ) -> T {
        use_it(locked(&self.histories).entry(path.resolved.clone()).or_default())
    }

    async fn read_from(
        &self,
        path: &WorkspacePath,
        linked: Lookup,
        editor: Option<&dyn EditorFiles>,
    ) -> Result<Option<LiveText>, FileError> {
        let file = on_disk(path, disk::read_text).await?;
        let can_write = self.editor.as_ref().is_some_and(|editor| editor.can_write());
        let fallback = match linked {
            Lookup::Ambiguous => Route::Ambiguous,
            Lookup::NoEditor if !can_write && self.link.expects_editor() => Route::DiskUnlinked,
            _ => Route::Disk,
        };
        // An editor's read cannot tell a missing file from an empty or a deleted one.
        let has_text = matches!(&linked, Lookup::Unsaved(buffer) if !buffer.text.is_empty());
        if file.is_none() && !has_text {
            return match fallback {
                Route::Ambiguous => Err(FileError::new(path, FileProblem::Ambiguous)),
                _ => Ok(None),
            };
        }
        let mut live = LiveText::new(file, fallback);
        let served = match editor.filter(|_| live.encoding.is_utf8()) {
            Some(editor) => served_by(editor, path).await,
            None => None,
        };
        match (served, linked) {
            (Some(Served { text: served, version }), linked) => {
                live.version = version;
                let linked = self.catch_up(path, linked, &live.text, &served).await;
                self.take_served(path, &mut live, &served, linked, can_write);
                if live.is_unsaved {
                    locked(&self.read_unsaved).insert(path.resolved.clone(), path.clone());
                } else {
                    locked(&self.read_unsaved).remove(&path.resolved);
                }
            }
            (None, Lookup::Unsaved(buffer)) => {
                let hint = Hint::Unsaved { base: buffer.base.as_deref() };
                self.take_buffer(
                    path,
                    &mut live,
                    &buffer.text,
                    hint,
                    Route::Buffer(buffer.clone()),
                );
            }
            (None, _) => {}
        }
        Ok((live.saved.is_some() || live.is_unsaved).then_some(live))
    }

    /// Asks the link again if a keystroke has come between its answer and the editor's.
    async fn catch_up(
        &self,
        path: &WorkspacePath,
        linked: Lookup,
        saved: &str,
        served: &str,
    ) -> Lookup {
        let known = match &linked {
            Lookup::Saved => saved,
            Lookup::Unsaved(buffer) | Lookup::Lagging(buffer) => &buffer.text,
            Lookup::NoEditor | Lookup::Ambiguous => return linked,
        };
        if fingerprint(without_mark(known)) == fingerprint(without_mark(served)) {
            return linked;
        }
        // The editor's answer to us can overtake its report to the language server.
        for pause in [0, 10, 40].map(Duration::from_millis) {
            tokio::time::sleep(pause).await;
            if let later @ Lookup::Unsaved(_) = self.link.buffer(path.resolved()).await {
                return later;
            }
        }
        linked
    }

    /// The editor's own read is never behind the link, and is surely this session's editor's.
    fn take_served(
        &self,
        path: &WorkspacePath,
        live: &mut LiveText,
        served: &str,
        linked: Lookup,
        can_write: bool,
    ) {
        let is_served = |buffer: &Buffer| fingerprint(&buffer.text) == fingerprint(served);
        let hint = match &linked {
            // More typing changes the text, but not what it began from.
            Lookup::Unsaved(buffer) => Hint::Unsaved { base: buffer.base.as_deref() },
            Lookup::Lagging(buffer) if is_served(buffer) => Hint::Lagging,
            _ => Hint::None,
        };
        let route = match &linked {
            _ if can_write => Route::Editor,
            Lookup::Unsaved(buffer) if is_served(buffer) => Route::Buffer(buffer.clone()),
            _ => live.route.clone(),
        };
        // An editor would save mixed line ends as one kind.
        let keeps_bytes = LineEnds::of(&live.text) != LineEnds::Mixed;
        if self.take_buffer(path, live, served, hint, route) == Standing::Agrees && keeps_bytes {
            live.show(served);
            if can_write {
                live.route = Route::Editor;
            }
        }
    }

    /// Lays `buffer` over the saved text if it holds typing, which `route` then leads to.
    fn take_buffer(
        &self,
        path: &WorkspacePath,
        live: &mut LiveText,
        buffer: &str,
        hint: Hint<'_>,
        route: Route,
    ) -> Standing {
        let saved = live.saved.clone().unwrap_or_default();
        let text = without_mark(buffer);
        let is_guess = matches!(hint, Hint::None);
        let standing = self.with_history(path, |history| history.judge(&saved, text, hint));
        if standing == Standing::Lags && is_guess && !matches!(live.route, Route::Ambiguous) {
            live.route = Route::DiskBehindEditor;
        }
        if matches!(standing, Standing::Agrees | Standing::Lags) {
            return standing;
        }
        live.show(buffer);
        (live.is_unsaved, live.route) = (true, route);
        match &standing {
            // A deleted file has no text to lose.
            _ if live.saved.is_none() => {}
            Standing::Diverged { base } => {
                let style = LineEnds::of(text);
                match merge(&style.convert(without_mark(base)), &style.convert(&saved), text) {
                    Ok(merged) => live.text = merged,
                    Err(_) => live.route = Route::Diverged,
                }
            }
            Standing::SeemsDiverged => live.route = Route::Diverged,
            _ => {}
        }
        standing
    }
}

async fn served_by(editor: &dyn EditorFiles, path: &WorkspacePath) -> Option<Served> {
    let read = editor.read(path.absolute()).await;
    read.inspect_err(|error| tracing::debug!(%path, %error, "the editor refused a read")).ok()
}

fn without_mark(text: &str) -> &str {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

pub(crate) async fn on_disk<T: Send + 'static>(
    path: &WorkspacePath,
    access: impl FnOnce(&WorkspacePath) -> Result<T, FileProblem> + Send + 'static,
) -> Result<T, FileError> {
    let path = path.clone();
    blocking(move || access(&path).map_err(|problem| FileError::new(&path, problem))).await
}

//! Live text: what the user sees in a file, saved or not.
//!
//! The disk says whether a file exists and whether it is text. The editor's buffer then wins,
//! unless it is known to be out of date: editors lag behind commands that change files.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use crate::disk::{self, Saved};
use crate::encoding::Encoding;
use crate::notices::Notices;
use crate::{
    EditorFiles, FileChange, FileError, FileProblem, LineEnds, Project, WorkspacePath, blocking,
};

/// One session's access to files.
pub struct Workspace {
    project: Project,
    editor: Option<Arc<dyn EditorFiles>>,
    seen: Mutex<HashMap<PathBuf, Seen>>,
    pub(crate) notices: Notices,
}

/// What reads have shown about one file.
#[derive(Default)]
struct Seen {
    /// Fingerprints of the texts that were saved since buffer and disk last agreed.
    saved: HashSet<u64>,
    unsaved: Option<WorkspacePath>,
}

/// A file's text, with its own line ends and no byte order mark.
#[derive(Clone, Debug)]
pub struct LiveText {
    pub text: String,
    pub is_unsaved: bool,
    pub(crate) encoding: Encoding,
    pub(crate) saved_line_ends: LineEnds,
    /// Whether a write through the editor would start from this text and keep its bytes.
    pub(crate) suits_editor: bool,
    /// The byte order mark, if the editor keeps it in its text and so needs it back.
    pub(crate) buffer_prefix: &'static str,
    read_only: bool,
}

impl LiveText {
    /// The change from this text to `proposed`. It fails now, before anyone is asked to approve
    /// it, if the file could not take it.
    pub fn change_to(self, path: WorkspacePath, proposed: String) -> Result<FileChange, FileError> {
        self.check_writable(&path)?;
        self.encoding.encode(&proposed).map_err(|problem| FileError::new(&path, problem))?;
        Ok(FileChange { path, base: Some(self.text), proposed: Some(proposed), style: None })
    }

    pub(crate) fn check_writable(&self, path: &WorkspacePath) -> Result<(), FileError> {
        if self.read_only { Err(FileError::new(path, FileProblem::ReadOnly)) } else { Ok(()) }
    }
}

impl From<Saved> for LiveText {
    fn from(Saved { text, encoding, read_only }: Saved) -> Self {
        let saved_line_ends = LineEnds::of(&text);
        // An editor would save mixed line ends as one kind.
        let suits_editor = encoding.is_utf8() && saved_line_ends != LineEnds::Mixed;
        Self {
            text,
            is_unsaved: false,
            encoding,
            saved_line_ends,
            suits_editor,
            buffer_prefix: "",
            read_only,
        }
    }
}

impl Workspace {
    pub fn new(project: Project, editor: Option<Arc<dyn EditorFiles>>) -> Self {
        Self { project, editor, seen: Mutex::default(), notices: Notices::default() }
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
        let Some(saved) = on_disk(path, disk::read_text).await? else { return Ok(None) };
        let saved = LiveText::from(saved);
        let Some(editor) = self.buffer_source().filter(|_| saved.encoding.is_utf8()) else {
            return Ok(Some(saved));
        };
        Ok(Some(match editor.read(path.absolute()).await {
            Ok(buffer) => self.reconcile(path, saved, &buffer),
            Err(error) => {
                tracing::debug!(%path, %error, "the editor refused a read; using the disk");
                LiveText { suits_editor: false, ..saved }
            }
        }))
    }

    /// The saved bytes of a file that is not text, such as an image.
    pub async fn read_bytes(&self, path: &WorkspacePath, limit: u64) -> Result<Vec<u8>, FileError> {
        on_disk(path, move |path| Ok(disk::read_bytes(path, limit)?.0)).await
    }

    /// The current text of each buffer known to differ from the disk, by resolved path.
    /// Searches lay these over the disk. The files known are those that a read showed unsaved.
    pub async fn unsaved_texts(&self) -> HashMap<PathBuf, String> {
        let paths: Vec<_> = self.seen().values().filter_map(|seen| seen.unsaved.clone()).collect();
        let mut texts = HashMap::new();
        for path in paths {
            if let Ok(LiveText { text, is_unsaved: true, .. }) = self.read(&path).await {
                texts.insert(path.resolved, text);
            }
        }
        texts
    }

    pub(crate) fn buffer_source(&self) -> Option<&dyn EditorFiles> {
        self.editor.as_deref().filter(|editor| editor.serves_buffers())
    }

    pub(crate) fn safe_writer(&self) -> Option<&dyn EditorFiles> {
        self.editor.as_deref().filter(|editor| editor.writes_safely())
    }

    /// Records that the disk has moved on from `text`, so a buffer that still shows it is stale.
    pub(crate) fn supersede(&self, path: &WorkspacePath, text: &str) {
        self.seen().entry(path.resolved.clone()).or_default().saved.insert(fingerprint(text));
    }

    fn reconcile(&self, path: &WorkspacePath, saved: LiveText, buffer: &str) -> LiveText {
        let buffer_prefix = if buffer.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let buffer = &buffer[buffer_prefix.len()..];
        let (in_buffer, on_disk) = (fingerprint(buffer), fingerprint(&saved.text));
        let mut seen = self.seen();
        let seen = seen.entry(path.resolved.clone()).or_default();
        if in_buffer == on_disk {
            seen.saved.clear();
        }
        seen.saved.insert(on_disk);
        let is_unsaved = !seen.saved.contains(&in_buffer);
        seen.unsaved = is_unsaved.then(|| path.clone());
        if is_unsaved || (in_buffer == on_disk && saved.suits_editor) {
            LiveText { text: buffer.into(), is_unsaved, suits_editor: true, buffer_prefix, ..saved }
        } else {
            LiveText { suits_editor: false, ..saved }
        }
    }

    fn seen(&self) -> MutexGuard<'_, HashMap<PathBuf, Seen>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn fingerprint(text: &str) -> u64 {
    xxh3_64(LineEnds::Lf.convert(text).as_bytes())
}

pub(crate) async fn on_disk<T: Send + 'static>(
    path: &WorkspacePath,
    access: impl FnOnce(&WorkspacePath) -> Result<T, FileProblem> + Send + 'static,
) -> Result<T, FileError> {
    let path = path.clone();
    blocking(move || access(&path).map_err(|problem| FileError::new(&path, problem))).await
}

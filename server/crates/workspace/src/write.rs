//! Writing one file: once, and to the one place that the read before it chose.
//!
//! That is the editor's file write, an unsaved buffer through the link, or the disk. When the
//! editor or the link fails, the disk stands in only if no typing is at stake.

use crate::encoding::Encoding;
use crate::history::{History, fingerprint};
use crate::link::{Buffer, EditError};
use crate::live::{Route, on_disk};
use crate::merge::merge;
use crate::{
    ApplyError, EditorError, EditorFiles, EditorWrite, FileProblem, LineEnds, LiveText, Workspace,
    WorkspacePath, Zone, disk, locked,
};

const HOW_TO_LINK: &str = "Cowrite is editing files on disk, because it cannot reach this \
    editor's unsaved text. Save before you ask, or have the editor run `cowrite lsp` for every \
    file type, and edits will go into unsaved buffers.";

/// How a write ended.
pub(crate) enum Written {
    Exactly,
    /// The file changed further as the editor saved it. This much counts as the write's own.
    Altered(String),
    /// Nothing was written, because the file is no longer `current`. Read, merge and try again.
    Moved,
}

impl Workspace {
    /// Replaces `current` with `text`.
    pub(crate) async fn write(
        &self,
        path: &WorkspacePath,
        current: Option<&LiveText>,
        text: &str,
    ) -> Result<Written, ApplyError> {
        let editor = self.editor.as_deref().filter(|editor| editor.can_write());
        let Some(live) = current else {
            // A buffer can outlive its file or precede it, and the diff didn't show that text.
            return match editor {
                Some(editor) if !has_text(editor, path).await => {
                    self.write_through(editor, path, None, text).await
                }
                _ => self.write_to_disk(path, None, text).await,
            };
        };
        live.check_writable(path)?;
        match (&live.route, editor) {
            (Route::Editor, Some(editor)) => self.write_through(editor, path, current, text).await,
            (Route::Buffer(buffer), _) => self.write_to_buffer(path, live, buffer, text).await,
            (route, _) => {
                // No editor is meant to reach a throwaway copy.
                let is_users = self.intents.is_some() && path.zone() != Zone::Outside;
                if matches!(route, Route::DiskUnlinked) && is_users {
                    self.notify_once(HOW_TO_LINK);
                } else if matches!(route, Route::DiskBehindEditor) {
                    self.notify_once(format!(
                        "Your editor shows an earlier saved text of `{path}`, so the edit goes to the disk. \
                         Reload the file to see it."
                    ));
                }
                self.write_to_disk(path, current, text).await
            }
        }
    }

    pub(crate) async fn remove(
        &self,
        path: &WorkspacePath,
        current: Option<&LiveText>,
    ) -> Result<Written, ApplyError> {
        if let Some(live) = current {
            live.check_removable(path)?;
        }
        self.change_on_disk(path, current, disk::remove).await
    }

    async fn write_through(
        &self,
        editor: &dyn EditorFiles,
        path: &WorkspacePath,
        current: Option<&LiveText>,
        text: &str,
    ) -> Result<Written, ApplyError> {
        on_disk(path, disk::create_parents).await?;
        let prefix = current.map_or("", |live| live.buffer_prefix);
        let version = current.and_then(|live| live.version.as_deref());
        let written = match editor.write(path.absolute(), &[prefix, text].concat(), version).await {
            Ok(EditorWrite::Moved) => return Ok(Written::Moved),
            written => written.map(drop),
        };
        if written.is_ok() {
            // The buffer now starts from this write, whatever was saved before it.
            self.with_history(path, |history| *history = History::default());
        }
        // Zed diffs each write against its last read, which the write itself doesn't refresh.
        let after = self.read_if_exists(path).await.ok().flatten();
        // A formatter's work is saved. What is not was typed since, and undo must leave it.
        let was_typed_in = after.as_ref().is_some_and(|live| live.is_unsaved);
        if written.is_ok() && was_typed_in {
            locked(&self.edited_unsaved).insert(path.resolved().to_owned());
        }
        let after = after.map(|live| live.text);
        let before = current.map(|live| live.text.as_str());
        match written {
            Ok(()) => Ok(match after.filter(|after| fingerprint(after) != fingerprint(text)) {
                None => Written::Exactly,
                // Changes to other lines may be typing, which an undo must leave alone.
                Some(after) if merge(text, before.unwrap_or_default(), &after).is_ok() => {
                    Written::Altered(text.into())
                }
                Some(_) if was_typed_in => Written::Altered(text.into()),
                Some(after) => Written::Altered(after),
            }),
            Err(error) if after.as_deref() != before || current.is_some_and(|it| it.is_unsaved) => {
                Err(ApplyError::Editor { path: path.to_string(), error })
            }
            Err(error) => {
                tracing::debug!(%path, %error, "the editor refused a write; using the disk");
                self.write_to_disk(path, current, text).await
            }
        }
    }

    async fn write_to_buffer(
        &self,
        path: &WorkspacePath,
        live: &LiveText,
        buffer: &Buffer,
        text: &str,
    ) -> Result<Written, ApplyError> {
        let reason = match self.link.edit(buffer, &[live.buffer_prefix, text].concat()).await {
            Ok(()) => {
                if let Some(saved) = live.saved.as_ref().filter(|_| buffer.base.is_some()) {
                    self.with_history(path, |history| history.absorb(saved));
                }
                return Ok(Written::Exactly);
            }
            Err(EditError::Moved) => return Ok(Written::Moved),
            Err(EditError::Refused(reason)) => reason,
            Err(EditError::Unknown) => {
                "it gave no answer in time, and may yet make the edit".into()
            }
        };
        Err(ApplyError::Editor { path: path.to_string(), error: EditorError(reason) })
    }

    async fn write_to_disk(
        &self,
        path: &WorkspacePath,
        current: Option<&LiveText>,
        text: &str,
    ) -> Result<Written, ApplyError> {
        let encoding = current.map_or(Encoding::default(), |live| live.encoding);
        let text = match current.and_then(|live| Some((&live.text, live.saved.as_ref()?))) {
            // The text came from a buffer, which hides the line ends that the file has.
            Some((shown, saved)) if LineEnds::of(shown) != LineEnds::of(saved) => {
                LineEnds::of(saved).convert(text).into_owned()
            }
            _ => text.to_owned(),
        };
        let write = move |path: &WorkspacePath| disk::write(path, &encoding.encode(&text)?);
        self.change_on_disk(path, current, write).await
    }

    /// Runs `change` unless another program has got to the file since `current` was read.
    async fn change_on_disk(
        &self,
        path: &WorkspacePath,
        current: Option<&LiveText>,
        change: impl FnOnce(&WorkspacePath) -> Result<(), FileProblem> + Send + 'static,
    ) -> Result<Written, ApplyError> {
        let expected = current.and_then(|live| live.saved.clone());
        let written = on_disk(path, move |path| {
            if disk::read_text(path)?.map(|file| file.text).as_deref() != expected.as_deref() {
                return Ok(Written::Moved);
            }
            change(path).map(|()| Written::Exactly)
        });
        let written = written.await?;
        if let (Written::Exactly, Some(live)) = (&written, current) {
            self.with_history(path, |history| history.supersede(&live.text));
        }
        Ok(written)
    }
}

async fn has_text(editor: &dyn EditorFiles, path: &WorkspacePath) -> bool {
    editor.read(path.absolute()).await.is_ok_and(|served| !served.text.is_empty())
}

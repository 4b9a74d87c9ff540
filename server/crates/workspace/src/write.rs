//! Writing one file: once, and to one place.

use crate::encoding::Encoding;
use crate::live::on_disk;
use crate::{ApplyError, EditorFiles, LineEnds, LiveText, Workspace, WorkspacePath, disk};

/// How a write ended.
pub(crate) enum Written {
    Exactly,
    /// The editor made this of it, as by formatting on save.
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
        if let Some(editor) = self.editor_for(path, current).await {
            on_disk(path, disk::create_parents).await?;
            let prefix = current.map_or("", |live| live.buffer_prefix);
            let written = editor.write(path.absolute(), &[prefix, text].concat()).await;
            // Zed diffs each write against its last read, which the write itself doesn't refresh.
            let after = self.read_if_exists(path).await.ok().flatten().map(|live| live.text);
            let Err(error) = written else {
                let differs =
                    |after: &String| LineEnds::Lf.convert(after) != LineEnds::Lf.convert(text);
                return Ok(after.filter(differs).map_or(Written::Exactly, Written::Altered));
            };
            // The disk may stand in only if the refusal left no trace and no typing is at stake.
            let is_untouched = after.as_ref() == current.map(|live| &live.text);
            if !is_untouched || current.is_some_and(|live| live.is_unsaved) {
                return Err(ApplyError::Editor { path: path.to_string(), error });
            }
            tracing::debug!(%path, %error, "the editor refused a write; using the disk");
        }
        self.write_to_disk(path, current, text).await?;
        Ok(Written::Exactly)
    }

    pub(crate) async fn remove(
        &self,
        path: &WorkspacePath,
        current: Option<&LiveText>,
    ) -> Result<Written, ApplyError> {
        if current.is_some() && on_disk(path, disk::read_text).await?.is_none() {
            return Ok(Written::Moved);
        }
        on_disk(path, disk::remove).await?;
        Ok(Written::Exactly)
    }

    async fn editor_for(
        &self,
        path: &WorkspacePath,
        current: Option<&LiveText>,
    ) -> Option<&dyn EditorFiles> {
        let editor = self.safe_writer()?;
        let suits = match (current, self.buffer_source()) {
            (Some(current), _) => current.suits_editor,
            // A buffer can outlive its file or precede it, and the diff didn't show that text.
            (None, Some(buffers)) => {
                !buffers.read(path.absolute()).await.is_ok_and(|text| !text.is_empty())
            }
            (None, None) => true,
        };
        suits.then_some(editor)
    }

    async fn write_to_disk(
        &self,
        path: &WorkspacePath,
        current: Option<&LiveText>,
        text: &str,
    ) -> Result<(), ApplyError> {
        let encoding = current.map_or(Encoding::default(), |live| live.encoding);
        let text = match current {
            // The text came from a buffer, which hides the line ends that the file has.
            Some(live) if LineEnds::of(&live.text) != live.saved_line_ends => {
                live.saved_line_ends.convert(text).into_owned()
            }
            _ => text.to_owned(),
        };
        on_disk(path, move |path| disk::write(path, &encoding.encode(&text)?)).await?;
        if let Some(current) = current {
            self.supersede(path, &current.text);
        }
        Ok(())
    }
}

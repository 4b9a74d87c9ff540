//! Applying an approved [`Change`]: each file is written once, to one place.
//!
//! Under a lock per file, every file is read again and merged with what happened since the
//! change was made. Writing starts only when all of them merge.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{Mutex as FileLock, OwnedMutexGuard};

use crate::encoding::Encoding;
use crate::live::on_disk;
use crate::merge::{excerpt, merge};
use crate::{
    ApplyError, Change, EditorFiles, FileChange, LineEnds, LiveText, Workspace, WorkspacePath,
    blocking, disk,
};

/// What applying a change really did.
#[derive(Debug)]
pub struct Applied {
    /// From the text just before the write to the text just after it.
    pub change: Change,
    /// Whether a file had changed since the change was made. Both sides were kept.
    pub merged: bool,
    /// Whether the editor altered what it was given, as by formatting on save.
    pub altered_by_editor: bool,
}

impl Workspace {
    pub async fn apply(&self, change: &Change) -> Result<Applied, ApplyError> {
        let paths: BTreeSet<&Path> = change.files.iter().map(|file| file.path.resolved()).collect();
        let mut locks = Vec::new();
        // In path order, so that two changes cannot wait for each other.
        for path in paths {
            locks.push(lock(path).await);
        }

        let mut plans = Vec::new();
        for file in &change.files {
            let current = self.read_if_exists(&file.path).await?;
            if let Some(current) = &current {
                current.check_writable(&file.path)?;
            }
            let (owned, text) = (file.clone(), current.as_ref().map(|live| live.text.clone()));
            plans.push((file, current, blocking(move || rebase(owned, text)).await?));
        }

        let mut applied =
            Applied { change: Change { files: vec![] }, merged: false, altered_by_editor: false };
        for (approved, current, mut file) in plans {
            applied.merged |= file.base != approved.base;
            match &file.proposed {
                proposed if *proposed == file.base => {}
                None => on_disk(&file.path, disk::remove).await?,
                Some(text) => {
                    if let Some(altered) = self.write(&file.path, current.as_ref(), text).await? {
                        applied.altered_by_editor = true;
                        file.proposed = Some(altered);
                    }
                }
            }
            applied.change.files.push(file);
        }
        Ok(applied)
    }

    /// Returns the file's text if the editor made it differ from `text`.
    async fn write(
        &self,
        path: &WorkspacePath,
        current: Option<&LiveText>,
        text: &str,
    ) -> Result<Option<String>, ApplyError> {
        if let Some(editor) = self.editor_for(path, current).await {
            on_disk(path, disk::create_parents).await?;
            let prefix = current.map_or("", |live| live.buffer_prefix);
            let written = editor.write(path.absolute(), &[prefix, text].concat()).await;
            // Zed diffs each write against its last read, which the write itself doesn't refresh.
            let after = self.read_if_exists(path).await.ok().flatten().map(|live| live.text);
            let Err(error) = written else {
                let differs =
                    |after: &String| LineEnds::Lf.convert(after) != LineEnds::Lf.convert(text);
                return Ok(after.filter(differs));
            };
            // The disk may stand in only if the refusal left no trace and no typing is at stake.
            let is_untouched = after.as_ref() == current.map(|live| &live.text);
            if !is_untouched || current.is_some_and(|live| live.is_unsaved) {
                return Err(ApplyError::Editor { path: path.to_string(), error });
            }
            tracing::debug!(%path, %error, "the editor refused a write; using the disk");
        }
        self.write_to_disk(path, current, text).await?;
        Ok(None)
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

/// The same change, made to start from `current`.
fn rebase(file: FileChange, current: Option<String>) -> Result<FileChange, ApplyError> {
    let path = file.path.to_string();
    let proposed = match (&file.base, &file.proposed, &current) {
        (base, proposed, _) if *base == current || *proposed == current => Ok(proposed.clone()),
        (_, _, None) => return Err(ApplyError::Deleted { path }),
        (Some(base), Some(proposed), Some(current)) => merge(base, proposed, current).map(Some),
        (_, _, Some(current)) => Err(excerpt(current, Some(0..usize::MAX))),
    };
    match proposed {
        Ok(proposed) => Ok(FileChange { path: file.path, base: current, proposed }),
        Err(current_lines) => Err(ApplyError::Conflict { path, current_lines }),
    }
}

/// The locks belong to the process, because its sessions can share files.
async fn lock(path: &Path) -> OwnedMutexGuard<()> {
    static LOCKS: Mutex<BTreeMap<PathBuf, Weak<FileLock<()>>>> = Mutex::new(BTreeMap::new());
    let lock = {
        let mut locks = LOCKS.lock().unwrap_or_else(PoisonError::into_inner);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(path).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(path.to_owned(), Arc::downgrade(&lock));
        lock
    };
    lock.lock_owned().await
}

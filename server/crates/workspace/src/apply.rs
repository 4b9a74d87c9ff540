//! Applying an approved [`Change`]: each file is written once, to one place.
//!
//! Under a lock per file, every file is read again and merged with what happened since the
//! change was made. Writing starts only when all of them merge.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{Mutex as FileLock, OwnedMutexGuard};

use crate::merge::{excerpt, merge};
use crate::write::Written;
use crate::{ApplyError, Change, FileChange, Workspace, blocking};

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
            let written = match &file.proposed {
                proposed if *proposed == file.base => Written::Exactly,
                None => self.remove(&file.path, current.as_ref()).await?,
                Some(text) => self.write(&file.path, current.as_ref(), text).await?,
            };
            match written {
                Written::Exactly => {}
                Written::Altered(text) => {
                    applied.altered_by_editor = true;
                    file.proposed = Some(text);
                }
                Written::Moved => return Err(ApplyError::Deleted { path: file.path.to_string() }),
            }
            applied.change.files.push(file);
        }
        Ok(applied)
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
        Ok(proposed) => Ok(FileChange { base: current, proposed, ..file }),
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

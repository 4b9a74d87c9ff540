//! Keeping two changes off one file, between a read and the write that depends on it.
//!
//! Sessions of one process share a lock per file. Processes take an advisory lock on the file's
//! folder: a write replaces the file itself, and a lock file would litter the project.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::{Mutex as FileLock, OwnedMutexGuard};
use tokio::time::{Instant, sleep};

use crate::locked;

/// A holder that takes longer is frozen, or is another program, and must not stop all edits.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(5);
/// Each lock is an open file, and macOS allows a process 256 of those.
const MAX_FOLDERS: usize = 128;

pub(crate) struct Locks {
    _folders: Vec<File>,
    _files: Vec<OwnedMutexGuard<()>>,
}

/// Locks in path order, so that two changes cannot wait for each other.
pub(crate) async fn lock(paths: BTreeSet<&Path>) -> Locks {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for path in &paths {
        files.push(lock_file(path).await);
    }
    let nearest: BTreeSet<&Path> =
        paths.iter().filter_map(|path| path.ancestors().skip(1).find(|up| up.is_dir())).collect();
    let deadline = Instant::now() + PATIENCE;
    for folder in nearest.into_iter().take(MAX_FOLDERS) {
        folders.extend(lock_folder(folder, deadline).await);
    }
    Locks { _folders: folders, _files: files }
}

async fn lock_file(path: &Path) -> OwnedMutexGuard<()> {
    static LOCKS: Mutex<BTreeMap<PathBuf, Weak<FileLock<()>>>> = Mutex::new(BTreeMap::new());
    let lock = {
        let mut locks = locked(&LOCKS);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(path).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(path.to_owned(), Arc::downgrade(&lock));
        lock
    };
    lock.lock_owned().await
}

/// `None` also where folders cannot be locked: on Windows, and on some network file systems.
async fn lock_folder(path: &Path, deadline: Instant) -> Option<File> {
    let folder = File::open(path).ok()?;
    loop {
        match folder.try_lock() {
            Ok(()) => return Some(folder),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(POLL).await,
            Err(error) => {
                tracing::debug!(path = %path.display(), %error, "writing without the folder's lock");
                return None;
            }
        }
    }
}

//! Small versioned JSON files that Cowrite can do without. One that is missing, damaged or of
//! another format reads as nothing, and a failure to write is only logged.

use std::path::Path;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u32,
    content: T,
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let envelope: Envelope<T> = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (envelope.format == FORMAT).then_some(envelope.content)
}

/// By rename, so that another process never reads half a file. The temporary name is always the
/// same, so the next write takes up what a kill left behind.
pub(crate) fn write(path: &Path, content: impl Serialize) {
    let temporary = path.with_extension("new");
    let replace = || -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let lock = fs::File::create(path.with_extension("lock"))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            // Another process is replacing it now, and could as well have come second.
            return Ok(());
        }
        fs::write(&temporary, serde_json::to_vec(&Envelope { format: FORMAT, content })?)?;
        fs::rename(&temporary, path)
    };
    if let Err(error) = replace() {
        tracing::warn!("cannot write {}: {error}", path.display());
        let _ = fs::remove_file(&temporary);
    }
}

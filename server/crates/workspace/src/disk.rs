//! Blocking access to one file on disk.
//!
//! Each access checks that the path still leads where it was judged to, and then goes through
//! a handle on its root, so that a link swapped after that check cannot lead out either.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cap_std::fs::{Dir, File, Metadata, OpenOptions};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::encoding::Encoding;
use crate::{FileProblem, FileStyle, LineEnds, WorkspacePath};

pub(crate) const MAX_TEXT_BYTES: u64 = 16 << 20;

/// Names one process's temporary files. Unlike a process id, it does not come round again.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Writer(u64);

impl Writer {
    pub(crate) fn this() -> Self {
        static THIS: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(0));
        Self(*THIS)
    }

    /// A process writes a file only under its lock, so one name for each will do.
    fn temporary(self, target: &Path) -> PathBuf {
        let name = xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes());
        target.with_file_name(format!(".cowrite-{self}-{name:016x}"))
    }
}

impl fmt::Display for Writer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

/// A text file as it is saved.
pub(crate) struct Saved {
    pub text: String,
    pub encoding: Encoding,
    pub read_only: bool,
}

/// `None` if there is no such file.
pub(crate) fn read_text(path: &WorkspacePath) -> Result<Option<Saved>, FileProblem> {
    let (bytes, metadata) = match read_bytes(path, MAX_TEXT_BYTES) {
        Err(FileProblem::NotFound) => return Ok(None),
        other => other?,
    };
    let (text, encoding) = Encoding::decode(&bytes)?;
    Ok(Some(Saved { text, encoding, read_only: metadata.permissions().readonly() }))
}

/// The saved text, and all else that [`create`] needs to make the same file.
pub(crate) fn read_styled(
    path: &WorkspacePath,
) -> Result<Option<(String, FileStyle)>, FileProblem> {
    let Some(Saved { text, encoding, .. }) = read_text(path)? else { return Ok(None) };
    let (root, relative) = open_root(path)?;
    let (mode, crlf) = (mode(&root.metadata(relative)?), LineEnds::of(&text) == LineEnds::CrLf);
    Ok(Some((text, FileStyle { encoding, mode, crlf })))
}

pub(crate) fn read_bytes(
    path: &WorkspacePath,
    limit: u64,
) -> Result<(Vec<u8>, Metadata), FileProblem> {
    let (root, relative) = open_root(path)?;
    // Asked before opening, because opening a FIFO waits for a writer.
    let metadata = root.metadata(relative)?;
    if !metadata.is_file() {
        return Err(if metadata.is_dir() { FileProblem::Folder } else { FileProblem::Special });
    }
    if metadata.len() > limit {
        return Err(FileProblem::TooLarge { size: metadata.len(), limit });
    }
    let mut bytes = Vec::new();
    root.open(relative)?.take(limit + 1).read_to_end(&mut bytes)?;
    match bytes.len() as u64 {
        size if size > limit => Err(FileProblem::TooLarge { size, limit }),
        _ => Ok((bytes, metadata)),
    }
}

/// Replaces or creates the file in one step: a reader sees all of the old bytes or all of the new.
pub(crate) fn write(path: &WorkspacePath, bytes: &[u8]) -> Result<(), FileProblem> {
    put(path, bytes, None)
}

pub(crate) fn create(
    path: &WorkspacePath,
    text: &str,
    style: FileStyle,
) -> Result<(), FileProblem> {
    put(path, &style.encode(text)?, style.mode)
}

fn put(path: &WorkspacePath, bytes: &[u8], mode: Option<u32>) -> Result<(), FileProblem> {
    create_parents(path)?;
    let (root, relative) = open_root(path)?;
    let temporary = Writer::this().temporary(relative);
    let file = root.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?;
    let written = set_mode(&file, mode)
        .and_then(|()| fill(file, root.metadata(relative).ok(), bytes))
        .and_then(|()| root.rename(&temporary, &root, relative));
    if written.is_err() {
        let _ = root.remove_file(&temporary);
    }
    Ok(written?)
}

/// Removes what these processes had half written in the file's place.
pub(crate) fn remove_temporaries(
    path: &WorkspacePath,
    writers: &[Writer],
) -> Result<(), FileProblem> {
    let (root, relative) = open_root(path)?;
    for writer in writers {
        let _ = root.remove_file(writer.temporary(relative));
    }
    Ok(())
}

pub(crate) fn create_parents(path: &WorkspacePath) -> Result<(), FileProblem> {
    let (root, relative) = open_root(path)?;
    Ok(relative.parent().map_or(Ok(()), |parent| root.create_dir_all(parent))?)
}

/// How many folders a write would have to make.
pub(crate) fn missing_folders(path: &WorkspacePath) -> usize {
    path.resolved.ancestors().skip(1).take_while(|folder| !folder.exists()).count()
}

/// Removes those of the `count` folders above the file that are empty.
pub(crate) fn remove_folders(path: &WorkspacePath, count: usize) -> Result<(), FileProblem> {
    let (root, relative) = open_root(path)?;
    for folder in relative.ancestors().skip(1).take(count) {
        let _ = root.remove_dir(folder);
    }
    Ok(())
}

pub(crate) fn remove(path: &WorkspacePath) -> Result<(), FileProblem> {
    let (root, relative) = open_root(path)?;
    Ok(root.remove_file(relative)?)
}

fn open_root(path: &WorkspacePath) -> Result<(Dir, &Path), FileProblem> {
    match path.resolved.strip_prefix(&path.anchor) {
        Ok(relative) if relative.as_os_str().is_empty() => Err(FileProblem::Folder),
        Ok(relative) if !path.is_redirected() => {
            Ok((Dir::open_ambient_dir(&path.anchor, cap_std::ambient_authority())?, relative))
        }
        _ => Err(FileProblem::Redirected),
    }
}

fn fill(mut file: File, replaced: Option<Metadata>, bytes: &[u8]) -> io::Result<()> {
    if let Some(replaced) = replaced {
        #[cfg(unix)]
        {
            use cap_std::fs::MetadataExt;
            // Only root may give a file away, as when a container edits the host's checkout.
            let _ = std::os::unix::fs::fchown(&file, Some(replaced.uid()), Some(replaced.gid()));
        }
        file.set_permissions(replaced.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()
}

#[cfg(unix)]
fn mode(metadata: &Metadata) -> Option<u32> {
    Some(cap_std::fs::MetadataExt::mode(metadata) & 0o777)
}

#[cfg(unix)]
fn set_mode(file: &File, mode: Option<u32>) -> io::Result<()> {
    mode.map_or(Ok(()), |mode| file.set_permissions(cap_std::fs::PermissionsExt::from_mode(mode)))
}

#[cfg(not(unix))]
fn mode(_: &Metadata) -> Option<u32> {
    None
}

#[cfg(not(unix))]
fn set_mode(_: &File, _: Option<u32>) -> io::Result<()> {
    Ok(())
}

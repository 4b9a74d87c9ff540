//! The record of a change that is being written, for whoever comes after a kill.
//!
//! It is a file of JSON lines, outside the project, that its writer keeps locked and removes at the
//! end. So one that can be locked was abandoned. The first line names the files. In a change of
//! several, each file's texts follow just before its write. The format is stored, and so a promise.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cowrite_secrets::{create_private_folder, redact};
use serde::{Deserialize, Serialize};

use crate::disk::Writer;
use crate::{Edit, blocking};

const FORMAT: u32 = 1;
const EXTENSION: &str = "jsonl";

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    project: PathBuf,
    writer: Writer,
    files: Vec<Target>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Target {
    pub path: PathBuf,
    /// How many of the folders above it did not exist.
    pub new_folders: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    /// About to be written, so all earlier files have been. It replaces a line on the same file.
    Writing(Edit),
    /// This process has begun to take the change back.
    TakenOver(Writer),
}

/// A locked record. Dropping it without [`Intent::close`] abandons it, as a kill does.
#[derive(Clone)]
pub(crate) struct Intent {
    path: PathBuf,
    file: Arc<File>,
}

/// What an abandoned record says.
pub(crate) struct Interrupted {
    pub files: Vec<Target>,
    /// In the order of writing. Only the last may not have happened.
    pub edits: Vec<Edit>,
    /// Any of them may have left a temporary file.
    pub writers: Vec<Writer>,
}

impl Intent {
    /// Blocks.
    pub(crate) fn open(folder: &Path, project: PathBuf, files: Vec<Target>) -> io::Result<Self> {
        static COUNTER: AtomicU64 = AtomicU64::new(0);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        create_private_folder(folder)?;
        let header = Header { format: FORMAT, project, writer: Writer::this(), files };
        loop {
            let count = COUNTER.fetch_add(1, Ordering::Relaxed);
            let path = folder.join(format!("{}-{count}.{EXTENSION}", header.writer));
            let file = options.read(true).append(true).create_new(true).open(&path)?;
            let intent = Self { path, file: Arc::new(file) };
            if let Err(error) = intent.file.lock().and_then(|()| intent.append(&header, "")) {
                intent.close();
                return Err(error);
            }
            // Until the lock was ours, another process could take the empty file for a leftover.
            if intent.path.exists() {
                return Ok(intent);
            }
        }
    }

    /// Claims the abandoned records of one project. Blocks.
    pub(crate) fn abandoned(folder: &Path, project: &Path) -> Vec<(Self, Interrupted)> {
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let records = paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION));
        records.filter_map(|path| Self::claim(path, project)).collect()
    }

    fn claim(path: PathBuf, project: &Path) -> Option<(Self, Interrupted)> {
        let file = OpenOptions::new().read(true).append(true).open(&path).ok()?;
        // Its writer may have closed it just before the lock was ours.
        if file.try_lock().is_err() || !path.exists() {
            return None;
        }
        let intent = Self { path, file: Arc::new(file) };
        let mut lines = BufReader::new(&*intent.file).split(b'\n');
        let first = lines.next().transpose().ok()?.unwrap_or_default();
        let Ok(header) = serde_json::from_slice::<serde_json::Value>(&first) else {
            // Its writer was killed before it touched anything.
            intent.close();
            return None;
        };
        let Header { format, project: owner, writer, files } =
            serde_json::from_value(header).ok()?;
        if format > FORMAT || owner != project {
            return None;
        }
        let mut found = Interrupted { files, edits: Vec::new(), writers: vec![writer] };
        for line in lines {
            match serde_json::from_slice(&line.ok()?) {
                Ok(Line::Writing(edit)) => {
                    found.edits.pop_if(|last| last.path == edit.path);
                    found.edits.push(edit);
                }
                Ok(Line::TakenOver(writer)) => found.writers.push(writer),
                // The write that a torn line announces never began.
                Err(_) => {}
            }
        }
        _ = intent.append(&Line::TakenOver(Writer::this()), "\n");
        Some((intent, found))
    }

    /// If this fails the record goes, since half of one would have half a change taken back.
    pub(crate) async fn announce(&self, mut edit: Edit) {
        let intent = self.clone();
        blocking(move || {
            let texts = [&edit.before, &edit.after, &edit.formatted];
            if texts.into_iter().flatten().any(|text| redact::finds_key(text)) {
                edit =
                    Edit { before: None, after: None, formatted: None, is_redacted: true, ..edit };
            }
            let stored = intent.append(&Line::Writing(edit), "\n");
            if let Err(error) = stored.and_then(|()| intent.file.sync_data()) {
                tracing::warn!(%error, "cannot record a change, so a kill could leave half of it");
                intent.close();
            }
        })
        .await;
    }

    pub(crate) fn close(&self) {
        _ = fs::remove_file(&self.path);
    }

    /// The separator comes first, so that a torn line cannot spoil the next.
    fn append(&self, line: &impl Serialize, separator: &str) -> io::Result<()> {
        let mut bytes = separator.as_bytes().to_vec();
        serde_json::to_writer(&mut bytes, line)?;
        (&*self.file).write_all(&bytes)
    }
}

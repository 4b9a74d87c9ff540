//! The record of a change that is being written, for whoever comes after a kill.
//!
//! It is a [`Lease`] outside the project, held until the journal has the change. The header names
//! the files, and each file's texts follow just before its write. The format is stored, and so a
//! promise.

use std::io;
use std::path::{Path, PathBuf};

use cowrite_secrets::redact;
use serde::{Deserialize, Serialize};

use crate::disk::Writer;
use crate::{Due, Edit, Lease, blocking};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    project: PathBuf,
    writer: Writer,
    files: Vec<Target>,
    /// Older records lack it.
    due: Option<Due>,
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

#[derive(Clone)]
pub(crate) struct Intent {
    lease: Lease,
    /// One file is written whole or not at all, so its record is not worth a wait for the disk.
    needs_sync: bool,
}

/// What an abandoned record says.
pub(crate) struct Interrupted {
    pub files: Vec<Target>,
    /// In the order of writing. Only the last may not have happened.
    pub edits: Vec<Edit>,
    /// Any of them may have left a temporary file.
    pub writers: Vec<Writer>,
    pub due: Option<Due>,
}

impl Interrupted {
    /// Claims the abandoned records of one project. Blocks.
    pub(crate) fn claim(folder: &Path, project: &Path) -> Vec<(Lease, Self)> {
        let read = |(lease, header): (Lease, Header)| {
            let Header { format, project: owner, writer, files, due } = header;
            if format > FORMAT || owner != project {
                return None;
            }
            let mut found = Self { files, edits: Vec::new(), writers: vec![writer], due };
            for line in lease.lines().ok()? {
                match line {
                    Line::Writing(edit) => {
                        found.edits.pop_if(|last| last.path == edit.path);
                        found.edits.push(edit);
                    }
                    Line::TakenOver(writer) => found.writers.push(writer),
                }
            }
            _ = lease.append(&Line::TakenOver(Writer::this()));
            Some((lease, found))
        };
        Lease::abandoned(folder).filter_map(read).collect()
    }
}

impl Intent {
    /// Blocks.
    pub(crate) fn open(
        folder: &Path,
        project: PathBuf,
        files: Vec<Target>,
        due: Due,
    ) -> io::Result<Self> {
        let needs_sync = files.len() > 1;
        let header =
            Header { format: FORMAT, project, writer: Writer::this(), files, due: Some(due) };
        Ok(Self { lease: Lease::take(folder, &header)?, needs_sync })
    }

    /// If this fails the record goes, since half of one would have half a change taken back.
    pub(crate) async fn announce(&self, mut edit: Edit) {
        let Self { lease, needs_sync } = self.clone();
        blocking(move || {
            let texts = [&edit.before, &edit.after, &edit.formatted];
            if texts.into_iter().flatten().any(|text| redact::finds_key(text)) {
                edit =
                    Edit { before: None, after: None, formatted: None, is_redacted: true, ..edit };
            }
            let stored = lease.append(&Line::Writing(edit));
            if let Err(error) = stored.and_then(|()| if needs_sync { lease.sync() } else { Ok(()) })
            {
                tracing::warn!(%error, "cannot record a change, so a kill could leave half of it");
                lease.close();
            }
        })
        .await;
    }

    pub(crate) fn close(&self) {
        self.lease.close();
    }
}
